#include "emu/order/knowledge.h"

#include "emu/flight.h"

/* Starting and ending */

void run_order_clear(run_group *group)
{
    for (size_t i = 0; i < group->views.count; i++)
        run_view_clear(group->views.items[i]);
    memset(&group->views, 0, sizeof group->views);

    for (uint32_t i = 0; group->waves && i < group->worker->launch->wave_count; i++) {
        RUN_EACH_COHORT (cohort, &group->waves[i])
            run_view_clear(&cohort->view);
        group->waves[i].cohort_count = 0;
    }
}

void run_keep_view(run_group *group, run_view *view)
{
    *LIST_ADD(&group->memory, group->views) = view;
}

void run_order_start_group(run_group *group)
{
    size_t entries = (size_t)(RUN_LOADS + 1) * group->worker->launch->wave_count;
    group->last_shared = ARENA_ZEROED(&group->memory, uint32_t, entries);
    group->shared_tracks = 0;
    memset(&group->last_signalled, 0, sizeof group->last_signalled);
    run_keep_view(group, &group->barrier.gathering);
    run_keep_view(group, &group->barrier.opened);
}

void run_order_start_wave(run_wave *wave)
{
    run_cohort *all = wave->cohorts = ARENA_ARRAY(&wave->group->memory, run_cohort, 1);
    wave->cohort_count = wave->cohort_capacity = 1;
    wave->absent_lanes = ~run_threads_among(wave, wave->live_lanes);
    all->lanes = RUN_EVERY_LANE;
    all->view = (run_view){0};
    memset(all->own_tracks, 0, sizeof all->own_tracks);
}

uint32_t run_add_signal(run_group *group)
{
    *LIST_ADD(&group->memory, group->last_signalled) = 0;
    return (uint32_t)group->last_signalled.count - 1;
}

/* Floors */

static uint32_t lower_floor(uint32_t floor, uint32_t last_access, uint32_t known)
{
    return last_access > known ? MIN(floor, known) : floor;
}

static uint32_t floor_of(const run_group *group, const run_clock *clock)
{
    static const uint32_t nothing[RUN_MOST_WAVES];
    uint32_t floor = group->time, waves = clock->wave_count;
    IR_EACH_MEMBER (track, group->shared_tracks) {
        const uint32_t *last = group->last_shared + (size_t)track * waves;
        const uint32_t *plane = run_clock_plane(clock, track);
        const uint32_t *own = plane ? plane : nothing;
        const uint32_t *stronger = track == RUN_LOADS ? clock->planes : nothing;
        for (uint32_t wave = 0; wave < waves; wave++)
            floor = lower_floor(floor, last[wave], MAX(own[wave], stronger[wave]));
    }
    for (uint32_t signal = 0; signal < group->last_signalled.count; signal++)
        floor = lower_floor(floor, group->last_signalled.items[signal],
                            run_clock_signal(clock, signal));
    return floor;
}

void run_set_floor(const run_group *group, run_view *view)
{
    run_clock *known = view->layers[RUN_KNOWN];
    if (known)
        known->floor = floor_of(group, known);
}

static void raise_floor(run_wave *wave)
{
    uint32_t floor = UINT32_MAX;
    RUN_EACH_COHORT (cohort, wave) {
        run_clock *known = cohort->view.layers[RUN_KNOWN];
        if (!(cohort->lanes & ~wave->absent_lanes))
            continue;
        if (!known)
            return;
        if (!known->floor)
            known->floor = floor_of(wave->group, known);
        floor = MIN(floor, known->floor);
    }
    if (floor != UINT32_MAX)
        wave->floor = MAX(wave->floor, floor);
}

uint32_t run_group_floor(const run_group *group)
{
    uint32_t floor = UINT32_MAX;
    const run_wave *end = group->waves + group->worker->launch->wave_count;
    for (const run_wave *wave = group->waves; wave < end; wave++)
        floor = MIN(floor, wave->state == WAVE_ENDED ? UINT32_MAX : wave->floor);
    return floor;
}

/* Cohorts */

void run_split_cohorts(run_wave *wave, uint32_t lanes)
{
    for (uint32_t i = 0, count = wave->cohort_count; i < count; i++) {
        /* Lanes that do not run any more may go along with any others. */
        uint32_t inside = wave->cohorts[i].lanes & lanes;
        uint32_t outside = wave->cohorts[i].lanes & ~lanes;
        if (!inside || !(outside & ~wave->absent_lanes))
            continue;

        if (wave->cohort_count == wave->cohort_capacity) {
            wave->cohort_capacity = (uint8_t)MIN(4 * wave->cohort_capacity, RUN_THREAD_LANES);
            run_cohort *grown =
                ARENA_ARRAY(&wave->group->memory, run_cohort, wave->cohort_capacity);
            wave->cohorts = memcpy(grown, wave->cohorts, wave->cohort_count * sizeof *grown);
        }
        run_cohort *added = &wave->cohorts[wave->cohort_count++];
        *added = wave->cohorts[i];
        for (unsigned layer = 0; layer < RUN_LAYERS; layer++)
            run_clock_ref(added->view.layers[layer]);
        added->lanes = inside;
        wave->cohorts[i].lanes = outside;
    }
}

