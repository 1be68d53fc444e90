/*
 * A sweep runs one step for several consecutive waves of a group, with one call of its lane
 * operation. That is possible because the waves' registers lie at equal distances in one block:
 *
 *     wave 0: uniform registers | row 0 | row 1 | ... | temporaries | padding
 *     wave 1: uniform registers | row 0 | row 1 | ... | temporaries | padding
 *
 * A sweep steps from wave to wave by the program's wave_stride, and by 0 through a constant. Making
 * each register's lanes contiguous instead would make every offset, pair and constant depend on the
 * size of the block, and would put the registers of a wave that runs alone in a few cache sets.
 */
#pragma once

#include "emu/state.h"

/*
 * Tells whether the step is a plain computation in each of the waves: in all lanes, in the host's
 * floating-point mode, and on registers that have no taint and nothing in flight.
 */
bool run_can_sweep(const run_wave *first, size_t count, const run_step *step);

/* For a step of which the above holds. Nothing but the result's registers changes. */
void run_sweep(run_wave *first, size_t count, const run_step *step);
