/* What belongs to a warp as a whole: its special registers and its votes. */
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/tesla/run/translate.h"

enum { PHYSID_WARP_SHIFT = 8, LEAST_TICKS = 32 };

void tesla_start_specials(run_wave *wave)
{
    wave->words[TESLA_CLOCK] = wave->words[TESLA_EVENTS] = 0;
    wave->words[TESLA_PHYSID] = wave->index << PHYSID_WARP_SHIFT;
    for (uint32_t reg = TESLA_CLOCK; run_has_guesses(wave->launch) && reg <= TESLA_EVENTS; reg++)
        run_taint_set(wave, reg, (run_taint){.guessed = UINT32_MAX}, UINT64_MAX);
}

/* Time passes faster with each look at it, so that a loop which waits for a deadline ends soon. */
static const run_step *clock_step(run_wave *wave, const run_step *step)
{
    tesla_warp *warp = wave->own;
    wave->words[TESLA_CLOCK] +=
        LEAST_TICKS + warp->clock_reads++ + (uint32_t)run_take_elapsed(wave);
    return step + 1;
}

run_value tesla_read_special(tesla_translation *self, uint32_t number)
{
    if (number == TESLA_PHYSID_REGISTER)
        return DO(or_32, run_register(TESLA_PHYSID, 1), run_lane_numbers(self->builder));
    if (number != TESLA_CLOCK_REGISTER)
        return run_register(TESLA_EVENTS, 1);
    run_add(self->builder, clock_step, NULL);
    return run_register(TESLA_CLOCK, 1);
}

void tesla_vote(tesla_translation *self)
{
    run_value ballot = run_register(self->mask, 1);
    tesla_set_truth(self, self->insn->result.value,
                    self->insn->variant == TESLA_ALL
                        ? DO(eq_u32, ballot, run_register(TESLA_ACTIVE, 1))
                        : DO(nonzero_32, ballot),
                    TESLA_ACTIVE);
}
