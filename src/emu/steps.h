/* The steps that the builder adds. */
#pragma once

#include "emu/state.h"

run_function run_uniform_step, run_unmasked_step, run_masked_step;
run_function run_fill_step, run_ballot_step, run_expand_step, run_shuffle_step, run_pick_step;

/* detail is one target, or two for a branch; number counts the block's instructions. */
run_function run_jump_step, run_indirect_step, run_branch_step, run_end_step;

/* Tells the launch's observers of the instruction. */
run_function run_report_step;

/* detail is the message. */
run_function run_refusal_step;

/* The same, for an instruction that the static checks report as unchecked. */
run_function run_obstacle_step;

static inline uint32_t run_busy_in(const run_wave *wave, const run_step *step)
{
    return run_busy(wave, step->result) | run_busy(wave, step->sources[0]) |
           run_busy(wave, step->sources[1]) | run_busy(wave, step->sources[2]);
}

/* The floating-point mode of a lane operation, which is 0 if it is the host's. */
static inline unsigned run_mode_of(const run_wave *wave, const run_step *step)
{
    return step->mode | (wave->mode & step->modes_heeded);
}

/* Translates the block if no launch has, and notes that this one has reached it. */
const run_step *run_reach_block(run_worker *worker, run_target *target);

static inline const run_step *run_first_step(run_wave *wave, run_target *target)
{
    run_worker *worker = wave->group->worker;
    if (target->number < worker->reached_capacity && worker->has_reached[target->number])
        return atomic_load_explicit(&target->first, memory_order_relaxed);
    return run_reach_block(worker, target);
}

/* Leaves a block by its last step, for next or for the end of the wave's turn. */
static inline const run_step *run_go_on(run_wave *wave, const run_step *last, const run_step *next)
{
    wave->last_examined = NULL;
    wave->budget -= last->number;
    if (wave->budget > 0)
        return next;
    wave->resume = next;
    return NULL;
}

static inline const run_step *run_go_to(run_wave *wave, const run_step *last, run_target *target)
{
    return run_go_on(wave, last, run_first_step(wave, target));
}
