/*
 * A copy is made, and counted by its mbarrier, when it is issued. What keeps its data out of reach
 * is the clock: a warp has seen the copy only once it has waited for a phase that cannot end
 * without it.
 */
#include "isa/nvidia/common/mbarrier.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/group.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/common/mbarrier_state.h"
#include "isa/nvidia/common/peers.h"
#include "isa/nvidia/common/pieces.h"

#include <inttypes.h>

/* What an arrival returns. NVIDIA's own layout is not published. */
typedef union {
    uint64_t bits;
    struct {
        uint64_t phase : 20, signal : 12, pending : 20;
        uint64_t is_state : 1, has_no_complete : 1;
    };
} arrival_state;

uint32_t nv_signal_of(const nv_mbarrier *self)
{
    return self->signal;
}

/* Phases */

/*
 * If no bytes are expected yet, the phase ends while its copies are in flight, and they count in
 * the next one.
 */
static void complete_if_due(run_wave *wave, nv_mbarrier *self)
{
    bool outruns_copies = self->bytes && !self->pending && self->bytes + self->copied == 0 &&
                          !self->has_unknown_copy && !nv_doubts_paths(wave);
    if (self->pending || (self->bytes && !outruns_copies))
        return;

    bool covers_copies = nv_check_phase_end(wave, self) && !outruns_copies;
    self->landed_before_phase = self->landed_until;
    if (covers_copies)
        self->landed_until = self->last_copy.time;
    if (outruns_copies) {
        self->shortfall = NV_EARLY_ARRIVAL;
        self->shortfall_at = self->last_arrival.insn;
    }

    self->phase++;
    self->pending = self->expected;
    self->copied = outruns_copies ? self->copied : 0;
    self->has_unknown_copy = false;
    *nv_phase_of(self, self->phase) = (nv_phase){.has_copies = outruns_copies};
    memset(self->refused, 0, sizeof self->refused);
    run_arrivals_join(&self->completed, &self->gathering);
}

/* In a dry run, copies of unknown size are taken to bring what a phase still expects. */
static void settle_unknown(run_wave *wave, nv_mbarrier *self)
{
    if (self->has_unknown_copy && !self->pending) {
        self->bytes = 0;
        complete_if_due(wave, self);
    }
}

/* Tells whether all warps only wait, and nothing has happened since this one last asked. */
static bool is_cluster_idle(run_wave *wave)
{
    uint64_t progress = 0;
    for (uint32_t i = 0; i < wave->launch->wave_count; i++) {
        const run_wave *other = &wave->group->waves[i];
        if (other->state == WAVE_READY && !other->polls)
            return false;
        progress += other->progress;
    }
    nv_warp *warp = nv_warp_of(wave);
    uint64_t before = warp->cluster_activity;
    warp->cluster_activity = progress + wave->group->time;
    return warp->cluster_activity == before;
}

/* Another warp may have a copy to add, so such a phase ends only when nothing else can happen. */
static void settle_oldest_if_idle(run_wave *wave)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    nv_mbarrier *oldest = NULL;
    if (!cluster->has_unknown_copy || !is_cluster_idle(wave))
        return;
    for (size_t i = 0; i < cluster->mbarriers_by_signal.count; i++) {
        nv_mbarrier *self = cluster->mbarriers_by_signal.items[i];
        if (self->has_unknown_copy && !self->pending &&
            (!oldest || self->last_copy.time < oldest->last_copy.time))
            oldest = self;
    }
    if (oldest) {
        settle_unknown(wave, oldest);
        run_make_progress(wave);
    }
}

static void notify(run_wave *wave, const nv_mbarrier *self, run_sync_event event)
{
    event.barrier = self;
    event.round = self->phase - (event.kind == RUN_AWAITS);
    event.is_mbarrier = true;
    event.is_remote = nv_is_remote(wave, self->address);
    RUN_NOTIFY(synchronises, wave, &event);
}

static void arrive(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t lanes,
                   run_ordering ordering)
{
    notify(
        wave, self,
        (run_sync_event){.kind = RUN_ARRIVES, .insn = insn, .lanes = lanes, .ordering = ordering});
    run_arrive(wave, insn, lanes, ordering,
               nv_is_remote(wave, self->address) ? RUN_OTHER_BLOCK : RUN_OWN_BLOCK,
               &self->gathering);
}

