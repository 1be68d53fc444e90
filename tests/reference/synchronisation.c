/* What orders threads without being an access: fences, barriers, mbarriers and commit groups. */
#include "isa/nvidia/common/fences.h"
#include "isa/nvidia/common/warpgroups.h"
#include "threads.h"

/* Fences */

/* Departure: the total order of fence.sc orders nothing, so it is a fence.acq_rel. */
static void fence(const ref_detector *self, ref_thread *thread, const run_sync_event *event)
{
    unsigned kinds = REF_EVERYTHING;
    if (event->detail == RUN_SHARED_ONLY)
        kinds = REF_IN_SHARED;
    else if (event->detail == RUN_INITS)
        kinds = BIT(REF_MBARRIER_INIT);

    run_scope scope = event->ordering.scope;
    if (run_acquires(event->ordering))
        ref_acquire(self, thread, &thread->observed, scope, kinds);
    if (run_releases(event->ordering))
        ref_pass(self, thread, &ref_release_in(&thread->fenced, thread->block, scope)->known,
                 &thread->known, kinds);
}

static void fence_proxy(ref_thread *thread, unsigned mark)
{
    ref_clock **clocks = thread->known.clocks;
    if (mark == NV_MAP_RELEASE_MARK) {
        ref_join_clock(&clocks[REF_MAP_RELEASED], clocks[REF_GLOBAL_STORE]);
    } else if (mark == NV_MAP_ACQUIRE_MARK) {
        ref_join_clock(&clocks[REF_MAP_ACQUIRED], clocks[REF_MAP_RELEASED]);
    } else {
        ref_kind load = mark == NV_SHARED_PROXY_MARK ? REF_SHARED_LOAD : REF_GLOBAL_LOAD;
        ref_kind store = mark == NV_SHARED_PROXY_MARK ? REF_SHARED_STORE : REF_GLOBAL_STORE;
        ref_join_clock(&clocks[REF_PAST_PROXY + load], clocks[load]);
        ref_join_clock(&clocks[REF_PAST_PROXY + store], clocks[store]);
        /* Departure: it covers a store that is known only to have come before an ordered load. */
        ref_join_clock(&clocks[REF_PAST_PROXY + store], clocks[load]);
    }
}

/* Barriers */

typedef struct {
    uint32_t stream, issued_at; /* by the time of its group */
} counted_copy;

typedef struct {
    LIST(ref_releases) rounds;
    /* Of an mbarrier: */
    ref_access *init;
    LIST(counted_copy) copies;
} barrier;

/* A wait for a phase of an mbarrier reads through a chain of atomics, so it has the earlier too. */
static ref_releases *round_of(ref_detector *self, barrier *at, const run_sync_event *event)
{
    while (at->rounds.count <= event->round) {
        ref_releases added = {0};
        ref_releases last = {0};
        if (at->rounds.count && event->is_mbarrier)
            last = at->rounds.items[at->rounds.count - 1];
        for (uint32_t i = 0; i < last.count; i++) {
            const ref_release *from = &last.items[i];
            ref_release *to = ref_release_in(&added, from->block, from->scope);
            ref_join(&to->known, &from->known, REF_EVERYTHING);
            ref_join_releases(&to->fenced, &from->fenced);
            ref_join_releases(&to->observed, &from->observed);
        }
        *LIST_ADD(&self->memory, at->rounds) = added;
    }
    return &at->rounds.items[event->round];
}

/* Departure: too narrow a scope, and the end of a copy, still order loads and completed copies. */
static ref_knowledge *release_finished(const ref_detector *self, ref_releases *round,
                                       const ref_thread *thread)
{
    ref_knowledge *known = &ref_release_in(round, REF_ANY_BLOCK, RUN_SCOPE_SYSTEM)->known;
    ref_pass(self, thread, known, &thread->known, REF_FINISHED);
    return known;
}

/* Departure: a fence may be in another thread than its flag, so a barrier passes those halves on.
 */
