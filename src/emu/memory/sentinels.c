#include "emu/memory/sentinels.h"

/* What the code shows of how an access gets its address. */
enum {
    IS_EXAMINED = 1 << 0,
    IS_SELECTED = 1 << 1,
    HAS_CONSTANT = 1 << 2, /* in some lanes at least */
    CLEARS = 1 << 3,       /* it is a constant from which several registers are read */
};

bool run_may_be_sentinel(const run_wave *wave, uint32_t address)
{
    enum { FAR = 1 << 20 };
    bool is_far = address >= FAR && address <= UINT32_MAX - FAR;
    return !run_machine_of(wave)->is_strict && (is_far || address == UINT32_MAX);
}

/* Of the instructions that have been translated, the nearest before an address that writes reg. */
static const ir_insn *writer_before(const run_program *program, uint32_t address, uint32_t reg)
{
    const ir_insn *nearest = NULL;
    for (guint i = 0; i < program->insns->len; i++) {
        const ir_insn *insn = &((const run_insn *)program->insns->pdata[i])->effects;
        if (insn->address < address && (!nearest || insn->address > nearest->address) &&
            ir_writer(insn, reg))
            nearest = insn;
    }
    return nearest;
}

static bool moves_constant(const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && operand->position != IR_IMPLICIT)
            return false;
    }
    return !insn->queues;
}

static bool is_selected(const run_program *program, uint32_t address, uint32_t reg)
{
    const ir_insn *writer = writer_before(program, address, reg);
    return writer && writer->flags & IR_CHOOSES;
}

/* A selection may choose an index, which one more instruction scales or moves to its array. */
static bool follows_selection(const run_program *program, const ir_insn *writer)
{
    IR_EACH_OPERAND (operand, writer) {
        if (operand->access & IR_READ && operand->count && !run_is_uniform(program, operand->reg) &&
            is_selected(program, writer->address, operand->reg))
            return true;
    }
    return writer->flags & IR_CHOOSES;
}

/* One read of zeros has no purpose that a move would not serve. A run of them clears registers. */
static bool has_twin(const run_program *program, const ir_insn *read, uint32_t reg)
{
    for (guint i = 0; ir_result(read) && i < program->insns->len; i++) {
        const ir_insn *insn = &((const run_insn *)program->insns->pdata[i])->effects;
        const ir_operand *address = ir_with_role(insn, IR_ADDRESS);
        if (insn != read && insn->opcode == read->opcode && address && address->reg == reg &&
            !(insn->roles & IR_STORED))
            return true;
    }
    return false;
}

static unsigned find_evidence(const run_program *program, const ir_insn *access)
{
    const ir_operand *address = ir_with_role(access, IR_ADDRESS);
    const ir_insn *writer = address ? writer_before(program, access->address, address->reg) : NULL;
    if (!writer)
        return 0;
    if (follows_selection(program, writer))
        return IS_SELECTED;
    if (moves_constant(writer))
        return HAS_CONSTANT | (has_twin(program, access, address->reg) ? CLEARS : 0);
    /* The lanes that are to take part may overwrite the constant, under a lane mask. */
    const ir_insn *earlier = writer_before(program, writer->address, address->reg);
    const ir_insn *masking =
        writer_before(program, writer->address, program->machine->ir->lane_mask);
    bool is_overwritten =
        earlier && moves_constant(earlier) && masking && masking->address > earlier->address;
    return is_overwritten ? HAS_CONSTANT : 0;
}

static unsigned evidence_for(run_program *program, const run_insn *access)
{
    g_mutex_lock(&program->lock);
    run_insn *own = program->insns->pdata[access->site];
    if (!own->address_evidence)
        own->address_evidence = (uint8_t)(IS_EXAMINED | find_evidence(program, &own->effects));
    unsigned evidence = own->address_evidence;
    g_mutex_unlock(&program->lock);
    return evidence;
}

bool run_is_sentinel(const run_wave *wave, const run_access *access, const uint32_t *offsets,
                     uint64_t lanes)
{
    enum { USUAL_CAPACITY = 1 << 16 };
    uint32_t address = offsets[first_lane(lanes)];
    EACH_LANE (lane, lanes) {
        if (offsets[lane] != address)
            return false;
    }
    bool is_past_all_memory = !run_machine_of(wave)->is_strict && address <= INT32_MAX &&
                              address > MAX(wave->launch->shared_allocated, USUAL_CAPACITY);
    if (!is_past_all_memory && !run_may_be_sentinel(wave, address))
        return false;
    unsigned evidence = evidence_for(wave->program, access->insn);
    bool spares_lanes = lanes != access->lanes;
    return evidence & (IS_SELECTED | CLEARS) || (evidence & HAS_CONSTANT && spares_lanes);
}
