/*
 * Each step has a quick way, for when its registers have nothing in flight and no taint, and its
 * floating-point mode is the host's.
 */
#include "emu/steps.h"

#include "emu/flight.h"
#include "emu/guide.h"
#include "emu/order/barrier.h"
#include "emu/taint.h"

#include <fenv.h>

enum { ANY_IN_FLIGHT = RUN_IN_FLIGHT * 0x10001U };

static inline void apply(const run_wave *wave, const run_step *step, uint32_t *result, size_t lanes)
{
    step->function(result, run_locate(wave, step->sources[0]), run_locate(wave, step->sources[1]),
                   run_locate(wave, step->sources[2]), lanes);
}

static bool flushes(unsigned mode, unsigned type, unsigned which)
{
    return type == AS_f32 ? mode & which
                          : (type == AS_f16 || type == AS_f64) && mode & which << RUN_NOT_SINGLE;
}

static void apply_in_mode(const run_wave *wave, const run_step *step, uint32_t *result,
                          size_t lanes)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const lane_signature *signature = &lane_signatures[step->number];
    unsigned mode = run_mode_of(wave, step),
             rounding = (mode | mode >> RUN_NOT_SINGLE) & RUN_ROUNDING;
    _Alignas(64) uint32_t flushed[3][2 * MOST_LANES];
    const uint32_t *sources[3];
    for (size_t i = 0; i < 3; i++) {
        sources[i] = run_locate(wave, step->sources[i]);
        if (flushes(mode, signature->sources[i], RUN_FLUSH_SOURCES)) {
            wave->simd->flush(flushed[i], sources[i], signature->sources[i], lanes);
            sources[i] = flushed[i];
        }
    }
    if (rounding)
        fesetround(roundings[rounding]);
    step->function(result, sources[0], sources[1], sources[2], lanes);
    if (rounding)
        fesetround(FE_TONEAREST);
    if (flushes(mode, signature->result, RUN_FLUSH_RESULT))
        wave->simd->flush(result, result, signature->result, lanes);
}

/* Reports what is in flight, and tells whether there is taint to follow. */
static bool examine(run_wave *wave, const run_step *step, uint32_t busy)
{
    if (busy & ANY_IN_FLIGHT)
        run_check_in_flight(wave, step);
    return busy & ~(uint32_t)ANY_IN_FLIGHT;
}

__attribute__((noinline)) static const run_step *
step_with_care(run_wave *wave, const run_step *step, size_t width, uint64_t lanes)
{
    _Alignas(64) uint32_t rows[2 * MOST_LANES];
    uint32_t *result = run_locate(wave, step->result),
             *to = lanes == wave->all_lanes ? result : rows;
    if (examine(wave, step, run_busy_in(wave, step)))
        run_taint_lane_step(wave, step, lanes);
    if (!lanes)
        return step + 1;
    if (run_mode_of(wave, step))
        apply_in_mode(wave, step, to, width);
    else
        apply(wave, step, to, width);
    if (to == rows)
        wave->simd->blend(result, rows, lanes, width);
    if (to == rows && step->result.span == UINT32_MAX)
        wave->simd->blend(result + width, rows + width, lanes, width);
    return step + 1;
}

const run_step *run_uniform_step(run_wave *wave, const run_step *step)
{
    if (run_busy_in(wave, step) | run_mode_of(wave, step))
        return step_with_care(wave, step, 1, wave->all_lanes);
    apply(wave, step, run_locate(wave, step->result), 1);
    return step + 1;
}

const run_step *run_unmasked_step(run_wave *wave, const run_step *step)
{
    if (run_busy_in(wave, step) | run_mode_of(wave, step))
        return step_with_care(wave, step, wave->lanes, wave->all_lanes);
    apply(wave, step, run_locate(wave, step->result), wave->lanes);
    return step + 1;
}

const run_step *run_masked_step(run_wave *wave, const run_step *step)
{
    uint64_t lanes = run_lanes_of(wave, step);
    if (run_busy_in(wave, step) | run_mode_of(wave, step) | (lanes ^ wave->all_lanes))
        return step_with_care(wave, step, wave->lanes, lanes);
    apply(wave, step, run_locate(wave, step->result), wave->lanes);
    return step + 1;
}

const run_step *run_fill_step(run_wave *wave, const run_step *step)
{
    const uint32_t *value = run_locate(wave, step->sources[0]);
    uint32_t *rows = run_locate(wave, step->result);
    bool tainted = examine(wave, step, run_busy_in(wave, step));
    for (unsigned word = 0; word <= (step->result.span == UINT32_MAX); word++) {
        if (tainted)
            run_taint_fill(wave, step->result.reg + word, step->sources[0].reg + word);
        wave->simd->fill(rows + word * wave->lanes, value[word], wave->lanes);
    }
    return step + 1;
}

const run_step *run_ballot_step(run_wave *wave, const run_step *step)
{
    uint32_t *result = run_locate(wave, step->result);
    /* The mask is no operand, and may be a guess. */
    if (examine(wave, step, run_busy_in(wave, step)) || run_has_guesses(wave->launch))
        run_taint_ballot(wave, step);
    uint64_t lanes = wave->simd->nonzero(run_locate(wave, step->sources[0]), wave->lanes) &
                     run_lanes_of(wave, step);
    result[0] = (uint32_t)lanes;
    if (step->result.span == UINT32_MAX)
        result[1] = (uint32_t)(lanes >> 32);
    return step + 1;
}

