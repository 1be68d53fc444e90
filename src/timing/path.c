/*
 * A branch goes as the user asks, or else as known values decide. Otherwise a loop makes a set
 * number of trips, and a fork takes the side with more work, short of a slow path's call. Lanes
 * that diverge run one side after the other, and reconverge where they next are at one place.
 */
#include "timing/path.h"

enum {
    DEEPEST_CALL = 8,
    LANES = 32,
    MOST_STEPS = 1 << 21,      /* recorded, of all warps together */
    MOST_WALKED = 1 << 23,     /* likewise, with those that are left out */
    STEPS_OF_A_LOOP = 1 << 13, /* past which further trips are left out */
    LEAST_TRIPS_KEPT = 4,
    SLOW_PATH_WEIGHT = -1000,
    CLOCK_WEIGHT = 1 << 20,
};

typedef struct {
    uint32_t at, lanes, depth;
    uint32_t returns[DEEPEST_CALL];
} group;

typedef struct {
    timing_loop loop;
    uint32_t depth;          /* of calls */
    uint32_t trip_starts[2]; /* the last, and the one before */
} open_loop;

typedef struct {
    const timing_route *route;
    const timing_code *code;
    arena *memory;
    uint32_t *tails;  /* by instruction: the last branch back to it, or TIMING_NOWHERE */
    int64_t *weights; /* of the heaviest way on from each */
    uint32_t *runs;   /* how often in a row each branch was taken */
    size_t step_budget, walk_budget, walked;
    timing_path *path;
    group groups[LANES];
    unsigned group_count;
    LIST(open_loop) open;
    unsigned leaving_out; /* how many of the open loops do */
} walker;

static bool falls_through(const timing_insn *insn)
{
    return insn->is_guarded || insn->flow == IR_NEXT || insn->flow == IR_CALL ||
           insn->flow == IR_CALL_INDIRECT;
}

static bool jumps(const timing_insn *insn)
{
    return insn->flow == IR_JUMP && insn->target != TIMING_NOWHERE;
}

/*
 * A backward jump closes a loop, unless it is cold code that rejoins a path which never leads to
 * it.
 */
static void find_loops(walker *self)
{
    const timing_insn *insns = self->code->insns;
    uint32_t count = self->code->count;
    uint32_t *latest =
        ARENA_ZEROED(self->memory, uint32_t, count + 1); /* 1 + the last that jumps there */
    uint32_t run_start = 0;                              /* of code that falls to here */
    memset(self->tails, 0xff, count * sizeof *self->tails);
    uint32_t reached_from = 0;
    for (uint32_t i = 0; i < count; i++) {
        reached_from = MAX(reached_from, latest[i]);
        if (jumps(&insns[i]) && insns[i].target > i)
            latest[insns[i].target] = i + 1;
        else if (jumps(&insns[i]) &&
                 (insns[i].target >= run_start || insns[i].target < reached_from))
            self->tails[insns[i].target] = i;
        if (!falls_through(&insns[i])) {
            run_start = i + 1;
            reached_from = 0;
        }
    }
}

/* The line that the user named outweighs any clock reads, and those outweigh any other work. */
static int64_t weight_of(const walker *self, uint32_t index)
{
    const timing_insn *insn = &self->code->insns[index];
    if (self->route->is_goal[index])
        return (int64_t)CLOCK_WEIGHT * CLOCK_WEIGHT;
    if (insn->role == TIMING_CLOCK)
        return CLOCK_WEIGHT;
    return insn->flow == IR_CALL ? SLOW_PATH_WEIGHT : 1;
}

static void weigh(walker *self)
{
    const timing_insn *insns = self->code->insns;
    for (uint32_t i = self->code->count; i-- > 0;) {
        const timing_insn *insn = &insns[i];
        int64_t onward = falls_through(insn) ? self->weights[i + 1] : 0;
        if (jumps(insn) && insn->target > i)
            onward = insn->is_guarded ? MAX(onward, self->weights[insn->target])
                                      : self->weights[insn->target];
        self->weights[i] = onward + weight_of(self, i);
    }
}

static open_loop *innermost(const walker *self)
{
    return self->open.count ? &self->open.items[self->open.count - 1] : NULL;
}

static bool is_within(const timing_loop *loop, uint32_t insn)
{
    return loop->head <= insn && insn <= loop->tail;
}

