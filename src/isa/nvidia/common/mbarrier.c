/*
 * A copy is made, and counted by its mbarrier, when it is issued. What keeps its data out of reach
 * is the clock: a warp has seen the copy only once it has waited for that phase.
 */
#include "isa/nvidia/common/mbarrier.h"

#include "emu/faults.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/order/sync.h"
#include "emu/taint.h"
#include "isa/nvidia/common/peers.h"

/*
 * Each mbarrier has two clocks, and an entry in every clock, so their memory grows with the square
 * of their number: 0.5 MB for 200 of them, and under 300 MB at the limit.
 */
enum { MOST_MBARRIERS = 4096, MOST_ARRIVALS = (1 << 20) - 1 };

struct nv_mbarrier {
    nv_mbarrier *next;
    uint32_t address, signal;
    bool is_valid, has_unknown_copy;
    uint32_t phase;
    int64_t expected, pending, bytes;
    const run_insn *made_by;
    run_event making;
    run_arrivals gathering, completed;
    uint64_t refused[SET_WORDS(RUN_MOST_WAVES)]; /* the waves that this phase has made try again */
};

static nv_mbarrier **chain_of(run_wave *wave, uint32_t address)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    nv_mbarrier **link = &cluster->mbarriers[address / 8 % G_N_ELEMENTS(cluster->mbarriers)];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

nv_mbarrier *nv_mbarrier_at(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address)
{
    if (!nv_check_peer_mbarrier(wave, insn, lane, address))
        return NULL;
    nv_mbarrier *found = *chain_of(wave, address);
    found = found && found->is_valid ? found : NULL;
    if (found && !run_lanes_not_after(wave, (uint32_t)BIT(lane), found->making, RUN_INITS))
        return found;

    bool is_doubtful = !found && (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH) ||
                                  nv_machine_of(wave)->is_cluster_guessed);
    run_fault *fault =
        is_doubtful ? NULL : run_count_fault(wave, RULE_MBARRIER_UNSET, insn, NULL, 0);
    if (!fault)
        return found;

    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, lane, NULL,
        found ? run_text(wave,
                         "warp %u sets up the mbarrier at shared address %u, with no barrier "
                         "between that and this use",
                         found->making.wave, address)
              : run_text(wave, "nothing has set up an mbarrier at shared address %u by now",
                         address));
    run_note(diag, found ? found->made_by : NULL, "set up here", "it is set up here");
    diag->fix = "let one thread run mbarrier.init, and put a barrier after it";
    return found;
}

uint32_t nv_signal_of(const nv_mbarrier *self)
{
    return self->signal;
}

static void complete_if_due(nv_mbarrier *self)
{
    if (self->pending || self->bytes)
        return;
    self->phase++;
    self->pending = self->expected;
    self->has_unknown_copy = false;
    memset(self->refused, 0, sizeof self->refused);
    run_arrivals_join(&self->completed, &self->gathering);
}

static void settle_unknown(nv_mbarrier *self)
{
    if (self->has_unknown_copy && !self->pending) {
        self->bytes = 0;
        complete_if_due(self);
    }
}

static bool is_remote(const run_wave *wave, const nv_mbarrier *self)
{
    return self->address / RUN_BLOCK_STRIDE != wave->words[NV_CLUSTER_RANK];
}

static void notify(run_wave *wave, const nv_mbarrier *self, run_sync_event event)
{
    event.barrier = self;
    event.round = self->phase - (event.kind == RUN_AWAITS);
    event.is_mbarrier = true;
    event.is_remote = is_remote(wave, self);
    RUN_NOTIFY(synchronises, wave, &event);
}

static void arrive(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t lanes,
                   run_ordering ordering)
{
    notify(
        wave, self,
        (run_sync_event){.kind = RUN_ARRIVES, .insn = insn, .lanes = lanes, .ordering = ordering});
    run_arrive(wave, insn, lanes, ordering, is_remote(wave, self) ? RUN_OTHER_BLOCK : RUN_OWN_BLOCK,
               &self->gathering);
}

static void tie_copies(run_wave *wave, nv_mbarrier *self, uint32_t lanes)
{
    notify(wave, self,
           (run_sync_event){.kind = RUN_TIES_COPIES, .lanes = lanes, .detail = NV_COPY_TRACK});
    run_arrive_for_copy(wave, lanes, &self->gathering);
    run_publish_track(wave, lanes, NV_COPY_TRACK, &self->gathering.near.layers[RUN_KNOWN]);
}

static void join_phase(run_wave *wave, nv_mbarrier *self, unsigned lane)
{
    notify(
        wave, self,
        (run_sync_event){.kind = RUN_COMPLETES_BYTES, .lanes = BIT(lane), .detail = self->signal});
    run_arrive_for_copy(wave, (uint32_t)BIT(lane), &self->gathering);
    if (wave->launch->checks)
        run_clock_raise_signal(&self->gathering.near.layers[RUN_KNOWN], wave->launch->wave_count,
                               self->signal, wave->group->time);
    run_make_progress(wave);
}

