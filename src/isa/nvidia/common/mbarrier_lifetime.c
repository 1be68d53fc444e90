/*
 * An mbarrier lives from its init to its last use. Shipped code reuses the memory after that, with
 * or without mbarrier.inval, so a store to it is a fault only if a use may follow.
 */
#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/objects.h"
#include "isa/nvidia/common/mbarrier_state.h"
#include "isa/nvidia/common/peers.h"

/*
 * Each mbarrier has two clocks, and an entry in every clock, so their memory grows with the square
 * of their number: 0.5 MB for 200 of them, and under 300 MB at the limit.
 */
enum { MOST_MBARRIERS = 4096 };

static nv_mbarrier **chain_of(run_wave *wave, uint32_t address)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    nv_mbarrier **link = &cluster->mbarriers[address / 8 % G_N_ELEMENTS(cluster->mbarriers)];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

/* Gives NULL if the fault is only to be counted. */
static diagnostic *begin_report(run_wave *wave, cause_id cause, ifl_severity severity,
                                const run_insn *insn, const run_insn *other, unsigned lane)
{
    if (severity == IFL_NOTE && !wave->launch->pedantic)
        return NULL;
    run_fault *fault = run_count_fault(wave, RULE_MBARRIER_UNSET, insn, other, severity);
    if (!fault)
        return NULL;
    diagnostic *diag = run_describe(wave, fault, severity, lane, NULL, NULL);
    diag->cause = cause_name(cause);
    return diag;
}

/* Uses */

static void report_invalid(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address,
                           const nv_mbarrier *old)
{
    if (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH) ||
        nv_machine_of(wave)->is_cluster_guessed || (old && nv_doubts_paths(wave)))
        return;
    diagnostic *diag = begin_report(wave, old ? CAUSE_MBARRIER_ENDED : CAUSE_MBARRIER_NO_INIT,
                                    IFL_ERROR, insn, NULL, lane);
    if (diag && old) {
        diag->at.message = run_text(wave, "the mbarrier at %s has been invalidated",
                                    run_shared_text(wave, address));
        run_note(diag, old->invalidated_by, "invalidated here", "it is invalidated here");
        diag->fix = "invalidate it after its last use, with a barrier between them";
    } else if (diag) {
        diag->at.message = run_text(wave, "nothing has set up an mbarrier at %s by now",
                                    run_shared_text(wave, address));
        diag->fix = "let one thread run mbarrier.init, and put a barrier after it";
    }
}

/* Converged lanes get away with it, as with any race between lanes. */
static void report_lanes(run_wave *wave, const run_insn *insn, unsigned lane,
                         const nv_mbarrier *self)
{
    run_fault *fault = run_count_fault(wave, RULE_LANE_RACE, insn, self->made_by, IFL_WARNING);
    if (!fault)
        return;
    diagnostic *diag = run_describe(wave, fault, IFL_WARNING, lane, "used here",
                                    run_text(wave,
                                             "lane %u uses the mbarrier at %s, which "
                                             "lane %u sets up, with no barrier between them",
                                             lane, run_shared_text(wave, self->address),
                                             first_lane(self->making.lanes)));
    run_note(diag, self->made_by, "set up here", "it is set up here");
    diag->cause = cause_name(CAUSE_LANE_MBARRIER);
    diag->fix = "synchronise the lanes of the warp after mbarrier.init";
    diag->fix_code = run_machine_of(wave)->words.lane_barrier;
}

static void report_early_use(run_wave *wave, const run_insn *insn, unsigned lane,
                             const nv_mbarrier *self, const run_insn *init, run_event making)
{
    bool is_remote = nv_is_remote(wave, self->address);
    bool lacks_release = !run_lanes_not_after(wave, (uint32_t)BIT(lane), making, RUN_EXECUTED);
    cause_id cause = lacks_release ? CAUSE_MBARRIER_UNRELEASED : CAUSE_MBARRIER_NO_INIT;
    ifl_severity severity = lacks_release && !is_remote ? IFL_WARNING : IFL_ERROR;
    diagnostic *diag = begin_report(wave, cause, severity, insn, NULL, lane);
    if (!diag)
        return;

    const char *missing = is_remote ? "no cluster barrier between that and this use"
                                    : "no barrier between that and this use";
    diag->at.message = run_text(wave, "warp %u sets up the mbarrier at %s, with %s", making.wave,
                                run_shared_text(wave, self->address),
                                lacks_release ? "nothing to release that to this thread" : missing);
    run_note(diag, init, "set up here", "it is set up here");
    if (lacks_release) {
        diag->fix = "put this after mbarrier.init, in the same thread";
        diag->fix_code = "fence.mbarrier_init.release.cluster;";
    } else if (is_remote) {
        diag->fix = "let all threads of the cluster run this after mbarrier.init";
        diag->fix_code = run_machine_of(wave)->words.cluster_barrier;
    } else {
        diag->fix = "let one thread run mbarrier.init, and put a barrier after it";
    }
}

