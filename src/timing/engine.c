/*
 * Each scheduler issues at most one instruction a cycle. It stays with a warp that can go on within
 * two cycles, and otherwise takes the one that has waited longest, give or take a random jitter: no
 * fixed order fits an H100 as well. A queued instruction leaves its queue when its pipe and its
 * unit are free, and only then is the time of its result known.
 *
 * A wait retires the oldest operations on its counter. Those include all that ir/async.h says it
 * completes. Where operations may finish out of order, the model takes them to finish in order.
 */
#include "timing/engine.h"

#include "base/bits.h"

enum { COUNTER_DEPTH = 64, BARRIERS = 16, BANKS = 2, LONGEST_KEPT_TURN = 2 };

#define NEVER UINT32_MAX

/* An operation that keeps a counter raised. */
typedef struct {
    uint32_t step : 31;
    uint32_t until_read : 1; /* and not until it is done */
} counted;

typedef struct {
    counted entries[COUNTER_DEPTH]; /* a ring, oldest first */
    uint32_t first, count;
} counter;

typedef struct {
    timing_step *steps, *next, *end;
    uint32_t earliest; /* by the instruction before */
    uint8_t cause;     /* of that */
    uint32_t ready;    /* with its waits too; NEVER if not known yet */
    uint32_t awaited;  /* a step that blocks the warp, or NEVER */
    uint32_t released; /* by its last barrier */
    uint32_t drained;  /* when its accesses so far are done */
    bool is_lazy;
    uint8_t barrier;
    uint32_t *written; /* by register */
    counter counters[IR_MAX_COUNTERS];
    ir_counter_set raised; /* those that are not empty */
} warp;

typedef struct {
    warp *owner;
    timing_step *step;
} queued;

typedef struct {
    queued entries[TIMING_DEEPEST_QUEUE];
    uint32_t first, count, had_room_at;
} queue;

typedef struct {
    double free_at[TIMING_MOST_RESOURCES];
    queue queues[TIMING_MOST_RESOURCES];
    uint32_t busy_queues; /* a set */
    uint32_t banks_free_at[BANKS], blocked_until;
    uint32_t due; /* no warp can issue before this cycle */
    const timing_op *last_ops[TIMING_MOST_RESOURCES];
    warp *last;              /* if it goes on in the next cycle */
    const warp *reuse_owner; /* whose registers are in the operand reuse cache */
    uint16_t reuse_cache[TIMING_SLOTS][BANKS];
} scheduler;

typedef struct {
    const timing_model *model;
    const timing_gpu *gpu;
    const timing_insn *insns;
    warp *warps;
    scheduler *schedulers;
    unsigned warp_count, scheduler_count, live;
    unsigned favoured; /* the scheduler whose turn it is at the units */
    uint32_t now, next_event, least_interval, jitter;
    uint32_t icache_miss_interval; /* in instructions, on average; 0 if the code fits */
    uint64_t random_state;
    double free_at[TIMING_MOST_RESOURCES], l2_free_at;
    struct {
        unsigned arrived, expected;
        uint32_t latest;
    } barriers[BARRIERS];
} engine;

ifl_memory timing_level_of(const timing_model *model, const timing_insn *insn)
{
    return model->memory == IFL_MEMORY_L1 && insn->reach == TIMING_PAST_L1 ? IFL_MEMORY_L2
                                                                           : model->memory;
}

static bool leaves_chip(const timing_model *model, const timing_insn *insn)
{
    return insn->reach != TIMING_ON_CHIP && timing_level_of(model, insn) != IFL_MEMORY_L1;
}

timing_cost timing_cost_of(const timing_model *model, const timing_step *step)
{
    const timing_insn *insn = &model->code->insns[step->insn];
    const timing_op *op = insn->op;
    if (step->is_off)
        return (timing_cost){.pipe = op->every};
    return (timing_cost){.pipe = MAX(op->every, op->pass * step->passes),
                         .unit = MAX(op->hold, op->unit_pass * step->passes),
                         .l2 = leaves_chip(model, insn) ? op->sector * step->sectors : 0};
}

static uint32_t cycle_of(double time)
{
    return (uint32_t)MIN(time, NEVER / 2);
}

static void sleep_for(warp *self, uint32_t until, uint32_t step)
{
    if (until > self->next->slept_until) {
        self->next->slept_until = until;
        self->next->blamed = step;
    }
}

