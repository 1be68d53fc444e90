#include "emu/order/sync.h"

#include "emu/observer.h"
#include "emu/order/evidence.h"
#include "emu/order/store_buffering.h"

enum { WEAK_TRACKS = (1 << RUN_FIRST_MARK) - (1 << RUN_EXECUTED) };

/*
 * Adds a clock to another, but moves what it knows on RUN_AT_ISSUE to a weak track. What it has on
 * other weak tracks is then only known to have executed. The exception is that RUN_LOADS and
 * RUN_SHARED_ONLY both order loads of shared memory, for which the first has to stand; and that the
 * second includes RUN_INITS.
 */
static void join_weakly(run_clock **to, run_clock *from, unsigned weak_track)
{
    bool keeps_completions = weak_track == RUN_LOADS || weak_track == RUN_SHARED_ONLY;
    IR_EACH_MEMBER (track, from ? from->tracks : 0) {
        if (track == RUN_AT_ISSUE || track == weak_track)
            run_clock_join_track(to, weak_track, from, track);
        else if (keeps_completions && (track == RUN_LOADS || track == RUN_SHARED_ONLY))
            run_clock_join_track(to, RUN_LOADS, from, track);
        else if (track == RUN_INITS && weak_track == RUN_SHARED_ONLY)
            run_clock_join_track(to, RUN_INITS, from, track);
        else if (WEAK_TRACKS >> track & 1)
            run_clock_join_track(to, RUN_EXECUTED, from, track);
        else if (keeps_completions)
            run_clock_join_track(to, track, from, track);
    }
    if (keeps_completions)
        run_clock_join_signals(to, from);
}

static void publish_weakly(run_wave *wave, uint32_t lanes, unsigned weak_track, run_clock **to)
{
    run_clock *known = NULL;
    run_publish_layer(wave, lanes, RUN_KNOWN, &known);
    join_weakly(to, known, weak_track);
    run_clock_unref(known);
}

/* Fences */

static void set_own(run_cohort *cohort, unsigned layer, unsigned track, uint32_t time)
{
    cohort->own[layer][track] = time;
    cohort->own_tracks[layer] |= BIT(track);
}

static void release(run_wave *wave, run_cohort *cohort, unsigned layer, unsigned track)
{
    run_clock **released = &cohort->view.layers[layer], *known = cohort->view.layers[RUN_KNOWN];
    if (track == RUN_AT_ISSUE)
        run_clock_join(released, known);
    else
        join_weakly(released, known, track);

    set_own(cohort, layer, track, wave->group->time);
    IR_EACH_MEMBER (awaited, track == RUN_INITS ? 0 : cohort->own_tracks[RUN_KNOWN])
        set_own(cohort, layer, awaited, cohort->own[RUN_KNOWN][awaited]);
}

static void acquire(run_cohort *cohort, run_fence_kind kind)
{
    run_clock **layers = cohort->view.layers;
    unsigned widest = run_layer(RUN_OBSERVED, kind.ordering.scope);
    for (unsigned layer = RUN_OBSERVED; layer <= widest; layer++) {
        if (kind.track != RUN_AT_ISSUE) {
            join_weakly(&layers[RUN_KNOWN], layers[layer], kind.track);
        } else {
            run_clock_join(&layers[RUN_KNOWN], layers[layer]);
            run_clock_clear(&layers[layer]);
        }
    }
}

void run_fence(run_wave *wave, const run_insn *insn, uint32_t lanes, run_fence_kind kind)
{
    if (!wave->launch->checks || !lanes)
        return;
    run_sync_event event = {.kind = RUN_FENCES,
                            .insn = insn,
                            .lanes = lanes,
                            .ordering = kind.ordering,
                            .detail = kind.track};
    RUN_NOTIFY(synchronises, wave, &event);

    run_split_cohorts(wave, lanes);
    RUN_EACH_COHORT (cohort, wave) {
        if (cohort->lanes & lanes && run_acquires(kind.ordering))
            acquire(cohort, kind);
        if (cohort->lanes & lanes && run_releases(kind.ordering))
            release(wave, cohort, run_layer(RUN_RELEASED, kind.ordering.scope), kind.track);
    }
    run_regroup(wave, lanes);

    wave->group->has_fences = true;
    wave->epoch_start = wave->group->time;
    wave->flag_credit = RUN_FLAG_CREDIT;
    if (kind.track == RUN_AT_ISSUE)
        run_note_fence(wave, insn, kind.ordering);
    if (wave->group->openings)
        run_opening_fence(wave, lanes, kind);
}

