/* Works out which bits of a lane operation's result depend on the undefined bits of its sources. */
#pragma once

#include "emu/state.h"

/*
 * Gives the taint of each word of the result, in these lanes of a step that is not uniform.
 * Returns false if it has nothing to add to the rules of taint.c, which follow halves of words.
 */
bool run_follow_undefined_bits(run_wave *wave, const run_step *step, uint64_t lanes,
                               run_taint taints[2]);
