/*
 * A volatile load that polls a flag is meant to race with another warp's store. One that fetches
 * data is not, and needs a barrier like any other. The instruction is the same, so we tell them
 * apart by where the value goes. Each question is a backward slice that ignores the order of
 * instructions: compilers give nearly every value a register of its own. In doubt, a load counts as
 * a poll.
 */
#include "isa/nvidia/ptx/uses.h"

typedef struct {
    uint8_t *marks;
    bool of_results;
    uint8_t added, found;
    bool changed;
} marking;

static void mark_register(void *context, ptx_value *reg)
{
    marking *self = context;
    if (reg->is_written != self->of_results)
        return;
    self->found |= self->marks[reg->reg];
    self->changed |= (self->added & ~self->marks[reg->reg]) != 0;
    self->marks[reg->reg] |= self->added;
}

/* Adds marks to the results of an instruction or to its sources, and gives those that they had. */
static marking mark(const ptx_survey *self, const ptx_insn *insn, bool of_results, uint8_t added)
{
    marking done = {.marks = self->marks, .of_results = of_results, .added = added};
    ptx_each_register(insn, mark_register, &done);
    return done;
}

uint8_t ptx_uses_of(const ptx_survey *self, const ptx_insn *insn)
{
    return mark(self, insn, true, 0).found;
}

static bool is_volatile_load(const ptx_insn *insn)
{
    return insn && ptx_is(insn, "ld") && ptx_has(&insn->statement->opcode, "volatile|cv") &&
           ptx_place_of(insn);
}

static bool is_control(const ptx_insn *insn)
{
    return insn->kind == PTX_LEAVES || ptx_has_effect(insn, EFFECT_JUMPS | EFFECT_ENDS);
}

static bool is_atomic(const ptx_insn *insn, const char *operations)
{
    return (ptx_is(insn, "atom") || ptx_is(insn, "red")) &&
           ptx_has(&insn->statement->opcode, operations);
}

static void mark_stored_data(const ptx_survey *self, const ptx_insn *insn)
{
    uint32_t index = ptx_is(insn, "atom") ? 2 : 1;
    if (index >= insn->operand_count || !(ptx_stores_for_others(insn) || is_atomic(insn, "add")))
        return;
    const ptx_value *data = &insn->operands[index];
    bool is_vector = data->kind == PTX_IS_VECTOR;
    for (uint32_t i = 0; i < (is_vector ? data->count : 1); i++) {
        const ptx_value *element = is_vector ? &data->parts[i] : data;
        if (element->kind == PTX_IS_REGISTER)
            self->marks[element->reg] |= PTX_TO_RESULT;
    }
}

static void mark_direct_uses(const ptx_survey *self, const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    uint8_t guard = insn->guard ? self->marks[insn->guard->reg] : 0, use = 0;
    if (insn->kind != PTX_PLAIN)
        use = PTX_OUT_OF_SIGHT;
    else if (ptx_has_effect(insn, EFFECT_WRITES))
        use = ptx_is_private(insn) || ptx_has(opcode, "cas") ? PTX_OUT_OF_SIGHT : PTX_TO_MEMORY;
    else if (is_control(insn))
        use = PTX_TO_BRANCH;
    mark(self, insn, false, PTX_IS_READ | use);
    if (insn->guard)
        self->marks[insn->guard->reg] = guard | PTX_IS_READ | PTX_TO_BRANCH;
    mark_stored_data(self, insn);
}

/* Passes marks from results to sources, among the instructions of these ranks. */
static void slice(const ptx_survey *self, uint32_t first, uint32_t last, uint8_t passed)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = last + 1; rank-- > first;) {
            const ptx_insn *insn = self->order[rank];
            uint8_t marks = insn ? ptx_uses_of(self, insn) & passed : 0;
            changed |= marks && mark(self, insn, false, marks).changed;
        }
    }
}

static bool may_leave(const ptx_survey *self, ptx_insn *insn, uint32_t head, uint32_t latch)
{
    const ptx_insn *next;
    bool leaves = insn->rank == latch || !ptx_has_effect(insn, EFFECT_JUMPS);
    for (uint32_t n = 0; (next = ptx_successor(self->code, insn, n)); n++)
        leaves |= next->rank <= head || next->rank > latch;
    return leaves;
}

/*
 * A load polls if its value can end the loop. So does one that is only tested, if it stays at one
 * place or the loop stores nothing.
 */