const run_step *run_expand_step(run_wave *wave, const run_step *step)
{
    if (examine(wave, step, run_busy_in(wave, step)))
        run_taint_expand(wave, step);
    wave->simd->expand(run_locate(wave, step->result), run_pair(run_locate(wave, step->sources[0])),
                       wave->lanes);
    return step + 1;
}

const run_step *run_shuffle_step(run_wave *wave, const run_step *step)
{
    const uint32_t *value = run_locate(wave, step->sources[0]);
    const uint32_t *from = run_locate(wave, step->sources[1]);
    uint32_t *result = run_locate(wave, step->result), lanes = wave->lanes;
    if (examine(wave, step, run_busy_in(wave, step)))
        run_taint_shuffle(wave, step, false);
    for (unsigned word = 0; word <= (step->result.span == UINT32_MAX); word++)
        for (unsigned lane = 0; lane < lanes; lane++)
            result[word * lanes + lane] = value[word * lanes + (from[lane] & (lanes - 1))];
    return step + 1;
}

const run_step *run_pick_step(run_wave *wave, const run_step *step)
{
    const uint32_t *value = run_locate(wave, step->sources[0]);
    uint32_t lane = *run_locate(wave, step->sources[1]) & (wave->lanes - 1);
    if (examine(wave, step, run_busy_in(wave, step)))
        run_taint_shuffle(wave, step, true);
    for (unsigned word = 0; word <= (step->result.span == UINT32_MAX); word++)
        run_locate(wave, step->result)[word] = value[word * wave->lanes + lane];
    return step + 1;
}

const run_step *run_reach_block(run_worker *worker, run_target *target)
{
    run_launch *launch = worker->launch;
    if (target->number >= worker->reached_capacity) {
        uint32_t capacity = MAX(2 * target->number, 64);
        bool *larger = ARENA_ZEROED(&worker->memory, bool, capacity);
        if (worker->has_reached)
            memcpy(larger, worker->has_reached, worker->reached_capacity);
        worker->has_reached = larger;
        worker->reached_capacity = capacity;
    }
    worker->has_reached[target->number] = true;

    if (launch->space) {
        g_mutex_lock(&launch->lock);
        *LIST_ADD(&launch->memory, launch->reached) = target;
        g_mutex_unlock(&launch->lock);
    }
    const run_step *first = atomic_load_explicit(&target->first, memory_order_acquire);
    return first ? first : run_translate(launch->program, target);
}

const run_step *run_jump_step(run_wave *wave, const run_step *step)
{
    return run_go_to(wave, step, (run_target *)step->detail);
}

static run_taint examine_condition(run_wave *wave, const run_step *step)
{
    if (!examine(wave, step, run_busy(wave, step->sources[0])))
        return (run_taint){0};
    run_taint taint = run_taint_of_test(wave, step->sources[0]);
    run_taint_use(wave, step->insn, taint, UINT64_MAX, "decides this branch");
    return taint;
}

const run_step *run_indirect_step(run_wave *wave, const run_step *step)
{
    uint64_t address = run_pair(run_locate(wave, step->sources[0]));
    run_taint decider = examine_condition(wave, step);
    RUN_NOTIFY(jumps, wave, step->insn, decider);
    if (address - run_machine_of(wave)->image_address >= RUN_BLOCK_ENDS)
        return run_fail(wave, step->insn,
                        "this jumps to %#" G_GINT64_MODIFIER "x, outside the code", address);
    wave->jumped_from = step->insn;
    return run_go_to(wave, step, run_target_at(wave->program, (uint32_t)address));
}

__attribute__((noinline)) static bool branch_with_care(run_wave *wave, const run_step *step,
                                                       bool nonzero)
{
    run_target *const *targets = step->detail;
    run_fork fork = {.insn = step->insn,
                     .targets = {targets[0]->address, targets[1]->address},
                     .ways = (unsigned)BIT(nonzero),
                     .condition = examine_condition(wave, step)};
    return run_present_fork(wave, fork) == BIT(1);
}

const run_step *run_branch_step(run_wave *wave, const run_step *step)
{
    run_target *const *targets = step->detail;
    const uint32_t *condition = run_locate(wave, step->sources[0]);
    bool nonzero = condition[0] || (step->sources[0].span == UINT32_MAX && condition[1]);
    if (run_busy(wave, step->sources[0]) || wave->is_attended)
        nonzero = branch_with_care(wave, step, nonzero);
    return run_go_to(wave, step, targets[nonzero]);
}

const run_step *run_end_step(run_wave *wave, const run_step *step)
{
    wave->budget -= step->number;
    wave->state = WAVE_ENDED;
    RUN_NOTIFY(wave_ends, wave);
    run_land_all(wave);
    run_barrier_leave(wave);
    return NULL;
}

const run_step *run_report_step(run_wave *wave, const run_step *step)
{
    RUN_NOTIFY(executed, wave, step->insn);
    return step + 1;
}

const run_step *run_obstacle_step(run_wave *wave, const run_step *step)
{
    RUN_NOTIFY(halts, wave, step->insn, RUN_MEETS_OBSTACLE);
    return run_refusal_step(wave, step);
}

const run_step *run_refusal_step(run_wave *wave, const run_step *step)
{
    bool has_place = step->insn->effects.size || !wave->jumped_from;
    return run_fail(wave, has_place ? step->insn : wave->jumped_from, "%s",
                    (const char *)step->detail);
}
