/* A group's shared memory. */
#pragma once

#include "emu/state.h"

/* Returns false if there is not enough memory. It needs to be freed either way. */
bool run_shared_init(run_group *group, const run_launch *launch);
void run_shared_reset(run_group *group);
void run_shared_free(run_group *group);

/* For a dry run that has skipped writes: from now on, whatever is read counts as guessed. */
void run_shared_forget(run_group *group);