void run_mark(run_wave *wave, uint32_t lanes, unsigned mark, unsigned track)
{
    if (!wave->launch->checks || !lanes)
        return;
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = RUN_MARKS, .lanes = lanes, .detail = mark});

    run_split_cohorts(wave, lanes);
    RUN_EACH_COHORT (cohort, wave) {
        run_clock **known = &cohort->view.layers[RUN_KNOWN];
        if (!(cohort->lanes & lanes))
            continue;
        set_own(cohort, RUN_KNOWN, mark, run_own_time(wave, cohort, track));
        run_clock_join_track(known, mark, *known, track);
        /* A mark says nothing of order, so it may cover the stores of this weak track too. */
        if (track == RUN_AT_ISSUE) {
            run_clock_join_track(known, mark, *known, RUN_LOADS);
            run_clock_join_track(known, mark, *known, RUN_SHARED_ONLY);
        }
        if (*known && (*known)->remote.known) {
            run_remotes *remote = run_clock_remotes(known, wave->launch->wave_count);
            run_remote_join(&remote->marked[mark - RUN_FIRST_MARK], remote->known);
        }
    }
    run_regroup(wave, lanes);
    wave->epoch_start = wave->group->time;
}

void run_publish_released(run_wave *wave, uint32_t lanes, run_scope scope, run_clock **to)
{
    for (unsigned layer = run_layer(RUN_RELEASED, scope);
         wave->group->has_fences && layer < RUN_OBSERVED; layer++)
        run_publish_layer(wave, lanes, layer, to);
}

/* Barriers */

void run_keep_arrivals(run_group *group, run_arrivals *self)
{
    run_keep_view(group, &self->near);
    run_keep_view(group, &self->far);
}

void run_arrivals_clear(run_arrivals *self)
{
    run_view_clear(&self->near);
    run_view_clear(&self->far);
}

void run_arrivals_join(run_arrivals *self, const run_arrivals *other)
{
    run_view_join(&self->near, &other->near);
    run_view_join(&self->far, &other->far);
}

/*
 * A load or a copy that is complete has nothing left to make visible. So a release orders those for
 * another block even if its scope, or that of the wait, is only the block. By the letter it does
 * not, but every pipeline of CUTLASS that spans a cluster frees its stages in this way.
 */
void run_arrive(run_wave *wave, const run_insn *insn, uint32_t lanes, run_ordering ordering,
                run_audience audience, run_arrivals *to)
{
    if (!wave->launch->checks)
        return;
    run_scope needed = audience == RUN_OWN_BLOCK ? RUN_SCOPE_BLOCK : RUN_SCOPE_CLUSTER;
    run_view *view = audience == RUN_OTHER_BLOCK ? &to->far : &to->near;
    bool suffices = run_releases(ordering) && ordering.scope >= needed;
    if (suffices) {
        run_publish(wave, lanes, view);
    } else {
        run_publish_released(wave, lanes, needed, &view->layers[RUN_KNOWN]);
        run_note_weak_arrival(wave, insn, ordering);
    }

    if (!suffices || audience == RUN_OTHER_BLOCK)
        publish_weakly(wave, lanes, run_releases(ordering) ? RUN_LOADS : RUN_EXECUTED,
                       &to->near.layers[RUN_KNOWN]);
}

void run_arrive_for_copy(run_wave *wave, uint32_t lanes, run_arrivals *to)
{
    if (wave->launch->checks)
        publish_weakly(wave, lanes, RUN_LOADS, &to->near.layers[RUN_KNOWN]);
}

