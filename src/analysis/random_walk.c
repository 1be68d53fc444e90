/*
 * A walk takes only branches that its path so far allows and that lead towards the goal, and
 * chooses among them at random. It never backs up, since the decision at fault may be any earlier
 * one: the next walk starts anew. The seed is fixed, so each run gives the same findings.
 */
#include "analysis/random_walk.h"

enum {
    SEED = 1,
    LOOP_TRIPS = 16,
    STEPS_FOR_EACH_BLOCK = 4,
    STEPS_ANYWAY = 1024,
    STEPS_FOR_FULL_LOOPS = 4096
};

typedef struct {
    bool is_in_flight;
    unsigned younger;
} progress;

void walker_init(random_walker *self, conditions *shared)
{
    uint32_t blocks = shared->function->block_count;
    *self =
        (random_walker){.shared = shared,
                        .random = g_rand_new_with_seed(SEED),
                        .routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                        .room = ARENA_ARRAY(&shared->algebra.memory, uint8_t, blocks),
                        .leads_to_origin = ARENA_ARRAY(&shared->algebra.memory, bool, blocks)};
}

void walker_free(random_walker *self)
{
    g_rand_free(self->random);
    g_ptr_array_unref(self->routes);
}

/* Goes through a block. Tells whether the operation is in flight at the use in it. */
static bool meets_goal(random_walker *self, const walk_goal *goal, const ir_block *block,
                       progress *state)
{
    const ir_function *function = self->shared->function;
    if (!state->is_in_flight && block != goal->origin.block)
        return false;
    IR_EACH_INSN (insn, function, block) {
        state->is_in_flight = state->is_in_flight &&
                              flight_passes(function->machine, goal->origin, insn, &state->younger);
        if (state->is_in_flight && insn == goal->use && block == goal->block)
            return true;
        if (insn == goal->origin.insn && block == goal->origin.block)
            *state = (progress){.is_in_flight = true};
    }
    state->is_in_flight &= !block->calls_opaque;
    return false;
}

bool walker_recall(random_walker *self, walk_goal goal)
{
    for (guint r = self->routes->len; r-- > 0;) {
        GPtrArray *route = self->routes->pdata[r];
        progress state = {0};
        if (!g_ptr_array_find(route, goal.block, NULL))
            continue;
        for (guint i = 0; i < route->len; i++)
            if (meets_goal(self, &goal, route->pdata[i], &state))
                return true;
    }
    return false;
}

/* flight_passes, backwards: the room at the start of a block, from that which is needed at end. */
static unsigned room_before(random_walker *self, const ir_block *block, const ir_insn *end,
                            unsigned room)
{
    const ir_function *function = self->shared->function;
    flight origin = self->goal.origin;
    const ir_queue *queue = &function->machine->queues[origin.queue];
    for (const ir_insn *insn = end + 1; room && insn-- > function->insns + block->first;) {
        room -= ir_is_younger(queue, insn, ir_queues_joined_after(insn, origin.insn));
        room = MIN(room, ir_younger_when_full(&function->machine->counters[queue->counter]));
        room = MIN(room, ir_younger_needed(queue, ir_count_allowed(insn, queue->counter)));
        if (insn->drains >> origin.queue & 1)
            room = 0;
    }
    self->shared->algebra.work += 1 + block->count / 16;
    return room;
}

static void find_room(random_walker *self)
{
    const ir_function *function = self->shared->function;
    const ir_block *goal = self->goal.block;
    g_autoptr(GQueue) open = g_queue_new();
    memset(self->room, 0, function->block_count);
    self->room[goal - function->blocks] =
        (uint8_t)room_before(self, goal, self->goal.use, UINT8_MAX);
    for (const ir_block *block = goal; block; block = g_queue_pop_head(open)) {
        for (uint32_t e = 0; e < block->predecessor_count; e++) {
            uint32_t index = block->predecessors[e].block;
            const ir_block *from = &function->blocks[index];
            unsigned room = room_before(self, from, ir_last(function, from),
                                        self->room[block - function->blocks]);
            if (room <= self->room[index] || from->calls_opaque)
                continue;
            self->room[index] = (uint8_t)room;
            g_queue_push_tail(open, (void *)from);
        }
    }
}

