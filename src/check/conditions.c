#include "check/conditions.h"

#include "ir/values.h"

#define DECIDED_TEST UINT32_MAX

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static path_value fresh(conditions *self)
{
    return (path_value){.number = mix(1, self->next_number++)};
}

static path_value constant(uint32_t value)
{
    return (path_value){.number = value, .constant = true};
}

void conditions_init(conditions *self, const ir_machine *machine, arena *memory)
{
    *self = (conditions){.machine = machine, .memory = memory, .next_number = 2,
                         .values = ARENA_ARRAY(memory, path_value, machine->uniform_count),
                         .tests = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (uint32_t reg = 0; reg < machine->uniform_count; reg++)
        self->values[reg] = fresh(self);
}

void conditions_free(conditions *self)
{
    g_hash_table_destroy(self->tests);
}

static uint64_t identity(path_value value)
{
    return mix(mix(7, value.number), value.constant | value.boolean << 1 | value.inverted << 2);
}

/* A pair that was written as one has its value in both registers. */
static path_value value_of(const conditions *self, const ir_operand *operand)
{
    if (operand->roles & IR_CONSTANT)
        return constant(operand->reg);
    path_value low = self->values[operand->reg], high = self->values[operand->reg + operand->count - 1];
    if (identity(low) == identity(high))
        return low;
    return (path_value){.number = mix(identity(low), identity(high))};
}

static path_value truth_of(path_value value, bool inverted)
{
    if (value.constant)
        return constant((value.number != 0) != inverted);
    return (path_value){value.number, false, true, value.inverted != inverted};
}

static path_value compared(const ir_insn *insn, path_value a, path_value b)
{
    /* A test and its opposite get one number. */
    unsigned outcomes = insn->detail & (IR_LESS | IR_EQUAL | IR_GREATER);
    bool inverted = __builtin_popcount(outcomes) == 2;
    outcomes = inverted ? ~outcomes & (IR_LESS | IR_EQUAL | IR_GREATER) : outcomes;
    bool with_zero = b.constant && !b.number, is_signed = insn->detail & IR_SIGNED;
    if (outcomes == IR_EQUAL && a.constant && !a.number)
        return truth_of(b, !inverted);
    if (with_zero && (outcomes == IR_EQUAL || (outcomes == IR_GREATER && !is_signed)))
        return truth_of(a, inverted != (outcomes == IR_EQUAL));
    return (path_value){mix(mix(identity(a), identity(b)), outcomes | (insn->detail & IR_SIGNED)), false, true, inverted};
}

static path_value selected(const conditions *self, const ir_insn *insn, path_value a, path_value b)
{
    path_value choice = value_of(self, ir_source(insn, 2));
    if (choice.constant)
        return choice.number ? a : b;
    if (a.constant && b.constant && !a.number != !b.number)
        return truth_of(choice, !a.number);
    return (path_value){.number = mix(mix(identity(a), identity(b)), identity(choice))};
}

/* A uniform flag is tested by masking it with the lanes, some of which are on. */
static bool masked_flag(const conditions *self, const ir_insn *insn, path_value *result)
{
    enum { AND = 8, AND_NOT = 4 };
    for (unsigned n = 0; n < 2 && !ir_writer(insn, self->machine->lane_mask); n++) {
        const ir_operand *lanes = ir_source(insn, n);
        path_value flag = value_of(self, ir_source(insn, 1 - n));
        bool is_flag = flag.boolean || (flag.constant && (flag.number == 0 || flag.number == UINT32_MAX));
        if (lanes->count && lanes->reg == self->machine->lane_mask && is_flag && (insn->detail == AND || (insn->detail == AND_NOT && n == 0))) {
            *result = truth_of(flag, insn->detail == AND_NOT);
            return true;
        }
    }
    return false;
}

static path_value computed(conditions *self, const ir_insn *insn)
{
    if (insn->op == IR_OP_OTHER || insn->op == IR_OP_NEXT_ADDRESS)
        return fresh(self);
    path_value a = value_of(self, ir_source(insn, 0)), result;
    if (insn->op == IR_OP_MOVE)
        return a;
    path_value b = value_of(self, ir_source(insn, 1));
    uint32_t folded;
    /* Counting is not folded: a search that visits a block a few times would never leave a loop. */
    bool counts = insn->op != IR_OP_COMPARE && insn->op != IR_OP_BITWISE;
    if (a.constant && b.constant && !counts && ir_evaluate(insn, (uint32_t)a.number, (uint32_t)b.number, &folded))
        return constant(folded);
    if (insn->op == IR_OP_COMPARE)
        return compared(insn, a, b);
    if (insn->op == IR_OP_SELECT)
        return selected(self, insn, a, b);
    if (insn->op == IR_OP_BITWISE && masked_flag(self, insn, &result))
        return result;
    return (path_value){.number = mix(mix(identity(a), identity(b)), insn->opcode)};
}

void conditions_step(conditions *self, const ir_insn *insn)
{
    path_value result = computed(self, insn), lanes = self->values[self->machine->lane_mask];
    IR_EACH_OPERAND (operand, insn) {
        if (!(operand->access & IR_WRITE) || operand->reg >= self->machine->uniform_count)
            continue;
        /* The flag that a bitwise operation sets tells whether its result is nonzero. */
        bool is_first = operand == ir_result(insn);
        path_value value = is_first && insn->flags & IR_SAVES_LANES      ? lanes
                           : is_first || insn->op == IR_OP_BITWISE ? result
                                                                         : fresh(self);
        for (uint32_t reg = operand->reg; reg < operand->reg + operand->count; reg++) {
            *LIST_ADD(self->memory, self->changes) = (path_change){reg, self->values[reg]};
            self->values[reg] = insn->op == IR_OP_OTHER ? fresh(self) : value;
        }
    }
}

bool conditions_take(conditions *self, const ir_insn *branch, ir_edge_kind kind)
{
    if (branch->flow != IR_IF_ZERO && branch->flow != IR_IF_NONZERO)
        return true;
    path_value tested = value_of(self, ir_with_role(branch, IR_CONDITION));
    bool nonzero = ((branch->flow == IR_IF_NONZERO) == (kind == IR_TAKEN)) != tested.inverted;
    if (tested.constant)
        return (tested.number != 0) == nonzero;
    guint decided = GPOINTER_TO_UINT(g_hash_table_lookup(self->tests, &tested.number));
    if (decided)
        return decided - 1 == nonzero;
    g_hash_table_insert(self->tests, arena_copy(self->memory, &tested.number, sizeof tested.number), GUINT_TO_POINTER(nonzero + 1));
    *LIST_ADD(self->memory, self->changes) = (path_change){DECIDED_TEST, tested};
    return true;
}

void conditions_undo(conditions *self, size_t count)
{
    while (self->changes.count > count) {
        const path_change *change = &self->changes.items[--self->changes.count];
        if (change->reg == DECIDED_TEST)
            g_hash_table_remove(self->tests, &change->old.number);
        else
            self->values[change->reg] = change->old;
    }
}