/* Drops the own times that the cohort's clocks have caught up with. */
static void drop_own_times(const run_wave *wave, run_cohort *cohort)
{
    for (unsigned layer = 0; layer < RUN_OBSERVED; layer++) {
        IR_EACH_MEMBER (track, cohort->own_tracks[layer]) {
            uint32_t known = run_clock_lanes(cohort->view.layers[layer], wave->index, track,
                                             cohort->own[layer][track]);
            if (!(cohort->lanes & ~known))
                cohort->own_tracks[layer] &= (ir_track_set)~BIT(track);
        }
    }
}

static bool are_alike(const run_cohort *a, const run_cohort *b)
{
    if (memcmp(&a->view, &b->view, sizeof a->view) != 0 ||
        memcmp(a->own_tracks, b->own_tracks, sizeof a->own_tracks) != 0)
        return false;
    for (unsigned layer = 0; layer < RUN_OBSERVED; layer++) {
        IR_EACH_MEMBER (track, a->own_tracks[layer]) {
            if (a->own[layer][track] != b->own[layer][track])
                return false;
        }
    }
    return true;
}

void run_regroup(run_wave *wave, uint32_t changed)
{
    for (uint32_t i = wave->cohort_count; i-- > 0 && wave->cohort_count > 1;) {
        run_cohort *cohort = &wave->cohorts[i], *twin = wave->cohorts;
        const run_cohort *end = wave->cohorts + wave->cohort_count;
        if (!(cohort->lanes & changed))
            continue;
        /* The changed cohorts after this one have been compared with it. */
        while (twin < end &&
               ((twin >= cohort && twin->lanes & changed) || !are_alike(twin, cohort)))
            twin++;
        if (twin == end)
            continue;
        twin->lanes |= cohort->lanes;
        run_view_clear(&cohort->view);
        if (i != --wave->cohort_count)
            *cohort = wave->cohorts[wave->cohort_count];
    }
}

/* Publishing */

uint32_t run_own_time(const run_wave *wave, const run_cohort *cohort, unsigned track)
{
    const run_machine *machine = run_machine_of(wave);
    if (track < machine->track_count && !(machine->awaited_tracks >> track & 1))
        return run_landed_until(wave, machine->track_queues[track]);
    return cohort->own_tracks[RUN_KNOWN] >> track & 1 ? cohort->own[RUN_KNOWN][track] : 0;
}

/*
 * Lanes that have made no access since the wave was last fully known count as known. That spares a
 * row where one thread does all the work, as one that issues copies does.
 */
static void raise_own(const run_wave *wave, run_clock **to, uint32_t lanes, unsigned track,
                      uint32_t time)
{
    uint32_t accessors = wave->accessors[track < RUN_EXECUTED ? track : RUN_AT_ISSUE];
    /* The weak tracks also tell of events that are no accesses, for which the lanes matter. */
    bool is_weak = track >= RUN_EXECUTED && track < RUN_FIRST_MARK;
    run_progress own = {.wave = wave->index,
                        .track = track,
                        .lanes = is_weak ? lanes | wave->absent_lanes : lanes | ~accessors,
                        .time = time};
    run_clock_raise(to, wave->launch->wave_count, own);
}

void run_publish_track(run_wave *wave, uint32_t lanes, unsigned track, run_clock **to)
{
    if (!wave->launch->checks)
        return;
    raise_own(wave, to, lanes, track, wave->group->time);
    wave->epoch_start = wave->group->time;
}

void run_publish_layer(run_wave *wave, uint32_t lanes, unsigned layer, run_clock **to)
{
    const run_machine *machine = run_machine_of(wave);
    RUN_EACH_COHORT (cohort, wave) {
        uint32_t among = cohort->lanes & lanes;
        if (!among)
            continue;
        if (cohort->view.layers[layer])
            run_clock_join(to, cohort->view.layers[layer]);
        IR_EACH_MEMBER (track, layer < RUN_OBSERVED ? cohort->own_tracks[layer] : 0)
            raise_own(wave, to, among, track, cohort->own[layer][track]);
    }
    if (layer != RUN_KNOWN)
        return;

    /* These tracks need no wait, or one that the whole wave makes. */
    raise_own(wave, to, lanes, RUN_AT_ISSUE, wave->group->time);
    IR_EACH_MEMBER (track, (BIT(machine->track_count) - 2) & ~machine->awaited_tracks) {
        if (wave->accessors[track])
            raise_own(wave, to, lanes, track, run_landed_until(wave, machine->track_queues[track]));
    }
    wave->epoch_start = wave->group->time;
}

