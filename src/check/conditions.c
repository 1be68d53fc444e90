#include "check/conditions.h"

#include "ir/values.h"

enum {
    ANY_OUTCOME = IR_LESS | IR_EQUAL | IR_GREATER,
    UNEQUAL = IR_LESS | IR_GREATER,
    FACTS_WEIGHED = 16
};

/* A test that came out true on this path. */
struct path_fact {
    path_value test;
    path_fact *earlier; /* about the same value */
};

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash + 1) * UINT64_C(0x9e3779b97f4a7c15) ^ more;
    hash *= UINT64_C(0xbf58476d1ce4e5b9);
    return hash ^ hash >> 29;
}

static path_value opaque(uint64_t number)
{
    return (path_value){.number = number};
}

static path_value fresh(conditions *self)
{
    return opaque(mix(0, self->next_number++));
}

static path_value constant(uint32_t value)
{
    return (path_value){.constant = value, .kind = VALUE_CONSTANT};
}

void conditions_init(conditions *self, const ir_machine *machine, arena *memory)
{
    *self = (conditions){.machine = machine,
                         .memory = memory,
                         .values = ARENA_ARRAY(memory, path_value, machine->uniform_count),
                         .facts = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (uint32_t reg = 0; reg < machine->uniform_count; reg++)
        self->values[reg] = fresh(self);
}

void conditions_free(conditions *self)
{
    g_hash_table_destroy(self->facts);
}

static uint64_t identity(path_value value)
{
    if (value.kind == VALUE_OPAQUE)
        return value.number;
    return mix(value.number,
               (uint64_t)value.constant << 16 | (uint64_t)value.kind << 8 | value.outcomes);
}

/* A pair that was written as one has its value in both registers. */
static path_value value_of(const conditions *self, const ir_operand *operand)
{
    if (operand->roles & IR_CONSTANT)
        return constant(operand->reg);
    path_value low = self->values[operand->reg],
               high = self->values[operand->reg + operand->count - 1];
    return identity(low) == identity(high) ? low : opaque(mix(identity(low), identity(high)));
}

/* The test of whether a value is nonzero, or zero if inverted. */
static path_value truth_of(path_value value, bool inverted)
{
    if (value.kind == VALUE_CONSTANT)
        return constant((value.constant != 0) != inverted);
    if (value.kind == VALUE_OPAQUE)
        value = (path_value){value.number, 0, VALUE_TEST, UNEQUAL};
    value.outcomes ^= inverted ? ANY_OUTCOME : 0;
    return value;
}

static path_value compared(unsigned outcomes, path_value a, path_value b)
{
    if (a.kind == VALUE_CONSTANT && b.kind != VALUE_CONSTANT) {
        bool is_ordered = !(outcomes & IR_LESS) != !(outcomes & IR_GREATER);
        return compared(is_ordered ? outcomes ^ UNEQUAL : outcomes, b, a);
    }
    if (a.kind == VALUE_TEST && b.kind == VALUE_CONSTANT && !b.constant &&
        (outcomes == IR_EQUAL || outcomes == UNEQUAL))
        return truth_of(a, outcomes == IR_EQUAL);
    if (b.kind == VALUE_CONSTANT)
        return (path_value){identity(a), b.constant, VALUE_TEST, (uint8_t)outcomes};
    /* Two unknown values: the sign of their difference, as a value of its own. */
    bool is_ordered = outcomes != IR_EQUAL && outcomes != UNEQUAL;
    return (path_value){mix(mix(identity(a), identity(b)), is_ordered && outcomes & IR_SIGNED), 0,
                        VALUE_TEST, (uint8_t)(outcomes | IR_SIGNED)};
}

static path_value selected(const conditions *self, const ir_insn *insn, path_value a, path_value b)
{
    path_value choice = value_of(self, ir_source(insn, 2));
    if (choice.kind == VALUE_CONSTANT)
        return choice.constant ? a : b;
    if (a.kind == VALUE_CONSTANT && b.kind == VALUE_CONSTANT && !a.constant != !b.constant &&
        MAX(a.constant, b.constant) + 1 <= 2)
        return truth_of(choice, !a.constant);
    return opaque(mix(mix(identity(a), identity(b)), identity(choice)));
}

/* A uniform flag is tested by masking it with the lanes, some of which are on. */
static bool masked_flag(const conditions *self, const ir_insn *insn, path_value *result)
{
    enum { AND = 8, AND_NOT = 4 };
    for (unsigned n = 0; n < 2 && !ir_writer(insn, self->machine->lane_mask); n++) {
        const ir_operand *lanes = ir_source(insn, n);
        path_value flag = value_of(self, ir_source(insn, 1 - n));
        bool is_flag =
            flag.kind == VALUE_TEST || (flag.kind == VALUE_CONSTANT && flag.constant + 1 <= 1);
        if (lanes->count && lanes->reg == self->machine->lane_mask && is_flag &&
            (insn->detail == AND || (insn->detail == AND_NOT && n == 0))) {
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
    bool folds = (insn->op == IR_OP_COMPARE || insn->op == IR_OP_BITWISE) &&
                 a.kind == VALUE_CONSTANT && b.kind == VALUE_CONSTANT;
    if (folds && ir_evaluate(insn, a.constant, b.constant, &folded))
        return constant(folded);
    if (insn->op == IR_OP_COMPARE)
        return compared(insn->detail, a, b);
    if (insn->op == IR_OP_SELECT)
        return selected(self, insn, a, b);
    if (insn->op == IR_OP_BITWISE && masked_flag(self, insn, &result))
        return result;
    return opaque(mix(mix(identity(a), identity(b)), insn->opcode));
}

static void assign(conditions *self, uint32_t reg, path_value value)
{
    *LIST_ADD(self->memory, self->changes) = (path_change){reg, self->values[reg], NULL};
    self->values[reg] = value;
}

void conditions_forget(conditions *self, uint32_t reg)
{
    assign(self, reg, fresh(self));
}

void conditions_step(conditions *self, const ir_insn *insn)
{
    path_value result = computed(self, insn), lanes = self->values[self->machine->lane_mask];
    IR_EACH_OPERAND (operand, insn) {
        if (!(operand->access & IR_WRITE) || operand->reg >= self->machine->uniform_count)
            continue;
        /* The flag that a bitwise operation sets tells whether its result is nonzero. */
        bool is_first = operand == ir_result(insn);
        bool is_known = insn->op != IR_OP_OTHER && (is_first || insn->op == IR_OP_BITWISE);
        for (uint32_t reg = operand->reg; reg < operand->reg + operand->count; reg++)
            assign(self, reg,
                   !is_known                                  ? fresh(self)
                   : is_first && insn->flags & IR_SAVES_LANES ? lanes
                                                              : result);
    }
}

static bool passes(path_value test, uint32_t value)
{
    uint32_t result = 0;
    return ir_evaluate(&(ir_insn){.op = IR_OP_COMPARE, .detail = test.outcomes}, value,
                       test.constant, &result) &&
           result;
}

static bool all_pass(const path_fact *facts, uint32_t value)
{
    for (unsigned weighed = 0; facts && weighed < FACTS_WEIGHED; facts = facts->earlier, weighed++)
        if (!passes(facts->test, value))
            return false;
    return true;
}

/* If any value passes all the tests, one that is at or beside a constant or a wrap does. */
static bool can_all_pass(const path_fact *facts)
{
    unsigned weighed = 0;
    for (const path_fact *fact = facts; fact && weighed < FACTS_WEIGHED;
         fact = fact->earlier, weighed++)
        for (uint32_t step = 0; step < 3; step++)
            if (all_pass(facts, fact->test.constant + step - 1))
                return true;
    return all_pass(facts, 0) || all_pass(facts, UINT32_C(1) << 31);
}

static void add_fact(conditions *self, path_fact *added)
{
    g_hash_table_insert(self->facts, &added->test.number, added);
    *LIST_ADD(self->memory, self->changes) = (path_change){.fact = added};
}

bool conditions_take(conditions *self, const ir_insn *branch, ir_edge_kind kind)
{
    if (branch->flow != IR_IF_ZERO && branch->flow != IR_IF_NONZERO)
        return true;
    bool zero = (branch->flow == IR_IF_ZERO) == (kind == IR_TAKEN);
    path_fact fact = {truth_of(value_of(self, ir_with_role(branch, IR_CONDITION)), zero), NULL};
    if (fact.test.kind == VALUE_CONSTANT)
        return fact.test.constant;
    fact.earlier = g_hash_table_lookup(self->facts, &fact.test.number);
    if (!can_all_pass(&fact))
        return false;
    add_fact(self, arena_copy(self->memory, &fact, sizeof fact));
    return true;
}

void conditions_undo(conditions *self, size_t count)
{
    while (self->changes.count > count) {
        const path_change *change = &self->changes.items[--self->changes.count];
        if (change->fact)
            g_hash_table_insert(self->facts, &change->fact->test.number, change->fact->earlier);
        else
            self->values[change->reg] = change->old;
    }
}

void conditions_save(conditions *self, common_conditions *into)
{
    size_t count = self->machine->uniform_count;
    if (!into->values) {
        into->values = ARENA_ARRAY(self->memory, path_value, count);
        into->is_any = ARENA_ZEROED(self->memory, bool, count);
    }
    memcpy(into->values, self->values, count * sizeof *into->values);
    into->fact_count = 0;
    for (size_t i = 0; i < self->changes.count && into->fact_count < CONDITIONS_KEPT_FACTS; i++)
        if (self->changes.items[i].fact)
            into->facts[into->fact_count++] = self->changes.items[i].fact->test;
}

void conditions_restore(conditions *self, const common_conditions *from)
{
    if (!self->restored)
        self->restored = ARENA_ARRAY(self->memory, path_fact, CONDITIONS_KEPT_FACTS);
    memcpy(self->values, from->values, self->machine->uniform_count * sizeof *self->values);
    g_hash_table_remove_all(self->facts);
    self->changes.count = 0;
    for (size_t i = 0; i < from->fact_count; i++) {
        self->restored[i] =
            (path_fact){.test = from->facts[i],
                        .earlier = g_hash_table_lookup(self->facts, &from->facts[i].number)};
        add_fact(self, &self->restored[i]);
    }
}

static bool holds(const conditions *self, path_value test)
{
    path_fact opposite = {.test = truth_of(test, true),
                          .earlier = g_hash_table_lookup(self->facts, &test.number)};
    return !can_all_pass(&opposite);
}

bool conditions_merge(conditions *self, common_conditions *into)
{
    size_t kept = 0;
    for (size_t i = 0; i < into->fact_count; i++)
        if (holds(self, into->facts[i]))
            into->facts[kept++] = into->facts[i];
    bool has_changed = kept < into->fact_count;
    into->fact_count = kept;
    for (uint32_t reg = 0; reg < self->machine->uniform_count; reg++) {
        if (into->is_any[reg] || identity(into->values[reg]) == identity(self->values[reg]))
            continue;
        into->values[reg] = fresh(self);
        into->is_any[reg] = has_changed = true;
    }
    return has_changed;
}