/* The trip before the last stands for the loop, since it has neighbours on both sides. */
static void close_loop(walker *self)
{
    timing_path *path = self->path;
    open_loop *open = &self->open.items[--self->open.count];
    timing_loop loop = open->loop;
    bool has_middle = loop.trips - loop.trips_left_out > 2;
    self->leaving_out -= loop.trips_left_out != 0;
    loop.end = (uint32_t)path->steps.count;
    loop.shown_first = open->trip_starts[has_middle];
    loop.shown_end = has_middle ? open->trip_starts[0] : loop.end;
    for (uint32_t i = loop.first; i < loop.end; i++)
        path->steps.items[i].is_hidden |= i < loop.shown_first || i >= loop.shown_end;
    if (loop.end > loop.first)
        *LIST_ADD(self->memory, path->loops) = loop;
}

static bool has_left_loop(const walker *self, const group *running)
{
    if (!self->open.count)
        return false;
    const open_loop *open = &self->open.items[self->open.count - 1];
    return running->depth < open->depth ||
           (running->depth == open->depth && !is_within(&open->loop, running->at));
}

static void follow_loops(walker *self, const group *running)
{
    uint32_t here = (uint32_t)self->path->steps.count;
    while (has_left_loop(self, running))
        close_loop(self);
    open_loop *open = innermost(self);
    if (self->tails[running->at] == TIMING_NOWHERE)
        return;
    if (!self->open.count || open->loop.head != running->at || open->depth != running->depth) {
        *LIST_ADD(self->memory, self->open) = (open_loop){.loop = {.head = running->at,
                                                                   .tail = self->tails[running->at],
                                                                   .first = here,
                                                                   .trips = 1},
                                                          .depth = running->depth,
                                                          .trip_starts = {here, here}};
        return;
    }

    bool is_long = here - open->loop.first > STEPS_OF_A_LOOP || here > self->step_budget / 2;
    if (open->loop.trips_left_out || (is_long && open->loop.trips >= LEAST_TRIPS_KEPT)) {
        self->leaving_out += !open->loop.trips_left_out++;
    } else {
        open->trip_starts[1] = open->trip_starts[0];
        open->trip_starts[0] = here;
    }
    open->loop.trips++;
}

static bool guess(walker *self, const group *running)
{
    const timing_insn *insn = &self->code->insns[running->at];
    open_loop *open = innermost(self);
    if (open && open->depth == running->depth && insn->flow != IR_CALL) {
        bool jump_stays = jumps(insn) && is_within(&open->loop, insn->target),
             fall_stays = running->at < open->loop.tail;
        unsigned trips = self->walked > self->walk_budget / 2 ? 1 : self->route->trips;
        /* An exit in the middle of the loop is taken only if its last branch offers none. */
        bool is_last_way_out = !fall_stays || !self->code->insns[open->loop.tail].is_guarded ||
                               open->loop.trips > trips;
        if (jump_stays != fall_stays) {
            open->loop.is_guessed |= is_last_way_out;
            return jump_stays == (open->loop.trips < trips || !is_last_way_out);
        }
    }

    if (!jumps(insn))
        return insn->flow == IR_CALL && self->weights[insn->target] > CLOCK_WEIGHT / 2;
    return insn->target > running->at &&
           self->weights[insn->target] > self->weights[running->at + 1];
}

/* Gives the lanes that take the branch. */
static uint32_t decide(walker *self, const group *running, timing_outcome outcome,
                       timing_reason *reason)
{
    int32_t asked = self->route->asked[running->at];
    const open_loop *open = innermost(self);
    bool is_endless = open && open->loop.trips > 1 && self->walked > self->walk_budget * 3 / 4;
    if (asked == TIMING_FREE_CHOICE && !outcome.is_guessed && !is_endless) {
        bool diverges = outcome.lanes && outcome.lanes != running->lanes;
        *reason = diverges ? TIMING_DIVERGES : TIMING_KNOWN;
        return outcome.lanes;
    }

    bool is_asked = asked != TIMING_FREE_CHOICE;
    *reason = is_asked ? TIMING_ASKED : TIMING_GUESSED;
    bool is_taken = is_asked ? self->runs[running->at] < (uint32_t)asked : guess(self, running);
    self->runs[running->at] = is_taken ? self->runs[running->at] + 1 : 0;
    return is_taken ? running->lanes : 0;
}