/* How many of a counter's operations must be over before the instruction can issue. */
static uint32_t to_retire(const engine *self, const warp *own, const timing_insn *insn,
                          unsigned number)
{
    unsigned allowed = ir_count_allowed(insn->effects, number);
    if ((insn->raised.results | insn->raised.sources) >> number & 1) {
        unsigned full = ir_younger_when_full(&self->model->code->machine->counters[number]);
        allowed = MIN(allowed, MIN(full, COUNTER_DEPTH) - 1);
    }
    uint32_t count = own->counters[number].count;
    return count - MIN(count, allowed);
}

static void find_ready_time(engine *self, warp *own)
{
    if (own->next == own->end) {
        own->ready = NEVER;
        return;
    }
    timing_step *step = own->next;
    const timing_insn *insn = &self->insns[step->insn];
    step->slept_from = step->slept_until = own->earliest;
    IR_EACH_MEMBER (number, own->raised) {
        const counter *pending = &own->counters[number];
        for (uint32_t i = to_retire(self, own, insn, number); i-- > 0;) {
            counted entry = pending->entries[(pending->first + i) % COUNTER_DEPTH];
            const timing_step *earlier = &own->steps[entry.step];
            sleep_for(own, entry.until_read ? earlier->freed : earlier->done, entry.step);
        }
    }

    if (own->awaited != NEVER)
        sleep_for(own, own->steps[own->awaited].done, own->awaited);
    bool stops_at_barrier = !own->is_lazy || insn->op->queue || insn->op->meets;
    own->ready = MAX(step->slept_until, stops_at_barrier ? own->released : 0);
}

static void open_barrier(engine *self, unsigned number)
{
    for (warp *own = self->warps; own < self->warps + self->warp_count; own++) {
        if (own->released == NEVER && own->barrier == number) {
            own->released = MAX(self->barriers[number].latest, self->now + 1);
            find_ready_time(self, own);
            self->schedulers[(own - self->warps) % self->scheduler_count].due = self->now + 1;
        }
    }
    self->barriers[number].arrived = 0;
}

static void open_if_complete(engine *self, unsigned number)
{
    unsigned expected = self->barriers[number].expected;
    if (self->barriers[number].arrived &&
        self->barriers[number].arrived >= (expected ? MIN(expected, self->live) : self->live))
        open_barrier(self, number);
}

static double *first_free_pipe(scheduler *own, const timing_op *op)
{
    return &own->free_at[op->pipes[own->free_at[op->pipes[1]] < own->free_at[op->pipes[0]]]];
}

static void occupy(const engine *self, double *free_at, double cycles)
{
    *free_at = MAX(*free_at, self->now) + cycles;
}

static uint32_t resources_free_at(const engine *self, scheduler *own, const timing_step *step)
{
    const timing_insn *insn = &self->insns[step->insn];
    const timing_op *before = own->last_ops[insn->op->pipes[0]];
    double time =
        MAX(*first_free_pipe(own, insn->op) + (before && before != insn->op ? before->turn : 0),
            self->free_at[insn->op->unit]);
    return cycle_of(
        leaves_chip(self->model, insn) ? MAX(time, self->l2_free_at - self->gpu->backlog) : time);
}

static void execute(engine *self, scheduler *on, warp *own, timing_step *step)
{
    const timing_insn *insn = &self->insns[step->insn];
    const timing_op *op = insn->op;
    timing_cost cost = timing_cost_of(self->model, step);
    double start = self->now, extra = MAX(step->passes - 1, 0) * op->pass;
    on->last_ops[op->pipes[0]] = op;
    if (op->pipes[0])
        occupy(self, first_free_pipe(on, op), cost.pipe);
    if (op->unit) {
        occupy(self, &self->free_at[op->unit], cost.unit);
        self->favoured = (unsigned)(on - self->schedulers) + 1;
    }
    if (leaves_chip(self->model, insn)) {
        occupy(self, &self->l2_free_at, cost.l2);
        start =
            self->l2_free_at +
            (timing_level_of(self->model, insn) == IFL_MEMORY_L2 ? self->gpu->l2 : self->gpu->dram);
    }

    step->freed = cycle_of(self->now + op->frees);
    step->done = MAX(cycle_of(start + op->latency + extra + 0.5), op->drains ? own->drained : 0);
    step->done = step->is_off ? step->freed : step->done;
    if (insn->role == TIMING_LOAD || insn->role == TIMING_STORE)
        own->drained = MAX(own->drained, step->done);

    if (insn->role >= TIMING_BARRIER && !step->is_off) {
        unsigned number = insn->barrier % BARRIERS;
        self->barriers[number].arrived++;
        self->barriers[number].expected = insn->barrier_warps;
        self->barriers[number].latest = step->done;
        open_if_complete(self, number);
    }
}