static void release_all(ref_releases *round, const ref_thread *thread, run_scope scope)
{
    ref_release *release = ref_release_in(round, thread->block, scope);
    ref_join(&release->known, &thread->known, REF_EVERYTHING);
    ref_join_releases(&release->fenced, &thread->fenced);
    ref_join_releases(&release->observed, &thread->observed);
}

static void arrive(const ref_detector *self, ref_releases *round, const ref_thread *thread,
                   const run_sync_event *event)
{
    if (run_releases(event->ordering))
        release_all(round, thread, event->ordering.scope);
    if (run_releases(event->ordering) && event->is_mbarrier)
        release_finished(self, round, thread);

    /* A fence makes an arrival a release. At a cluster's barrier it has to be for the cluster. */
    for (uint32_t i = 0; i < thread->fenced.count; i++) {
        const ref_release *fenced = &thread->fenced.items[i];
        if (event->is_mbarrier ||
            (!run_releases(event->ordering) && fenced->scope >= RUN_SCOPE_CLUSTER))
            ref_join(&ref_release_in(round, fenced->block, fenced->scope)->known, &fenced->known,
                     REF_EVERYTHING);
    }
}

static void await(const ref_detector *self, const ref_releases *round, ref_thread *thread,
                  run_ordering ordering)
{
    if (thread->has_exited)
        return;
    ref_observe(self, thread, round, ordering);
    for (uint32_t i = 0; run_acquires(ordering) && i < round->count; i++) {
        const ref_release *arrival = &round->items[i];
        if (ref_are_in_scope(self, thread->block, ordering.scope, arrival->block, arrival->scope)) {
            ref_join_releases(&thread->fenced, &arrival->fenced);
            ref_join_releases(&thread->observed, &arrival->observed);
        }
    }
}

static void synchronise_lanes(const ref_detector *self, const run_wave *wave, uint64_t lanes)
{
    ref_releases round = {0};
    EACH_LANE (lane, lanes)
        release_all(&round, ref_thread_of(self, wave, lane), RUN_SCOPE_BLOCK);
    EACH_LANE (lane, lanes)
        await(self, &round, ref_thread_of(self, wave, lane),
              (run_ordering){RUN_ACQUIRE, RUN_SCOPE_BLOCK});
    ref_clear_releases(&round);
}

/* The emulator counts the bytes, and says which copies a phase has had to wait for. */
static void land_copies(const barrier *at, ref_releases *round, uint32_t until)
{
    for (size_t i = 0; i < at->copies.count && at->copies.items[i].issued_at <= until; i++) {
        ref_release *to_all = ref_release_in(round, REF_ANY_BLOCK, RUN_SCOPE_SYSTEM);
        ref_raise(&to_all->known.clocks[REF_COMPLETED], at->copies.items[i].stream, 1);
    }
}

static ref_access use_of_mbarrier(ref_thread *thread, const run_insn *insn, run_access_kind kind)
{
    return (ref_access){.insn = insn,
                        .operation.kind = kind,
                        .threads = thread,
                        .thread_count = 1,
                        .is_shared = true};
}

