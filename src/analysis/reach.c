/*
 * Most real faults are shown by the first few walks, and most false ones are ruled out by following
 * all paths from the operation. Only what is left gets many walks.
 */
#include "analysis/reach.h"

#include "analysis/flight_range.h"
#include "analysis/invariants.h"
#include "analysis/random_walk.h"

enum {
    FIRST_WALKS = 4,
    GUIDED_WALKS = 16,
    MOST_WALKS = 256,
    FEW_BLOCKS = 32,
    WORK_FOR_WALKS = CONDITIONS_MOST_WORK / 64
};

typedef struct {
    walk_goal goal;
    reach_answer answer;
} question;

typedef struct {
    walk_goal goal;       /* of which only the origin is set */
    GHashTable *furthest; /* as flight_range_of gave it */
} flight_range;

struct reach {
    conditions shared;
    random_walker walker;
    const path *entry;
    const path *const *invariants; /* NULL until they are needed */
    GHashTable *questions, *ranges;
    GPtrArray *spare_paths;
    bool is_proving; /* the last first walks failed */
};

static guint hash_goal(const void *key)
{
    const walk_goal *goal = key;
    return g_direct_hash(goal->origin.insn) * 31 + g_direct_hash(goal->use) +
           g_direct_hash(goal->block) + g_direct_hash(goal->origin.block) * 7;
}

static gboolean is_same_goal(const void *left, const void *right)
{
    const walk_goal *a = left, *b = right;
    return a->origin.block == b->origin.block && a->origin.insn == b->origin.insn &&
           a->origin.queue == b->origin.queue && a->block == b->block && a->use == b->use;
}

static void free_range(void *data)
{
    g_clear_pointer(&((flight_range *)data)->furthest, g_hash_table_destroy);
    g_free(data);
}

static reach *reach_new(const ir_function *function)
{
    reach *self = g_new0(reach, 1);
    conditions_init(&self->shared, function, NULL);
    walker_init(&self->walker, &self->shared);
    self->entry = path_new(&self->shared);
    self->questions = g_hash_table_new_full(hash_goal, is_same_goal, g_free, NULL);
    self->ranges = g_hash_table_new_full(hash_goal, is_same_goal, free_range, NULL);
    self->spare_paths = g_ptr_array_new();
    return self;
}

void reach_free(reach *known)
{
    if (!known)
        return;
    g_ptr_array_unref(known->spare_paths);
    g_hash_table_destroy(known->ranges);
    g_hash_table_destroy(known->questions);
    walker_free(&known->walker);
    conditions_free(&known->shared);
    g_free(known);
}

/* NULL if no path leads to the block. */
static const path *invariant_at(reach *self, const ir_block *block)
{
    if (!self->invariants)
        self->invariants = invariants_of(&self->shared, self->entry);
    return self->invariants[block - self->shared.function->blocks];
}

static const flight_range *add_range(reach *self, flight origin)
{
    const path *start = invariant_at(self, origin.block);
    flight_range *added = g_new(flight_range, 1);
    *added = (flight_range){
        .goal = {.origin = origin},
        .furthest = start ? flight_range_of(&self->shared, origin, start, self->spare_paths)
                          : g_hash_table_new(NULL, NULL)};
    g_hash_table_add(self->ranges, added);
    return added;
}

static bool rules_out(const flight_range *known, walk_goal goal)
{
    return known && known->furthest &&
           (uintptr_t)goal.use >= (uintptr_t)g_hash_table_lookup(known->furthest, goal.block);
}

static bool walk(reach *self, const ir_block *block, const path *start, unsigned times)
{
    uint64_t last_work = self->shared.algebra.work + WORK_FOR_WALKS;
    for (unsigned i = 0; i < times && self->shared.algebra.work < last_work; i++)
        if (walker_try(&self->walker, block, start))
            return true;
    return false;
}

static reach_answer work_out(reach *self, walk_goal goal)
{
    const ir_block *entry = self->shared.function->blocks;
    const flight_range *known =
        g_hash_table_lookup(self->ranges, &(walk_goal){.origin = goal.origin});
    if (rules_out(known, goal))
        return REACH_RULED_OUT;
    if (walker_recall(&self->walker, goal))
        return REACH_SHOWN;
    if (conditions_out_of_budget(&self->shared))
        return REACH_UNSETTLED;

    /* Where walks have failed so far, the next question is likely to be ruled out too. */
    bool proves_first = !known && self->is_proving;
    if (proves_first && rules_out(known = add_range(self, goal.origin), goal))
        return REACH_RULED_OUT;
    walker_aim(&self->walker, goal);
    self->is_proving = !walk(self, entry, self->entry, FIRST_WALKS);
    if (!self->is_proving)
        return REACH_SHOWN;
    if (!known && rules_out(add_range(self, goal.origin), goal))
        return REACH_RULED_OUT;

    /* The long searches leave half of the work for the first walks of later questions. */
    bool has_time = self->shared.algebra.work < CONDITIONS_MOST_WORK / 2;
    unsigned times = has_time ? MOST_WALKS : FIRST_WALKS;
    const ir_block *block = goal.origin.block;
    for (unsigned i = 0; i < (has_time ? GUIDED_WALKS : 1); i++)
        if (walker_try_guided(&self->walker, self->entry, invariant_at(self, block)))
            return REACH_SHOWN;
    if (walk(self, entry, self->entry, times))
        return REACH_SHOWN;
    /*
     * In a large function the way to the operation may be too hard to find, and it is taken for
     * granted that there is one. In a small one the operation is more likely never to run.
     */
    bool is_lost = !self->walker.has_met_origin && self->shared.function->block_count > FEW_BLOCKS;
    if (is_lost && walk(self, block, invariant_at(self, block), times))
        return REACH_SHOWN;
    return REACH_UNSETTLED;
}

reach_answer reach_ask(reach **known, const ir_function *function, flight origin,
                       const ir_block *block, const ir_insn *use)
{
    if (block == origin.block && use > origin.insn)
        return REACH_SHOWN;
    if (!*known)
        *known = reach_new(function);
    walk_goal goal = {.origin = origin, .block = block, .use = use};
    question *asked = g_hash_table_lookup((*known)->questions, &goal);
    if (!asked) {
        asked = g_new(question, 1);
        *asked = (question){.goal = goal, .answer = work_out(*known, goal)};
        g_hash_table_add((*known)->questions, asked);
    }
    return asked->answer;
}