static void drain_queues(engine *self, scheduler *own)
{
    for (uint32_t left = own->busy_queues; left; left &= left - 1) {
        queue *line = &own->queues[__builtin_ctz(left)];
        queued head = line->entries[line->first];
        uint32_t due = resources_free_at(self, own, head.step);
        self->next_event = MIN(self->next_event, MAX(due, self->now + 1));
        if (due > self->now)
            continue;

        bool was_full = line->count + 1 > self->gpu->resources[__builtin_ctz(left)].depth;
        if (was_full)
            line->had_room_at = self->now + 1;
        line->count--;
        line->first = (line->first + 1) % TIMING_DEEPEST_QUEUE;
        if (!line->count)
            own->busy_queues &= ~(left & -left);
        execute(self, own, head.owner, head.step);
        own->due = self->now + 1;
        if (head.owner->ready == NEVER)
            find_ready_time(self, head.owner);
    }
}

/* Each bank supplies one register a cycle, within a short window. Returns the delay. */
static uint32_t read_registers(engine *self, scheduler *on, const warp *own,
                               const timing_insn *insn)
{
    uint32_t reads[BANKS] = {0}, start = self->now;
    if (on->reuse_owner != own)
        memset(on->reuse_cache, 0, sizeof on->reuse_cache);
    on->reuse_owner = own;

    for (unsigned slot = 0; slot < TIMING_SLOTS; slot++) {
        uint16_t reg = insn->slots[slot], *cached = &on->reuse_cache[slot][reg % BANKS];
        bool is_at_hand = *cached == reg;
        for (unsigned other = 0; other < slot; other++)
            is_at_hand |= insn->slots[other] == reg && insn->widths[other] == insn->widths[slot];
        for (unsigned i = 0; !is_at_hand && i < insn->widths[slot]; i++)
            reads[(reg + i) % BANKS]++;
        if (insn->widths[slot])
            *cached = insn->reused >> slot & 1 ? reg : 0;
    }

    for (unsigned bank = 0; bank < BANKS; bank++) {
        uint32_t slack = (uint32_t)MAX(self->gpu->bank_window - reads[bank], 0);
        start = reads[bank] ? MAX(start + slack, on->banks_free_at[bank]) - slack : start;
    }
    for (unsigned bank = 0; bank < BANKS; bank++)
        on->banks_free_at[bank] = reads[bank] ? MAX(on->banks_free_at[bank], start) + reads[bank]
                                              : on->banks_free_at[bank];
    return start - self->now;
}

static void raise_counters(const engine *self, warp *own, const timing_insn *insn)
{
    IR_EACH_MEMBER (number, own->raised) {
        counter *pending = &own->counters[number];
        uint32_t retired = to_retire(self, own, insn, number);
        pending->first += retired;
        pending->count -= retired;
        if (!pending->count)
            own->raised &= ~BIT(number);
    }

    IR_EACH_MEMBER (number, insn->raised.results | insn->raised.sources) {
        counter *pending = &own->counters[number];
        pending->entries[(pending->first + pending->count++) % COUNTER_DEPTH] =
            (counted){.step = (uint32_t)(own->next - own->steps),
                      .until_read = !(insn->raised.results >> number & 1)};
        own->raised |= BIT(number);
    }
}

/* Why a warp that was ready earlier issues only now. */
static timing_cause cause_of_delay(const engine *self, scheduler *on, const timing_step *step)
{
    const timing_op *op = self->insns[step->insn].op;
    if (on->blocked_until == self->now)
        return TIMING_BANKS;
    if (op->queue && on->queues[op->queue].had_room_at >= self->now)
        return TIMING_QUEUE;
    if (!op->queue && resources_free_at(self, on, step) == self->now)
        return TIMING_PIPE;
    return TIMING_OTHER_WARPS;
}

