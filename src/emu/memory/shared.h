/* A group's shared memory. */
#pragma once

#include "emu/state.h"

/* Returns false if there is not enough memory. It needs to be freed either way. */
bool run_shared_init(run_group *group, const run_launch *launch);
void run_shared_reset(run_group *group);
void run_shared_free(run_group *group);

/* Some writes were skipped, so the stamps up to now may not be those of the last writers. */
void run_shared_forget(run_group *group);
