/*
 * A run sees each operation fall in one phase. It does so in every order of the warps only if
 *
 *   - an arrival or a copy comes after the end of the phase before;
 *   - an operation that needs the phase to be open comes before one of its arrivals;
 *   - a wait for a parity comes after the end of the phase before the one that it means; and
 *   - a wait comes before something that the next phase needs in order to end.
 */
#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "isa/nvidia/common/mbarrier_state.h"

bool nv_doubts_paths(const run_wave *wave)
{
    if (!run_has_guesses(wave->launch))
        return false;
    bool is_doubtful =
        nv_cluster_of(wave)->has_guessed_mbarrier || nv_machine_of(wave)->is_cluster_guessed;
    for (uint32_t i = 0; i < wave->launch->wave_count; i++)
        is_doubtful |= run_doubts_path(&wave->group->waves[i],
                                       RUN_AFTER_GUESSED_BRANCH | RUN_AFTER_GUESSED_TRIP);
    return is_doubtful;
}

bool nv_doubts_counts(const run_wave *wave)
{
    bool may_have_skipped_trips = wave->group->shared_forgotten_until;
    return nv_doubts_paths(wave) || run_doubts_path(wave, RUN_IN_GUESSED_GROUP) ||
           nv_cluster_of(wave)->has_unknown_copy || may_have_skipped_trips;
}

/* Order */

/* Any track will do: a warp whose wgmma is complete has executed all that came before it. */
static bool has_seen(const run_view *view, uint32_t wave, uint32_t lanes, uint32_t time)
{
    for (unsigned layer = 0; layer < RUN_LAYERS; layer++) {
        const run_clock *clock = view->layers[layer];
        IR_EACH_MEMBER (track, clock ? clock->tracks : 0) {
            if (run_clock_lanes(clock, wave, track, time) & lanes)
                return true;
        }
    }
    return false;
}

bool nv_comes_after(const run_wave *wave, uint32_t other, uint32_t time)
{
    if (other == wave->index)
        return true;
    RUN_EACH_COHORT (cohort, wave) {
        if (has_seen(&cohort->view, other, RUN_EVERY_LANE, time))
            return true;
    }
    return false;
}

/* Tells whether the warp comes after a wait that found at least so many phases complete. */
static bool comes_after_wait(const run_wave *wave, const nv_mbarrier *self, uint32_t phases)
{
    for (uint32_t other = 0; other < wave->launch->wave_count; other++) {
        const nv_phase_part *parts = self->users[other].parts;
        for (const nv_phase_part *part = parts; part < parts + NV_PHASES_KEPT; part++)
            if (part->first_wait && part->phase >= phases &&
                nv_comes_after(wave, other, part->first_wait))
                return true;
    }
    return false;
}

typedef enum { EACH_ARRIVAL, START_OF_SERIES } arrival_detail;

static bool comes_after_arrivals(const run_wave *wave, nv_mbarrier *self, uint32_t phase,
                                 arrival_detail detail)
{
    const nv_phase *ended = nv_phase_of(self, phase);
    if (ended->has_copies || ended->has_tied_copies)
        return false;
    for (uint32_t other = 0; other < wave->launch->wave_count; other++) {
        const nv_phase_part *part = &self->users[other].parts[phase % NV_PHASES_KEPT];
        uint32_t time = detail == START_OF_SERIES ? part->series_start : part->last_arrival;
        if (time && part->phase == phase && !nv_comes_after(wave, other, time))
            return false;
    }
    return true;
}

static uint32_t last_arrival_in(const run_wave *wave, const nv_mbarrier *self, uint32_t phase)
{
    uint32_t time = 0;
    for (uint32_t other = 0; other < wave->launch->wave_count; other++) {
        const nv_phase_part *part = &self->users[other].parts[phase % NV_PHASES_KEPT];
        time = part->phase == phase ? MAX(time, part->last_arrival) : time;
    }
    return time;
}

/* The last of so many phases has to be one that is still kept. */
static bool comes_after_phases(const run_wave *wave, nv_mbarrier *self, uint32_t phases)
{
    uint32_t *known = &self->users[wave->index].phases_known;
    if (*known >= phases)
        return true;

    if (comes_after_wait(wave, self, phases) ||
        comes_after_arrivals(wave, self, phases - 1, EACH_ARRIVAL))
        *known = phases;
    return *known >= phases;
}