static void find_polls(const ptx_survey *self, uint32_t head, uint32_t latch)
{
    bool has_loads = false, only_waits = true;
    for (uint32_t rank = head; rank <= latch; rank++) {
        has_loads |= is_volatile_load(self->order[rank]);
        only_waits &= !self->order[rank] || !ptx_stores_for_others(self->order[rank]);
    }
    if (!has_loads)
        return;

    for (size_t reg = 0; reg < self->code->registers.count; reg++)
        self->marks[reg] &= (uint8_t) ~(PTX_TO_LOOP_EXIT | PTX_VARIES);
    for (uint32_t rank = head; rank <= latch; rank++) {
        ptx_insn *insn = self->order[rank];
        if (!insn)
            continue;
        if (insn->guard && is_control(insn) && may_leave(self, insn, head, latch))
            self->marks[insn->guard->reg] |= PTX_TO_LOOP_EXIT;
        /* A constant address may be set again each time round. */
        if (mark(self, insn, false, 0).found)
            mark(self, insn, true, PTX_VARIES);
    }
    slice(self, head, latch, PTX_TO_LOOP_EXIT);

    for (uint32_t rank = head; rank <= latch; rank++) {
        ptx_insn *load = self->order[rank];
        if (!is_volatile_load(load))
            continue;
        uint8_t marks = ptx_uses_of(self, load);
        bool stays = !(mark(self, load, false, 0).found & PTX_VARIES);
        if (marks & PTX_TO_LOOP_EXIT || ((stays || only_waits) && load->use == PTX_AS_TEST))
            load->use = PTX_AS_FLAG;
    }
}

/* Compilers peel the first trip off a loop that polls, and a flag may be read again after it. */
static void find_companions(const ptx_survey *self, const ptx_insn *poll)
{
    bool is_just_before = true;
    for (uint32_t rank = self->rank_count; rank-- > 0;) {
        ptx_insn *insn = self->order[rank];
        if (insn && rank < poll->rank && ptx_has_effect(insn, EFFECT_WRITES | EFFECT_ORDERS))
            is_just_before = false;
        if (!is_volatile_load(insn) || insn == poll)
            continue;
        bool is_peeled =
            rank < poll->rank && is_just_before && ptx_uses_of(self, insn) & PTX_TO_BRANCH;
        if (is_peeled || ptx_share_place(self, insn, poll))
            insn->use = PTX_AS_FLAG;
        is_just_before &= rank > poll->rank;
    }
}

static bool is_swap(const ptx_insn *insn)
{
    return ptx_is(insn, "atom") && ptx_has(&insn->statement->opcode, "cas");
}

static bool is_strong_read(const ptx_insn *insn)
{
    return ptx_is(insn, "atom") ||
           (ptx_is(insn, "ld") && ptx_has(&insn->statement->opcode, "volatile|cv|relaxed|acquire"));
}

static void survey_loop(ptx_survey *self, uint32_t head, uint32_t latch)
{
    for (uint32_t rank = head; rank <= latch; rank++) {
        const ptx_insn *insn = self->order[rank];
        self->code->may_poll |= insn && (insn->kind == PTX_CALLS || is_strong_read(insn));
        if (insn && is_swap(insn))
            self->swaps_until = MAX(self->swaps_until, latch);
    }
    find_polls(self, head, latch);
}

static void find_all_polls(ptx_survey *self)
{
    g_autoptr(GPtrArray) polls = g_ptr_array_new();
    for (uint32_t rank = 0; rank < self->rank_count; rank++) {
        ptx_insn *insn = self->order[rank], *next;
        for (uint32_t n = 0; insn && (next = ptx_successor(self->code, insn, n)); n++)
            if (next->rank <= rank)
                survey_loop(self, next->rank, rank);
    }
    for (uint32_t rank = 0; rank < self->rank_count; rank++)
        if (is_volatile_load(self->order[rank]) && self->order[rank]->use == PTX_AS_FLAG)
            g_ptr_array_add(polls, self->order[rank]);
    for (guint i = 0; i < polls->len; i++)
        find_companions(self, polls->pdata[i]);
}

static bool names_register(const ptx_value *value, uint32_t reg)
{
    return value->kind == PTX_IS_REGISTER && value->reg == reg;
}

/* Unlike a maximum or a bitwise or, these give another result when they are done twice. */
static bool accumulates(const ptx_insn *insn)
{
    static const char *const bases[] = {"add", "sub", "mul", "mad", "fma", "div", "xor",
                                        "shl", "shr", "neg", "not", "cvt", "mov"};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
        if (ptx_is(insn, bases[i]))
            return true;
    return false;
}

