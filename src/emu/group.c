#include "emu/group.h"

#include "emu/flight.h"
#include "emu/memory/global.h"
#include "emu/memory/shared.h"
#include "emu/observer.h"
#include "emu/order/flags.h"
#include "emu/order/store_buffering.h"

void *run_aligned_zeros(size_t size, void **block)
{
    char *piece = *block = g_try_malloc0(size + 64);
    return piece ? piece + -(uintptr_t)piece % 64 : NULL;
}

static bool allocate_wave(run_wave *wave, const run_launch *launch)
{
    const run_program *program = launch->program;
    uint32_t registers = program->register_count;
    unsigned queue_count = program->machine->ir->queue_count;
    uint32_t scratch = (launch->scratch_bytes + 3) / 4 * 4 * program->machine->lanes;
    wave->busy = g_try_new(uint16_t, registers + 1);
    wave->taints = g_try_new(run_taint, registers + 1);
    wave->queues = g_try_new(run_queue, queue_count + 1);
    wave->scratch = (run_store){.bytes = g_try_malloc0(scratch),
                                .taints = g_try_malloc0(scratch),
                                .size = scratch,
                                .capacity = scratch};
    if (!wave->busy || !wave->taints || !wave->queues ||
        (scratch && !(wave->scratch.bytes && wave->scratch.taints)))
        return false;

    for (unsigned queue = 0; queue < queue_count; queue++)
        wave->queues[queue].count = wave->queues[queue].issued = 0;
    return true;
}

run_group *run_group_new(run_worker *worker)
{
    const run_launch *launch = worker->launch;
    run_group *group = g_try_new0(run_group, 1);
    if (!group)
        return NULL;
    group->worker = worker;
    group->waves = g_try_new0(run_wave, launch->wave_count);
    size_t stride = launch->program->wave_stride;
    uint32_t *words =
        run_aligned_zeros(launch->wave_count * stride * sizeof *words, &group->register_block);
    bool has_memory = group->waves && words && run_shared_init(group, launch);
    for (uint32_t i = 0; has_memory && i < launch->wave_count; i++) {
        group->waves[i].words = words + i * stride;
        has_memory = allocate_wave(&group->waves[i], launch);
    }
    if (!has_memory) {
        run_group_free(group);
        return NULL;
    }
    return group;
}

void run_group_free(void *data)
{
    run_group *group = data;
    run_order_clear(group);
    run_flags_clear(group);
    run_clear_group_openings(group);
    for (uint32_t i = 0; group->waves && i < group->worker->launch->wave_count; i++) {
        run_wave *wave = &group->waves[i];
        g_free(wave->busy);
        g_free(wave->taints);
        g_free(wave->queues);
        g_free(wave->scratch.bytes);
        g_free(wave->scratch.taints);
        g_free(wave->scratch.origins);
        g_free(wave->scratch.tags);
    }
    run_shared_free(group);
    arena_free(&group->memory);
    g_free(group->register_block);
    g_free(group->waves);
    g_free(group);
}

typedef struct {
    uint32_t *words;
    size_t count;
} word_range;

/* The rows that the code may have written, in the bank of registers that starts at first. */
static word_range written_rows(const run_wave *wave, uint32_t first)
{
    const run_program *program = wave->program;
    uint32_t start = MAX(first, program->machine->first_row);
    uint32_t end = first + program->rows_written[first / RUN_BANK_OF_ROWS];
    if (end <= start)
        return (word_range){.words = wave->words};
    return (word_range){.words = run_words_of(wave, start),
                        .count = (size_t)(end - start) * wave->lanes};
}

static void clear_registers(run_wave *wave)
{
    const run_program *program = wave->program;
    memset(wave->words, 0, program->uniform_words * sizeof *wave->words);
    memset(wave->busy, 0, (program->register_count + 1) * sizeof *wave->busy);
    for (uint32_t first = 0; first < program->every_lane; first += RUN_BANK_OF_ROWS) {
        word_range rows = written_rows(wave, first);
        memset(rows.words, 0, rows.count * sizeof *rows.words);
    }
    run_set_pair(run_words_of(wave, program->every_lane), UINT64_MAX);
}

uint64_t run_mix_bytes(uint64_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
        hash = run_mix(hash, read_u64(bytes + at));
    for (; at < size; at++)
        hash = run_mix(hash, bytes[at]);
    return hash;
}

