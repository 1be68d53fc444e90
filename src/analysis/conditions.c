#include "analysis/conditions.h"

#include "analysis/scalars.h"
#include "base/bits.h"

enum { EXACT_MERGES = 8 };

static bool keeps_arguments(const ir_function *function)
{
    bool keeps = function->entry->has_arguments;
    for (uint32_t i = 0; keeps && i < function->insn_count; i++)
        keeps = !ir_writer(&function->insns[i], function->entry->argument_pointer);
    for (uint32_t b = 0; keeps && b < function->block_count; b++)
        keeps = !function->blocks[b].calls_opaque;
    return keeps;
}

void conditions_init(conditions *self, const ir_function *function, const bool *asked)
{
    self->function = function;
    self->most_work = CONDITIONS_MOST_WORK;
    self->keeps_arguments = keeps_arguments(function);
    terms_init(&self->algebra);
    self->deciding = slice_of(function, NULL, asked, &self->algebra.memory);
    self->loops = loops_of(function, &self->algebra.memory);
    self->counting = slice_of(function, &self->loops, NULL, &self->algebra.memory);
}

void conditions_distrust_overflow(conditions *self)
{
    self->counting =
        slice_of(self->function, &self->loops, self->deciding.decides, &self->algebra.memory);
}

void conditions_free(conditions *self)
{
    terms_free(&self->algebra);
}

static size_t path_size(const conditions *self)
{
    return sizeof(path) + register_count(self) * sizeof(term *);
}

static void forget_all(conditions *self, path *way)
{
    for (uint32_t reg = 0; reg < register_count(self); reg++)
        way->registers[reg] = term_input(&self->algebra);
}

path *path_new(conditions *self)
{
    path *made = arena_zeroed(&self->algebra.memory, path_size(self));
    forget_all(self, made);
    return made;
}

path *path_copy(conditions *self, path *into, const path *from)
{
    if (!into) {
        into = arena_take(&self->algebra.memory, path_size(self));
        self->algebra.work += path_size(self) / sizeof(term *);
    }
    memcpy(into, from, path_size(self));
    into->merges = 0;
    into->merged = NULL;
    return into;
}

void path_take_facts(path *way, const path *from)
{
    way->facts = from->facts;
    way->equality = from->equality;
}

void path_step_until(conditions *self, path *way, const ir_block *block, const ir_insn *end)
{
    const ir_insn *insns = self->function->insns;
    self->algebra.work += 8 + block->count / 16;
    for (const ir_insn *insn = insns + block->first; insn < end; insn++) {
        if (!self->deciding.decides[insn - insns])
            continue;
        scalar_step(self, way, insn);
        self->algebra.work += 4;
    }
}

void path_step(conditions *self, path *way, const ir_block *block)
{
    path_step_until(self, way, block, ir_last(self->function, block) + 1);
    if (block->calls_opaque)
        forget_all(self, way);
}

static bool allows(conditions *self, const fact *facts, term *condition)
{
    return facts_add(&self->algebra, &facts, term_truth(&self->algebra, condition));
}

bool path_has_zero_in(conditions *self, const path *way, uint32_t reg)
{
    return !allows(self, way->facts, way->registers[reg]);
}

static formula test_of(terms *algebra, term *value, bool is_set)
{
    formula test = term_truth(algebra, value);
    if (!is_set)
        test.holds = terms_ite(algebra, test.holds, BDD_FALSE, BDD_TRUE);
    return test;
}

/*
 * Compilers join several tests into one predicate, which soon has too many inputs for one diagram.
 * So its parts become facts too, as far as they are forced. Returns false on a contradiction.
 */
static bool learn_parts(conditions *self, const fact **facts, term *value, bool is_set,
                        unsigned depth)
{
    enum { DEEPEST = 6 };
    term *parts[2];
    unsigned table = depth < DEEPEST ? term_split_predicate(value, parts) : 0;
    if (table == XOR && term_is_constant(parts[1]))
        return learn_parts(self, facts, parts[0],
                           is_set == (parts[1] == term_constant(&self->algebra, 0)), depth + 1);
    if (depth && !facts_add(&self->algebra, facts, test_of(&self->algebra, value, is_set)))
        return false;
    if (table != AND && table != OR)
        return true;
    if (is_set == (table == AND))
        return learn_parts(self, facts, parts[0], is_set, depth + 1) &&
               learn_parts(self, facts, parts[1], is_set, depth + 1);

    /* One of the two is enough, so each is forced only if the other is ruled out. */
    const fact *with[2] = {*facts, *facts};
    bool first = learn_parts(self, &with[0], parts[0], is_set, depth + 1);
    bool second = learn_parts(self, &with[1], parts[1], is_set, depth + 1);
    if (first != second)
        *facts = with[second];
    return first || second;
}

