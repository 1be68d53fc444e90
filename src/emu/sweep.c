#include "emu/sweep.h"

#include "emu/steps.h"

static bool is_row_operation(const run_step *step)
{
    return step->execute == run_unmasked_step || step->execute == run_masked_step;
}

bool run_can_sweep(const run_wave *first, size_t count, const run_step *step)
{
    if (!is_row_operation(step) && step->execute != run_uniform_step &&
        step->execute != run_fill_step)
        return false;
    for (const run_wave *wave = first; wave < first + count; wave++)
        if (run_busy_in(wave, step) || run_mode_of(wave, step) ||
            run_lanes_of(wave, step) != wave->all_lanes)
            return false;
    return true;
}

void run_sweep(run_wave *first, size_t count, const run_step *step)
{
    /* Each wave has its own uniform values, which are too few for the host's vectors. */
    if (!is_row_operation(step)) {
        for (run_wave *wave = first; wave < first + count; wave++)
            step->execute(wave, step);
        return;
    }

    size_t stride = first->program->wave_stride;
    lane_sweep sweep = {.result = run_locate(first, step->result),
                        .result_stride = stride,
                        .waves = count,
                        .lanes = first->lanes};
    for (size_t i = 0; i < 3; i++) {
        run_operand source = step->sources[i];
        bool is_absent = !source.span && !source.at;
        sweep.sources[i] = is_absent ? sweep.result : run_locate(first, source);
        sweep.source_strides[i] = source.span ? stride : 0;
    }
    first->simd->sweep[step->number](&sweep);
}