static void check_init_precedes(run_wave *wave, const run_insn *insn, uint32_t lanes,
                                const nv_mbarrier *self)
{
    uint32_t early = run_lanes_not_after(wave, lanes, self->making, RUN_INITS);
    if (early && self->making.wave != wave->index) {
        report_early_use(wave, insn, first_lane(early), self, self->made_by, self->making);
        return;
    }

    uint32_t before_rival =
        self->rival_by ? run_lanes_not_after(wave, lanes, self->rival, RUN_INITS) : 0;
    if (before_rival && self->rival.wave != wave->index)
        report_early_use(wave, insn, first_lane(before_rival), self, self->rival_by, self->rival);
    else if (early)
        report_lanes(wave, insn, first_lane(early), self);
}

static void report_overwritten(run_wave *wave, nv_mbarrier *self, const run_insn *use)
{
    nv_mbarrier_use store = self->overwrite;
    self->overwrite.insn = NULL;
    if (nv_doubts_paths(wave))
        return;
    self->is_discredited = true;
    diagnostic *diag = begin_report(&wave->group->waves[store.wave], CAUSE_MBARRIER_OVERWRITTEN,
                                    IFL_ERROR, store.insn, NULL, RUN_NO_LANE);
    if (!diag)
        return;
    diag->at.label = "written here";
    diag->at.message =
        run_text(wave, "this can overwrite the mbarrier at %s while it is still in use",
                 run_shared_text(wave, self->address));
    run_note(diag, self->made_by, "set up here", "it is set up here");
    run_note(diag, use, "used here", "it is used here");
    diag->fix =
        "give the mbarrier memory of its own, or keep this apart from its life with a barrier";
}

nv_mbarrier *nv_mbarrier_at(run_wave *wave, const run_insn *insn, uint32_t lanes, uint32_t address)
{
    if (!nv_check_peer_mbarrier(wave, insn, first_lane(lanes), address))
        return NULL;
    nv_mbarrier *self = *chain_of(wave, address);
    if (!self || !self->is_valid) {
        report_invalid(wave, insn, first_lane(lanes), address, self);
        return NULL;
    }
    if (run_has_guesses(wave->launch) && !wave->launch->has_unjudged_barriers &&
        nv_doubts_counts(wave))
        wave->launch->has_unjudged_barriers = true;
    check_init_precedes(wave, insn, lanes, self);
    if (self->overwrite.insn)
        report_overwritten(wave, self, insn);
    return self;
}

nv_mbarrier_use nv_note_use(run_wave *wave, nv_mbarrier *self, const run_insn *insn)
{
    nv_mbarrier_use use = {.insn = insn, .wave = wave->index, .time = run_make_event(wave, 0).time};
    self->is_used = true;
    return self->users[wave->index].last = use;
}

/* The start and the end */

/* Gives a use that may come after what the warp does now, or NULL. */
static const run_insn *find_late_use(const run_wave *wave, const nv_mbarrier *self)
{
    if (!self->is_used || self->is_discredited || nv_doubts_counts(wave))
        return NULL;
    for (uint32_t other = 0; other < wave->launch->wave_count; other++) {
        nv_mbarrier_use last = self->users[other].last;
        if (last.insn && !nv_comes_after(wave, other, last.time))
            return last.insn;
    }
    nv_mbarrier_use copy = self->last_copy;
    bool has_landed =
        !copy.insn || nv_comes_after_copy(wave, self, copy.time, self->last_copy_phase);
    return has_landed ? NULL : copy.insn;
}

static void check_end(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned lane,
                      const char *verb)
{
    const run_insn *use = find_late_use(wave, self);
    self->is_discredited |= use != NULL;
    diagnostic *diag =
        use ? begin_report(wave, CAUSE_MBARRIER_ENDED, IFL_ERROR, insn, use, lane) : NULL;
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "this %s the mbarrier at %s, which another warp or a copy may still use",
                 verb, run_shared_text(wave, self->address));
    run_note(diag, use, "used here", "it is used here");
    diag->fix = "wait for its copies, and put a barrier before this instruction";
}

