/*
 * Clears the suspects of undefined.c where the search for a witness could not try every path. This
 * is property simulation: paths that leave the same watched registers undefined are merged, and
 * keep the conditions that they all agree on. So "written under a test, and used under the same
 * test" is cleared whatever loops and branches lie between. Merging only ever adds paths.
 */
#include "analysis/taint.h"
#include "analysis/witness.h"
#include "base/bits.h"
#include "ir/dataflow.h"

/*
 * Once a block has MOST_CLASSES, its last class takes all further paths. Past either of the other
 * two limits, no suspect is ruled out.
 */
enum { MOST_CLASSES = 16, MOST_CLASSES_IN_ALL = 1 << 14, MOST_STEPS = 1 << 20 };

typedef struct {
    uint64_t *undefined;
    path *way;
} path_class;

typedef struct {
    unsigned count;
    path_class *classes[MOST_CLASSES];
} state;

typedef struct {
    checker *checker;
    const suspicion *suspects;
    size_t words, classes, steps;
    conditions *conditions;
    const state *at_start;
    path_class at_end[MOST_CLASSES];
    unsigned count_at_end;
    uint64_t *on_edge;
    path *way_on_edge;
    bool *is_reached; /* by instruction: with an undefined value */
} simulation;

static bool is_open(const witness *suspect)
{
    return suspect->suspected && (!suspect->found || suspect->is_switched_off);
}

static bool is_out_of_budget(const simulation *self)
{
    const ir_function *function = self->checker->function;
    return self->classes > MAX(MOST_CLASSES_IN_ALL, 2 * (size_t)function->block_count) ||
           self->steps > MOST_STEPS || conditions_out_of_budget(self->conditions);
}

static void restore(void *data, const void *stored)
{
    ((simulation *)data)->at_start = stored;
}

static void step(void *data, const ir_block *block, bool report)
{
    simulation *self = data;
    const checker *check = self->checker;
    self->count_at_end = is_out_of_budget(self) ? 0 : self->at_start->count;
    for (unsigned i = 0; i < self->count_at_end; i++) {
        const path_class *from = self->at_start->classes[i];
        uint64_t *undefined = self->at_end[i].undefined;
        memcpy(undefined, from->undefined, self->words * sizeof *undefined);
        IR_EACH_INSN (insn, check->function, block) {
            if (taint_step_if_defined(insn, undefined))
                continue;
            if (report && taint_sink(check->machine, insn, undefined, TAINT_POSSIBLE))
                self->is_reached[insn - check->function->insns] = true;
            taint_step(check->machine, insn, undefined, TAINT_POSSIBLE);
        }
        self->at_end[i].way = path_copy(self->conditions, self->at_end[i].way, from->way);
        path_step(self->conditions, self->at_end[i].way, block);
        self->steps += block->count;
    }
}

static bool belongs_to(const simulation *self, const path_class *class)
{
    for (size_t i = 0; i < self->words; i++)
        if ((class->undefined[i] ^ self->on_edge[i]) & self->suspects->watched[i])
            return false;
    return true;
}

/* Adds the path of on_edge and way_on_edge. Tells whether that changed anything. */
static bool add_path(simulation *self, state *known, uint32_t block)
{
    unsigned at = 0;
    while (at < known->count && at + 1 < MOST_CLASSES && !belongs_to(self, known->classes[at]))
        at++;
    if (at < known->count) {
        bool has_grown = set_unite(known->classes[at]->undefined, self->on_edge, self->words);
        return path_merge(self->conditions, known->classes[at]->way, self->way_on_edge, block) ||
               has_grown;
    }
    arena *memory = self->checker->scratch;
    path_class *added = known->classes[known->count++] = ARENA_ZEROED(memory, path_class, 1);
    added->undefined = arena_copy(memory, self->on_edge, self->words * sizeof *self->on_edge);
    added->way = path_copy(self->conditions, NULL, self->way_on_edge);
    self->classes++;
    return true;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    simulation *self = data;
    const checker *check = self->checker;
    bool has_changed = false;
    for (unsigned i = 0; i < self->count_at_end && !(from && from->calls_opaque); i++) {
        self->way_on_edge = path_copy(self->conditions, self->way_on_edge, self->at_end[i].way);
        if (from && !path_take(self->conditions, self->way_on_edge, from, edge))
            continue;
        memcpy(self->on_edge, self->at_end[i].undefined, self->words * sizeof *self->on_edge);
        suspicion_cross(self->suspects, check->function, from, edge, self->on_edge);
        *stored = *stored ? *stored : ARENA_ZEROED(check->scratch, state, 1);
        has_changed |= add_path(self, *stored, edge.block);
    }
    return has_changed;
}

/* Tells, by instruction, whether an undefined value may reach it. Gives NULL past the limits. */
static const bool *simulate(checker *check, conditions *shared, const suspicion *suspects)
{
    static const ir_dataflow problem = {restore, step, join};
    size_t words = SET_WORDS(check->machine->register_count);
    simulation self = {.checker = check,
                       .conditions = shared,
                       .suspects = suspects,
                       .words = words,
                       .count_at_end = 1,
                       .on_edge = ARENA_ARRAY(check->scratch, uint64_t, words),
                       .is_reached =
                           ARENA_ZEROED(check->scratch, bool, check->function->insn_count)};
    for (unsigned i = 0; i < MOST_CLASSES; i++)
        self.at_end[i].undefined =
            arena_copy(check->scratch, suspects->undefined, words * sizeof(uint64_t));
    self.at_end->way = path_new(shared);
    ir_solve(check->function, &problem, &self, check->scratch);
    return is_out_of_budget(&self) ? NULL : self.is_reached;
}

const ir_insn *first_unsettled_suspect(checker *check, conditions *shared,
                                       const suspicion *suspects)
{
    uint32_t first = 0, count = check->function->insn_count;
    while (first < count && !is_open(&suspects->witnesses[first]))
        first++;
    if (first == count)
        return NULL;

    const bool *is_reached = simulate(check, shared, suspects);
    for (uint32_t i = first; i < count; i++)
        if (is_open(&suspects->witnesses[i]) && (!is_reached || is_reached[i]))
            return &check->function->insns[i];
    return NULL;
}

bool rule_out_suspects(checker *check, conditions *shared, const suspicion *suspects)
{
    const bool *is_reached = simulate(check, shared, suspects);
    bool has_any = !is_reached;
    for (uint32_t i = 0; is_reached && i < check->function->insn_count; i++) {
        suspects->witnesses[i].suspected &= is_reached[i];
        has_any |= suspects->witnesses[i].suspected;
    }
    return has_any;
}
