/* Turns AMD instructions into the emulator's steps, as tables/amdgpu/meanings.txt directs. */
#pragma once

#include "emu/build.h"
#include "isa/amdgpu/run/kernel.h"

/* How a source is read, or a result written. Those of 16 bits are worked on as 32. */
typedef enum {
    AMD_AS_BITS,
    AMD_AS_SIGNED, /* a literal is sign-extended to 64 bits */
    AMD_AS_FLOAT,
    AMD_AS_U16,
    AMD_AS_I16,
    AMD_AS_F16,
    AMD_AS_BF16,
} amd_form;

/* What a formula can name. */
enum {
    AMD_IN_A,
    AMD_IN_B,
    AMD_IN_C,
    AMD_IN_OLD_RESULT,
    AMD_IN_CONDITION, /* a lane's bit of the mask source, or SCC */
    AMD_IN_RESULT,
    AMD_IN_LANE,
    AMD_IN_OP_SEL,
    AMD_IN_NEG,
    AMD_IN_BYTE,
    AMD_IN_TRUTH_TABLE,
    AMD_IN_FP8, /* the processor's 8-bit formats */
    AMD_IN_BF8,
    AMD_INPUTS,
};

typedef struct {
    const run_term *terms;
    uint16_t inputs; /* the set that it uses */
} amd_formula;

typedef enum {
    AMD_OF_f64,
    AMD_OF_f32,
    AMD_OF_xf32,
    AMD_OF_f16,
    AMD_OF_bf16,
    AMD_OF_fp8,
    AMD_OF_bf8,
    AMD_OF_f8f6f4,
    AMD_OF_i32,
    AMD_OF_i8,
    AMD_OF_iu8,
    AMD_OF_iu4,
} amd_element;

enum { AMD_ARRIVES = 1, AMD_AWAITS = 2 };

/* Beside the caches that an instruction controls. */
enum { AMD_BY_SCOPE = 8, AMD_WRITES_BACK = 16 };

typedef struct amd_translation amd_translation;

/* Returns the next address, or RUN_BLOCK_ENDS. */
typedef uint32_t amd_translator(amd_translation *self);

typedef struct {
    amd_translator *translate; /* NULL if the emulator lacks the instruction */
    uint8_t result, sources[3];
    amd_formula value, flag, clamp;
    uint8_t detail;
    bool rounds_to_zero;
    /* Of memory. stride is for a pair of accesses, in elements for each step of an offset. */
    uint8_t bytes, stride, transposed_bits, transposed_lanes;
    bool is_signed, is_typed, is_float, commutes, exchanges;
    struct {
        uint8_t side, depth, sum, a, b;
    } mma;
} amd_meaning;

extern const amd_meaning amd_meanings[];
extern const uint16_t amd_meaning_by_row[];

static inline const amd_meaning *amd_meaning_of(const amd_row *row)
{
    return &amd_meanings[amd_meaning_by_row[row - amd_rows]];
}

struct amd_translation {
    run_builder *builder;
    const amd_kernel *kernel;
    const amd_insn *insn;
    const ir_insn *effects;
    /* Of the instruction, or of one half of a dual-issue pair. */
    const amd_row *row;
    const amd_meaning *meaning;
    const amd_operand *operands;
    unsigned operand_count;

    uint32_t next;
    uint32_t mask;    /* the register with the lanes to write */
    uint32_t in_mode; /* AMD_IN_MODE or 0, for the addresses that it leads to */
    bool is_refused;  /* for an operand that we lack */
};

/* Added to an address, this names its translation for while GPR indexing or VSKIP is on. */
enum { AMD_IN_MODE = 1 };

uint32_t amd_translate(run_builder *builder, uint32_t address);

/* Adds the steps of the instruction at an address, with other registers than its bytes name. */
void amd_translate_displaced(run_builder *builder, const amd_insn *insn, uint32_t address);

/* Ends the block with a step that stops the run and shows the instruction. */
uint32_t amd_refuse(amd_translation *self);

static inline run_value amd_exec(const amd_translation *self)
{
    return run_register(AMD_EXEC, self->insn->wave_size / 32U);
}

static inline const amd_operand *amd_operand_in(const amd_translation *self, unsigned field)
{
    for (unsigned i = 0; i < self->operand_count; i++)
        if (self->operands[i].spec->field == field)
            return &self->operands[i];
    return NULL;
}

/* From values.c. */

/* Gives a register or a constant as it is, with no modifier applied. */
run_value amd_value(amd_translation *self, const amd_operand *operand, amd_form form);

/* Gives a source with all its modifiers applied. */
run_value amd_source(amd_translation *self, const amd_operand *operand, amd_form form);

/* marks has AMD_HIGH for the half to take, if the form is of 16 bits, and AMD_NEG and AMD_ABS. */
run_value amd_widen(amd_translation *self, run_value value, amd_form form, unsigned marks);

/* Applies omod and clamp, and narrows to the form. */
run_value amd_finish(amd_translation *self, run_value value, amd_form form, unsigned words);
bool amd_clamps(const amd_translation *self);

/* Writes the part of the register that the instruction names. */
void amd_write(amd_translation *self, const amd_operand *operand, run_value value, amd_form form);

/* From cross_lane.c. This may narrow the lanes to write. */
run_value amd_apply_dpp(amd_translation *self, run_value value);

/* From indexing.c. */

/* The step's number is to be set to how far on the next instruction's steps are. */
void amd_add_guard(run_builder *builder, const amd_insn *insn);

/* Ends the block after a change to GPR indexing or VSKIP, which select the next translation. */
uint32_t amd_end_block_by_modes(amd_translation *self);

/* From alu.c. */
uint32_t amd_run_pair(amd_translation *self);

/* The sections of the table. */
amd_translator amd_run_alu, amd_run_compare, amd_run_packed, amd_run_mixed, amd_run_exec;
amd_translator amd_run_read_lane, amd_run_write_lane, amd_run_permlane16, amd_run_permlane64;
amd_translator amd_run_swap_rows, amd_run_swap, amd_run_swizzle, amd_run_bpermute, amd_run_permute;
amd_translator amd_run_set_index, amd_run_set_vskip, amd_run_mfma, amd_run_sparse_mfma,
    amd_run_wmma;
amd_translator amd_run_atomic, amd_run_count_lanes, amd_run_transfer;
amd_translator amd_run_branch, amd_run_trap, amd_run_barrier, amd_run_clock, amd_run_message;
amd_translator amd_run_get_hardware_register, amd_run_set_hardware_register, amd_run_set_mode;
amd_translator amd_run_gws, amd_run_cache_control, amd_run_nothing;
