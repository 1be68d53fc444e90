#include "isa/nvidia/common/fences.h"

#include "emu/order.h"

static const run_step *release_step(run_wave *wave, const run_step *step)
{
    if (run_lanes_of(wave, step))
        wave->group->fence_time = wave->group->time;
    return step + 1;
}

/* Only a fence that reaches other blocks matters: within one, an atomic orders all before it. */
void nv_add_release(nv_emitter out, run_ordering ordering)
{
    if (run_releases(ordering) && ordering.scope > RUN_SCOPE_BLOCK)
        nv_add_step(out, release_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}

/* What the warp has seen of ordinary stores, the asynchronous proxy now sees too. */
static const run_step *proxy_fence_step(run_wave *wave, const run_step *step)
{
    unsigned fenced = run_machine_of(wave)->fenced_track;
    for (uint32_t other = 0; other < wave->launch->wave_count && run_lanes_of(wave, step);
         other++) {
        uint32_t seen =
            other == wave->index ? wave->group->time : *run_seen(wave, other, RUN_AT_ISSUE);
        *run_seen(wave, other, fenced) = MAX(*run_seen(wave, other, fenced), seen);
    }
    return step + 1;
}

void nv_add_proxy_fence(nv_emitter out)
{
    nv_add_step(out, proxy_fence_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}