bool nv_comes_after_copy(const run_wave *wave, const nv_mbarrier *self, uint32_t time,
                         uint32_t phase)
{
    RUN_EACH_COHORT (cohort, wave) {
        if (time <= run_clock_signal(cohort->view.layers[RUN_KNOWN], self->signal))
            return true;
    }
    return comes_after_wait(wave, self, phase + 1);
}

static nv_phase_part *own_part(const run_wave *wave, nv_mbarrier *self)
{
    nv_phase_part *part = &self->users[wave->index].parts[self->phase % NV_PHASES_KEPT];
    if (part->phase != self->phase)
        *part = (nv_phase_part){.phase = self->phase};
    return part;
}

/* Reports */

/* Gives NULL if there is nothing to describe. */
static diagnostic *begin_report(run_wave *wave, nv_mbarrier *self, cause_id cause,
                                nv_mbarrier_use use, const run_insn *other)
{
    if (self->is_discredited || nv_doubts_counts(wave))
        return NULL;
    self->is_discredited = true;
    run_wave *user = &wave->group->waves[use.wave];
    run_fault *fault = run_count_fault(user, RULE_MBARRIER_PHASE, use.insn, other, 0);
    if (!fault)
        return NULL;
    diagnostic *diag = run_describe(user, fault, IFL_ERROR, RUN_NO_LANE, NULL, NULL);
    diag->cause = cause_name(cause);
    return diag;
}

/* A flag that releases nothing gives no order, but may still keep the warps in step. */
static bool is_left_to_flag(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t since)
{
    bool has_polled = false;
    for (uint32_t i = 0; i < wave->launch->wave_count; i++)
        has_polled |= wave->group->waves[i].last_poll > since;
    if (!has_polled || self->is_discredited || nv_doubts_counts(wave))
        return false;
    self->is_discredited = true;
    run_report_unmodelled(wave, insn,
                          "only a flag with no release can keep this arrival in its phase of the "
                          "mbarrier; whether it does is unchecked");
    return true;
}

static void report_intruder(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use intruder,
                            uint32_t phase)
{
    diagnostic *diag = begin_report(wave, self, CAUSE_PHASE_EARLY_ARRIVAL, intruder, NULL);
    if (!diag)
        return;
    diag->at.message = run_text(wave,
                                "this counts in phase %u of the mbarrier at %s, but "
                                "nothing says that phase %u has ended, so it may count in that one",
                                phase, run_shared_text(wave, self->address), phase - 1);
    diag->fix = "wait for the earlier phase first, or give mbarrier.init the number of arrivals "
                "that one phase has";
}

static void report_overrun(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use wait)
{
    diagnostic *diag = begin_report(wave, self, CAUSE_PHASE_OVERRUN, self->last_arrival, wait.insn);
    if (!diag)
        return;
    diag->at.label = "ends the next phase";
    diag->at.message = run_text(wave,
                                "phase %u of the mbarrier at %s can end before lane %u of warp "
                                "%u has waited for the phase before it, and that wait then blocks",
                                self->phase, run_shared_text(wave, self->address),
                                first_lane(wait.lanes), wait.wave);
    run_note(diag, wait.insn, "may come too late", "the wait is here");
    diag->fix =
        "let each thread that waits arrive afterwards, on this mbarrier or on one that this "
        "thread waits for";
}

static void report_unguarded(run_wave *wave, nv_mbarrier *self, const nv_mbarrier_user *user)
{
    bool is_tie = user->unguarded_actions & NV_TRACKS_COPIES;
    cause_id cause = is_tie ? CAUSE_PHASE_LATE_COPIES : CAUSE_PHASE_NO_COMPLETE;
    diagnostic *diag = begin_report(wave, self, cause, user->unguarded, NULL);
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "no other arrival in phase %u of the mbarrier at %s has to follow, so %s",
                 self->phase, run_shared_text(wave, self->address),
                 is_tie ? "the phase can end without these copies"
                        : "this one can complete the phase, although it has .noComplete");
    diag->fix = is_tie ? "arrive after this, or use .noinc and count it in mbarrier.init"
                       : "drop .noComplete, or leave one of this thread's arrivals for later";
}

/* Arrivals and copies */

/*
 * Bytes that need not follow the last phase were most likely meant for it, and then the fault shows
 * where their data is used. If that phase had copies too, any of them may be the one that it lacks.
 */
