/*
 * A volatile load that polls a flag is meant to race with another warp's store. One that fetches
 * data is not, and needs a barrier like any other. The instruction is the same, so we tell them
 * apart by where the value goes. Each question is a backward slice that ignores the order of
 * instructions: compilers give nearly every value a register of its own. In doubt, a load counts as
 * a poll.
 */
#include "isa/nvidia/ptx/code.h"

/* Where a register's value may go, as a set. */
enum {
    IS_READ = 1,
    TO_BRANCH = 2,
    TO_MEMORY = 4,    /* as data or as an address */
    OUT_OF_SIGHT = 8, /* to another function, to the stack, or to a compare-and-swap */
    /* These two are of the loop in hand. */
    TO_LOOP_EXIT = 16,
    VARIES = 32,
};

typedef struct {
    const ptx_code *code;
    uint8_t *marks;   /* by register */
    ptx_insn **order; /* by rank; NULL for a rank that no instruction has */
    uint32_t rank_count;
} survey;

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
static marking mark(const survey *self, const ptx_insn *insn, bool of_results, uint8_t added)
{
    marking done = {.marks = self->marks, .of_results = of_results, .added = added};
    ptx_each_register(insn, mark_register, &done);
    return done;
}

static uint8_t marks_of_results(const survey *self, const ptx_insn *insn)
{
    return mark(self, insn, true, 0).found;
}

/* The base of the address of a load or a store, or NULL if the instruction is malformed. */
static const ptx_value *place_of(const ptx_insn *access)
{
    const ptx_value *address =
        access->operand_count > 1 ? &access->operands[ptx_is(access, "ld")] : NULL;
    return address && address->kind == PTX_IS_ADDRESS && address->count ? address->parts : NULL;
}

static bool is_volatile_load(const ptx_insn *insn)
{
    return insn && ptx_is(insn, "ld") && ptx_has(&insn->statement->opcode, "volatile|cv") &&
           place_of(insn);
}

static bool has_effect(const ptx_insn *insn, uint32_t effects)
{
    return insn->kind == PTX_PLAIN && insn->statement->opcode.effects & effects;
}

static bool is_control(const ptx_insn *insn)
{
    return insn->kind == PTX_LEAVES || has_effect(insn, EFFECT_JUMPS | EFFECT_ENDS);
}

static bool is_private(const ptx_insn *insn)
{
    ptx_space space = insn->statement->opcode.spaces[0];
    return space == PTX_PARAM || space == PTX_LOCAL;
}

static bool stores_for_others(const ptx_insn *insn)
{
    return ptx_is(insn, "st") && !is_private(insn);
}

static void mark_direct_uses(const survey *self, const ptx_insn *insn)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    uint8_t guard = insn->guard ? self->marks[insn->guard->reg] : 0, use = 0;
    if (insn->kind != PTX_PLAIN)
        use = OUT_OF_SIGHT;
    else if (has_effect(insn, EFFECT_WRITES))
        use = is_private(insn) || ptx_has(opcode, "cas") ? OUT_OF_SIGHT : TO_MEMORY;
    else if (is_control(insn))
        use = TO_BRANCH;
    mark(self, insn, false, IS_READ | use);
    if (insn->guard)
        self->marks[insn->guard->reg] = guard | IS_READ | TO_BRANCH;
}

/* Passes marks from results to sources, among the instructions of these ranks. */
static void slice(const survey *self, uint32_t first, uint32_t last, uint8_t passed)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = last + 1; rank-- > first;) {
            const ptx_insn *insn = self->order[rank];
            uint8_t marks = insn ? marks_of_results(self, insn) & passed : 0;
            changed |= marks && mark(self, insn, false, marks).changed;
        }
    }
}

static bool may_leave(const survey *self, ptx_insn *insn, uint32_t head, uint32_t latch)
{
    const ptx_insn *next;
    bool leaves = insn->rank == latch || !has_effect(insn, EFFECT_JUMPS);
    for (uint32_t n = 0; (next = ptx_successor(self->code, insn, n)); n++)
        leaves |= next->rank <= head || next->rank > latch;
    return leaves;
}

/*
 * A load polls if its value can end the loop. So does one that is only tested, if it stays at one
 * place or the loop stores nothing.
 */