static void tie_copies(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t lanes)
{
    notify(wave, self,
           (run_sync_event){
               .kind = RUN_TIES_COPIES, .insn = insn, .lanes = lanes, .detail = NV_COPY_TRACK});
    nv_warp_of(wave)->tied_lanes |= lanes;
    run_arrive_for_copy(wave, lanes, &self->gathering);
    run_publish_track(wave, lanes, NV_COPY_TRACK, &self->gathering.near.layers[RUN_KNOWN]);
}

void nv_count_copy(run_wave *wave, nv_mbarrier *self, const nv_counted_copy *copy)
{
    uint32_t lanes = (uint32_t)BIT(copy->lane);
    nv_check_copy(wave, self, copy);
    if (copy->releases)
        arrive(wave, self, copy->insn, lanes, (run_ordering){RUN_RELEASE, RUN_SCOPE_CLUSTER});
    notify(wave, self,
           (run_sync_event){.kind = RUN_COMPLETES_BYTES,
                            .insn = copy->insn,
                            .lanes = lanes,
                            .detail = self->signal});
    run_arrive_for_copy(wave, lanes, &self->gathering);
    run_make_progress(wave);

    if (copy->bytes == NV_UNKNOWN_BYTES) {
        self->has_unknown_copy = nv_cluster_of(wave)->has_unknown_copy = true;
        return;
    }
    self->bytes -= copy->bytes;
    self->copied += copy->bytes;
    complete_if_due(wave, self);
}

/* Operands */

/* Gives NULL if the fault is only to be counted. */
static diagnostic *report(run_wave *wave, const run_step *step, unsigned lane, rule_id rule,
                          ifl_severity severity, const char *message)
{
    run_fault *fault = run_count_fault(wave, rule, step->insn, NULL, severity);
    return fault ? run_describe(wave, fault, severity, lane, NULL, message) : NULL;
}

static void report_cause(run_wave *wave, const run_step *step, unsigned lane, rule_id rule,
                         cause_id cause, const char *message, const char *fix)
{
    diagnostic *diag = report(wave, step, lane, rule, IFL_ERROR, message);
    if (!diag)
        return;
    diag->cause = cause_name(cause);
    diag->fix = fix;
}

static void note_state_misuse(run_wave *wave, const run_step *step, unsigned lane,
                              const char *message)
{
    diagnostic *diag = wave->launch->pedantic && !nv_doubts_paths(wave)
                           ? report(wave, step, lane, RULE_MBARRIER_PHASE, IFL_NOTE, message)
                           : NULL;
    if (diag)
        diag->cause = cause_name(CAUSE_PHASE_OPERAND);
}

static void examine(run_wave *wave, const run_step *step)
{
    nv_cluster_of(wave)->has_guessed_mbarrier |= nv_examine(wave, step).guessed != 0;
}

/*
 * Returns false if the run has to stop. A shared offset passes for a generic address, since
 * libcu++ gives one to cp.async.mbarrier.arrive. peers.c reports a peer's address in .shared::cta.
 */
static bool check_place(run_wave *wave, const run_step *step, unsigned lane)
{
    const nv_mbarrier_form *form = step->detail;
    uint64_t address = nv_lane_value(wave, step->sources[0], lane);
    bool is_shared = address <= UINT32_MAX || address == nv_generic((uint32_t)address);
    bool is_peers = nv_is_remote(wave, (uint32_t)address) &&
                    (uint32_t)address / RUN_BLOCK_STRIDE <= wave->launch->extra_blocks &&
                    nv_machine_of(wave)->reaches_peers(wave, step->insn);
    if ((is_shared && (form->may_be_remote || !is_peers)) || !wave->launch->checks ||
        run_taint_of_operand(wave, step->sources[0]).guessed >> lane & 1)
        return true;
    if (nv_doubts_paths(wave))
        return false;

    if (is_shared)
        report_cause(wave, step, lane, RULE_MBARRIER_PLACE, CAUSE_MBARRIER_REMOTE,
                     run_text(wave,
                              "block %u does this to an mbarrier of block %u, but this form works "
                              "only in its own",
                              wave->words[NV_CLUSTER_RANK], (uint32_t)address / RUN_BLOCK_STRIDE),
                     "set up and wait in the mbarrier's own block; arrive from another with "
                     ".shared::cluster, and _ for the state");
    else
        report_cause(wave, step, lane, RULE_MBARRIER_PLACE, CAUSE_MBARRIER_NOT_SHARED,
                     "the address of this mbarrier is not in shared memory",
                     "declare the mbarrier in shared memory");
    return false;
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
        run_describe(
            wave, fault, IFL_ERROR, lane, NULL,
            run_text(wave, "the mbarrier at %s is %s", run_shared_text(wave, address), problem));
    return is_inside;
}