static void note_stray_bytes(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use use)
{
    const nv_phase *last = nv_phase_of(self, self->phase - 1);
    nv_phase *current = nv_phase_of(self, self->phase);
    if (current->stray.insn || nv_doubts_counts(wave))
        return;
    current->stray = use;
    if (!last->is_awaited)
        self->landed_until = self->landed_before_phase;
    if (!self->shortfall) {
        self->shortfall = self->bytes > 0 || !last->has_copies ? NV_LATE_BYTES : NV_SURPLUS_BYTES;
        self->shortfall_at = use.insn;
    }
}

/*
 * Arrivals may run ahead through phases that nobody waits for.
 *
 * A consumer frees a stage with one arrival in each block of its cluster. A plain arrival that
 * follows the first of such a series may overtake the others and count in their place. That does no
 * harm, since it follows all that they stand for.
 */
static void check_start(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use use, unsigned actions)
{
    if (comes_after_phases(wave, self, self->phase) ||
        (actions == NV_ARRIVES &&
         comes_after_arrivals(wave, self, self->phase - 1, START_OF_SERIES)))
        return;
    nv_phase *last = nv_phase_of(self, self->phase - 1);
    if (!(actions & NV_ARRIVES))
        note_stray_bytes(wave, self, use);
    else if (is_left_to_flag(wave, self, use.insn, last_arrival_in(wave, self, self->phase - 1)))
        return;
    else if (last->is_awaited || last->has_copies)
        report_intruder(wave, self, use, self->phase);
    else if (!last->intruder.insn)
        last->intruder = use;
}

/* The phase cannot end before this warp's operation. bytes is what that adds to the tx-count. */
static void guard_earlier(const run_wave *wave, nv_mbarrier *self, bool arrives, int64_t bytes)
{
    for (uint32_t other = 0; self->unguarded_count && other < wave->launch->wave_count; other++) {
        nv_mbarrier_user *user = &self->users[other];
        if (!user->unguarded.insn || !nv_comes_after(wave, other, user->unguarded.time))
            continue;
        user->slack += bytes;
        if (arrives || (bytes < 0 && user->unguarded_actions != NV_EXPECTS_BYTES)) {
            user->unguarded.insn = NULL;
            self->unguarded_count--;
        }
    }
}

void nv_check_change(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned actions,
                     int64_t amount)
{
    if (!wave->launch->checks)
        return;
    nv_mbarrier_use use = nv_note_use(wave, self, insn);
    bool arrives = actions & NV_ARRIVES && (amount || actions & NV_EXPECTS_BYTES);
    bool only_expects = actions == NV_EXPECTS_BYTES;
    if (!amount && !arrives && !(actions & NV_TRACKS_COPIES))
        return;

    check_start(wave, self, use, actions);
    guard_earlier(wave, self, arrives, actions & NV_COMPLETES_BYTES ? -amount : amount);
    nv_phase_of(self, self->phase)->has_tied_copies |= (actions & NV_TRACKS_COPIES) != 0;
    if (arrives || actions & NV_COMPLETES_BYTES) {
        nv_phase_part *part = own_part(wave, self);
        part->last_arrival = use.time;
        part->series_start = nv_warp_of(wave)->series_start;
        self->last_arrival = use;
    }

    if (only_expects || actions & NV_MUST_NOT_COMPLETE ||
        (actions & NV_TRACKS_COPIES && !arrives)) {
        nv_mbarrier_user *user = &self->users[wave->index];
        self->unguarded_count += !user->unguarded.insn;
        user->unguarded = use;
        user->unguarded_actions = actions;
        user->slack = amount;
    }
}

void nv_check_copy(run_wave *wave, nv_mbarrier *self, const nv_counted_copy *copy)
{
    if (!wave->launch->checks)
        return;
    nv_mbarrier_use use = nv_note_use(wave, self, copy->insn);
    self->is_discredited |= copy->is_faulty;
    check_start(wave, self, use, NV_COMPLETES_BYTES);
    guard_earlier(wave, self, false, -(int64_t)copy->bytes);
    nv_phase_of(self, self->phase)->has_copies = true;
    self->last_copy = use;
    self->last_copy_phase = self->phase;
    if (copy->reads_shared) {
        self->users[wave->index].sent = use;
        self->users[wave->index].sent_phase = self->phase;
    }
}

/* The end of a phase */

static void check_wait_is_seen(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use wait)
{
    if (wait.insn && !has_seen(&self->gathering.near, wait.wave, wait.lanes, wait.time) &&
        !is_left_to_flag(wave, self, self->last_arrival.insn, wait.time))
        report_overrun(wave, self, wait);
}

