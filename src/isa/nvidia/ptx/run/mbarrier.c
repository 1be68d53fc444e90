/*
 * A copy is made, and counted by its mbarrier, when it is issued. What keeps its data out of reach
 * is the clock: a warp has seen the copy only once it has waited for that phase.
 */
#include "isa/nvidia/ptx/run/mbarrier.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/order.h"
#include "emu/taint.h"

/*
 * Each mbarrier has two clocks, and an entry in every clock, so their memory grows with the square
 * of their number: 0.5 MB for 200 of them, and under 300 MB at the limit.
 */
enum { MOST_MBARRIERS = 4096, MOST_ARRIVALS = (1 << 20) - 1 };

struct ptx_mbarrier {
    ptx_mbarrier *next;
    uint32_t address, signal;
    bool is_valid, has_unknown_copy;
    uint32_t phase;
    int64_t expected, pending, bytes;
    const run_insn *made_by;
    uint32_t maker, made_at;                     /* the wave and the time */
    uint32_t *gathering, *completed;             /* clocks */
    uint64_t refused[SET_WORDS(RUN_MOST_WAVES)]; /* the waves that this phase has made try again */
};

static ptx_mbarrier **chain_of(run_wave *wave, uint32_t address)
{
    ptx_cluster *cluster = ptx_cluster_of(wave);
    ptx_mbarrier **link = &cluster->mbarriers[address / 8 % G_N_ELEMENTS(cluster->mbarriers)];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

ptx_mbarrier *ptx_mbarrier_at(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address)
{
    ptx_mbarrier *found = *chain_of(wave, address);
    found = found && found->is_valid ? found : NULL;
    if (found && !run_order_of(wave, RUN_AT_ISSUE, found->maker, RUN_AT_ISSUE, found->made_at))
        return found;
    bool is_doubtful = !found && (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH) ||
                                  ptx_kernel_of(wave)->is_cluster_guessed);
    run_fault *fault =
        is_doubtful ? NULL : run_count_fault(wave, RULE_MBARRIER_UNSET, insn, NULL, 0);
    if (!fault)
        return found;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, lane, NULL,
        found ? run_text(wave,
                         "warp %u sets up the mbarrier at shared address %u, with no barrier "
                         "between that and this use",
                         found->maker, address)
              : run_text(wave, "nothing has set up an mbarrier at shared address %u by now",
                         address));
    run_note(diag, found ? found->made_by : NULL, "set up here", "it is set up here");
    diag->fix = "let one thread run mbarrier.init, and put a barrier after it";
    return found;
}

uint32_t ptx_signal_of(const ptx_mbarrier *self)
{
    return self->signal;
}

static void complete_if_due(run_wave *wave, ptx_mbarrier *self)
{
    if (self->pending || self->bytes)
        return;
    self->phase++;
    self->pending = self->expected;
    self->has_unknown_copy = false;
    memset(self->refused, 0, sizeof self->refused);
    memcpy(self->completed, self->gathering, wave->group->clock_size * sizeof *self->completed);
}

static void settle_unknown(run_wave *wave, ptx_mbarrier *self)
{
    if (self->has_unknown_copy && !self->pending) {
        self->bytes = 0;
        complete_if_due(wave, self);
    }
}

static void join_phase(run_wave *wave, ptx_mbarrier *self)
{
    run_publish(wave, self->gathering);
    self->gathering[run_signal_entry(wave->launch, self->signal)] = wave->group->time;
    run_make_progress(wave);
}

void ptx_complete_bytes(run_wave *wave, ptx_mbarrier *self, uint32_t bytes)
{
    join_phase(wave, self);
    self->bytes -= bytes;
    complete_if_due(wave, self);
}

void ptx_complete_unknown(run_wave *wave, ptx_mbarrier *self)
{
    join_phase(wave, self);
    self->has_unknown_copy = ptx_cluster_of(wave)->has_unknown_copy = true;
}

static bool fits_in_shared(run_wave *wave, const run_step *step, unsigned lane, uint32_t address)
{
    const run_launch *launch = wave->launch;
    bool is_inside = address / RUN_BLOCK_STRIDE <= launch->extra_blocks &&
                     range_fits(address % RUN_BLOCK_STRIDE, 8, launch->shared_allocated);
    run_fault *fault = is_inside && address % 8 == 0
                           ? NULL
                           : run_count_fault(wave, is_inside ? RULE_MISALIGNED : RULE_SHARED_SIZE,
                                             step->insn, NULL, 0);
    if (fault)
        run_describe(
            wave, fault, IFL_ERROR, lane, NULL,
            run_text(wave, "the mbarrier at shared address %u is %s", address,
                     is_inside ? "not aligned to 8 bytes" : "past the block's shared memory"));
    return is_inside;
}

