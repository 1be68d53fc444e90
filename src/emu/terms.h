/*
 * Code may add an argument to an index for global memory, and take it off again for shared memory.
 * So a guessed register is seen as a known part plus a numbered term. Copies, and sums with what is
 * known, keep the term. Two registers with one term differ by an amount that is no guess.
 */
#pragma once

#include "emu/state.h"

/* Gives a guessed register a term if it has none yet. Gives 0 for any other register. */
uint32_t run_term_of(run_wave *wave, uint32_t reg);

/* Gives false, with nothing changed, unless the step keeps or cancels a term. */
bool run_follow_term(run_wave *wave, const run_step *step, uint64_t lanes);