static uint64_t mix_in_flight(uint64_t hash, const run_wave *wave)
{
    for (unsigned i = 0; i < run_machine_of(wave)->ir->queue_count; i++) {
        const run_queue *queue = &wave->queues[i];
        for (uint32_t n = 0; n < queue->count; n++) {
            const run_pending *operation =
                queue->entries[(queue->first + n) % RUN_QUEUE_LENGTH].operation;
            if (!operation || !operation->count)
                continue;
            bool is_uniform = run_is_uniform(wave->program, operation->reg);
            hash = run_mix(hash, (uintptr_t)operation->step);
            for (uint32_t row = 0; row < operation->count; row++)
                EACH_LANE (lane, is_uniform ? 1 : operation->lanes)
                    hash =
                        run_mix(hash, operation->rows[is_uniform ? row : row * wave->lanes + lane]);
        }
    }
    return hash;
}

uint64_t run_group_fingerprint(const run_group *group)
{
    const run_launch *launch = group->worker->launch;
    const run_program *program = launch->program;
    uint64_t hash = run_mix_bytes(0, group->shared_store.bytes, group->shared_store.used);
    for (const run_wave *wave = group->waves; wave < group->waves + launch->wave_count; wave++) {
        hash = run_mix(hash, wave->state);
        if (wave->state == WAVE_ENDED)
            continue;
        hash = run_mix(hash, (uintptr_t)wave->resume);
        hash = run_mix(hash, wave->arrived_for > group->barrier.round);
        hash = run_mix(hash, wave->awaited_round > group->barrier.round);
        hash = mix_in_flight(hash, wave);
        hash = run_mix_bytes(hash, wave->scratch.bytes, wave->scratch.used);
        hash = run_mix_bytes(hash, wave->words, program->uniform_words * sizeof *wave->words);
        for (uint32_t first = 0; first < program->every_lane; first += RUN_BANK_OF_ROWS) {
            word_range rows = written_rows(wave, first);
            hash = run_mix_bytes(hash, rows.words, rows.count * sizeof *rows.words);
        }
    }
    const run_machine *machine = program->machine;
    return machine->hash_own_state ? machine->hash_own_state(group, hash) : hash;
}

static void start_wave(run_group *group, uint32_t index, const run_step *first)
{
    run_launch *launch = group->worker->launch;
    const run_machine *machine = launch->program->machine;
    run_wave *wave = &group->waves[index];
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2] -
                       index % launch->waves_in_block * machine->lanes;

    run_abandon(wave);
    run_scratch_reset(wave);
    *wave = (run_wave){.words = wave->words,
                       .busy = wave->busy,
                       .taints = wave->taints,
                       .queues = wave->queues,
                       .scratch = wave->scratch,
                       .simd = launch->program->simd,
                       .all_lanes = lanes_below(machine->lanes),
                       .lanes = machine->lanes,
                       .is_attended = launch->guide || launch->observers,
                       .resume = first,
                       .program = launch->program,
                       .launch = launch,
                       .group = group,
                       .index = index,
                       .live_lanes = lanes_below(MIN(threads, machine->lanes)),
                       .awaited_round = 1};

    run_order_start_wave(wave);
    clear_registers(wave);
    machine->start(wave);
    RUN_NOTIFY(wave_starts, wave);
}

void run_group_start(run_group *group, uint32_t number, const run_step *first)
{
    const run_launch *launch = group->worker->launch;
    group->number = number;
    group->id[0] = number % launch->grid[0];
    group->id[1] = number / launch->grid[0] % launch->grid[1];
    group->id[2] = number / launch->grid[0] / launch->grid[1];
    if (launch->only_group)
        memcpy(group->id, launch->only_group, sizeof group->id);
    group->live_waves = launch->wave_count;
    group->time = 1; /* so that a clock can tell of a wave that has only started */
    group->reported_once = group->origin_count = 0;
    group->released_until = group->shared_forgotten_until = 0;
    group->lane_releases = group->skipped_release_at = 0;
    group->evidence = NULL;
    memset(&group->listed_lines, 0, sizeof group->listed_lines);
    memset(&group->register_origins, 0, sizeof group->register_origins);
    run_order_clear(group);
    run_flags_clear(group);
    run_clear_group_openings(group);
    arena_reset(&group->memory);
    group->barrier.round = group->barrier.arrived = 0;
    group->stored_pointers = NULL;
    group->steps = group->slices = 0;
    group->slice = (run_slice){0};
    group->has_fences = group->has_turn = group->has_given_way = false;
    run_order_start_group(group);
    run_shared_reset(group);
    for (uint32_t i = 0; i < launch->wave_count; i++)
        start_wave(group, i, first);
}
