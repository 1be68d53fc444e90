/* The memory of a workgroup and its waves, which a worker uses for one group after another. */
#pragma once

#include "emu/state.h"

run_group *run_group_new(run_worker *worker);
void run_group_free(void *data);

/* Puts each wave in its launch state, at the first step. */
void run_group_start(run_group *group, uint32_t number, const run_step *first);

/* Aligned to a cache line. block is what to free. */
void *run_aligned_zeros(size_t size, void **block);
