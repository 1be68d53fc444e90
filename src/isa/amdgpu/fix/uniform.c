/*
 * A scalar differs between waves if it comes from a vector register, from the lane mask or from a
 * register that numbers the wave, or if it is written in code that only some waves run.
 */
#include "isa/amdgpu/fix/uniform.h"

typedef struct {
    bool varies[AMD_V0]; /* by scalar register */
} scalars;

typedef struct {
    const fix_round *round;
    const ir_function *function;
    bool *diverges, *is_conditional_code; /* by instruction */
    bool has_changed;
} analysis;

static scalars scalars_at_entry(const amd_routine *routine)
{

    uint32_t rsrc2 = routine->descriptor.rsrc2;
    /* The register with the wave's number follows the user registers and the group's ids. */
    uint32_t group_info =
        amd_user_sgpr_count(&routine->descriptor, routine->mode.target.processor->isa) +
        (uint32_t)__builtin_popcount(amd_extract(rsrc2, RSRC2_TGID_EN));
    scalars entry = {0};
    for (uint32_t reg = AMD_VCC; reg < AMD_V0; reg++)
        entry.varies[reg] = reg != AMD_TTMP0 + 7 && reg != AMD_TTMP0 + 9; /* the group's ids */
    entry.varies[group_info] = amd_extract(rsrc2, RSRC2_TG_SIZE_EN);
    return entry;
}

static bool has_varying_source(const scalars *now, const ir_insn *insn)
{
    /* These include a clock, and the old value of a scalar atomic. */
    bool is_memory_result =
        insn->queues && (insn->roles & IR_STORED || !(insn->roles & IR_ADDRESS));
    if (is_memory_result || insn->classes & (C_VALU | C_GETREG) || insn->roles & IR_INDEXED)
        return true;
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t i = 0; operand->access & IR_READ && i < operand->count; i++)
            if (operand->reg + i >= AMD_V0 || now->varies[operand->reg + i])
                return true;
    }
    return false;
}

/* Marks the code between a branch and its target, and as far as the jumps in that code lead. */
static void mark_conditional_code(analysis *self, const ir_insn *branch)
{
    const ir_function *function = self->function;
    uint32_t start = MIN(branch->address, branch->value), end = MAX(branch->address, branch->value);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = self->round->by_address[i];
        if (insn->address < start || insn->address >= end)
            continue;
        self->is_conditional_code[insn - function->insns] = true;
        if (insn->flow == IR_JUMP || ir_is_conditional(insn))
            end = MAX(end, insn->value);
    }
}

static void step(analysis *self, scalars *now, const ir_insn *insn)
{
    size_t index = (size_t)(insn - self->function->insns);
    bool varies = has_varying_source(now, insn);
    if (ir_is_conditional(insn) && !self->diverges[index]) {
        const ir_operand *condition = ir_with_role(insn, IR_CONDITION);
        self->diverges[index] = varies || !condition || condition->reg != AMD_SCC;
        self->has_changed |= self->diverges[index];
        if (self->diverges[index])
            mark_conditional_code(self, insn);
    }
    IR_EACH_OPERAND (operand, insn) {
        uint32_t end = operand->access & IR_WRITE ? MIN(operand->reg + operand->count, AMD_V0) : 0;
        for (uint32_t reg = operand->reg; reg < end; reg++)
            now->varies[reg] = varies || self->is_conditional_code[index];
    }
}

static void join(analysis *self, scalars *into, const scalars *from)
{
    for (uint32_t reg = 0; reg < AMD_V0; reg++) {
        self->has_changed |= from->varies[reg] && !into->varies[reg];
        into->varies[reg] |= from->varies[reg];
    }
}

bool *fix_find_divergent_branches(const fix_round *self)
{
    const ir_function *function = self->check->function;
    arena *memory = self->check->scratch;
    analysis state = {.round = self,
                      .function = function,
                      .diverges = ARENA_ZEROED(memory, bool, function->insn_count),
                      .is_conditional_code = ARENA_ZEROED(memory, bool, function->insn_count),
                      .has_changed = true};
    g_autofree scalars *at_start = g_new0(scalars, function->block_count + 1);
    at_start[0] = scalars_at_entry(self->routine);
    while (state.has_changed) {
        state.has_changed = false;
        for (uint32_t number = 0; number < function->block_count; number++) {
            const ir_block *block = &function->blocks[number];
            scalars now = at_start[number];
            IR_EACH_INSN (insn, function, block)
                step(&state, &now, insn);
            for (uint32_t i = 0; i < block->successor_count; i++)
                join(&state, &at_start[block->successors[i].block], &now);
        }
    }
    return state.diverges;
}