static void use_barrier(ref_detector *self, const run_wave *wave, ref_thread *thread,
                        const run_sync_event *event)
{
    barrier *at =
        ref_find(self, self->barriers, wave->group->number, (uintptr_t)event->barrier, sizeof *at);
    if (event->kind == RUN_INITIALISES) {
        ref_access init = use_of_mbarrier(thread, event->insn, RUN_STORE);
        ref_issue(self, &init, REF_MBARRIER_INIT);
        *at = (barrier){.init = arena_copy(&self->memory, &init, sizeof init)};
        return;
    }

    /* mbarrier.init is a weak store, so it races with any use that does not follow it. */
    ref_access use = use_of_mbarrier(thread, event->insn, RUN_ATOMIC);
    if (at->init && !ref_precedes(at->init, REF_MBARRIER_INIT, &use))
        self->report(at->init, &use, "order");

    ref_releases *round = round_of(self, at, event);
    if (event->kind == RUN_ARRIVES) {
        arrive(self, round, thread, event);
    } else if (event->kind == RUN_AWAITS) {
        land_copies(at, round, event->detail);
        await(self, round, thread, event->ordering);
    } else if (event->kind == RUN_TIES_COPIES) {
        const ref_stream *copies = &thread->streams[event->detail];
        ref_raise(&release_finished(self, round, thread)->clocks[REF_COMPLETED], copies->index,
                  copies->issued);
    } else {
        uint32_t *copy = ref_open_copy(self, thread, event->detail);
        release_finished(self, round, thread);
        *LIST_ADD(&self->memory, at->copies) =
            (counted_copy){.stream = *copy, .issued_at = wave->group->time};
        *copy = 0;
    }
}

/* Commit groups */

static void complete_groups(ref_thread *waiter, const ref_stream *stream, size_t groups)
{
    groups = MIN(groups, stream->commits.count);
    if (groups && stream->index)
        ref_raise(&waiter->known.clocks[REF_COMPLETED], stream->index,
                  stream->commits.items[groups - 1]);
}

static void follow_queue(ref_detector *self, run_wave *wave, ref_thread *thread,
                         const ir_insn *insn, unsigned queue)
{
    const ir_queue *rows = run_machine_of(wave)->ir->queues;
    unsigned track = rows[queue].track;
    ref_stream *own = &thread->streams[track];
    if (insn->drains >> queue & 1 || insn->result_counters >> rows[queue].counter & 1)
        *LIST_ADD(&self->memory, own->commits) = own->issued;
    if (!(insn->drains >> queue & 1) && ir_count_allowed(insn, rows[queue].counter) == IR_NO_WAIT)
        return;

    size_t groups = own->commits.count;
    for (unsigned younger = 1; groups && !ir_insn_completes(rows, queue, insn, younger); younger++)
        groups--;
    complete_groups(thread, own, groups);

    /* A wgmma is one operation of four warps. The first lane of each has the stream of its part. */
    uint32_t warp_count = 0;
    const run_wave *warps = track == NV_WGMMA_TRACK ? nv_warpgroup_of(wave, &warp_count) : NULL;
    for (uint32_t i = 0; i < warp_count; i++)
        complete_groups(thread, &ref_thread_of(self, &warps[i], 0)->streams[track], groups);
}

static void follow_commit_groups(ref_detector *self, run_wave *wave, ref_thread *thread,
                                 const ir_insn *insn)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    for (unsigned queue = 0; queue < machine->queue_count; queue++)
        if (machine->queues[queue].completion & IR_BY_COMMIT_GROUP && machine->queues[queue].track)
            follow_queue(self, wave, thread, insn, queue);
}

/* Departure: the events of a barrier have the lanes and the warps that have exited, too. */
void ref_synchronises(void *context, run_wave *wave, const run_sync_event *event)
{
    ref_detector *self = context;
    uint64_t lanes = event->lanes & wave->live_lanes;
    EACH_LANE (lane, lanes)
        ref_thread_of(self, wave, lane)->last = NULL;
    if (event->kind == RUN_SYNCHRONISES_LANES) {
        synchronise_lanes(self, wave, lanes);
        return;
    }

    EACH_LANE (lane, lanes) {
        ref_thread *thread = ref_thread_of(self, wave, lane);
        if (event->kind == RUN_FENCES)
            fence(self, thread, event);
        else if (event->kind == RUN_MARKS)
            fence_proxy(thread, event->detail);
        else if (event->kind == RUN_FOLLOWS_COMMIT_GROUPS)
            follow_commit_groups(self, wave, thread, &event->insn->effects);
        else if (event->kind == RUN_EXITS)
            thread->has_exited = true;
        else
            use_barrier(self, wave, thread, event);
    }
}