static timing_cause cause_of(const engine *self, scheduler *on, const warp *own)
{
    const timing_step *step = own->next;
    if (self->now > own->ready)
        return cause_of_delay(self, on, step);
    if (own->ready > step->slept_until)
        return TIMING_AT_BARRIER;
    return step->slept_until > step->slept_from ? TIMING_WAIT : own->cause;
}

/* Where the hardware itself holds an instruction back until its sources are there. */
static void interlock(const engine *self, warp *own, const timing_step *step)
{
    const timing_insn *insn = &self->insns[step->insn];
    IR_EACH_OPERAND (operand, insn->effects) {
        for (unsigned i = 0; operand->access & IR_WRITE && i < operand->count; i++)
            own->written[operand->reg + i] = insn->op->queue ? 0 : step->done;
    }
    if (own->next == own->end)
        return;
    IR_EACH_OPERAND (operand, self->insns[own->next->insn].effects) {
        for (unsigned i = 0; operand->access & IR_READ && i < operand->count; i++)
            own->earliest = MAX(own->earliest, own->written[operand->reg + i]);
    }
}

/* Gives a random number below limit. The constants are those of Knuth's MMIX generator. */
static uint32_t random_below(engine *self, uint32_t limit)
{
    self->random_state = self->random_state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)((self->random_state >> 32) * limit >> 32);
}

/* Warps that share a scheduler also compete to fetch. */
static double branch_delay(engine *self)
{
    return self->gpu->taken + (self->warp_count > self->scheduler_count
                                   ? random_below(self, (uint32_t)self->gpu->taken_spread)
                                   : 0);
}

static void issue(engine *self, scheduler *on, warp *own)
{
    timing_step *step = own->next;
    const timing_insn *insn = &self->insns[step->insn];
    const timing_op *op = insn->op;
    step->cause = cause_of(self, on, own);
    step->issued = self->now;
    raise_counters(self, own, insn);
    own->next++;

    uint32_t delay = op->queue || !self->gpu->bank_window ? 0 : read_registers(self, on, own, insn);
    /* A wide addend takes one more cycle to fetch. */
    uint32_t replay = op->replay ? (uint32_t)op->replay + (insn->widths[TIMING_SLOTS - 1] > 1) : 0;
    on->blocked_until = delay || replay ? self->now + 1 + delay + replay : on->blocked_until;
    on->last = insn->yields || insn->stall > LONGEST_KEPT_TURN ? NULL : own;
    own->earliest = self->now + delay +
                    MAX(MAX(insn->stall, 1U + insn->yields), self->least_interval) +
                    (uint32_t)(op->delay + (step->is_taken ? branch_delay(self) : 0));
    if (step->is_taken)
        own->cause = TIMING_BRANCH;
    else
        own->cause = delay ? TIMING_BANKS : TIMING_FIXED;
    own->awaited = op->blocks && !step->is_off ? (uint32_t)(step - own->steps) : NEVER;

    if ((insn->role == TIMING_BARRIER || insn->role == TIMING_LAZY_BARRIER) && !step->is_off) {
        own->released = NEVER;
        own->barrier = insn->barrier % BARRIERS;
        own->is_lazy = insn->role == TIMING_LAZY_BARRIER;
    }

    if (op->queue) {
        queue *line = &on->queues[op->queue];
        line->entries[(line->first + line->count++) % TIMING_DEEPEST_QUEUE] =
            (queued){.owner = own, .step = step};
        on->busy_queues |= 1U << op->queue;
        step->done = step->freed = NEVER;
    } else {
        self->now += delay;
        execute(self, on, own, step);
        self->now -= delay;
    }

    if (own->written)
        interlock(self, own, step);
    find_ready_time(self, own);
    self->live -= own->next == own->end;
    for (unsigned number = 0; own->next == own->end && number < BARRIERS; number++)
        open_if_complete(self, number);
}

static bool can_issue(engine *self, scheduler *on, const warp *own)
{
    uint32_t due = own->ready;
    if (due <= self->now) {
        const timing_op *op = self->insns[own->next->insn].op;
        if (!op->queue)
            due = resources_free_at(self, on, own->next);
        else if (on->queues[op->queue].count + 1 > self->gpu->resources[op->queue].depth)
            due = NEVER;
        due = MAX(due, on->blocked_until);
    }
    on->due = MIN(on->due, MAX(due, self->now + 1));
    return due <= self->now;
}

