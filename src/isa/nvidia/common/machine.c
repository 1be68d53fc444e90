#include "isa/nvidia/common/machine.h"

#include "emu/guide.h"
#include "emu/schedule.h"
#include "isa/nvidia/common/barriers.h"
#include "isa/nvidia/common/fences.h"
#include "isa/nvidia/common/flights.h"
#include "isa/nvidia/common/mbarrier.h"
#include "isa/nvidia/common/paths.h"
#include "isa/nvidia/common/warpgroups.h"

static const run_words words = {
    .wave = "warp",
    .group = "block",
    .shared = "shared",
    .barrier = {"bar.sync 0;", "bar.sync 0;"},
    .shared_size_setting =
        "enlarge the array, or give the launch's dynamic shared memory with --shared",
    .lane_barrier = "bar.warp.sync 0xffffffff;",
    .cluster_barrier = "barrier.cluster.arrive;\nbarrier.cluster.wait;",
    .fences = {"fence.acq_rel.cta;", "fence.acq_rel.cluster;", "fence.acq_rel.gpu;"},
    .sequential_fences = {"fence.sc.cta;", "fence.sc.cluster;", "fence.sc.gpu;"},
    .read_only_advice = "use a coherent load: drop .nc, or write ld for ldu",
};

/* Accesses of 4, 8 and 16 bytes are served a warp, a half and a quarter of a warp at a time. */
static const run_bank_rule bank_rules[RUN_BANK_WIDTHS] = {
    {32, false, {UINT32_MAX}},
    {32, false, {0xffff, 0xffff0000}},
    {32, false, {0xff, 0xff00, 0xff0000, 0xff000000}},
};

static const run_residency residency = {
    .gpu = "an H100",
    .processors = NV_PROCESSORS,
    .blocks = 32,
    .waves = NV_WARPS_IN_PROCESSOR,
    .shared_bytes = NV_MOST_SHARED_BYTES + NV_RESERVED_SHARED_BYTES,
    .shared_bytes_reserved = NV_RESERVED_SHARED_BYTES,
    .shared_granule = 128,
    .registers = {.files = 4, .size = 512, .granule = 8, .most = 255},
};

/* A made-up input may break the kernel's contract, and then a hang says nothing. */
static const char *describe_wait(run_wave *wave)
{
    bool is_doubtful =
        nv_cluster_of(wave)->has_unknown_copy || nv_machine_of(wave)->is_cluster_guessed;
    for (uint32_t i = 0; i < wave->launch->wave_count; i++)
        is_doubtful |= run_doubts_path(&wave->group->waves[i], RUN_AFTER_GUESSED_BRANCH);
    if (is_doubtful)
        return NULL;
    /* The other warps are likely to be waiting for one that lacks registers. */
    for (uint32_t i = 0; i < wave->launch->wave_count; i++)
        if (nv_warp_of(&wave->group->waves[i])->wanted_registers)
            return nv_describe_register_wait(&wave->group->waves[i]);
    return wave->state == WAVE_BLOCKED ? nv_describe_barrier(wave) : nv_describe_mbarrier(wave);
}

/* The clock needs no place here: it matters only once it is read, and that changes a register. */
static uint64_t hash_own_state(const run_group *group, uint64_t hash)
{
    for (uint32_t i = 0; i < group->worker->launch->wave_count; i++)
        hash = nv_hash_paths(&group->waves[i], hash);
    return nv_hash_mbarriers(group, nv_hash_barriers(group, hash));
}

void nv_machine_init(nv_machine *self, const uint32_t cluster[3])
{
    *self = (nv_machine){
        .run = {.ir = &self->ir,
                .first_row = NV_FIRST_ROW,
                .lanes = NV_LANES,
                .words = words,
                .residency = residency,
                .lanes_are_threads = true,
                .marks_atomics = true,
                .has_own_barriers = true,
                .marks_needed = nv_marks_needed,
                .report_unmarked = nv_report_unmarked,
                .touch_object = nv_touch_mbarrier,
                .explain_unawaited = nv_explain_unawaited,
                .tensor_map_track = NV_BULK_READ_TRACK,
                .is_strict = true,
                .start = nv_start_warp,
                .find_arrival = nv_find_arrival,
                .describe_wait = describe_wait,
                .hash_own_state = hash_own_state},
        .ir = {.register_count = NV_FIRST_FREE_ROW, .lane_mask = NV_ACTIVE, .lane_mask_size = 1},
        .has_cluster = cluster[0] != 0,
        .cluster = {MAX(cluster[0], 1), MAX(cluster[1], 1), MAX(cluster[2], 1)}};

    nv_add_queues(&self->ir);
    run_derive_tracks(&self->run);
    memcpy(self->run.banks[0], bank_rules, sizeof bank_rules);
    memcpy(self->run.banks[1], bank_rules, sizeof bank_rules);
    if (nv_blocks_in_cluster(self) > 1)
        self->run.words.group = "cluster";
}

void nv_dispatch(run_launch *launch, const nv_machine *machine, uint32_t static_bytes,
                 uint32_t dynamic_bytes, const run_inputs *arguments)
{
    launch->extra_blocks = nv_blocks_in_cluster(machine) - 1;
    launch->shared_declared = launch->shared_allocated =
        (uint32_t)MIN((uint64_t)static_bytes + dynamic_bytes, NV_MOST_SHARED_BYTES);
    /* A GPU has the reserved part first. Here it lies behind a gap, where overruns seldom land. */
    if (machine->uses_reserved_shared) {
        enum { GAP = 4096 };
        uint32_t start = (uint32_t)round_up(launch->shared_allocated, GAP) + GAP;
        launch->shared_reserved = (byte_range){start, start + NV_RESERVED_BYTES_IN_USE};
    }
    launch->own = arena_copy(&launch->memory, &(nv_launch){.dynamic_bytes = dynamic_bytes},
                             sizeof(nv_launch));

    run_will_write(&(run_builder){.program = launch->program}, NV_FIRST_ROW,
                   NV_FIRST_FREE_ROW - NV_FIRST_ROW);
    run_set_region(launch, RUN_ARGUMENT_REGION,
                   (run_region){.name = "the kernel's arguments",
                                .bytes = arguments->bytes,
                                .size = arguments->size,
                                .first_writable = arguments->size});
}
