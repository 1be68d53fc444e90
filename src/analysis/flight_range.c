/*
 * Dataflow in which a block keeps its first few paths apart, and merges the rest. So a handful of
 * decisions are followed exactly, and any number that do not matter cost no more than one.
 */
#include "analysis/flight_range.h"

enum { PATHS_APART = 8, WORK_FOR_ONE = CONDITIONS_MOST_WORK / 16 };

typedef struct {
    path *way;
    unsigned younger;
    bool has_changed;
} arrival;

typedef struct {
    unsigned count;
    arrival arrivals[PATHS_APART];
} block_state;

typedef struct {
    conditions *shared;
    flight origin;
    GPtrArray *spares;
    GHashTable *states;   /* by block */
    GTree *open;          /* the blocks whose state has changed, in their order */
    GHashTable *furthest; /* the result */
    path *at_end, *on_edge;
} search;

static path *copy_of(search *self, const path *way)
{
    GPtrArray *spares = self->spares;
    path *room = spares->len ? g_ptr_array_steal_index(spares, spares->len - 1) : NULL;
    return path_copy(self->shared, room, way);
}

/* Of those that it could be merged with, one with the same count loses least. */
static arrival *nearest_to(block_state *state, unsigned younger)
{
    for (unsigned i = state->count; i-- > 0;)
        if (state->arrivals[i].younger == younger)
            return &state->arrivals[i];
    return &state->arrivals[state->count - 1];
}

/* Adds the path on_edge. Tells whether that changed anything. */
static bool arrive(search *self, block_state *state, uint32_t block, unsigned younger)
{
    for (const arrival *known = state->arrivals; known < state->arrivals + state->count; known++)
        if (known->younger <= younger &&
            path_covers(self->shared, known->way, self->on_edge, block))
            return false;
    if (state->count < PATHS_APART) {
        state->arrivals[state->count++] =
            (arrival){.way = copy_of(self, self->on_edge), .younger = younger, .has_changed = true};
        return true;
    }
    arrival *known = nearest_to(state, younger);
    bool has_changed = path_merge(self->shared, known->way, self->on_edge, block);
    has_changed |= younger < known->younger;
    known->younger = MIN(known->younger, younger);
    known->has_changed |= has_changed;
    return has_changed;
}

static void leave(search *self, const ir_block *block, const path *way, unsigned younger)
{
    path_step(self->shared, path_copy(self->shared, self->at_end, way), block);
    for (uint32_t e = 0; !block->calls_opaque && e < block->successor_count; e++) {
        ir_edge edge = block->successors[e];
        if (!path_take(self->shared, path_copy(self->shared, self->on_edge, self->at_end), block,
                       edge))
            continue;
        const ir_block *next = &self->shared->function->blocks[edge.block];
        block_state *state = g_hash_table_lookup(self->states, next);
        if (!state) {
            state = g_new0(block_state, 1);
            g_hash_table_insert(self->states, (void *)next, state);
        }
        if (arrive(self, state, edge.block, younger))
            g_tree_insert(self->open, (void *)next, state);
    }
}

/* Gives the first instruction that the operation does not reach. */
static const ir_insn *carry(search *self, const ir_block *block, const ir_insn *insn,
                            unsigned *younger)
{
    const ir_function *function = self->shared->function;
    self->shared->algebra.work += block->count / 4;
    for (; insn <= ir_last(function, block); insn++)
        if (!flight_passes(function->machine, self->origin, insn, younger))
            break;
    return insn;
}

static void visit(search *self, const ir_block *block, arrival *from)
{
    const ir_function *function = self->shared->function;
    unsigned younger = from->younger;
    from->has_changed = false;
    const ir_insn *end = carry(self, block, function->insns + block->first, &younger);
    if ((uintptr_t)end > (uintptr_t)g_hash_table_lookup(self->furthest, block))
        g_hash_table_insert(self->furthest, (void *)block, (void *)end);
    /* Past its own block, the operation goes no further than the one that is issued there anew. */
    if (end > ir_last(function, block) && block != self->origin.block)
        leave(self, block, from->way, younger);
}

static int compare_blocks(const void *left, const void *right)
{
    const ir_block *a = left, *b = right;
    return (a > b) - (a < b);
}

static void release_paths(void *block, void *data, void *spares)
{
    (void)block;
    const block_state *state = data;
    for (unsigned i = 0; i < state->count; i++)
        g_ptr_array_add(spares, state->arrivals[i].way);
}

GHashTable *flight_range_of(conditions *shared, flight origin, const path *start, GPtrArray *spares)
{
    g_autoptr(GHashTable) states = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) furthest = g_hash_table_new(NULL, NULL);
    g_autoptr(GTree) open = g_tree_new(compare_blocks);
    search self = {.shared = shared,
                   .origin = origin,
                   .spares = spares,
                   .states = states,
                   .open = open,
                   .furthest = furthest};
    uint64_t last_work = shared->algebra.work + WORK_FOR_ONE;
    self.at_end = copy_of(&self, start);
    self.on_edge = copy_of(&self, start);

    unsigned younger = 0;
    if (carry(&self, origin.block, origin.insn + 1, &younger) >
        ir_last(shared->function, origin.block))
        leave(&self, origin.block, start, younger);
    while (g_tree_nnodes(open) && shared->algebra.work < last_work) {
        GTreeNode *first = g_tree_node_first(open);
        const ir_block *block = g_tree_node_key(first);
        block_state *state = g_tree_node_value(first);
        g_tree_remove(open, block);
        for (unsigned i = 0; i < state->count; i++)
            if (state->arrivals[i].has_changed)
                visit(&self, block, &state->arrivals[i]);
    }

    g_hash_table_foreach(states, release_paths, spares);
    g_ptr_array_add(spares, self.at_end);
    g_ptr_array_add(spares, self.on_edge);
    return g_tree_nnodes(open) ? NULL : g_steal_pointer(&furthest);
}