static uint32_t lanes_with(const run_wave *wave, const uint32_t *row, uint64_t lanes,
                           uint32_t value)
{
    return (uint32_t)(lanes & wave->simd->steps_by(row, value, 0, NV_LANES));
}

/* Gives NULL if the run has to stop. */
static nv_mbarrier *mbarrier_of(run_wave *wave, const run_step *step, uint32_t lanes)
{
    unsigned lane = first_lane(lanes);
    if (!check_place(wave, step, lane))
        return NULL;
    return nv_mbarrier_at(wave, step->insn, lanes, run_locate(wave, step->sources[0])[lane]);
}

/* Steps. A count that is out of range stops the run, since a hang would only follow from it. */

static const run_step *init_step(run_wave *wave, const run_step *step)
{
    const nv_mbarrier_form *form = step->detail;
    examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint32_t address = run_locate(wave, step->sources[0])[lane],
                 count = run_locate(wave, step->sources[1])[lane];
        if (!check_place(wave, step, (unsigned)lane) ||
            !nv_check_peer_mbarrier(wave, step->insn, (unsigned)lane, address))
            return run_stop(wave);
        if (!fits_in_shared(wave, step, (unsigned)lane, address))
            continue;
        if ((!count || count > NV_MOST_COUNT) && wave->launch->checks &&
            (form->has_constant_count || !nv_doubts_counts(wave))) {
            report_cause(wave, step, (unsigned)lane, RULE_MBARRIER_COUNT, CAUSE_COUNT_OF_INIT,
                         run_text(wave, "the count of arrivals is %u, and has to be from 1 to %d",
                                  count, NV_MOST_COUNT),
                         "give the number of arrivals that each phase has");
            return run_stop(wave);
        }

        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){
                       .kind = RUN_BARRIER_INITIALISATION, .insn = step->insn, .threads = count});
        if (!nv_set_up_mbarrier(wave, step->insn, (unsigned)lane, address, count & NV_MOST_COUNT))
            return NULL;
    }
    return step + 1;
}

static uint32_t arrivals_of(unsigned actions, uint32_t amount)
{
    if (!(actions & NV_ARRIVES))
        return 0;
    return actions & NV_EXPECTS_BYTES ? 1 : amount;
}

/* Returns false if the run has to stop. */
static bool check_counts(run_wave *wave, const run_step *step, unsigned lane,
                         const nv_mbarrier *self, uint32_t arrivals)
{
    bool has_too_many = arrivals && self->pending < 0;
    int64_t bytes = self->bytes + self->copied;
    if ((!has_too_many && ABS(bytes) <= NV_MOST_COUNT) || !wave->launch->checks ||
        nv_doubts_counts(wave))
        return true;

    if (has_too_many)
        report_cause(wave, step, lane, RULE_MBARRIER_COUNT, CAUSE_COUNT_OF_ARRIVALS,
                     run_text(wave,
                              "this arrives with a count of %u, but phase %u of the mbarrier at "
                              "%s has only %" PRId64 " arrivals pending",
                              arrivals, self->phase, run_shared_text(wave, self->address),
                              self->pending + arrivals),
                     "let fewer threads arrive, or give mbarrier.init the number that do");
    else
        report_cause(wave, step, lane, RULE_MBARRIER_COUNT, CAUSE_COUNT_OF_BYTES,
                     run_text(wave,
                              "this can bring the tx-count of the mbarrier at %s to "
                              "%" PRId64 " bytes, and it holds at most %d",
                              run_shared_text(wave, self->address), bytes, NV_MOST_COUNT),
                     "let one thread expect the bytes of one phase");
    return false;
}

/* Returns false if the run has to stop. */
static bool change_for_lane(run_wave *wave, const run_step *step, unsigned lane, nv_mbarrier *self)
{
    unsigned actions = ((const nv_mbarrier_form *)step->detail)->actions;
    uint32_t amount = run_locate(wave, step->sources[1])[lane];
    uint32_t arrivals = arrivals_of(actions, amount), *result = run_locate(wave, step->result);
    arrival_state state = {.bits = 0};
    state.phase = self->phase & NV_MOST_COUNT;
    state.signal = self->signal & 0xfff;
    state.pending = (uint64_t)self->pending & NV_MOST_COUNT;
    state.is_state = true;
    state.has_no_complete = (actions & NV_MUST_NOT_COMPLETE) != 0;
    result[lane] = (uint32_t)state.bits;
    result[NV_LANES + lane] = (uint32_t)(state.bits >> 32);

    if (actions & NV_EXPECTS_BYTES)
        self->bytes += amount;
    else if (actions & NV_COMPLETES_BYTES)
        self->bytes -= amount;
    self->pending -= arrivals;
    self->expected -= actions & NV_DROPS_OUT ? arrivals : 0;
    return check_counts(wave, step, lane, self, arrivals);
}

