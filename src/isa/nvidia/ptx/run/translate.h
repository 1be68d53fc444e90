/*
 * What the parts that turn PTX instructions into steps share. A translator sees only instructions
 * that ptx_validate has passed. The functions here mark each modifier and each part of an operand
 * that they use, and an instruction with anything left over is one that the emulator lacks.
 */
#pragma once

#include "isa/nvidia/common/access.h"
#include "isa/nvidia/common/flights.h"
#include "isa/nvidia/ptx/lower.h"
#include "isa/nvidia/ptx/run/kernel.h"
#include "isa/nvidia/ptx/run/meanings.h"

typedef struct {
    run_builder *builder;
    const ptx_kernel *kernel;
    const ptx_insn *insn;
    const ptx_opcode *opcode;
    uint32_t mask; /* NV_ACTIVE or NV_GUARDED */
    bool ends_block;
    ptx_obstacle obstacle; /* the first that was found; translation goes on with harmless values */
    uint32_t used_modifiers, inert_modifiers;
    const ptx_operand *single_as_double;     /* as in ptx_verdict */
    uint8_t used_parts[PTX_MOST_VALUES + 1]; /* by serial */
} ptx_translation;

static inline nv_emitter ptx_emitter(const ptx_translation *self)
{
    return (nv_emitter){.builder = self->builder, .mask = self->mask, .rank = self->insn->rank};
}

uint32_t ptx_translate(run_builder *builder, uint32_t address);

/* Each family of instructions has a translator. */
typedef void ptx_translator(ptx_translation *self);
ptx_translator ptx_run_arithmetic, ptx_run_comparison, ptx_run_truth_table, ptx_run_video,
    ptx_run_move;
ptx_translator ptx_run_load, ptx_run_store, ptx_run_atomic, ptx_run_fence, ptx_run_address_space;
ptx_translator ptx_run_branch, ptx_run_exit, ptx_run_trap, ptx_run_stack, ptx_run_sleep;
ptx_translator ptx_run_entry, ptx_run_return, ptx_run_call, ptx_run_resumption,
    ptx_run_library_call;
ptx_translator ptx_run_shuffle, ptx_run_vote, ptx_run_match, ptx_run_redux, ptx_run_elect;
ptx_translator ptx_run_barrier, ptx_run_mbarrier, ptx_run_copy, ptx_run_remote_store;
ptx_translator ptx_run_tensor_map;
ptx_translator ptx_run_mma, ptx_run_wmma, ptx_run_matrix_move, ptx_run_wgmma, ptx_run_setmaxnreg;