void nv_release_to_mbarrier(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned lane)
{
    arrive(wave, self, insn, (uint32_t)BIT(lane), (run_ordering){RUN_RELEASE, RUN_SCOPE_CLUSTER});
}

void nv_complete_bytes(run_wave *wave, nv_mbarrier *self, unsigned lane, uint32_t bytes)
{
    join_phase(wave, self, lane);
    self->bytes -= bytes;
    complete_if_due(self);
}

void nv_complete_unknown(run_wave *wave, nv_mbarrier *self, unsigned lane)
{
    join_phase(wave, self, lane);
    self->has_unknown_copy = nv_cluster_of(wave)->has_unknown_copy = true;
}

static bool fits_in_shared(run_wave *wave, const run_step *step, unsigned lane, uint32_t address)
{
    const run_launch *launch = wave->launch;
    bool is_inside = address / RUN_BLOCK_STRIDE <= launch->extra_blocks &&
                     range_fits(address % RUN_BLOCK_STRIDE, 8, launch->shared_allocated);
    if (is_inside && address % 8 == 0)
        return true;

    rule_id rule = is_inside ? RULE_MISALIGNED : RULE_SHARED_SIZE;
    const char *problem = is_inside ? "not aligned to 8 bytes" : "past the block's shared memory";
    run_fault *fault = run_count_fault(wave, rule, step->insn, NULL, 0);
    if (fault)
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave, "the mbarrier at shared address %u is %s", address, problem));
    return is_inside;
}

static nv_mbarrier *new_mbarrier(run_group *group, uint32_t address)
{
    nv_mbarrier *self = ARENA_ZEROED(&group->memory, nv_mbarrier, 1);
    self->address = address;
    self->signal = run_add_signal(group);
    run_keep_arrivals(group, &self->gathering);
    run_keep_arrivals(group, &self->completed);
    return self;
}

/* An address that is set up again keeps its signal, and nothing else. */
static void set_up(run_wave *wave, nv_mbarrier *self, const run_insn *init, unsigned lane,
                   uint32_t arrivals)
{
    run_arrivals_clear(&self->gathering);
    run_arrivals_clear(&self->completed);
    *self = (nv_mbarrier){.next = self->next,
                          .address = self->address,
                          .signal = self->signal,
                          .is_valid = true,
                          .expected = arrivals,
                          .pending = arrivals,
                          .made_by = init,
                          .making = run_make_event(wave, (uint32_t)BIT(lane))};
}

static const run_step *init_step(run_wave *wave, const run_step *step)
{
    nv_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint32_t address = run_locate(wave, step->sources[0])[lane],
                 count = run_locate(wave, step->sources[1])[lane];
        if (!fits_in_shared(wave, step, (unsigned)lane, address))
            continue;

        nv_mbarrier **link = chain_of(wave, address);
        if (!*link && wave->group->last_signalled.count == MOST_MBARRIERS)
            return run_fail(wave, step->insn, "the emulator is limited to %d mbarriers",
                            MOST_MBARRIERS);
        if (!*link)
            *link = new_mbarrier(wave->group, address);

        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){
                       .kind = RUN_BARRIER_INITIALISATION, .insn = step->insn, .threads = count});
        set_up(wave, *link, step->insn, (unsigned)lane, count & MOST_ARRIVALS);
    }
    return step + 1;
}

static void change(nv_mbarrier *self, unsigned actions, uint32_t amount)
{
    if (actions & NV_EXPECTS_BYTES)
        self->bytes += amount;
    else if (actions & NV_COMPLETES_BYTES)
        self->bytes -= amount;

    if (actions & NV_ARRIVES) {
        uint32_t arrivals = actions & NV_EXPECTS_BYTES ? 1 : amount;
        self->pending -= arrivals;
        self->expected -= actions & NV_DROPS_OUT ? arrivals : 0;
    }

    self->is_valid = !(actions & NV_INVALIDATES);
    complete_if_due(self);
}

static uint32_t lanes_at(const uint32_t *addresses, uint64_t lanes, uint32_t address)
{
    uint32_t same = 0;
    EACH_LANE (lane, lanes)
        same |= (uint32_t)(addresses[lane] == address) << lane;
    return same;
}

static const run_step *change_step(run_wave *wave, const run_step *step)
{
    const run_ordering *ordering = step->detail;
    const uint32_t *addresses = run_locate(wave, step->sources[0]);
    uint32_t told = 0;
    uint32_t *state = run_locate(wave, step->result);
    nv_examine(wave, step);
    if (step->number & NV_ARRIVES && run_lanes_of(wave, step))
        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL, .insn = step->insn});

    EACH_LANE (lane, run_lanes_of(wave, step)) {
        nv_mbarrier *self = nv_mbarrier_at(wave, step->insn, (unsigned)lane, addresses[lane]);
        if (!self)
            return run_stop(wave);
        settle_unknown(self);
        if (step->number & NV_ARRIVES && !(told >> lane & 1)) {
            uint32_t lanes = lanes_at(addresses, run_lanes_of(wave, step), addresses[lane]);
            if (step->number & NV_TRACKS_COPIES)
                tie_copies(wave, self, lanes);
            else
                arrive(wave, self, step->insn, lanes, *ordering);
            told |= lanes;
        }
        state[lane] = self->phase;
        state[NV_LANES + lane] = (uint32_t)self->pending;
        change(self, step->number, run_locate(wave, step->sources[1])[lane]);
        run_make_progress(wave);
    }
    return step + 1;
}

