/*
 * Chooses the workgroup sizes for a kernel's dry runs, and which of their findings stand. A size
 * comes from the kernel, the options or a launch in the source. Failing those, sizes are tried in
 * turn, and those that the kernel is plainly not written for are left out.
 */
#pragma once

#include "analysis/dry/dry.h"

/* The workgroups along each axis of a dry run's grid. */
enum { MADE_UP_GRID = 4 };

/* A double, so that it cannot overflow. The last two sizes count as 1 if they are 0. */
static inline double volume_of(const uint32_t sizes[3])
{
    return (double)sizes[0] * MAX(sizes[1], 1) * MAX(sizes[2], 1);
}

typedef struct {
    uint32_t block[3];
    bool has_shared_bytes;
    uint32_t shared_bytes;           /* the dynamic shared memory */
    const run_source_launch *source; /* NULL unless the launch stands in the source */
} dry_launch;

typedef struct {
    const dry_launch *items;
    size_t count;
    bool are_all_known; /* no other launch of the kernel was seen */
} dry_launches;

typedef struct {
    const ifl_options *options;
    run_launch *launch;
    run_dry_plan *plan;
    const uint32_t *required; /* the size that the kernel requires: NULL or zeros for none */
    dry_launches in_source;
    uint32_t most_threads;
    unsigned axes; /* how many of a thread's ids the kernel may read */
    /* On the first axis. A kernel that does not may be written for one thread, or one group. */
    bool tells_threads_apart, tells_groups_apart;
    bool uses_flags; /* in global memory; or atomics there whose scope is narrow */
    /* Where its shared variables end, as far as the code says. */
    const uint32_t *variable_ends;
    size_t variable_count;
    /* Sets up launch and plan, once the launch has its block; or NULL. */
    void (*prepare)(void *context, const dry_launch *wanted);
    void *context;
} dry_kernel;

/*
 * Adds the findings that stand, and adds to the summary's counts of the dry run. Gives how many
 * bytes of shared memory the kernel is seen to need.
 */
uint32_t sizes_check(const dry_kernel *self, diagnostic_list *results, ifl_summary *summary);
