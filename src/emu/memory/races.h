/* Who last touched each word, and whether a new access races with that. */
#pragma once

#include "emu/memory/access.h"
#include "emu/order.h"

/* An access as it is being checked. */
typedef struct {
    run_wave *wave;
    const run_access *access;
    run_stamp stamp;
    const run_region *region; /* NULL for shared memory */
    /* Each earlier place counts once for the whole wave. */
    uint32_t last_reported;
    bool by_lane;    /* a stamp names the lane that touched its word */
    uint64_t origin; /* the offset in the region that the access's own offsets count from */
} run_visit;

run_visit run_begin_visit(run_wave *wave, const run_access *access, const run_region *region);

static inline run_level run_level_of_stamp(const run_visit *visit, run_stamp other)
{
    const run_launch *launch = visit->wave->launch;
    return visit->region ? run_level_between(launch->epochs, &launch->epoch, visit->stamp, other)
                         : run_level_in_group(visit->stamp, other);
}

/* The number within this launch of the group that left a stamp in global memory. */
static inline uint32_t run_group_of(const run_launch *launch, run_stamp stamp)
{
    return stamp.group - launch->epoch.first_group;
}

/* The lanes of a wave count as ordered here. The checks below look at them where they can. */
run_verdict run_order_of_stamp(const run_visit *visit, run_stamp other);

/* Reports a race with the earlier access, if there is one, and gives the verdict. */
run_verdict run_check_read(run_visit *visit, run_stamp writer, uint32_t address, unsigned lane);
void run_check_write_after_read(run_visit *visit, run_stamp reader, uint32_t address,
                                unsigned lane);

/* Before a store to memory that starts at bytes: reports two of its lanes that share an address. */
void run_check_store_of_lanes(const run_visit *visit, const uint32_t *offsets, uint64_t lanes,
                              const uint8_t *bytes);

/* For a read on a proxy track, of what is ordered before it. */
void run_check_fence(run_visit *visit, run_stamp writer, uint32_t address);

/* Tells whether this is a harmless repeat. */
bool run_check_write(run_visit *visit, run_stamp writer, bool changes, uint32_t address,
                     unsigned lane);

/* Whether what the access reads may be a flag, which orders it after the flag's writer. */
static inline bool run_reads_flag(const run_operation *operation)
{
    if (operation->kind == RUN_LOAD)
        return run_is_strong_ordering(operation->ordering) && operation->purpose != RUN_MOVES_DATA;
    return operation->returns && operation->purpose != RUN_ONLY_UPDATES;
}

/* A load that races with nothing need not be remembered. */
static inline bool run_leaves_stamp(const run_visit *visit)
{
    return visit->stamp.strength != RUN_SIGNALLING || run_machine_of(visit->wave)->marks_atomics;
}

/* After an access: takes in what the group's atomics have passed on, if the access may do so. */
void run_finish_visit(const run_visit *visit);
