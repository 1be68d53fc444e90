/* An AMD processor as the analyses see it. */
#pragma once

#include "ir/machine.h"
#include "isa/amdgpu/decode.h"

enum {
    Q_LOAD,
    Q_SAMPLE,
    Q_BVH,
    Q_STORE,
    Q_FLAT_MEMORY, /* a generic flat load is in this and the next */
    Q_FLAT_LDS,
    Q_LDS,
    Q_GDS,
    Q_SMEM,
    Q_MESSAGE,
    Q_LDS_DIRECT,
    Q_COLOR_EXPORT,
    Q_POSITION_EXPORT,
    Q_PARAMETER_EXPORT,
    Q_GDS_SOURCES,
    Q_STORE_SOURCES,
    Q_BARRIER_SIGNAL,
    AMD_QUEUE_COUNT,
};

enum { AMD_LDS_TRACK = 1, AMD_FLAT_TRACK, AMD_COPY_TRACK, AMD_STORE_TRACK, AMD_TRACK_COUNT };

G_STATIC_ASSERT(+AMD_QUEUE_COUNT <= +IR_MAX_QUEUES);
G_STATIC_ASSERT(+AMD_TRACK_COUNT <= +IR_MAX_TRACKS);

typedef struct {
    ir_machine ir; /* first, so that its callbacks lead back here */
    const amd_decoder *decoder;
    /* For code that is only text, and has no bytes to decode: instruction N is at address 4 N. */
    const amd_insn *parsed;
    const void *owner; /* for a callback that is put in place of one of ours */
    uint8_t isa, wave_size;
    bool has_sram_ecc, has_tg_split;
} amd_machine;

typedef struct {
    amd_target target;
    uint8_t wave_size;
    bool samples_out_of_order; /* the descriptor's MEM_ORDERED bit is off */
    bool has_tg_split;         /* the waves of a workgroup may be on any CUs, and have no LDS */
} amd_mode;

/* How many VGPRs one step of the descriptor's count stands for. */
static inline unsigned amd_vgpr_granule(amd_mode mode)
{
    return amd_isas[mode.target.processor->isa].vgprs.granule * 64U / mode.wave_size;
}

void amd_machine_init(amd_machine *machine, amd_mode mode);

/* Leaves out the decoder, whose tables cost more to build than a short text does to check. */
void amd_machine_init_for_text(amd_machine *machine, amd_mode mode);

/* Amends what amd_lower gave, for what depends on more than the instruction set. */
void amd_amend_for_mode(const amd_machine *machine, ir_insn *insn, ir_operand *operands);

/* From hazards.c. */
void amd_add_hazards(amd_machine *machine, amd_mode mode);

/* From thread_ids.c and reloads.c: callbacks of the machine. */
bool amd_bound_thread_id(const ir_function *function, const ir_insn *insn, uint32_t *largest);
bool amd_loads_arguments(const ir_function *function, const ir_insn *insn, uint32_t *offset);
bool amd_loads_again(const ir_function *function, const ir_block *block, const ir_insn *earlier,
                     const ir_insn *later);

/* From lower.c. */
void amd_lower(const amd_insn *from, uint32_t address, ir_insn *insn, ir_operand *operands);

/* Whether it reads or writes memory, and atomically. Inline asm asks before it has registers. */
unsigned amd_access_effects(const amd_row *row, bool has_lds_modifier);

/* Amends what amd_lower gave for a processor with SRAM ECC, where a d16 load writes a whole VGPR.
 */
void amd_clear_other_half(ir_insn *insn, ir_operand *operands);
