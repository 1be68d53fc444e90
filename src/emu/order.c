#include "emu/order.h"

#include "emu/flight.h"
#include "emu/observer.h"

void run_add_clock(run_group *group, uint32_t **place)
{
    *place = ARENA_ZEROED(&group->memory, uint32_t, group->clock_size);
    *LIST_ADD(&group->memory, group->clocks) = place;
}

void run_start_clocks(run_group *group)
{
    memset(&group->clocks, 0, sizeof group->clocks);
    group->signal_count = 0;
    group->clock_size = run_signal_entry(group->worker->launch, 0);

    run_add_clock(group, &group->flag_clock);
    run_add_clock(group, &group->last_shared);
    run_add_clock(group, &group->barrier.gathering);
    run_add_clock(group, &group->barrier.opened);
}

uint32_t run_add_signal(run_group *group)
{
    enum { LEAST_ROOM = 16 };
    uint32_t size = group->clock_size;
    if (run_signal_entry(group->worker->launch, group->signal_count) < size)
        return group->signal_count++;

    /* No code says how many signals it will make, and merges should not pay for unused ones. */
    group->clock_size += MAX(group->signal_count, LEAST_ROOM);
    for (size_t i = 0; i < group->clocks.count; i++) {
        uint32_t **place = group->clocks.items[i];
        uint32_t *grown = ARENA_ZEROED(&group->memory, uint32_t, group->clock_size);
        *place = memcpy(grown, *place, size * sizeof *grown);
    }
    return group->signal_count++;
}

static uint32_t landed_until(const run_wave *wave, unsigned track)
{
    const run_machine *machine = run_machine_of(wave);
    return machine->awaited_tracks >> track & 1
               ? *run_seen(wave, wave->index, track)
               : run_landed_until(wave, machine->track_queues[track]);
}

run_verdict run_order_of(const run_wave *wave, unsigned track, unsigned other_wave,
                         unsigned other_track, uint32_t other_time)
{
    const run_machine *machine = run_machine_of(wave);
    if (other_wave == wave->index) {
        bool keep_order = machine->followers[other_track] >> track & 1;
        return keep_order || other_time <= landed_until(wave, other_track) ? RUN_ORDERED
                                                                           : RUN_UNAWAITED;
    }
    const uint32_t *seen = run_seen(wave, other_wave, 0);
    /* If this wave has just waited, the other will have too, and what is missing is the barrier. */
    bool lacks_wait =
        other_time <= seen[RUN_AT_ISSUE] && !(wave->tracks_just_awaited >> other_track & 1);
    if (other_time <= seen[other_track])
        return RUN_ORDERED;
    return lacks_wait ? RUN_UNAWAITED : RUN_UNORDERED;
}

static void merge(uint32_t *restrict clock, const uint32_t *restrict other, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        clock[i] = MAX(clock[i], other[i]);
}

void run_lanes_converge(run_wave *wave)
{
    const uint32_t *own = run_seen(wave, wave->index, 0);
    for (unsigned track = 0; track < run_machine_of(wave)->track_count; track++)
        wave->converged_until[track] = own[track];
    wave->converged_until[RUN_AT_ISSUE] = wave->group->time;
}

void run_publish(run_wave *wave, uint32_t *to)
{
    if (!wave->launch->checks)
        return;
    wave->barrier_time = wave->group->time;
    wave->tracks_just_awaited = 0;
    for (unsigned track = 0; track < run_machine_of(wave)->track_count; track++)
        *run_seen(wave, wave->index, track) = landed_until(wave, track);
    merge(to, wave->clock, wave->group->clock_size);
}

void run_publish_when_complete(run_wave *wave, ir_queue_set queues, uint32_t *to)
{
    IR_EACH_MEMBER (queue, queues) {
        const ir_queue *row = &run_machine_of(wave)->ir->queues[queue];
        if (row->completion & IR_BY_MBARRIER_ARRIVAL)
            to[run_track_entry(wave, wave->index, row->track)] = wave->group->time;
    }
}

uint32_t run_floor_of(const run_group *group, const uint32_t *clock, uint32_t size)
{
    uint32_t floor = group->time;
    for (uint32_t i = 0; i < size; i++)
        floor = MIN(floor, group->last_shared[i] > clock[i] ? clock[i] : UINT32_MAX);
    return floor;
}