/* Tells whether a conditional branch takes the edge where its condition is not 0. */
static bool is_taken_if_set(const ir_insn *branch, ir_edge edge)
{
    return (branch->flow == IR_IF_NONZERO) == (edge.kind == IR_TAKEN);
}

/* Adds to facts what taking the edge shows. Returns false if they rule it out. */
static bool decide(conditions *self, const path *way, const ir_block *from, ir_edge edge,
                   const fact **facts)
{
    const ir_function *function = self->function;
    const ir_operand *condition = slice_condition(function, from);
    const ir_insn *branch = ir_last(function, from);
    terms *algebra = &self->algebra;
    if (!condition)
        return true;

    if (!ir_is_conditional(branch)) {
        uint32_t target = function->insns[function->blocks[edge.block].first].address;
        term *leads_there =
            term_apply(algebra, IR_OP_COMPARE, IR_EQUAL, way->registers[condition->reg],
                       term_constant(algebra, target));
        return facts_add(algebra, facts, term_truth(algebra, leads_there));
    }
    term *tested =
        term_apply_equality(algebra, scalar_any_bit(self, way, condition), way->equality);
    bool is_set = is_taken_if_set(branch, edge);
    const fact *learnt = *facts;
    if (function->machine->has_virtual_registers && !learn_parts(self, &learnt, tested, is_set, 0))
        return false;
    if (!facts_add(algebra, &learnt, test_of(algebra, tested, is_set)))
        return false;
    *facts = learnt;
    return true;
}

bool path_take(conditions *self, path *way, const ir_block *from, ir_edge edge)
{
    if (!decide(self, way, from, edge, &way->facts))
        return false;
    /* The copies of a subroutine share their instructions. */
    const ir_insn *last = ir_last(self->function, from);
    bool may_repeat = &self->function->blocks[edge.block] <= from || ir_is_call(last) ||
                      last->flow == IR_JUMP_INDIRECT || edge.kind == IR_ENTERS;
    way->epoch += may_repeat;
    return true;
}

/* Tells whether the edge, with the facts before it but not alone, needs a length to be negative. */
static bool needs_negative_length(conditions *self, const path *way, const ir_block *from,
                                  ir_edge edge, const fact *before)
{
    terms *algebra = &self->algebra;
    for (unsigned i = 0; i < G_N_ELEMENTS(way->lengths) && way->lengths[i]; i++) {
        term *is_ordinary = term_apply(algebra, IR_OP_COMPARE, IR_LESS, way->lengths[i],
                                       term_constant(algebra, 1U << TERM_ORDINARY_BITS));
        if (allows(self, way->facts, is_ordinary) || !allows(self, before, is_ordinary))
            continue;
        const fact *alone = NULL;
        if (decide(self, way, from, edge, &alone) && allows(self, alone, is_ordinary))
            return true;
    }
    return false;
}

static size_t slot_of(const conditions *self, const ir_block *block)
{
    return (size_t)(block - self->function->blocks) % LOOP_SLOTS;
}

/* The test of a shortened loop may end it at any trip. Other tests could disagree with that one. */
static bool is_guesswork(const conditions *self, const path *way, const ir_block *from)
{
    const ir_operand *condition = slice_condition(self->function, from);
    bool ends_shortened_loop =
        self->loops.left[from - self->function->blocks] && way->is_shortened[slot_of(self, from)];
    return condition && term_is_guess(way->registers[condition->reg]) && !ends_shortened_loop;
}

static void note_equality(conditions *self, path *way, const ir_block *from, ir_edge edge)
{
    const ir_operand *condition = slice_condition(self->function, from);
    const ir_insn *branch = ir_last(self->function, from);
    if (condition && ir_is_conditional(branch))
        term_find_equality(scalar_any_bit(self, way, condition), is_taken_if_set(branch, edge),
                           &way->equality);
}

