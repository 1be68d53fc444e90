#include "isa/nvidia/common/steps.h"

#include "emu/flight.h"
#include "emu/taint.h"

run_step *nv_add_step(nv_emitter out, run_function *execute, const void *detail, run_value a,
                      run_value b, run_value c)
{
    const run_value sources[] = {a, b, c};
    run_operand operands[3] = {{0}};
    for (size_t i = 0; i < 3; i++)
        if (sources[i].words)
            operands[i] = run_operand_of(
                out.builder, run_rows(out.builder, sources[i], sources[i].words), sources[i].words);

    run_step *step = run_add(out.builder, execute, detail);
    memcpy(step->sources, operands, sizeof operands);
    step->mask = out.mask;
    return step;
}

run_taint nv_examine(run_wave *wave, const run_step *step)
{
    uint32_t busy = 0;
    run_taint taint = {0};
    for (size_t i = 0; i < 3; i++)
        busy |= run_busy(wave, step->sources[i]);
    if ((busy | busy >> 16) & RUN_IN_FLIGHT)
        run_check_in_flight(wave, step);

    for (size_t i = 0; busy && i < 3; i++)
        taint = run_taint_union(taint, run_taint_of_operand(wave, step->sources[i]));
    taint = run_taint_within(taint, run_lanes_of(wave, step));
    run_taint_use(wave, step->insn, taint, UINT64_MAX, "steers this instruction");
    return taint;
}