static ptx_mbarrier *new_mbarrier(run_group *group, uint32_t address)
{
    ptx_mbarrier *self = ARENA_ZEROED(&group->memory, ptx_mbarrier, 1);
    self->address = address;
    self->signal = run_add_signal(group);
    run_add_clock(group, &self->gathering);
    run_add_clock(group, &self->completed);
    return self;
}

/* An address that is set up again keeps its signal, and nothing else. */
static void set_up(run_wave *wave, ptx_mbarrier *self, const run_insn *init, uint32_t arrivals)
{
    size_t clock_bytes = wave->group->clock_size * sizeof *self->gathering;
    *self = (ptx_mbarrier){.next = self->next,
                           .address = self->address,
                           .signal = self->signal,
                           .is_valid = true,
                           .expected = arrivals,
                           .pending = arrivals,
                           .made_by = init,
                           .maker = wave->index,
                           .made_at = wave->launch->checks ? wave->group->time : 0,
                           .gathering = memset(self->gathering, 0, clock_bytes),
                           .completed = memset(self->completed, 0, clock_bytes)};
}

static const run_step *init_step(run_wave *wave, const run_step *step)
{
    ptx_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint32_t address = run_locate(wave, step->sources[0])[lane],
                 count = run_locate(wave, step->sources[1])[lane];
        if (!fits_in_shared(wave, step, (unsigned)lane, address))
            continue;

        ptx_mbarrier **link = chain_of(wave, address);
        if (!*link && wave->group->signal_count == MOST_MBARRIERS)
            return run_fail(wave, step->insn, "the emulator is limited to %d mbarriers",
                            MOST_MBARRIERS);
        if (!*link)
            *link = new_mbarrier(wave->group, address);

        if (!run_start_access(wave, step->insn))
            return NULL;
        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){
                       .kind = RUN_BARRIER_INITIALISATION, .insn = step->insn, .threads = count});
        set_up(wave, *link, step->insn, count & MOST_ARRIVALS);
    }
    return step + 1;
}

/* The parts of an instruction that changes an mbarrier. */
enum { EXPECTS = 1, COMPLETES = 2, ARRIVES = 4, DROPS = 8, INVALIDATES = 16, TRACKS_COPIES = 32 };

/* amount is of bytes if the instruction has any, and otherwise of arrivals. */
static void change(run_wave *wave, ptx_mbarrier *self, unsigned parts, uint32_t amount)
{
    if (parts & EXPECTS)
        self->bytes += amount;
    else if (parts & COMPLETES)
        self->bytes -= amount;

    if (parts & ARRIVES) {
        uint32_t arrivals = parts & EXPECTS ? 1 : amount;
        self->pending -= arrivals;
        self->expected -= parts & DROPS ? arrivals : 0;
    }

    self->is_valid = !(parts & INVALIDATES);
    if (parts & TRACKS_COPIES)
        run_publish_when_complete(wave, BIT(PTX_COPY_QUEUE), self->gathering);
    complete_if_due(wave, self);
}

/* The state that an arrival gives is the phase, and in its high word the count that was pending. */
static const run_step *change_step(run_wave *wave, const run_step *step)
{
    const ptx_mbarrier *told = NULL;
    uint32_t *state = run_locate(wave, step->result);
    ptx_examine(wave, step);
    if (step->number & ARRIVES && run_lanes_of(wave, step))
        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL, .insn = step->insn});

    EACH_LANE (lane, run_lanes_of(wave, step)) {
        ptx_mbarrier *self = ptx_mbarrier_at(wave, step->insn, (unsigned)lane,
                                             run_locate(wave, step->sources[0])[lane]);
        if (!self)
            return run_stop(wave);
        settle_unknown(wave, self);
        if (self != told)
            run_publish(wave, self->gathering);
        told = self;
        state[lane] = self->phase;
        state[PTX_LANES + lane] = (uint32_t)self->pending;
        change(wave, self, step->number, run_locate(wave, step->sources[1])[lane]);
        run_make_progress(wave);
    }
    return step + 1;
}

/* A copy lands as late as it may, so the first try for a phase that brings one fails. */
static bool is_too_soon(run_wave *wave, ptx_mbarrier *self)
{
    uint32_t entry = run_signal_entry(wave->launch, self->signal);
    if (!wave->launch->checks || self->completed[entry] <= wave->clock[entry] ||
        set_has(self->refused, wave->index))
        return false;
    set_put(self->refused, wave->index, true);
    return true;
}

