#include "isa/nvidia/ptx/run/unwritten.h"

#include "emu/guide.h"
#include "emu/taint.h"

/* These registers have rows of their own, since they come into some block with a value. */
void ptx_taint_unwritten(run_wave *wave, const ptx_routine *routine, uint32_t lanes)
{
    /* In a dry run the path is made up, and the static check has judged all the possible ones. */
    if (!wave->launch->checks || run_has_guesses(wave->launch))
        return;
    for (size_t i = 0; i < routine->unwritten.count; i++) {
        const ptx_unwritten *unwritten = &routine->unwritten.items[i];
        run_value rows = ptx_rows_of_virtual(routine, unwritten->reg);
        run_origin origin = {.rule = unwritten->is_read_first ? RULE_NEVER_WRITTEN
                                                              : RULE_MAYBE_UNWRITTEN,
                             .name = ptx_register_name(routine->graph->machine, unwritten->reg)};
        run_taint taint = {.undefined = {lanes, lanes},
                           .origin = run_origin_for_register(wave, unwritten->number, origin)};
        /* A predicate is 0 or 1. */
        if (unwritten->reg == PTX_CARRY_FLAG ||
            ptx_register_of(routine->graph->machine, unwritten->reg)->bits == 1)
            taint.defined_bits = ~1U;
        for (uint32_t row = 0; row < rows.words; row++)
            run_taint_set(wave, rows.reg + row, taint, lanes);
    }
}

static const run_step *unwritten_step(run_wave *wave, const run_step *step)
{
    ptx_taint_unwritten(wave, step->detail, (uint32_t)run_lanes_of(wave, step));
    return step + 1;
}

void ptx_add_unwritten_step(ptx_translation *self)
{
    if (self->insn->routine->unwritten.count)
        nv_add_step(ptx_emitter(self), unwritten_step, self->insn->routine, RUN_NONE, RUN_NONE,
                    RUN_NONE);
}