/* A copy lands as late as it may, so the first try for a phase that brings one fails. */
static bool is_too_soon(run_wave *wave, nv_mbarrier *self)
{
    uint32_t brought = run_clock_signal(self->completed.near.layers[RUN_KNOWN], self->signal);
    uint32_t known = run_clock_signal(wave->cohorts->view.layers[RUN_KNOWN], self->signal);
    if (brought <= known || set_has(self->refused, wave->index))
        return false;
    set_put(self->refused, wave->index, true);
    return true;
}

static const run_step *test_step(run_wave *wave, const run_step *step)
{
    const uint32_t *addresses = run_locate(wave, step->sources[0]),
                   *phases = run_locate(wave, step->sources[1]);
    uint32_t *outcomes = run_locate(wave, step->result);
    const run_ordering *ordering = step->detail;
    const nv_mbarrier *awaited = NULL;
    nv_examine(wave, step);
    for (uint64_t left = run_lanes_of(wave, step); left;) {
        unsigned first = first_lane(left);
        nv_mbarrier *self = nv_mbarrier_at(wave, step->insn, first, addresses[first]);
        if (!self)
            return run_stop(wave);
        settle_unknown(self);

        bool is_complete = (self->phase ^ phases[first]) & 1,
             succeeds = is_complete && !is_too_soon(wave, self);
        uint32_t lanes =
            lanes_at(phases, lanes_at(addresses, left, addresses[first]), phases[first]);
        if (succeeds && self->phase) {
            notify(
                wave, self,
                (run_sync_event){
                    .kind = RUN_AWAITS, .insn = step->insn, .lanes = lanes, .ordering = *ordering});
            run_await(wave, step->insn, lanes, *ordering, &self->completed);
        }
        awaited = is_complete ? awaited : self;
        EACH_LANE (lane, lanes)
            outcomes[lane] = succeeds;
        left &= ~(uint64_t)lanes;
    }

    if (!awaited) {
        wave->polls = wave->polls_own_group ? 0 : wave->polls;
        return step + 1;
    }

    nv_warp_of(wave)->polled = awaited;
    wave->polls_own_group = !wave->polls || wave->polls_own_group;
    wave->polled_by = wave->polls_own_group ? step->insn : wave->polled_by;
    wave->polls = MAX(wave->polls, RUN_POLLS_WHEN_WAITING);
    run_end_turn(wave);
    return step + 1;
}

static const char *describe_lack(run_wave *wave, const nv_mbarrier *self)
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

const char *nv_describe_mbarrier(run_wave *wave)
{
    const nv_mbarrier *self = nv_warp_of(wave)->polled;
    const char *lack = describe_lack(wave, self);
    bool may_be_late = self->phase && self->pending == self->expected;
    return run_text(wave, "phase %u of the mbarrier at shared address %u %s%s", self->phase,
                    self->address, lack,
                    may_be_late ? ", unless the wait has the wrong parity" : "");
}

static run_value add_step(nv_emitter out, run_function *execute, unsigned actions,
                          run_ordering ordering, run_value address, run_value amount)
{
    run_value result = run_temporary(out.builder, 2, false);
    run_assign(out.builder, result, run_constant(0), out.builder->program->every_lane);
    run_step *step = nv_add_step(out, execute, run_keep(out.builder, &ordering, sizeof ordering),
                                 address, amount, RUN_NONE);
    step->result = run_operand_of(out.builder, result, 2);
    step->number = actions;
    return result;
}

void nv_add_mbarrier_init(nv_emitter out, run_value address, run_value arrivals)
{
    add_step(out, init_step, 0, (run_ordering){0}, address, arrivals);
}

run_value nv_add_mbarrier_change(nv_emitter out, unsigned actions, run_ordering ordering,
                                 run_value address, run_value amount)
{
    return add_step(out, change_step, actions, ordering, address, amount);
}

run_value nv_add_mbarrier_test(nv_emitter out, run_ordering ordering, run_value address,
                               run_value parity)
{
    return run_word(add_step(out, test_step, 0, ordering, address, parity), 0);
}

uint64_t nv_hash_mbarriers(const run_group *group, uint64_t hash)
{
    const nv_cluster *cluster = group->own;
    for (size_t i = 0; i < G_N_ELEMENTS(cluster->mbarriers); i++) {
        for (const nv_mbarrier *self = cluster->mbarriers[i]; self; self = self->next) {
            int64_t state[] = {self->address,  self->is_valid, self->phase % 2,
                               self->expected, self->pending,  self->bytes};
            hash = run_mix_bytes(hash, state, sizeof state);
            hash = run_mix_bytes(hash, self->refused, sizeof self->refused);
        }
    }
    return hash;
}