/* Changes it for the first lanes, up to the last that the phase has room for. Gives those, or 0 if
 * the run has to stop. */
static uint32_t change_in_phase(run_wave *wave, const run_step *step, uint32_t lanes,
                                nv_mbarrier *self)
{
    const nv_mbarrier_form *form = step->detail;
    uint32_t done = 0;
    int64_t total = 0;
    if (form->actions & NV_ARRIVES)
        settle_unknown(wave, self);
    EACH_LANE (lane, lanes) {
        if (!change_for_lane(wave, step, (unsigned)lane, self))
            return 0;
        done |= (uint32_t)BIT(lane);
        total += run_locate(wave, step->sources[1])[lane];
        if (!self->pending)
            break;
    }

    nv_check_change(wave, self, step->insn, form->actions, total);
    if (form->actions & NV_TRACKS_COPIES)
        tie_copies(wave, self, step->insn, done);
    else if (form->actions & (NV_ARRIVES | NV_COMPLETES_BYTES))
        arrive(wave, self, step->insn, done, form->ordering);
    complete_if_due(wave, self);
    return done;
}

/* Tells whether the warp has done, learned and awaited nothing since its last plain arrival. */
static bool is_in_series(run_wave *wave)
{
    const nv_warp *warp = nv_warp_of(wave);
    return wave->last_access == warp->series_end && wave->learned_at < warp->series_start &&
           !wave->tracks_just_awaited;
}

static const run_step *change_step(run_wave *wave, const run_step *step)
{
    const nv_mbarrier_form *form = step->detail;
    const uint32_t *addresses = run_locate(wave, step->sources[0]);
    examine(wave, step);
    if (form->actions & NV_ARRIVES && run_lanes_of(wave, step))
        RUN_NOTIFY(uses_barrier, wave,
                   (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL, .insn = step->insn});

    nv_warp *warp = nv_warp_of(wave);
    bool is_plain = form->actions == NV_ARRIVES;
    if (!is_plain || !is_in_series(wave))
        warp->series_start = wave->group->time + 1;

    for (uint64_t left = run_lanes_of(wave, step); left;) {
        uint32_t lanes = lanes_with(wave, addresses, left, addresses[first_lane(left)]);
        nv_mbarrier *self = mbarrier_of(wave, step, lanes);
        if (self && form->actions & NV_INVALIDATES)
            nv_invalidate_mbarrier(wave, self, step->insn, first_lane(lanes));
        else if (!self || !(lanes = change_in_phase(wave, step, lanes, self)))
            return run_stop(wave);
        run_make_progress(wave);
        left &= ~(uint64_t)lanes;
    }
    warp->series_end = is_plain ? wave->last_access : 0;
    return step + 1;
}

/* A copy lands as late as it may, so the first try for a phase that brings one fails. */
static bool is_too_soon(run_wave *wave, nv_mbarrier *self)
{
    uint32_t known = run_clock_signal(wave->cohorts->view.layers[RUN_KNOWN], self->signal);
    if (self->landed_until <= known || set_has(self->refused, wave->index))
        return false;
    set_put(self->refused, wave->index, true);
    return true;
}

/* Returns false if the run has to stop. */
static bool check_state(run_wave *wave, const run_step *step, unsigned lane,
                        const nv_mbarrier *self)
{
    arrival_state state = {.bits = nv_lane_value(wave, step->sources[1], lane)};
    uint32_t age = (self->phase - (uint32_t)state.phase) & NV_MOST_COUNT;
    bool is_own = state.is_state && state.signal == self->signal;
    if ((is_own && age <= 1) || !wave->launch->checks || self->is_discredited ||
        nv_doubts_counts(wave))
        return true;

    const char *problem = state.is_state ? "comes from an arrival on another mbarrier"
                                         : "does not come from an arrival";
    if (is_own)
        problem = run_text(wave, "is that of phase %u, and the mbarrier is in phase %u by now",
                           (unsigned)state.phase, self->phase);
    report_cause(wave, step, lane, RULE_MBARRIER_PHASE, CAUSE_PHASE_STATE,
                 run_text(wave, "the state that this waits for %s", problem),
                 "give the state from an arrival on this mbarrier, in this phase or the last; a "
                 "parity needs .parity");
    return false;
}

