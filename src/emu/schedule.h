/* Runs a launch: its groups on several threads, as many at a time as a GPU would hold. */
#pragma once

#include "emu/state.h"

/*
 * Keeps the members that the caller has set; the rest must be zero. A launch with no cancellation
 * gets that of the public call under way. It takes over the reference to the program.
 */
void run_launch_init(run_launch *self, run_program *program);
void run_launch_free(run_launch *self);

/* Puts memory that belongs to the launch in one of the first slots. */
void run_set_region(run_launch *self, uint32_t number, run_region region);

/* If the group is a cluster, this counts the waves of all its blocks. */
uint32_t run_waves_in_group(const run_launch *self);

/*
 * Adds the findings to the results. Afterwards failure says why the run could not be done, or is
 * NULL. With no pool it uses the caller's thread alone. A launch may be executed again.
 */
void run_execute(run_launch *self, thread_pool *pool, diagnostic_list *results);

/* For the first worker, once it has run for as long as waking the others would take. */
void run_invite_helpers(run_worker *worker);