static void add_group(walker *self, const group *added)
{
    if (!added->lanes || added->at >= self->code->count)
        return;
    for (group *other = self->groups; other < self->groups + self->group_count; other++) {
        if (other->at == added->at && other->depth == added->depth) {
            other->lanes |= added->lanes;
            return;
        }
    }
    self->groups[self->group_count++] = *added;
}

/*
 * Takes out the group of lanes that is furthest behind, so that the others wait for it to
 * reconverge.
 */
static group take_group(walker *self)
{
    group *first = self->groups;
    for (group *other = first + 1; other < self->groups + self->group_count; other++)
        if (other->depth > first->depth || (other->depth == first->depth && other->at < first->at))
            first = other;
    group taken = *first;
    *first = self->groups[--self->group_count];
    return taken;
}

static void take_branch(walker *self, group taking)
{
    const timing_insn *insn = &self->code->insns[taking.at];
    if (insn->flow == IR_CALL_INDIRECT || (insn->flow == IR_CALL && taking.depth == DEEPEST_CALL)) {
        taking.at++;
    } else if (insn->flow == IR_CALL) {
        taking.returns[taking.depth++] = taking.at + 1;
        taking.at = insn->target;
    } else if (insn->flow == IR_JUMP_INDIRECT && taking.depth) {
        taking.at = taking.returns[--taking.depth];
    } else if (jumps(insn)) {
        taking.at = insn->target == taking.at && !insn->is_guarded ? TIMING_NOWHERE : insn->target;
    } else {
        if (insn->flow == IR_JUMP || insn->flow == IR_UNDECODED)
            self->path->lost_at = taking.at;
        return;
    }
    add_group(self, &taking);
}

static void advance(walker *self)
{
    timing_path *path = self->path;
    group running = take_group(self), taking = running;
    const timing_insn *insn = &self->code->insns[running.at];
    follow_loops(self, &running);

    timing_outcome outcome = self->code->evaluate(self->code, running.at, running.lanes);
    timing_reason reason = TIMING_KNOWN;
    if (insn->flow == IR_NEXT)
        taking.lanes = 0;
    else if (insn->is_guarded)
        taking.lanes = decide(self, &running, outcome, &reason);

    if (!self->leaving_out) {
        if (insn->flow != IR_NEXT && insn->is_guarded)
            *LIST_ADD(self->memory, path->choices) = (timing_choice){
                .step = (uint32_t)path->steps.count, .reason = reason, .is_taken = taking.lanes};
        *LIST_ADD(self->memory, path->steps) =
            (timing_step){.insn = running.at,
                          .passes = outcome.passes,
                          .sectors = outcome.sectors,
                          .is_off = !outcome.lanes && !outcome.is_guessed,
                          .is_taken = taking.lanes && insn->flow != IR_END};
    }

    running.lanes &= ~taking.lanes;
    running.at++;
    add_group(self, &running);
    if (taking.lanes)
        take_branch(self, taking);
}

timing_path *timing_choose_paths(const timing_route *route, unsigned warps, arena *memory)
{
    const timing_code *code = route->code;
    timing_path *paths = ARENA_ZEROED(memory, timing_path, warps);
    walker self = {.route = route,
                   .code = code,
                   .memory = memory,
                   .tails = ARENA_ARRAY(memory, uint32_t, code->count),
                   .weights = ARENA_ZEROED(memory, int64_t, code->count + 1),
                   .runs = ARENA_ARRAY(memory, uint32_t, code->count),
                   .step_budget = MAX(MOST_STEPS / warps, 2 * (size_t)code->count),
                   .walk_budget = MAX(MOST_WALKED / warps, 4 * (size_t)code->count)};
    find_loops(&self);
    weigh(&self);

    for (unsigned warp = 0; warp < warps; warp++) {
        self.path = &paths[warp];
        self.path->lost_at = TIMING_NOWHERE;
        self.group_count = 1;
        self.groups[0] = (group){.at = 0, .lanes = UINT32_MAX};
        memset(self.runs, 0, code->count * sizeof *self.runs);
        code->start(code, warp, route->block);
        for (self.walked = 0; self.group_count && self.walked < self.walk_budget &&
                              self.path->steps.count < self.step_budget;
             self.walked++)
            advance(&self);
        if (self.group_count)
            self.path->lost_at = self.groups->at;
        while (self.open.count)
            close_loop(&self);
    }
    return paths;
}
