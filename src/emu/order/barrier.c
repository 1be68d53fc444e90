#include "emu/order/barrier.h"

#include "emu/observer.h"
#include "emu/order/knowledge.h"

static void notify(run_wave *wave, unsigned kind, uint32_t round)
{
    RUN_NOTIFY(synchronises, wave,
               &(run_sync_event){.kind = kind,
                                 .lanes = wave->all_lanes,
                                 .ordering = {RUN_ACQ_REL, RUN_SCOPE_BLOCK},
                                 .barrier = &wave->group->barrier,
                                 .round = round});
}

static void pass_barrier(run_wave *wave)
{
    const run_barrier *barrier = &wave->group->barrier;
    notify(wave, RUN_AWAITS, barrier->round - 1);
    run_learn(wave, RUN_EVERY_LANE, &barrier->opened);
    wave->awaited_round = barrier->round + 1;
    wave->passed_barrier_at = wave->group->time;
}

static void open_if_complete(run_group *group, const run_launch *launch)
{
    run_barrier *barrier = &group->barrier;
    if (!barrier->arrived || barrier->arrived < group->live_waves)
        return;
    barrier->round++;
    barrier->arrived = 0;
    run_view_clear(&barrier->opened);
    barrier->opened = barrier->gathering;
    barrier->gathering = (run_view){0};
    run_set_floor(group, &barrier->opened);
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
    notify(wave, RUN_ARRIVES, barrier->round);
    run_publish(wave, RUN_EVERY_LANE, &barrier->gathering);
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
    if (!--wave->group->live_waves || run_machine_of(wave)->has_own_barriers)
        return;
    run_publish(wave, RUN_EVERY_LANE, &barrier->gathering);
    barrier->arrived -= wave->arrived_for > barrier->round;
    open_if_complete(wave->group, wave->launch);
}
