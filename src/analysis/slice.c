/* Liveness, in which only a branch or an instruction with a live result makes its sources live. */
#include "analysis/slice.h"

#include "base/bits.h"

const ir_operand *slice_condition(const ir_function *function, const ir_block *block)
{
    const ir_insn *last = ir_last(function, block);
    const ir_operand *condition = ir_with_role(last, IR_CONDITION);
    if (last->flow == IR_IF_ZERO || last->flow == IR_IF_NONZERO)
        return condition;
    bool is_computed = last->flow == IR_JUMP_INDIRECT || last->flow == IR_CALL_INDIRECT;
    if (!is_computed || !condition || block->successor_count < 2 || block->calls_opaque)
        return NULL;
    return ir_writer(last, condition->reg) ? NULL : condition;
}

/* Tells whether the instruction has a live result. */
static bool step_back(const ir_machine *machine, const ir_insn *insn, uint64_t *live)
{
    bool decides = false;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE && operand->reg < machine->uniform_count) {
            decides |= set_has_any(live, operand->reg, operand->count);
            set_put_range(live, operand->reg, operand->count, false);
        }
    }
    if (!decides || insn->op == IR_OP_OTHER)
        return decides;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && operand->reg < machine->uniform_count)
            set_put_range(live, operand->reg, operand->count, true);
    }
    return true;
}

static void put_asked(const ir_machine *machine, const ir_insn *insn, bool wants_addends,
                      uint64_t *live)
{
    IR_EACH_OPERAND (operand, insn) {
        bool is_wanted = wants_addends ? insn->op == IR_OP_ADD && operand->access & IR_READ
                                       : operand->roles & IR_ADDRESS;
        if (is_wanted && operand->reg < machine->uniform_count)
            set_put_range(live, operand->reg, operand->count, true);
    }
}

slice slice_of(const ir_function *function, const loop_table *loops, const bool *asked,
               arena *memory)
{
    size_t words = SET_WORDS(function->machine->uniform_count);
    slice made = {.decides = ARENA_ZEROED(memory, bool, function->insn_count),
                  .live = ARENA_ZEROED(memory, uint64_t, words * function->block_count),
                  .words = words};
    uint64_t *live = ARENA_ARRAY(memory, uint64_t, words);
    bool *is_current = ARENA_ZEROED(memory, bool, function->block_count);

    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = function->block_count; b-- > 0;) {
            if (is_current[b])
                continue;
            is_current[b] = true;
            const ir_block *block = &function->blocks[b];
            const ir_operand *condition = slice_condition(function, block);
            memset(live, 0, words * sizeof *live);
            for (uint32_t e = 0; e < block->successor_count; e++)
                set_unite(live, made.live + words * block->successors[e].block, words);
            if (condition && (!loops || loops->left[b]))
                set_put_range(live, condition->reg, condition->count, true);
            for (uint32_t i = block->first + block->count; i-- > block->first;) {
                made.decides[i] |= step_back(function->machine, &function->insns[i], live);
                if (asked && asked[i])
                    put_asked(function->machine, &function->insns[i], loops != NULL, live);
            }

            if (!set_unite(made.live + words * b, live, words))
                continue;
            for (uint32_t e = 0; e < block->predecessor_count; e++) {
                is_current[block->predecessors[e].block] = false;
                again |= block->predecessors[e].block >= b;
            }
        }
    }
    return made;
}