static const run_step *test_step(run_wave *wave, const run_step *step)
{
    const uint32_t *addresses = run_locate(wave, step->sources[0]),
                   *phases = run_locate(wave, step->sources[1]);
    uint32_t *outcomes = run_locate(wave, step->result);
    const ptx_mbarrier *awaited = NULL;
    ptx_examine(wave, step);
    for (uint64_t left = run_lanes_of(wave, step); left;) {
        unsigned first = first_lane(left);
        ptx_mbarrier *self = ptx_mbarrier_at(wave, step->insn, first, addresses[first]);
        if (!self)
            return run_stop(wave);
        settle_unknown(wave, self);
        bool is_complete = (self->phase ^ phases[first]) & 1,
             succeeds = is_complete && !is_too_soon(wave, self);
        if (succeeds)
            run_learn(wave, self->completed);
        awaited = is_complete ? awaited : self;
        EACH_LANE (lane, left) {
            if (addresses[lane] == addresses[first] && phases[lane] == phases[first]) {
                outcomes[lane] = succeeds;
                left &= ~BIT(lane);
            }
        }
    }
    if (!awaited) {
        wave->polls = wave->polls_own_group ? 0 : wave->polls;
        return step + 1;
    }
    ptx_warp_of(wave)->polled = awaited;
    wave->polls_own_group = !wave->polls || wave->polls_own_group;
    wave->polled_by = wave->polls_own_group ? step->insn : wave->polled_by;
    wave->polls = MAX(wave->polls, RUN_POLLS_WHEN_WAITING);
    run_end_turn(wave);
    return step + 1;
}

static const char *describe_lack(run_wave *wave, const ptx_mbarrier *self)
{
    if (self->pending < 0)
        return "has had more arrivals than it expects";
    if (self->pending)
        return run_text(wave, "lacks %d of its %d arrivals", (int)self->pending,
                        (int)self->expected);
    if (self->bytes > 0)
        return run_text(wave, "expects %d bytes more than the copies bring", (int)self->bytes);
    return run_text(wave, "has had %d bytes more than it expects", (int)-self->bytes);
}

const char *ptx_describe_mbarrier(run_wave *wave)
{
    const ptx_mbarrier *self = ptx_warp_of(wave)->polled;
    const char *lack = describe_lack(wave, self);
    bool may_be_late = self->phase && self->pending == self->expected;
    return run_text(wave, "phase %u of the mbarrier at shared address %u %s%s", self->phase,
                    self->address, lack,
                    may_be_late ? ", unless the wait has the wrong parity" : "");
}

run_value ptx_read_shared_address(ptx_translation *self, uint32_t index)
{
    return run_word(
        ptx_whole_address(self, ptx_read_address(self, ptx_operand_at(self, index), PTX_SHARED)),
        0);
}

static run_value add_step(ptx_translation *self, run_function *execute, unsigned parts,
                          uint32_t index, run_value amount)
{
    run_value address = ptx_read_shared_address(self, index),
              result = run_temporary(self->builder, 2, false);
    run_assign(self->builder, result, run_constant(0), self->builder->program->every_lane);
    run_step *step = ptx_add_step(self, execute, NULL, address, amount, RUN_NONE);
    step->result = run_operand_of(self->builder, result, 2);
    step->number = parts;
    return result;
}

void ptx_run_mbarrier(ptx_translation *self)
{
    const ptx_value *first = ptx_operand_at(self, 0);
    if (ptx_is(self->insn, "cp")) {
        add_step(self, change_step, TRACKS_COPIES | ARRIVES, 0, run_constant(HAS(self, "noinc")));
    } else if (HAS(self, "pending_count")) {
        ptx_write(self, first, run_word(READ(self, 1, b64), 1), PTX_TYPE(b32));
    } else if (HAS(self, "test_wait|try_wait")) {
        run_value phase =
            HAS(self, "parity") ? READ(self, 2, b32) : run_word(READ(self, 2, b64), 0);
        ptx_write(self, first, run_word(add_step(self, test_step, 0, 1, phase), 0), PTX_TYPE(pred));
    } else if (HAS(self, "arrive|arrive_drop")) {
        unsigned parts = ARRIVES | (HAS(self, "arrive_drop") ? DROPS : 0) |
                         (HAS(self, "expect_tx") ? EXPECTS : 0);
        ptx_write(self, first,
                  add_step(self, change_step, parts, 1,
                           self->insn->operand_count > 2 ? READ(self, 2, u32) : run_constant(1)),
                  PTX_TYPE(b64));
    } else if (HAS(self, "inval")) {
        add_step(self, change_step, INVALIDATES, 0, run_constant(0));
    } else {
        add_step(self, HAS(self, "init") ? init_step : change_step,
                 ptx_choice(self, "complete_tx|expect_tx") == 1 ? EXPECTS : COMPLETES, 0,
                 READ(self, 1, u32));
    }
}
