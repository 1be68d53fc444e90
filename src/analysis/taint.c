#include "analysis/taint.h"

#include "base/bits.h"

static bool is_undefined(const ir_operand *operand, const uint64_t *set, bool wholly)
{
    uint32_t count = set_count_range(set, operand->reg, operand->count);
    return count && (!wholly || count == operand->count);
}

static bool is_source_of(const ir_insn *insn, const ir_operand *operand, const ir_operand *result)
{
    if (!(operand->access & IR_READ) || operand->roles & (IR_KEPT | IR_UNUSED | IR_SETTING))
        return false;
    return !(insn->flags & IR_PAIRED) ||
           (operand->position < insn->detail) == (result->position < insn->detail);
}

static const ir_operand *chosen_source(const ir_insn *insn, const uint64_t *set, taint_mode mode)
{
    const ir_operand *first = ir_source(insn, 0), *second = ir_source(insn, 1),
                     *choice = ir_source(insn, 2);
    if (second && is_undefined(first, set, true) && is_undefined(second, set, true))
        return first;
    return choice && mode == TAINT_POSSIBLE && is_undefined(choice, set, true) ? choice : NULL;
}

const ir_operand *taint_source(const ir_insn *insn, const ir_operand *result, const uint64_t *set,
                               taint_mode mode)
{
    bool saves_lanes = insn->flags & IR_SAVES_LANES && result->position == 0;
    bool is_indexed = insn->roles & IR_INDEXED && ir_with_role(insn, IR_INDEXED);
    if (insn->roles & IR_ADDRESS || is_indexed || insn->flags & IR_CANCELS ||
        result->roles & IR_KEPT || saves_lanes)
        return NULL;
    if (insn->flags & IR_CHOOSES)
        return chosen_source(insn, set, mode);
    bool wholly = mode == TAINT_CERTAIN || insn->flags & (IR_MASKS | IR_MIXES);
    bool needs_all = insn->flags & IR_MIXES || (insn->flags & IR_MASKS && mode == TAINT_CERTAIN);
    const ir_operand *found = NULL;
    IR_EACH_OPERAND (operand, insn) {
        if (!is_source_of(insn, operand, result))
            continue;
        if (is_undefined(operand, set, wholly))
            found = found ? found : operand;
        else if (needs_all)
            return NULL;
    }
    return found;
}

const ir_operand *taint_sink(const ir_machine *machine, const ir_insn *insn, const uint64_t *set,
                             taint_mode mode)
{
    IR_EACH_OPERAND (operand, insn) {
        const ir_operand *source;
        if (operand->roles & TAINT_SINKS && !(operand->roles & IR_UNUSED) &&
            is_undefined(operand, set, mode == TAINT_CERTAIN))
            return operand;
        if (operand->reg == machine->lane_mask && operand->access & IR_WRITE &&
            (source = taint_source(insn, operand, set, mode)))
            return source;
    }
    return NULL;
}

void taint_step(const ir_machine *machine, const ir_insn *insn, uint64_t *set, taint_mode mode)
{
    uint64_t undefined[SET_WORDS(UINT8_MAX)] = {
        0}; /* the results, by their place among the operands */
    const ir_operand *moved =
        insn->op == IR_OP_MOVE && ir_source(insn, 0)->count == 2 ? ir_source(insn, 0) : NULL;
    bool halves[2] = {moved && set_has(set, moved->reg), moved && set_has(set, moved->reg + 1)};
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE && operand->reg != machine->lane_mask &&
            taint_source(insn, operand, set, mode))
            set_put(undefined, (uint32_t)(operand - insn->operands), true);
    }
    IR_EACH_OPERAND (operand, insn) {
        if (moved && operand->access & IR_WRITE && operand->reg != machine->lane_mask) {
            set_put(set, operand->reg, halves[0]);
            set_put(set, operand->reg + 1, halves[1]);
        } else if (operand->access & IR_WRITE || operand->roles & TAINT_SINKS) {
            set_put_range(set, operand->reg, operand->count,
                          set_has(undefined, (uint32_t)(operand - insn->operands)));
        }
    }
}

bool taint_edge_skips_lanes(const ir_function *function, const ir_block *from, ir_edge edge)
{
    if (!from || !ir_edge_has_no_lanes(function, from, edge.kind))
        return false;
    /* The way out of a loop has no lanes either, but is the only way. */
    const ir_insn *branch = ir_last(function, from);
    return branch->value > branch->address &&
           (edge.kind == IR_FALLS || function->blocks[edge.block].predecessor_count > 1);
}

void taint_put_lanes(const ir_machine *machine, uint64_t *set, bool present)
{
    uint32_t first_word = SET_WORDS(machine->uniform_count);
    set_put_range(set, machine->uniform_count, first_word * 64 - machine->uniform_count, present);
    memset(set + first_word, present ? 0xff : 0,
           (SET_WORDS(machine->register_count) - first_word) * sizeof *set);
}
