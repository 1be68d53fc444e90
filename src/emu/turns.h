/* Runs the waves of one group in turns, and stops a launch that cannot go on. */
#pragma once

#include "emu/state.h"

/* Runs until the group ends, or until it waits for another or could be doing so. */
run_group_status run_advance(run_group *group);

/* Tells whether its last slice has made ordinary stores, and other ones than the slice before. */
bool run_has_stored_anew(const run_group *group);

/* Stops the launch because of this group, unless an earlier group has stopped it. */
void run_stop_launch(run_launch *launch, uint32_t group, const run_insn *insn, ifl_status status,
                     const char *failure);

/*
 * A turn of costly steps, such as MMAs, may take many seconds, so each of them asks this first. If
 * it gives true, the step returns NULL, and the turn ends before it.
 */
bool run_yields_to_cancellation(run_wave *wave, const run_step *step);