bool nv_check_phase_end(run_wave *wave, nv_mbarrier *self)
{
    bool covers_copies = true;
    for (uint32_t other = 0; wave->launch->checks && other < wave->launch->wave_count; other++) {
        nv_mbarrier_user *user = &self->users[other];
        const nv_phase_part *part = &user->parts[self->phase % NV_PHASES_KEPT];
        if (part->phase == self->phase && self->last_arrival.insn) {
            check_wait_is_seen(wave, self, part->last_wait);
            check_wait_is_seen(wave, self, part->wait_apart);
        }

        if (!user->unguarded.insn)
            continue;
        if (user->unguarded_actions != NV_EXPECTS_BYTES) {
            report_unguarded(wave, self, user);
        } else if (user->slack >= 0 && !nv_doubts_counts(wave)) {
            covers_copies = false;
            self->shortfall = NV_LATE_BYTES;
            self->shortfall_at = user->unguarded.insn;
        }
        user->unguarded.insn = NULL;
    }
    self->unguarded_count = 0;
    return covers_copies;
}

/* Waits */

static void report_early_wait(run_wave *wave, nv_mbarrier *self, nv_mbarrier_use wait)
{
    diagnostic *diag = begin_report(wave, self, CAUSE_PHASE_EARLY_WAIT, wait, NULL);
    if (!diag)
        return;
    diag->at.message =
        run_text(wave,
                 "this waits for phase %u of the mbarrier at %s, but "
                 "nothing says that phase %u has ended; until then, the same parity "
                 "passes at once",
                 self->phase - 1, run_shared_text(wave, self->address), self->phase - 2);
    diag->fix = "wait for each phase in turn, and let no phase end before the last has been seen";
}

void nv_check_wait(run_wave *wave, nv_mbarrier *self, const run_insn *insn, bool takes_parity)
{
    if (self->phase) {
        nv_phase *ended = nv_phase_of(self, self->phase - 1);
        ended->is_awaited = true;
        if (ended->intruder.insn)
            report_intruder(wave, self, ended->intruder, self->phase);
        if (ended->stray.insn)
            report_intruder(wave, self, ended->stray, self->phase - 1);
    }
    if (takes_parity && self->phase > 1 && !comes_after_phases(wave, self, self->phase - 1))
        report_early_wait(wave, self, (nv_mbarrier_use){.insn = insn, .wave = wave->index});
}

void nv_note_wait(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t lanes)
{
    /* Clocks tell apart only the lanes that have accessed something. */
    run_note_access(wave, lanes, RUN_AT_ISSUE);
    nv_mbarrier_use use = nv_note_use(wave, self, insn);
    nv_phase_part *part = own_part(wave, self);
    part->first_wait = part->first_wait ? part->first_wait : use.time;
    use.lanes = lanes;
    if (part->last_wait.insn && !(part->last_wait.lanes & lanes))
        part->wait_apart = part->last_wait;
    part->last_wait = use;
    self->users[wave->index].phases_known = self->phase;
}

/* The missing wait is the one cause, so the copy has no further finding when its block ends. */
void nv_explain_unawaited(const run_race *race, diagnostic *diag)
{
    static const struct {
        const char *label, *note, *fix;
    } texts[] = {
        [NV_EARLY_ARRIVAL] =
            {"ends the phase",
             "no bytes are expected at this last arrival, so the phase ends without the copy",
             "expect the bytes no later than the arrival, as mbarrier.arrive.expect_tx does"},
        [NV_LATE_BYTES] =
            {"may come too late",
             "the phase can have all its arrivals before this, and then it ends without the copy",
             "let this thread arrive too, with mbarrier.arrive.expect_tx, or put a barrier before "
             "the last arrival"},
        [NV_SURPLUS_BYTES] = {"beyond the expected bytes",
                              "the phase expects fewer bytes than its copies bring, so it can end "
                              "with one in flight",
                              "expect the bytes of all the phase's copies before its last arrival"},
    };
    run_wave *wave = race->visit->wave;
    nv_mbarrier *self = nv_cluster_of(wave)->mbarriers_by_signal.items[race->earlier->signal];
    self->is_discredited = true;
    if (!diag || !self->shortfall)
        return;

    run_note(diag, self->shortfall_at, texts[self->shortfall].label, texts[self->shortfall].note);
    diag->fix = texts[self->shortfall].fix;
    diag->fix_code = NULL;
    diag->edit = (code_edit){0};
}
