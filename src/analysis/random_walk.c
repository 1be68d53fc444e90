/*
 * A walk takes only branches that its path so far allows and that lead towards the goal, and
 * chooses among them at random. It never backs up, since the decision at fault may be any earlier
 * one: the next walk starts anew. The seed is fixed, so each run gives the same findings.
 */
#include "analysis/random_walk.h"

enum {
    SEED = 1,
    LOOP_TRIPS = 16,
    LONG_ROUTE = 64,
    STEPS_FOR_EACH_BLOCK = 4,
    STEPS_ANYWAY = 1024,
    STEPS_FOR_FULL_LOOPS = 4096
};

typedef struct {
    bool is_in_flight;
    unsigned younger;
} progress;

/* The steps of a route from its first visit to a block until after its last. */
typedef struct {
    uint32_t first, end; /* end is 0 if there is no visit */
} visits;

typedef struct {
    GPtrArray *blocks;
    visits visits[]; /* for each block of the function */
} kept_route;

static kept_route *keep_route(const ir_function *function, GPtrArray *blocks)
{
    kept_route *kept = g_malloc0(sizeof *kept + function->block_count * sizeof(visits));
    kept->blocks = blocks;
    for (uint32_t step = 0; step < blocks->len; step++) {
        visits *known = &kept->visits[(const ir_block *)blocks->pdata[step] - function->blocks];
        if (!known->end)
            known->first = step;
        known->end = step + 1;
    }
    return kept;
}

static void free_route(void *data)
{
    g_ptr_array_unref(((kept_route *)data)->blocks);
    g_free(data);
}

void walker_init(random_walker *self, conditions *shared)
{
    uint32_t blocks = shared->function->block_count;
    *self = (random_walker){.shared = shared,
                            .random = g_rand_new_with_seed(SEED),
                            .routes = g_ptr_array_new_with_free_func(free_route),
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
    const ir_block *blocks = self->shared->function->blocks;
    for (guint r = self->routes->len; r-- > 0;) {
        const kept_route *route = self->routes->pdata[r];
        visits origin = route->visits[goal.origin.block - blocks];
        visits use = route->visits[goal.block - blocks];
        progress state = {0};
        for (uint32_t step = origin.first;
             step < use.end && (state.is_in_flight || step < origin.end); step++)
            if (meets_goal(self, &goal, route->blocks->pdata[step], &state))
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

static uint32_t random_edge(random_walker *self, const ir_block *from)
{
    return from->successor_count > 1 ? g_rand_int(self->random) % from->successor_count : 0;
}

/* Takes the first edge that can be taken, from a random start. Gives where it leads, or NULL. */
static const ir_block *take_edge(random_walker *self, const ir_block *from, progress state,
                                 bool stays_in_flight)
{
    uint32_t count = from->successor_count, first = random_edge(self, from);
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

/* Carries the path through a block, up to the choice of an edge. */
static void pass_through(random_walker *self, const ir_block *block)
{
    path_step(self->shared, self->way, block);
    path_shorten_loop(self->shared, self->way, block,
                      self->follows_loops ? PATH_TRIPS_IN_FULL : LOOP_TRIPS);
}

/* Gives the route if it meets the goal, or else NULL. */
static GPtrArray *walk(random_walker *self, const ir_block *block, const path *start)
{
    conditions *shared = self->shared;
    size_t most_steps = (size_t)shared->function->block_count * STEPS_FOR_EACH_BLOCK +
                        (self->follows_loops ? STEPS_FOR_FULL_LOOPS : STEPS_ANYWAY);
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
        pass_through(self, block);
        const ir_block *next = is_direct ? take_edge(self, block, state, true) : NULL;
        block = next ? next : take_edge(self, block, state, false);
    }
    return NULL;
}

/* As take_edge, with no goal. */
static const ir_block *take_any_edge(random_walker *self, const ir_block *from)
{
    const ir_block *blocks = self->shared->function->blocks;
    uint32_t count = from->successor_count, first = random_edge(self, from);
    for (uint32_t i = 0; i < count; i++) {
        ir_edge edge = from->successors[(first + i) % count];
        bool was_refused = false;
        if (path_take_ordinary(self->shared, self->way, from, edge, &was_refused))
            return &blocks[edge.block];
    }
    return NULL;
}

/*
 * Goes on from the goal until the route is twice as long. Questions come in the order of the code,
 * so it will answer later ones, and a function with many faults needs only a few long walks.
 */
static void extend(random_walker *self, GPtrArray *route)
{
    const ir_block *block = route->pdata[route->len - 1];
    for (guint left = route->len; left && !conditions_out_of_budget(self->shared); left--) {
        pass_through(self, block);
        block = take_any_edge(self, block);
        if (!block || path_has_guessed(self->way))
            return;
        g_ptr_array_add(route, (void *)block);
    }
}

bool walker_try(random_walker *self, const ir_block *block, const path *start)
{
    GPtrArray *route = walk(self, block, start);
    if (!route)
        return false;
    if (route->len >= LONG_ROUTE)
        extend(self, route);
    if (self->routes->len == WALKER_KEPT_ROUTES)
        g_ptr_array_remove_index(self->routes, 0);
    g_ptr_array_add(self->routes, keep_route(self->shared->function, route));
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
