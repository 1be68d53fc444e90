/*
 * Where the size of the workgroup is not stated, a finding has to hold at every plausible size.
 * A size is plausible if the kernel then stays inside its shared memory, uses nothing that it has
 * not written, and does not hang; if no size is, all of them count.
 */
#pragma once

#include "run/dry.h"

/* The workgroups along each axis of a dry run's grid. */
enum { MADE_UP_GRID = 4 };

/* A double, so that it cannot overflow. The last two sizes count as 1 if they are 0. */
static inline double volume_of(const uint32_t sizes[3])
{
    return (double)sizes[0] * MAX(sizes[1], 1) * MAX(sizes[2], 1);
}

typedef struct {
    const uint32_t *stated; /* zeros if it is not */
    uint32_t least, most;
    run_dry_outcome (*try_block)(void *context, const uint32_t block[3], check_results *results);
    void *context;
} block_sizes;

bool sizes_are_stated(const block_sizes *self);

/* Adds the findings that stand, and gives how many sites were resolved. */
size_t sizes_try(const block_sizes *self, check_results *results);
