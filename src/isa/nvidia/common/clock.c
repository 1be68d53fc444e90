#include "isa/nvidia/common/clock.h"

/* Time passes faster with each look at it, so that a loop which waits for a deadline ends soon. */
static const run_step *clock_step(run_wave *wave, const run_step *step)
{
    nv_warp *warp = nv_warp_of(wave);
    warp->clock += 32 + warp->clock_reads++ + run_take_elapsed(wave);
    run_set_pair(wave->words + NV_CLOCK, warp->clock);
    return step + 1;
}

run_value nv_read_clock(run_builder *builder)
{
    run_add(builder, clock_step, NULL);
    return run_register(NV_CLOCK, 2);
}

static const run_step *sleep_step(run_wave *wave, const run_step *step)
{
    nv_warp_of(wave)->clock +=
        2 * (uint64_t)run_locate(wave, step->sources[0])[first_lane(run_lanes_of(wave, step))];
    return step + 1;
}

void nv_add_sleep(nv_emitter out, run_value nanoseconds)
{
    nv_add_step(out, sleep_step, NULL, nanoseconds, RUN_NONE, RUN_NONE);
}