static void check_second_init(run_wave *wave, nv_mbarrier *self, const run_insn *init,
                              unsigned lane, uint32_t arrivals)
{
    check_end(wave, self, init, lane, "sets up");
    bool is_unordered = !nv_comes_after(wave, self->making.wave, self->making.time);
    bool is_of_lanes = self->making.wave == wave->index &&
                       run_lanes_not_after(wave, (uint32_t)BIT(lane), self->making, RUN_EXECUTED);
    if (!self->is_valid || self->is_discredited || nv_doubts_counts(wave))
        return;

    diagnostic *diag = NULL;
    if (self->is_used) {
        diag = begin_report(wave, CAUSE_MBARRIER_NO_INVAL, IFL_NOTE, init, NULL, lane);
        if (!diag)
            return;
        diag->at.message = run_text(wave, "the mbarrier at %s is still valid",
                                    run_shared_text(wave, self->address));
        diag->fix = "run mbarrier.inval first";
    } else if ((is_unordered || is_of_lanes) && arrivals != self->expected) {
        diag = begin_report(wave, CAUSE_MBARRIER_OVERWRITTEN, IFL_ERROR, init, self->made_by, lane);
        if (!diag)
            return;
        diag->at.message =
            run_text(wave,
                     "%s %u and %u set up the mbarrier at %s with "
                     "different counts, and either may be the last",
                     is_of_lanes ? "lanes" : "warps",
                     is_of_lanes ? first_lane(self->making.lanes) : self->making.wave,
                     is_of_lanes ? lane : wave->index, run_shared_text(wave, self->address));
        diag->fix = "let one thread run mbarrier.init";
    }
    if (diag && self->made_by != init)
        run_note(diag, self->made_by, "set up here", "it is also set up here");
}

static nv_mbarrier *new_mbarrier(run_wave *wave, uint32_t address)
{
    run_group *group = wave->group;
    nv_mbarrier *self = ARENA_ZEROED(&group->memory, nv_mbarrier, 1);
    self->address = address;
    self->signal = run_add_signal(group);
    if (wave->launch->checks)
        self->users = ARENA_ZEROED(&group->memory, nv_mbarrier_user, wave->launch->wave_count);
    run_keep_arrivals(group, &self->gathering);
    run_keep_arrivals(group, &self->completed);
    *LIST_ADD(&group->memory, nv_cluster_of(wave)->mbarriers_by_signal) = self;
    return self;
}

/* An address that is set up again keeps its signal, and nothing else. */
bool nv_set_up_mbarrier(run_wave *wave, const run_insn *init, unsigned lane, uint32_t address,
                        uint32_t arrivals)
{
    nv_mbarrier **link = chain_of(wave, address);
    if (!*link && wave->group->last_signalled.count == MOST_MBARRIERS) {
        run_fail(wave, init, "the emulator is limited to %d mbarriers", MOST_MBARRIERS);
        return false;
    }
    if (!*link)
        *link = new_mbarrier(wave, address);
    else if (wave->launch->checks)
        check_second_init(wave, *link, init, lane, arrivals);

    nv_mbarrier *self = *link;
    nv_mbarrier fresh = {.next = self->next,
                         .address = address,
                         .signal = self->signal,
                         .is_valid = true,
                         .expected = arrivals,
                         .pending = arrivals,
                         .made_by = init,
                         .making = run_make_event(wave, (uint32_t)BIT(lane)),
                         .users = self->users};
    if (self->is_valid && !self->is_used) {
        bool is_rival = self->making.wave != wave->index &&
                        !nv_comes_after(wave, self->making.wave, self->making.time);
        fresh.rival_by = is_rival ? self->made_by : self->rival_by;
        fresh.rival = is_rival ? self->making : self->rival;
    }
    if (self->is_used)
        memset(self->users, 0, wave->launch->wave_count * sizeof *self->users);
    run_arrivals_clear(&self->gathering);
    run_arrivals_clear(&self->completed);
    *self = fresh;
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = RUN_INITIALISES,
                                 .insn = init,
                                 .lanes = BIT(lane),
                                 .barrier = self,
                                 .is_mbarrier = true});
    if (!wave->launch->checks)
        return true;

    run_watch_object(wave->group, address, true);
    if (!nv_doubts_counts(wave))
        self->overwrite.insn =
            run_find_late_write(wave, init, lane, address, &self->overwrite.wave);
    return true;
}