static void finish_wait(run_wave *wave, const run_step *step, uint32_t lanes, nv_mbarrier *self)
{
    const nv_mbarrier_form *form = step->detail;
    if (wave->launch->checks)
        nv_check_wait(wave, self, step->insn, form->takes_parity);
    if (self->landed_until > self->awaited_until) {
        self->awaited_until = self->landed_until;
        run_clock_raise_signal(&self->completed.near.layers[RUN_KNOWN], wave->launch->wave_count,
                               self->signal, self->awaited_until);
    }
    if (self->phase) {
        notify(wave, self,
               (run_sync_event){.kind = RUN_AWAITS,
                                .insn = step->insn,
                                .lanes = lanes,
                                .ordering = form->ordering,
                                .detail = self->awaited_until});
        run_await(wave, step->insn, lanes, form->ordering, &self->completed);
    }
    if (wave->launch->checks)
        nv_note_wait(wave, self, step->insn, lanes);
}

static const run_step *test_step(run_wave *wave, const run_step *step)
{
    const nv_mbarrier_form *form = step->detail;
    const uint32_t *addresses = run_locate(wave, step->sources[0]),
                   *phases = run_locate(wave, step->sources[1]);
    uint32_t *outcomes = run_locate(wave, step->result);
    const nv_mbarrier *awaited = NULL;
    examine(wave, step);
    settle_oldest_if_idle(wave);
    for (uint64_t left = run_lanes_of(wave, step); left;) {
        unsigned first = first_lane(left);
        uint32_t lanes = lanes_with(wave, addresses, left, addresses[first]);
        lanes = lanes_with(wave, phases, lanes, phases[first]);
        nv_mbarrier *self = mbarrier_of(wave, step, lanes);
        if (!self || (!form->takes_parity && !check_state(wave, step, first, self)))
            return run_stop(wave);
        if (form->takes_parity && phases[first] > 1)
            note_state_misuse(wave, step, first, "a parity has to be 0 or 1");

        bool is_complete = (self->phase ^ phases[first]) & 1,
             succeeds = is_complete && !is_too_soon(wave, self);
        if (succeeds)
            finish_wait(wave, step, lanes, self);
        awaited = is_complete ? awaited : self;
        EACH_LANE (lane, succeeds ? lanes : 0)
            outcomes[lane] = true;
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

static const run_step *pending_count_step(run_wave *wave, const run_step *step)
{
    uint64_t guessed = nv_examine(wave, step).guessed;
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        arrival_state state = {.bits = nv_lane_value(wave, step->sources[0], (unsigned)lane)};
        if (!state.has_no_complete && !guessed)
            note_state_misuse(wave, step, (unsigned)lane,
                              "the state has to come from an arrival with .noComplete");
    }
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
    bool may_be_overrun = may_be_late && self->phase > 1;
    return run_text(wave, "phase %u of the mbarrier at %s %s%s%s", self->phase,
                    run_shared_text(wave, self->address), lack,
                    may_be_late ? ", unless the wait has the wrong parity" : "",
                    may_be_overrun ? ", or two phases have ended before it" : "");
}

static run_value add_step(nv_emitter out, run_function *execute, nv_mbarrier_form form,
                          run_value address, run_value operand)
{
    run_value result = run_temporary(out.builder, 2, false);
    run_assign(out.builder, result, run_constant(0), out.builder->program->every_lane);
    run_step *step = nv_add_step(out, execute, run_keep(out.builder, &form, sizeof form), address,
                                 operand, RUN_NONE);
    step->result = run_operand_of(out.builder, result, 2);
    return result;
}

void nv_add_mbarrier_init(nv_emitter out, run_value address, run_value arrivals)
{
    add_step(out, init_step, (nv_mbarrier_form){.has_constant_count = arrivals.is_constant},
             address, arrivals);
}

run_value nv_add_mbarrier_change(nv_emitter out, nv_mbarrier_form form, run_value address,
                                 run_value amount)
{
    return add_step(out, change_step, form, address, amount);
}

run_value nv_add_mbarrier_test(nv_emitter out, nv_mbarrier_form form, run_value address,
                               run_value phase)
{
    return run_word(add_step(out, test_step, form, address, phase), 0);
}

run_value nv_add_pending_count(nv_emitter out, run_value state)
{
    nv_add_step(out, pending_count_step, NULL, state, RUN_NONE, RUN_NONE);
    return APPLY(out.builder, and_32, run_word(state, 1), run_constant(NV_MOST_COUNT));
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