/* Whether the value that reader has in a register comes from a load of the place of the store. */
static bool comes_from_place(const ptx_insn *store, const ptx_insn *reader, const ptx_value *value,
                             unsigned depth)
{
    enum { MOST_DEPTH = 4, MOST_DISTANCE = 24 };
    if (value->kind != PTX_IS_REGISTER || depth > MOST_DEPTH)
        return false;
    for (const ptx_insn *insn = reader; !insn->starts_block && store - insn < MOST_DISTANCE;) {
        insn--;
        /* If the lanes converge between the load and the store, they all mean to store one value.
         */
        if (insn->kind != PTX_PLAIN || ptx_has_effect(insn, EFFECT_ORDERS | EFFECT_COLLECTIVE))
            return false;
        const ptx_value *result = insn->operands;
        if (!insn->operand_count || !result->is_written)
            continue;
        if (names_register(ptx_place_of(store), result->reg))
            return false;
        if (result->reg != value->reg)
            continue;
        if (ptx_is(insn, "ld"))
            return ptx_are_one_address(ptx_place_of(store), ptx_place_of(insn));
        for (uint32_t i = 1; i < insn->operand_count && accumulates(insn); i++)
            if (comes_from_place(store, insn, &insn->operands[i], depth + 1))
                return true;
        return false;
    }
    return false;
}

void ptx_find_modifying_stores(ptx_code *code)
{
    for (ptx_insn *insn = code->insns.items; insn < code->insns.items + code->insns.count; insn++)
        insn->modifies = ptx_stores_for_others(insn) && ptx_place_of(insn) &&
                         comes_from_place(insn, insn, &insn->operands[1], 0);
}

typedef struct {
    const ptx_insn **definitions;
    bool *is_written;
    const ptx_insn *insn;
} definition_search;

static void note_definition(void *context, ptx_value *reg)
{
    definition_search *self = context;
    if (!reg->is_written)
        return;
    self->definitions[reg->reg] = self->is_written[reg->reg] ? NULL : self->insn;
    self->is_written[reg->reg] = true;
}

static void class_by_uses(const ptx_survey *self, ptx_insn *insn)
{
    uint8_t uses = ptx_uses_of(self, insn);
    if (ptx_is(insn, "atom") && !(uses & PTX_IS_READ))
        insn->use = PTX_NOT_USED;
    else if (is_volatile_load(insn) && !(uses & PTX_OUT_OF_SIGHT))
        insn->use = uses & PTX_TO_BRANCH && !(uses & PTX_TO_MEMORY) ? PTX_AS_TEST : PTX_AS_DATA;
    else if (ptx_is(insn, "ld") && !is_strong_read(insn) && uses & PTX_TO_RESULT &&
             !(self->moves_bounds && uses & PTX_TO_BRANCH))
        insn->use = PTX_AS_RESULT;
}

void ptx_find_uses(ptx_code *code)
{
    ptx_insn *first = code->insns.items, *end = first + code->insns.count;
    ptx_survey self = {.code = code, .rank_count = 1};
    bool has_strong_accesses = false;
    for (const ptx_insn *insn = first; insn < end; insn++) {
        has_strong_accesses |= is_strong_read(insn) || ptx_is(insn, "red");
        self.moves_bounds |= is_atomic(insn, "min|max|and|or");
        self.rank_count = MAX(self.rank_count, insn->rank + 1);
        if (is_swap(insn))
            self.swaps_until = MAX(self.swaps_until, insn->rank);
    }
    if (!has_strong_accesses)
        return;

    size_t registers = code->registers.count + 1;
    g_autofree uint8_t *marks = g_new0(uint8_t, registers);
    g_autofree ptx_insn **order = g_new0(ptx_insn *, self.rank_count);
    g_autofree const ptx_insn **definitions = g_new0(const ptx_insn *, registers);
    g_autofree bool *is_written = g_new0(bool, registers);
    self.marks = marks;
    self.order = order;
    self.definitions = definitions;
    for (ptx_insn *insn = first; insn < end; insn++) {
        order[insn->rank] = insn->rank ? insn : NULL;
        mark_direct_uses(&self, insn);
        definition_search search = {
            .definitions = definitions, .is_written = is_written, .insn = insn};
        ptx_each_register(insn, note_definition, &search);
    }

    slice(&self, 0, self.rank_count - 1,
          PTX_TO_BRANCH | PTX_TO_MEMORY | PTX_OUT_OF_SIGHT | PTX_TO_RESULT);
    for (ptx_insn *insn = first; insn < end; insn++)
        class_by_uses(&self, insn);
    find_all_polls(&self);
    ptx_find_roles(&self);
}