void nv_invalidate_mbarrier(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned lane)
{
    if (wave->launch->checks)
        check_end(wave, self, insn, lane, "invalidates");
    self->is_valid = false;
    self->invalidated_by = insn;
}

/* Ordinary accesses */

/* At a made-up size, a later warp may run past an array that the real block would fit. */
static bool may_be_surplus(const run_wave *wave)
{
    return wave->index % wave->launch->waves_in_block &&
           run_doubts_path(wave, RUN_IN_GUESSED_GROUP);
}

static void report_read(run_wave *wave, const run_insn *insn, unsigned lane,
                        const nv_mbarrier *self)
{
    diagnostic *diag = begin_report(wave, CAUSE_MBARRIER_READ, IFL_NOTE, insn, NULL, lane);
    if (!diag)
        return;
    diag->at.message =
        run_text(wave, "this reads the mbarrier at %s, whose bits are not documented",
                 run_shared_text(wave, self->address));
    run_note(diag, self->made_by, "set up here", "it is set up here");
    diag->fix = "ask with mbarrier.test_wait";
}

void nv_touch_mbarrier(run_wave *wave, const run_access *access, unsigned lane, uint32_t address)
{
    nv_mbarrier *self = *chain_of(wave, address);
    g_assert(self);
    if (access->doubtful || may_be_surplus(wave))
        return;
    if (access->operation->kind == RUN_LOAD) {
        if (self->is_valid && !nv_doubts_paths(wave))
            report_read(wave, access->insn, lane, self);
        return;
    }

    run_watch_object(wave->group, address, false);
    self->overwrite = (nv_mbarrier_use){.insn = access->insn, .wave = wave->index};
    const run_insn *use = find_late_use(wave, self);
    if (use)
        report_overwritten(wave, self, use);
}

/* The end of a block */

static void report_exit(run_wave *wave, const run_insn *exit, unsigned lane, const run_insn *copy,
                        bool is_source)
{
    run_fault *fault = run_count_fault(wave, RULE_PENDING_AT_EXIT, exit, copy, 0);
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_WARNING, lane, "ends here",
                     run_text(wave, "the block ends while a copy may still be %s its shared memory",
                              is_source ? "reading" : "writing"));
    run_note(diag, copy, "issued here", "the copy is issued here");
    diag->cause = cause_name(is_source ? CAUSE_SENT_AT_EXIT : CAUSE_LOAD_AT_EXIT);
    diag->fix = is_source ? "let the other block wait for the copy, and end with a cluster barrier"
                          : "let a thread of this block wait for the phase that counts the copy";
}

/* Gives a copy out of this block of which none of its warps has learned the end, or NULL. */
static const run_insn *find_unfinished_send(const run_wave *wave, const nv_mbarrier *self)
{
    uint32_t count = wave->launch->waves_in_block, first = wave->index - wave->index % count;
    for (const nv_mbarrier_user *user = self->users + first; user < self->users + first + count;
         user++) {
        bool has_landed = !user->sent.insn;
        for (uint32_t i = first; !has_landed && i < first + count; i++)
            has_landed = nv_comes_after_copy(&wave->group->waves[i], self, user->sent.time,
                                             user->sent_phase);
        if (!has_landed)
            return user->sent.insn;
    }
    return NULL;
}

void nv_leave_mbarriers(run_wave *wave, const run_insn *exit, unsigned lane)
{
    const nv_cluster *cluster = nv_cluster_of(wave);
    uint32_t waves = wave->launch->waves_in_block;
    if (nv_doubts_counts(wave))
        return;
    for (size_t i = 0; i < cluster->mbarriers_by_signal.count; i++) {
        const nv_mbarrier *self = cluster->mbarriers_by_signal.items[i];
        if (self->is_discredited || !self->last_copy.insn)
            continue;
        if (!nv_is_remote(wave, self->address)) {
            /* peers.c sees to a copy from another block. */
            bool is_own = self->last_copy.wave / waves == wave->index / waves;
            if (is_own && self->last_copy.time > self->awaited_until)
                report_exit(wave, exit, lane, self->last_copy.insn, false);
            continue;
        }
        const run_insn *sent = find_unfinished_send(wave, self);
        if (sent)
            report_exit(wave, exit, lane, sent, true);
    }
}
