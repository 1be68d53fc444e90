/* Judges a launch in which every resident group waits for another. */
#pragma once

#include "emu/state.h"

/*
 * For the one thread that still runs, with the resident groups in order. Runs each on until one
 * gets further, as a loop with a timeout does. If none does, reports that and stops the launch.
 */
void run_resolve_stall(run_group *const *groups, size_t count);