static void find_polls(const survey *self, uint32_t head, uint32_t latch)
{
    bool has_loads = false, only_waits = true;
    for (uint32_t rank = head; rank <= latch; rank++) {
        has_loads |= is_volatile_load(self->order[rank]);
        only_waits &= !self->order[rank] || !stores_for_others(self->order[rank]);
    }
    if (!has_loads)
        return;

    for (size_t reg = 0; reg < self->code->registers.count; reg++)
        self->marks[reg] &= (uint8_t) ~(TO_LOOP_EXIT | VARIES);
    for (uint32_t rank = head; rank <= latch; rank++) {
        ptx_insn *insn = self->order[rank];
        if (!insn)
            continue;
        if (insn->guard && is_control(insn) && may_leave(self, insn, head, latch))
            self->marks[insn->guard->reg] |= TO_LOOP_EXIT;
        /* A constant address may be set again each time round. */
        if (mark(self, insn, false, 0).found)
            mark(self, insn, true, VARIES);
    }
    slice(self, head, latch, TO_LOOP_EXIT);

    for (uint32_t rank = head; rank <= latch; rank++) {
        ptx_insn *load = self->order[rank];
        if (!is_volatile_load(load))
            continue;
        uint8_t marks = marks_of_results(self, load);
        bool stays = !(mark(self, load, false, 0).found & VARIES);
        if (marks & TO_LOOP_EXIT || ((stays || only_waits) && load->use == PTX_AS_TEST))
            load->use = PTX_AS_FLAG;
    }
}

static bool are_of_one_place(const ptx_insn *access, const ptx_insn *other)
{
    const ptx_value *a = place_of(access), *b = place_of(other);
    return a && b && !a->index && !b->index && a->kind == b->kind && a->reg == b->reg &&
           a->space == b->space && a->value == b->value;
}

/* Compilers peel the first trip off a loop that polls, and a flag may be read again after it. */
static void find_companions(const survey *self, const ptx_insn *poll)
{
    bool is_just_before = true;
    for (uint32_t rank = self->rank_count; rank-- > 0;) {
        ptx_insn *insn = self->order[rank];
        if (insn && rank < poll->rank && has_effect(insn, EFFECT_WRITES | EFFECT_ORDERS))
            is_just_before = false;
        if (!is_volatile_load(insn) || insn == poll)
            continue;
        bool is_peeled =
            rank < poll->rank && is_just_before && marks_of_results(self, insn) & TO_BRANCH;
        if (is_peeled || are_of_one_place(insn, poll))
            insn->use = PTX_AS_FLAG;
        is_just_before &= rank > poll->rank;
    }
}

static void find_all_polls(const survey *self)
{
    g_autoptr(GPtrArray) polls = g_ptr_array_new();
    for (uint32_t rank = 0; rank < self->rank_count; rank++) {
        ptx_insn *insn = self->order[rank], *next;
        for (uint32_t n = 0; insn && (next = ptx_successor(self->code, insn, n)); n++)
            if (next->rank <= rank)
                find_polls(self, next->rank, rank);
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
        if (insn->kind != PTX_PLAIN || has_effect(insn, EFFECT_ORDERS | EFFECT_COLLECTIVE))
            return false;
        const ptx_value *result = insn->operands;
        if (!insn->operand_count || !result->is_written)
            continue;
        if (names_register(place_of(store), result->reg))
            return false;
        if (result->reg != value->reg)
            continue;
        if (ptx_is(insn, "ld"))
            return are_of_one_place(store, insn);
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
        insn->modifies = stores_for_others(insn) && place_of(insn) &&
                         comes_from_place(insn, insn, &insn->operands[1], 0);
}

void ptx_find_uses(ptx_code *code)
{
    ptx_insn *first = code->insns.items, *end = first + code->insns.count;
    bool has_loads = false, has_atomics = false;
    uint32_t rank_count = 1;
    for (const ptx_insn *insn = first; insn < end; insn++) {
        has_loads |= is_volatile_load(insn);
        has_atomics |= ptx_is(insn, "atom");
        rank_count = MAX(rank_count, insn->rank + 1);
    }
    if (!has_loads && !has_atomics)
        return;

    g_autofree uint8_t *marks = g_new0(uint8_t, code->registers.count + 1);
    g_autofree ptx_insn **order = g_new0(ptx_insn *, rank_count);
    survey self = {.code = code, .marks = marks, .order = order, .rank_count = rank_count};
    for (ptx_insn *insn = first; insn < end; insn++) {
        order[insn->rank] = insn->rank ? insn : NULL;
        mark_direct_uses(&self, insn);
    }
    if (has_loads)
        slice(&self, 0, rank_count - 1, TO_BRANCH | TO_MEMORY | OUT_OF_SIGHT);
    for (ptx_insn *insn = first; insn < end; insn++) {
        uint8_t uses = marks_of_results(&self, insn);
        if (ptx_is(insn, "atom") && !(uses & IS_READ))
            insn->use = PTX_NOT_USED;
        else if (is_volatile_load(insn) && !(uses & OUT_OF_SIGHT))
            insn->use = uses & TO_BRANCH && !(uses & TO_MEMORY) ? PTX_AS_TEST : PTX_AS_DATA;
    }
    if (has_loads)
        find_all_polls(&self);
}