/* A warp loses its turn at an instruction cache miss. That comes by chance in long code, and soon
 * after a branch to the end of a cache line. */
static bool misses_icache(engine *self, const warp *own)
{
    enum { FETCHED_WITH_TARGET = 2 };
    const timing_step *target =
        own->next - own->steps > FETCHED_WITH_TARGET ? own->next - FETCHED_WITH_TARGET : NULL;
    uint32_t line = (uint32_t)self->gpu->code_line;
    if (line && target && target[-1].is_taken &&
        self->insns[target->insn].effects->address / line !=
            self->insns[own->next->insn].effects->address / line)
        return true;
    return self->icache_miss_interval && !random_below(self, self->icache_miss_interval);
}

static void schedule(engine *self, unsigned number)
{
    scheduler *on = &self->schedulers[number];
    if (on->due > self->now)
        return;
    on->due = NEVER;
    warp *chosen = on->last && can_issue(self, on, on->last) ? on->last : NULL, *passed_over = NULL;
    if (chosen && misses_icache(self, chosen))
        passed_over = g_steal_pointer(&chosen);

    uint32_t earliest = NEVER;
    for (unsigned i = chosen ? self->warp_count : number; i < self->warp_count;
         i += self->scheduler_count) {
        warp *own = &self->warps[i];
        uint32_t rank = own != passed_over && can_issue(self, on, own)
                            ? own->earliest + random_below(self, self->jitter)
                            : NEVER;
        chosen = rank < earliest ? own : chosen;
        earliest = MIN(earliest, rank);
    }
    if (chosen || passed_over)
        issue(self, on, chosen ? chosen : passed_over);
}

static bool has_work(const engine *self)
{
    uint32_t busy = self->live;
    for (unsigned i = 0; i < self->scheduler_count; i++)
        busy |= self->schedulers[i].busy_queues;
    return busy && self->now < NEVER / 2;
}

void timing_simulate(const timing_model *model, timing_path *paths, unsigned warps, unsigned seed,
                     arena *memory)
{
    const timing_gpu *gpu = model->gpu;
    unsigned schedulers = MIN((unsigned)gpu->schedulers, warps);
    double far_fetch = model->code->bytes > gpu->code_cache ? gpu->far_fetch : 0;
    bool fits_near_cache = model->code->bytes <= gpu->near_cache;
    engine self = {.model = model,
                   .gpu = gpu,
                   .insns = model->code->insns,
                   .warps = ARENA_ZEROED(memory, warp, warps),
                   .schedulers = ARENA_ZEROED(memory, scheduler, schedulers),
                   .warp_count = warps,
                   .scheduler_count = schedulers,
                   .live = warps,
                   .least_interval = (uint32_t)MAX(gpu->interval, far_fetch),
                   .icache_miss_interval =
                       fits_near_cache ? 0 : (uint32_t)gpu->icache_miss_interval,
                   .jitter = (uint32_t)gpu->jitter,
                   .random_state = seed};

    for (unsigned i = 0; i < warps; i++) {
        warp *own = &self.warps[i];
        own->steps = own->next = paths[i].steps.items;
        own->end = own->steps + paths[i].steps.count;
        own->awaited = NEVER;
        own->written = model->code->register_count
                           ? ARENA_ZEROED(memory, uint32_t, model->code->register_count)
                           : NULL;
        find_ready_time(&self, own);
    }

    while (has_work(&self)) {
        self.next_event = NEVER;
        for (unsigned i = 0; i < schedulers; i++)
            schedule(&self, (self.favoured + i) % schedulers);
        for (unsigned i = 0, first = self.favoured; i < schedulers; i++)
            drain_queues(&self, &self.schedulers[(first + i) % schedulers]);
        for (unsigned i = 0; i < schedulers; i++)
            self.next_event = MIN(self.next_event, self.schedulers[i].due);
        /* Guessed paths may wait at different barriers, so all open if nothing moves. */
        for (unsigned number = 0; self.next_event == NEVER && number < BARRIERS; number++)
            open_barrier(&self, number);
        self.now = self.next_event == NEVER ? self.now + 1 : MAX(self.next_event, self.now + 1);
    }
}
