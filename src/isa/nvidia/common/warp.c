#include "isa/nvidia/common/warp.h"

#include "emu/guide.h"
#include "emu/taint.h"

static void guess(run_wave *wave, uint32_t first, unsigned count)
{
    for (uint32_t reg = first; reg < first + count; reg++)
        run_taint_set(wave, reg, (run_taint){.guessed = UINT32_MAX}, UINT64_MAX);
}

static void set_block_ids(const nv_machine *self, run_wave *wave)
{
    const run_launch *launch = wave->launch;
    const nv_launch *own = launch->own;
    uint32_t rank = wave->index / launch->waves_in_block, *words = wave->words;
    for (uint32_t axis = 0, rest = rank; axis < 3; rest /= self->cluster[axis++]) {
        words[NV_CLUSTER_CTAID + axis] = rest % self->cluster[axis];
        words[NV_CLUSTERID + axis] = wave->group->id[axis];
        words[NV_NCLUSTERID + axis] = launch->grid[axis];
        words[NV_CTAID + axis] =
            wave->group->id[axis] * self->cluster[axis] + rest % self->cluster[axis];
        words[NV_NCTAID + axis] = launch->grid[axis] * self->cluster[axis];
        words[NV_NTID + axis] = launch->block[axis];
    }

    words[NV_CLUSTER_RANK] = rank;
    words[NV_SHARED_BASE] = rank * RUN_BLOCK_STRIDE;
    words[NV_DYNAMIC_BYTES] = own->dynamic_bytes;
    run_set_pair(words + NV_GRID_WORKSPACE, own->grid_workspace);
    words[NV_WARPID] = wave->index % launch->waves_in_block;
}

static void set_thread_ids(run_wave *wave)
{
    const uint32_t *block = wave->launch->block;
    uint32_t *rows = run_words_of(wave, NV_TID), first = wave->words[NV_WARPID] * NV_LANES;
    uint32_t id[3] = {first % block[0], first / block[0] % block[1], first / block[0] / block[1]};
    for (unsigned lane = 0; lane < NV_LANES; lane++) {
        for (unsigned axis = 0; axis < 3; axis++)
            rows[axis * NV_LANES + lane] = id[axis];
        for (unsigned axis = 0; ++id[axis] == block[axis] && axis < 2; axis++)
            id[axis] = 0;
    }
}

bool nv_has_polled_since(const run_wave *wave, uint32_t time)
{
    const run_wave *first = wave - wave->words[NV_WARPID];
    for (const run_wave *other = first; other < first + wave->launch->waves_in_block; other++)
        if (other->last_poll > time)
            return true;
    return false;
}

void nv_start_warp(run_wave *wave)
{
    if (!wave->index)
        wave->group->own = ARENA_ZEROED(&wave->group->memory, nv_cluster, 1);
    wave->own = ARENA_ZEROED(&wave->group->memory, nv_warp, 1);
    wave->words[NV_ACTIVE] = nv_warp_of(wave)->alive = (uint32_t)wave->live_lanes;
    set_block_ids(nv_machine_of(wave), wave);
    set_thread_ids(wave);
    if (!run_has_guesses(wave->launch))
        return;

    guess(wave, NV_NCTAID, 3);
    guess(wave, NV_NCLUSTERID, 3);
    guess(wave, NV_CLOCK, 2);
    if (wave->launch->shared_severity != IFL_ERROR)
        guess(wave, NV_DYNAMIC_BYTES, 1);
}