void run_learn(run_wave *wave, const uint32_t *from)
{
    if (!wave->launch->checks)
        return;
    merge(wave->clock, from, wave->group->clock_size);
    run_lanes_converge(wave);
    *run_seen(wave, wave->index, RUN_AT_ISSUE) = wave->group->time;
    uint32_t floor = run_floor_of(wave->group, wave->clock, wave->group->clock_size);
    wave->floor = MAX(wave->floor, floor);
}

static void pass_barrier(run_wave *wave)
{
    const run_barrier *barrier = &wave->group->barrier;
    merge(wave->clock, barrier->opened, wave->group->clock_size);
    wave->floor = barrier->floor;
    wave->awaited_round = barrier->round + 1;
}

static void open_if_complete(run_group *group, const run_launch *launch)
{
    run_barrier *barrier = &group->barrier;
    if (!barrier->arrived || barrier->arrived < group->live_waves)
        return;
    barrier->round++;
    barrier->arrived = 0;
    memcpy(barrier->opened, barrier->gathering, group->clock_size * sizeof *barrier->opened);
    barrier->floor = run_floor_of(group, barrier->opened, group->clock_size);
    for (run_wave *wave = group->waves; wave < group->waves + launch->wave_count; wave++) {
        if (wave->is_at_barrier) {
            pass_barrier(wave);
            wave->is_at_barrier = false;
            wave->state = WAVE_READY;
            wave->resume++;
        }
    }
}

const run_step *run_arrive_step(run_wave *wave, const run_step *step)
{
    run_barrier *barrier = &wave->group->barrier;
    run_publish(wave, barrier->gathering);
    RUN_NOTIFY(uses_barrier, wave,
               (run_barrier_event){.kind = RUN_BARRIER_ARRIVAL, .insn = step->insn});
    wave->last_barrier = step->insn;
    wave->arrived_for = barrier->round + 1;
    run_make_progress(wave);
    barrier->arrived++;
    open_if_complete(wave->group, wave->launch);
    return step + 1;
}

const run_step *run_await_step(run_wave *wave, const run_step *step)
{
    /* A group of one wave has no barrier at all. */
    if (wave->group->barrier.round < wave->awaited_round && wave->launch->wave_count > 1) {
        wave->is_at_barrier = true;
        return run_block(wave, step);
    }
    pass_barrier(wave);
    /* Waves take turns from the first, so that examples name them in the order a reader expects. */
    wave->resume = step + 1;
    return wave->index ? NULL : step + 1;
}

void run_barrier_leave(run_wave *wave)
{
    run_barrier *barrier = &wave->group->barrier;
    if (!--wave->group->live_waves)
        return;
    run_publish(wave, barrier->gathering);
    barrier->arrived -= wave->arrived_for > barrier->round;
    open_if_complete(wave->group, wave->launch);
}

void run_release(run_wave *wave)
{
    run_publish(wave, wave->group->flag_clock);
}

void run_acquire(run_wave *wave)
{
    merge(wave->clock, wave->group->flag_clock, wave->group->clock_size);
    run_lanes_converge(wave);
}

void run_acquire_from(run_wave *wave, unsigned other_wave, uint32_t time)
{
    const run_wave *other = &wave->group->waves[other_wave];
    uint32_t *seen = run_seen(wave, other_wave, 0), limits[IR_MAX_TRACKS];
    unsigned track_count = run_machine_of(wave)->track_count;
    if (other == wave || seen[RUN_AT_ISSUE] >= time)
        return;
    for (unsigned track = 0; track < track_count; track++) {
        bool is_awaited = run_machine_of(wave)->awaited_tracks >> track & 1;
        uint32_t done = is_awaited ? MIN(*run_seen(other, other_wave, track), time) : time;
        limits[track] = MAX(seen[track], done);
    }
    /* We keep no clock with a flag. What its writer knows of others by now stands in for one. */
    merge(wave->clock, other->clock, wave->group->clock_size);
    memcpy(seen, limits, track_count * sizeof *limits);
}

uint32_t run_group_floor(const run_group *group, unsigned wave_count)
{
    uint32_t floor = UINT32_MAX;
    for (const run_wave *wave = group->waves; wave < group->waves + wave_count; wave++)
        floor = MIN(floor, wave->state == WAVE_ENDED ? UINT32_MAX : wave->floor);
    return floor;
}