static void find_ways_to_origin(random_walker *self)
{
    const ir_function *function = self->shared->function;
    const ir_block *origin = self->goal.origin.block;
    g_autoptr(GQueue) open = g_queue_new();
    memset(self->leads_to_origin, 0, function->block_count * sizeof(bool));
    self->leads_to_origin[origin - function->blocks] = true;
    for (const ir_block *block = origin; block; block = g_queue_pop_head(open)) {
        for (uint32_t e = 0; e < block->predecessor_count; e++) {
            uint32_t from = block->predecessors[e].block;
            if (!self->leads_to_origin[from])
                g_queue_push_tail(open, &function->blocks[from]);
            self->leads_to_origin[from] = true;
        }
        self->shared->algebra.work++;
    }
}

void walker_aim(random_walker *self, walk_goal goal)
{
    bool is_same_origin = goal.origin.block == self->goal.origin.block;
    self->goal = goal;
    self->has_met_origin &= is_same_origin;
    self->shared->algebra.work += self->shared->function->block_count / 64;
    find_room(self);
    if (!is_same_origin)
        find_ways_to_origin(self);
}

/* Takes the first edge that can be taken, from a random start. Gives where it leads, or NULL. */
static const ir_block *take_edge(random_walker *self, const ir_block *from, progress state,
                                 bool stays_in_flight)
{
    uint32_t count = from->successor_count,
             first = count > 1 ? g_rand_int(self->random) % count : 0;
    for (uint32_t i = 0; i < count; i++) {
        ir_edge edge = from->successors[(first + i) % count];
        bool was_refused = false;
        bool nears_use = state.is_in_flight && state.younger < self->room[edge.block];
        bool is_useful = nears_use || (!stays_in_flight && self->leads_to_origin[edge.block]);
        if (is_useful && path_take_ordinary(self->shared, self->way, from, edge, &was_refused))
            return &self->shared->function->blocks[edge.block];
    }
    return NULL;
}

/* Gives the route if it meets the goal, or else NULL. */
static GPtrArray *walk(random_walker *self, const ir_block *block, const path *start)
{
    conditions *shared = self->shared;
    size_t most_steps = (size_t)shared->function->block_count * STEPS_FOR_EACH_BLOCK +
                        (self->follows_loops ? STEPS_FOR_FULL_LOOPS : STEPS_ANYWAY);
    unsigned trips = self->follows_loops ? PATH_TRIPS_IN_FULL : LOOP_TRIPS;
    g_autoptr(GPtrArray) route = g_ptr_array_new();
    progress state = {0};
    bool is_from_entry = block == shared->function->blocks;
    /* Half the walks make straight for the use. The others may first go round a loop again. */
    bool is_direct = g_rand_boolean(self->random);
    self->way = path_copy(shared, self->way, start);

    while (block && route->len < most_steps && !conditions_out_of_budget(shared)) {
        if (path_has_guessed(self->way)) {
            self->follows_loops = true;
            break;
        }
        g_ptr_array_add(route, (void *)block);
        self->has_met_origin |= is_from_entry && block == self->goal.origin.block;
        if (meets_goal(self, &self->goal, block, &state))
            return g_steal_pointer(&route);
        path_step(shared, self->way, block);
        path_shorten_loop(shared, self->way, block, trips);
        const ir_block *next = is_direct ? take_edge(self, block, state, true) : NULL;
        block = next ? next : take_edge(self, block, state, false);
    }
    return NULL;
}

bool walker_try(random_walker *self, const ir_block *block, const path *start)
{
    GPtrArray *route = walk(self, block, start);
    if (!route)
        return false;
    if (self->routes->len == WALKER_KEPT_ROUTES)
        g_ptr_array_remove_index(self->routes, 0);
    g_ptr_array_add(self->routes, route);
    return true;
}

bool walker_try_guided(random_walker *self, const path *entry, const path *invariant)
{
    g_autoptr(GPtrArray) ending = walk(self, self->goal.origin.block, invariant);
    if (!ending)
        return false;
    self->guide = path_copy(self->shared, self->guide, entry);
    path_take_facts(self->guide, self->way);
    return walker_try(self, self->shared->function->blocks, self->guide);
}