/* Obstacles. at may be NULL for the whole instruction. */
void ptx_malformed(ptx_translation *self, const ptx_value *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void ptx_lacking(ptx_translation *self);
void ptx_lacks(ptx_translation *self, const char *feature);

/* Tells whether all is well. */
bool ptx_expect_operands(ptx_translation *self, uint32_t least, uint32_t most);

/* Whether the opcode has any of "a|b". */
bool ptx_use_modifiers(ptx_translation *self, const char *words);
#define HAS(self, words) ptx_use_modifiers(self, words)

/* The position of the first of "a|b" that the opcode has, or -1. */
int ptx_choice(ptx_translation *self, const char *words);

/* Gives PTX_GENERIC if the opcode names fewer spaces. */
ptx_space ptx_space_at(ptx_translation *self, unsigned index);

static inline void ptx_use(ptx_translation *self, const ptx_value *value, uint8_t parts)
{
    self->used_parts[value->serial] |= parts;
}

/* From leftovers.c. Names a modifier or a part of an operand that was not used, or gives NULL. */
const char *ptx_find_leftover(const ptx_translation *self, uint32_t inert_operands, arena *memory);

/* These give a stand-in, and note the obstacle, for one that is not there. */
const ptx_type *ptx_type_at(ptx_translation *self, unsigned index);
const ptx_value *ptx_operand_at(ptx_translation *self, uint32_t index);

/* The elements of a vector of count, which for 1 may be written without braces. NULL if it is none.
 */
const ptx_value *ptx_elements(ptx_translation *self, const ptx_value *vector, uint32_t count);

/* Takes "p|q" apart. The second is a sink if there is none. */
void ptx_split_pair(const ptx_value *pair, const ptx_value *halves[2]);

uint64_t ptx_immediate(ptx_translation *self, const ptx_value *value);

#define PTX_TYPE(name) ptx_type_named(#name)

static inline unsigned ptx_words_in(const ptx_type *type)
{
    return type->bits > 32 ? 2 : 1;
}

static inline run_value ptx_rows_of(const ptx_value *reg)
{
    return run_register(PTX_FIRST_OWN + reg->reg, ptx_rows_in(reg));
}

/* Takes a register as the routine's graph numbers it. */
static inline run_value ptx_rows_of_virtual(const ptx_routine *routine, uint32_t reg)
{
    if (reg == PTX_CARRY_FLAG)
        return run_register(PTX_CARRY, 1);
    const ptx_register *declared = ptx_register_of(routine->graph->machine, reg);
    return run_register(PTX_FIRST_OWN + declared->reg, (declared->bits + 31U) / 32);
}

/* Above a narrow type's bits, what is read is undefined. The loose forms allow wider registers. */
run_value ptx_read(ptx_translation *self, const ptx_value *value, const ptx_type *type);
run_value ptx_read_loosely(ptx_translation *self, const ptx_value *value, const ptx_type *type);
void ptx_write(ptx_translation *self, const ptx_value *to, run_value value, const ptx_type *type);
void ptx_write_loosely(ptx_translation *self, const ptx_value *to, run_value value,
                       const ptx_type *type);

/* For a result that is written in place: notes an obstacle unless it is a register that fits. */
void ptx_expect_result(ptx_translation *self, const ptx_value *to, const ptx_type *type);

/* Reads operand number index. */
#define READ(self, index, type) ptx_read(self, ptx_operand_at(self, index), PTX_TYPE(type))

run_value ptx_special(ptx_translation *self, const ptx_value *name);
run_value ptx_address_of_symbol(ptx_translation *self, const ptx_value *symbol);

/* From arithmetic.c. modifiers is a list that ends with NULL. */
const ptx_meaning *ptx_find_meaning(const char *base, const char **modifiers,
                                    const ptx_type *const *types, size_t type_count);

/* From addresses.c. */
nv_address ptx_read_address(ptx_translation *self, const ptx_value *operand, ptx_space space);

/* The address that operand number index names, as one value. */
run_value ptx_read_address_value(ptx_translation *self, uint32_t index, ptx_space space);
run_value ptx_read_shared_address(ptx_translation *self, uint32_t index);

/* From access.c. The formula and kind of the atomic that the opcode names. Its formula is NULL if
 * there is none.
 */
run_operation ptx_atomic_operation(ptx_translation *self, const ptx_type *type, bool is_shared);

/* From copies.c. Marks the parts of a wait for commit groups as used: ptx_lower_async reads them.
 */
void ptx_use_wait_operands(ptx_translation *self);

/* From branches.c. to is NULL for a callee of code that is linked alone, and so never runs. */
void ptx_add_jump(ptx_translation *self, const ptx_insn *to);

/* Where the condition holds, lanes go to taken, or if that is NULL, on with this instruction. */
void ptx_add_branch(ptx_translation *self, const ptx_value *condition, const ptx_insn *taken,
                    const ptx_insn *others);

/* Each lane goes to its own address, which has to be that of an instruction of this kind. */
void ptx_add_indirect_jump(ptx_translation *self, run_value address, ptx_insn_kind kind);

/* From held_registers.c. Lists the registers of an operand, which may be a vector. */
nv_registers ptx_list_registers(ptx_translation *self, const ptx_value *operand);

/* Names a register of this wgmma that the code just before it writes after any fence, or is NULL.
 */
const char *ptx_find_unfenced(const ptx_translation *self, nv_registers accumulators,
                              nv_registers sources);

/* Checks the registers of a step's instruction, one of which is in flight. */
void ptx_touch_in_flight(run_wave *wave, const run_step *step);