void run_publish(run_wave *wave, uint32_t lanes, run_view *to)
{
    if (!wave->launch->checks)
        return;
    for (unsigned layer = 0; layer < (wave->group->has_fences ? RUN_LAYERS : 1); layer++)
        run_publish_layer(wave, lanes, layer, &to->layers[layer]);
    wave->tracks_just_awaited = 0;
}

/* Learning */

/* An own time vouches for the lanes that have made no access, so none may be left. */
static bool is_fully_known(const run_wave *wave)
{
    RUN_EACH_COHORT (cohort, wave) {
        const run_clock *known = cohort->view.layers[RUN_KNOWN];
        if (run_clock_time(known, wave->index, RUN_AT_ISSUE) < wave->last_access)
            return false;
        for (unsigned layer = 0; layer < RUN_OBSERVED; layer++)
            if (cohort->own_tracks[layer] & RUN_TRACKS_OF_ISSUE)
                return false;
    }
    return true;
}

static void after_learning(run_wave *wave, uint32_t lanes)
{
    RUN_EACH_COHORT (cohort, wave) {
        if (cohort->lanes & lanes)
            drop_own_times(wave, cohort);
    }
    if (is_fully_known(wave))
        wave->accessors[RUN_AT_ISSUE] = 0;

    run_regroup(wave, lanes);
    raise_floor(wave);
}

void run_learn_layer(run_wave *wave, uint32_t lanes, unsigned layer, run_clock *from)
{
    bool is_news = false;
    RUN_EACH_COHORT (cohort, wave)
        is_news |= cohort->lanes & lanes && !run_clock_includes(cohort->view.layers[layer], from);
    if (!is_news)
        return;

    run_view view = {0};
    view.layers[layer] = from;
    wave->group->has_fences |= layer != RUN_KNOWN;
    run_learn(wave, lanes, &view);
}

void run_learn(run_wave *wave, uint32_t lanes, const run_view *from)
{
    if (!wave->launch->checks)
        return;
    run_split_cohorts(wave, lanes);
    RUN_EACH_COHORT (cohort, wave) {
        if (cohort->lanes & lanes)
            run_view_join(&cohort->view, from);
    }
    wave->flag_credit = RUN_FLAG_CREDIT;
    wave->learned_at = wave->group->time;
    wave->exchanged_lanes = 0;
    after_learning(wave, lanes);
}

/* One cohort needs no view in between, and so seldom needs a copy of its clocks. */
static void converge_cohort(run_wave *wave, run_cohort *cohort)
{
    for (unsigned layer = 0; layer < (wave->group->has_fences ? RUN_OBSERVED : 1); layer++)
        run_publish_layer(wave, cohort->lanes, layer, &cohort->view.layers[layer]);
    after_learning(wave, cohort->lanes);
}

void run_converge(run_wave *wave, uint32_t lanes)
{
    if (!wave->launch->checks)
        return;
    run_split_cohorts(wave, lanes);
    RUN_EACH_COHORT (cohort, wave) {
        if (cohort->lanes & lanes && !(lanes & ~cohort->lanes) &&
            !(cohort->lanes & ~lanes & wave->accessors[RUN_AT_ISSUE])) {
            converge_cohort(wave, cohort);
            return;
        }
    }

    /* No other wave takes part, so what is kept of those stays as it is. */
    run_view all = {0};
    ir_track_set just_awaited = wave->tracks_just_awaited;
    uint32_t learned_at = wave->learned_at;
    run_publish(wave, lanes, &all);
    run_learn(wave, lanes, &all);
    wave->tracks_just_awaited = just_awaited;
    wave->learned_at = learned_at;
    run_view_clear(&all);
}

void run_complete_own(run_wave *wave, uint32_t lanes, unsigned track, uint32_t time)
{
    run_split_cohorts(wave, lanes);
    RUN_EACH_COHORT (cohort, wave) {
        if (!(cohort->lanes & lanes))
            continue;
        cohort->own[RUN_KNOWN][track] = MAX(run_own_time(wave, cohort, track), time);
        cohort->own_tracks[RUN_KNOWN] |= BIT(track);
    }
    run_regroup(wave, lanes);
}

void run_learn_progress(run_wave *wave, run_progress progress)
{
    RUN_EACH_COHORT (cohort, wave)
        run_clock_raise(&cohort->view.layers[RUN_KNOWN], wave->launch->wave_count, progress);
}
