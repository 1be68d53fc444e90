/* Runs a launch: groups on several threads, and the waves of each group in turns. */
#pragma once

#include "emu/state.h"

/* For a zeroed launch. It takes over the reference to the program. */
void run_launch_init(run_launch *self, run_program *program);
void run_launch_free(run_launch *self);

void run_set_region(run_launch *self, uint32_t number, run_region region);

/* Of all its blocks, if it is a cluster. */
uint32_t run_waves_in_group(const run_launch *self);

/*
 * Adds the findings to the results. Afterwards failure says why the run could not be done, or is
 * NULL. 0 threads means one for each processor. A launch may be executed again.
 */
void run_execute(run_launch *self, unsigned threads, diagnostic_list *results);
