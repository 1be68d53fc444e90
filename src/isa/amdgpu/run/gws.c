/*
 * A GWS barrier counts down as waves arrive. The wave that finds it at zero releases the others,
 * and its data operand becomes the next count, so both are the number of waves less one. To the
 * scheduler and the race checks, an arrival is a write to a flag, and a wave that waits polls it.
 */
#include "isa/amdgpu/run/gws.h"

#include "emu/flight.h"
#include "emu/guide.h"
#include "emu/memory/transfer.h"
#include "emu/order/flags.h"
#include "emu/taint.h"
#include "isa/amdgpu/run/translate.h"

/* A barrier's number is the sum of a field of m0 and the instruction's offset. */
enum { BARRIERS = 64, M0_BASE_SHIFT = 16 };

/* The launch's lock guards changes to it. */
typedef struct {
    _Atomic uint32_t round; /* how often it has opened */
    uint32_t count;
    bool is_initialized;
} gws_barrier;

void amd_add_gws(run_launch *launch, uint32_t group_count)
{
    gws_barrier *barriers = ARENA_ZEROED(&launch->memory, gws_barrier, BARRIERS);
    barriers[0].count = group_count - 1;
    barriers[0].is_initialized = true;
    launch->own = barriers;
}

static unsigned barrier_number(const run_wave *wave, const run_step *step)
{
    return ((wave->words[AMD_M0] >> M0_BASE_SHIFT) + step->number) % BARRIERS;
}

static gws_barrier *barrier_of(const run_wave *wave, const run_step *step)
{
    return (gws_barrier *)wave->launch->own + barrier_number(wave, step);
}

/* The instruction takes effect whatever EXEC is, and reads lane 0 if no lane is active. */
static unsigned data_lane(const run_wave *wave, const run_step *step)
{
    uint64_t lanes = run_lanes_of(wave, step);
    return lanes ? first_lane(lanes) : 0;
}

static uint32_t data_of(const run_wave *wave, const run_step *step)
{
    return run_locate(wave, step->sources[0])[data_lane(wave, step)];
}

/* A dry run has only one group, so it skips the number of steps that this one gives. */
static const run_step *begin_step(run_wave *wave, const run_step *step)
{
    if (run_check_operands(wave, step)) {
        run_taint_use(wave, step->insn, run_taint_by_lane(wave, AMD_M0, 1), UINT64_MAX,
                      "selects a GWS barrier");
        run_taint_use(wave, step->insn, run_taint_by_lane(wave, step->sources[0].reg, 1),
                      BIT(data_lane(wave, step)), "is used as a barrier's count");
    }
    if (run_has_guesses(wave->launch))
        return step + 1 + step->number;
    if (!wave->launch->is_cooperative)
        return run_fail(wave, step->insn, "only a cooperative launch has GWS: add --cooperative");

    run_take_turn(wave);
    run_make_progress(wave);
    wave->group->slice.has_written = true;
    if (wave->launch->hashes_memory)
        wave->launch->memory_hash++; /* so that no state before this one seems to come back */
    return step + 1;
}

static const run_step *init_step(run_wave *wave, const run_step *step)
{
    gws_barrier *barrier = barrier_of(wave, step);
    g_mutex_lock(&wave->launch->lock);
    barrier->count = data_of(wave, step);
    barrier->is_initialized = true;
    g_mutex_unlock(&wave->launch->lock);
    return step + 1;
}

/* The step's result is the round that the wave has arrived in. */
static const run_step *arrive_step(run_wave *wave, const run_step *step)
{
    gws_barrier *barrier = barrier_of(wave, step);
    run_launch *launch = wave->launch;
    g_mutex_lock(&launch->lock);
    if (launch->checks)
        run_release_to_device(wave, &launch->grid_barrier.gathering);
    bool is_initialized = barrier->is_initialized;
    *run_locate(wave, step->result) = barrier->round;
    if (barrier->count) {
        barrier->count--;
    } else if (is_initialized) {
        barrier->count = data_of(wave, step);
        run_remotes_join(&launch->grid_barrier.opened, &launch->grid_barrier.gathering);
        barrier->round++;
    }
    g_mutex_unlock(&launch->lock);

    if (!is_initialized)
        return run_fail(wave, step->insn, "no ds_gws_init has set the count of GWS barrier %u",
                        barrier_number(wave, step));
    return step + 1;
}

static const run_step *await_step(run_wave *wave, const run_step *step)
{
    if (barrier_of(wave, step)->round == *run_locate(wave, step->result))
        return run_wait_at_grid_barrier(wave, step);

    wave->is_at_grid_barrier = false;
    g_mutex_lock(&wave->launch->lock);
    run_acquire_from_device(wave, &wave->launch->grid_barrier.opened);
    g_mutex_unlock(&wave->launch->lock);
    run_make_progress(wave);
    return step + 1;
}

static void add_step(run_builder *builder, run_function *execute, const run_step *operands,
                     uint32_t number)
{
    run_step *step = run_add(builder, execute, NULL);
    step->result = operands->result;
    step->sources[0] = operands->sources[0];
    step->mask = operands->mask;
    step->number = number;
}

uint32_t amd_run_gws(amd_translation *self)
{
    run_builder *builder = self->builder;
    const amd_operand *data = amd_operand_in(self, F_VADDR);
    if (!amd_modifier(self->insn, F_GDS) || data->kind != AMD_IS_REGISTER)
        return amd_refuse(self);

    bool is_barrier = self->meaning->detail & AMD_AWAITS;
    run_step common = {.result = run_operand_of(builder, run_temporary(builder, 1, true), 1),
                       .sources = {run_operand_of(builder, run_register(data->value, 1), 1)},
                       .mask = (uint32_t)run_offset_of(builder->program, self->mask)};
    uint32_t offset = amd_get(self->insn, F_OFFSET);
    add_step(builder, begin_step, &common, is_barrier ? 2 : 1);
    add_step(builder, is_barrier ? arrive_step : init_step, &common, offset);
    if (is_barrier)
        add_step(builder, await_step, &common, offset);
    run_deliver(builder, RUN_NONE, RUN_NONE, self->mask);
    return self->next;
}