bool path_take_ordinary(conditions *self, path *way, const ir_block *from, ir_edge edge,
                        bool *was_refused)
{
    const fact *facts = way->facts;
    uint32_t epoch = way->epoch;
    if (!path_take(self, way, from, edge))
        return false;
    if (way->facts == facts || !(facts_need_extreme_count(way->facts) ||
                                 needs_negative_length(self, way, from, edge, facts))) {
        way->has_guessed |= is_guesswork(self, way, from);
        note_equality(self, way, from, edge);
        return true;
    }
    way->facts = facts;
    way->epoch = epoch;
    *was_refused = true;
    return false;
}

void path_shorten_loop(conditions *self, path *way, const ir_block *block, unsigned trips)
{
    const loop *around = self->loops.left[block - self->function->blocks];
    const ir_operand *condition = around ? slice_condition(self->function, block) : NULL;
    if (!condition || !term_is_constant(way->registers[condition->reg]))
        return;
    size_t slot = slot_of(self, block);
    if (++way->trips[slot] < trips)
        return;
    way->trips[slot] = 0;
    way->is_shortened[slot] = true;
    for (uint32_t reg = 0; reg < register_count(self); reg++)
        if (set_has(around->counters, reg))
            way->registers[reg] = term_guess(&self->algebra);
}

bool path_has_guessed(const path *way)
{
    return way->has_guessed;
}

/* The loop's comparison on the values that the path has now: nonzero if the loop would go on. */
static term *goes_on(conditions *self, const path *way, const loop *around)
{
    term *outcome = scalar_comparison(self, way, around->test);
    return term_apply(&self->algebra, IR_OP_COMPARE, around->goes_on_if ? NONZERO : IR_EQUAL,
                      outcome, term_constant(&self->algebra, 0));
}

/* Any value that a counter can reach from this one, as far as the bits below its stride show. */
static term *after_any_trips(terms *algebra, term *first, uint32_t strides)
{
    uint32_t kept = (strides & -strides) - 1;
    if (!kept || !term_is_constant(first))
        return term_input(algebra);
    term *mask = term_constant(algebra, kept);
    return term_apply(algebra, IR_OP_BITWISE, OR,
                      term_apply(algebra, IR_OP_BITWISE, AND_NOT, term_input(algebra), mask),
                      term_apply(algebra, IR_OP_BITWISE, AND, first, mask));
}

void path_enter_loop(conditions *self, path *way, const loop *around)
{
    terms *algebra = &self->algebra;
    /* Each later trip has just passed the loop's test. If the first would too, then all have. */
    bool passes_test = around->test && scalar_is_followed(self, around->test) &&
                       !allows(self, way->facts,
                               term_apply(algebra, IR_OP_COMPARE, IR_EQUAL,
                                          goes_on(self, way, around), term_constant(algebra, 0)));
    for (uint32_t reg = 0; reg < register_count(self); reg++) {
        bool has_stride = passes_test && ir_covers(ir_source(around->test, 0), reg);
        if (set_has(around->written, reg))
            way->registers[reg] =
                after_any_trips(algebra, way->registers[reg], has_stride ? around->strides : 1);
    }
    if (passes_test)
        facts_add(algebra, &way->facts, term_truth(algebra, goes_on(self, way, around)));
}

static bool is_live(const conditions *self, uint32_t block, uint32_t reg)
{
    return set_has(self->deciding.live + block * self->deciding.words, reg);
}

static bool differs(const path *known, const path *way, uint32_t reg)
{
    bool is_merged = known->merged && set_has(known->merged, reg);
    return !is_merged && known->registers[reg] != way->registers[reg];
}

bool path_covers(const conditions *self, const path *known, const path *way, uint32_t block)
{
    for (uint32_t reg = 0; reg < register_count(self); reg++)
        if (differs(known, way, reg) && is_live(self, block, reg))
            return false;
    return facts_extend(way->facts, known->facts);
}

bool path_merge(conditions *self, path *known, const path *way, uint32_t block)
{
    bool widens = known->merges >= EXACT_MERGES;
    const fact *facts = facts_merge(&self->algebra, known->facts, way->facts, widens);
    bool has_changed = facts != known->facts;
    known->facts = facts;
    known->equality = (term_equality){0};
    known->merges += has_changed;

    for (uint32_t reg = 0; reg < register_count(self); reg++) {
        if (!differs(known, way, reg) || !is_live(self, block, reg))
            continue;
        if (!known->merged)
            known->merged = ARENA_ZEROED(&self->algebra.memory, uint64_t, self->deciding.words);
        set_put(known->merged, reg, true);
        known->registers[reg] = term_input(&self->algebra);
        has_changed = true;
    }
    self->algebra.work += 16;
    return has_changed;
}