void run_await(run_wave *wave, const run_insn *insn, uint32_t lanes, run_ordering ordering,
               const run_arrivals *from)
{
    if (!wave->launch->checks)
        return;
    run_clock *near = from->near.layers[RUN_KNOWN], *far = from->far.layers[RUN_KNOWN];
    if (run_acquires(ordering)) {
        run_learn(wave, lanes, &from->near);
    } else {
        run_clock *executed = NULL;
        join_weakly(&executed, near, RUN_EXECUTED);
        run_learn_layer(wave, lanes, RUN_KNOWN, executed);
        run_learn_layer(wave, lanes, run_layer(RUN_OBSERVED, RUN_SCOPE_BLOCK), near);
        run_clock_unref(executed);
    }

    bool takes_far = run_acquires(ordering) && ordering.scope >= RUN_SCOPE_CLUSTER;
    if (far && takes_far)
        run_learn(wave, lanes, &from->far);
    else if (far)
        run_learn_layer(wave, lanes, run_layer(RUN_OBSERVED, RUN_SCOPE_CLUSTER), far);
    if (!run_acquires(ordering) || (far && !takes_far))
        run_note_weak_wait(wave, insn, lanes, ordering);
}

/* Events */

run_event run_make_event(run_wave *wave, uint32_t lanes)
{
    wave->group->time += wave->group->time < RUN_LAST_TIME;
    run_note_access(wave, lanes, RUN_AT_ISSUE);
    return (run_event){.wave = wave->index, .lanes = lanes, .time = wave->group->time};
}

uint32_t run_lanes_executed(const run_clock *clock, unsigned wave, uint32_t time)
{
    uint32_t lanes = run_clock_lanes(clock, wave, RUN_AT_ISSUE, time);
    IR_EACH_MEMBER (track, clock && lanes != RUN_EVERY_LANE ? clock->tracks & WEAK_TRACKS : 0)
        lanes |= run_clock_lanes(clock, wave, track, time);
    return lanes;
}

bool run_wave_follows(const run_wave *wave, run_event event)
{
    RUN_EACH_COHORT (cohort, wave) {
        for (unsigned layer = 0; layer < RUN_LAYERS; layer++)
            if (run_lanes_executed(cohort->view.layers[layer], event.wave, event.time))
                return true;
    }
    return event.wave == wave->index;
}

bool run_wave_follows_signal(const run_wave *wave, uint32_t signal, uint32_t time)
{
    RUN_EACH_COHORT (cohort, wave) {
        for (unsigned layer = 0; layer < RUN_LAYERS; layer++)
            if (run_clock_signal(cohort->view.layers[layer], signal) >= time)
                return true;
    }
    return false;
}

static uint32_t lanes_seen(const run_clock *clock, run_event event, unsigned track)
{
    if (track == RUN_EXECUTED)
        return run_lanes_executed(clock, event.wave, event.time);
    uint32_t lanes = run_clock_lanes(clock, event.wave, RUN_AT_ISSUE, event.time);
    if (track == RUN_INITS && lanes != RUN_EVERY_LANE)
        lanes |= run_clock_lanes(clock, event.wave, RUN_INITS, event.time) |
                 run_clock_lanes(clock, event.wave, RUN_SHARED_ONLY, event.time);
    return lanes;
}

uint32_t run_lanes_not_after(const run_wave *wave, uint32_t lanes, run_event event, unsigned track)
{
    uint32_t behind = 0;
    RUN_EACH_COHORT (cohort, wave) {
        uint32_t unseen = event.lanes & ~lanes_seen(cohort->view.layers[RUN_KNOWN], event, track);
        bool is_own = event.wave == wave->index;
        if (!unseen || !wave->launch->checks ||
            (is_own && !run_machine_of(wave)->lanes_are_threads))
            continue;
        bool is_one_lane = !(unseen & (unseen - 1));
        behind |= cohort->lanes & ~(is_own && is_one_lane ? unseen : 0);
    }
    return behind & lanes;
}
