/*
 * The levels of order, and which of them separates two accesses. Each level keeps time in its own
 * way, so a check finds the highest level at which two accesses differ, and asks only that one:
 *
 *     stream   Nothing orders two launches of different streams, until the host awaits the first.
 *     launch   A stream's launches follow each other, and all follow those behind the horizon.
 *     group    When each group last released, and whether this one has acquired (memory/races.c).
 *     wave     A vector clock for each wave, with an entry for each wave and track (order.h).
 *     lane     When the wave's lanes last converged. Before then, they count as one thread.
 *
 * A group is a block, or a cluster of blocks. A device numbers the groups of its launches one after
 * another, so the group in a stamp also tells its launch.
 *
 * Today the runtime awaits each launch. Before it holds the horizon back, memory/global_races.c has
 * to keep the stamps that a launch follows, since another stream may not follow them.
 */
#pragma once

#include "emu/memory/stamp.h"
#include "emu/program.h"

typedef enum {
    RUN_LEVEL_NONE, /* the same lane, or one of the two accesses has no single lane */
    RUN_LEVEL_LANE,
    RUN_LEVEL_WAVE,
    RUN_LEVEL_GROUP,
    RUN_LEVEL_LAUNCH,
    RUN_LEVEL_STREAM,
} run_level;

/* One launch. Its stream and its kernel are only compared, and may be gone. */
typedef struct {
    uint64_t number; /* from 1 */
    const void *stream;
    const run_program *kernel;
    uint32_t first_group, group_count;
} run_epoch;

enum { RUN_MOST_EPOCHS = 64 };

/* The launches of a device that have not been awaited. A zeroed one is ready for use. */
typedef struct {
    uint64_t horizon; /* the launches up to this number have been awaited */
    uint64_t latest;
    run_epoch launches[RUN_MOST_EPOCHS]; /* a ring, by number */
} run_epochs;

/*
 * Gives the launch its number and those of its groups. Returns false if the table is full, or if
 * the groups' numbers would wrap. Neither can be so once all launches have been awaited.
 */
bool run_epochs_add(run_epochs *self, run_epoch *launch);

/* Moves the horizon. When it reaches the latest launch, the caller has to forget every stamp. */
void run_epochs_await(run_epochs *self, uint64_t number);

/* The launch that left a stamp in global memory, or NULL if the stamp has expired. */
const run_epoch *run_epoch_of(const run_epochs *self, run_stamp stamp);

static inline bool run_epoch_has(const run_epoch *launch, run_stamp stamp)
{
    return stamp.group - launch->first_group < launch->group_count;
}

/* Tells whether no level above that of lanes separates two stamps in global memory. */
static inline bool run_same_wave(run_stamp a, run_stamp b)
{
    return a.group == b.group && a.wave == b.wave;
}

/* For two stamps of one group, as all in shared memory are. */
static inline run_level run_level_in_group(run_stamp a, run_stamp b)
{
    if (a.wave != b.wave)
        return RUN_LEVEL_WAVE;
    bool have_lanes = a.lane != RUN_NO_LANE && b.lane != RUN_NO_LANE;
    return have_lanes && !run_have_same_lanes(a, b) ? RUN_LEVEL_LANE : RUN_LEVEL_NONE;
}

/* For two stamps in global memory, of which own is of the launch that runs. */
static inline run_level run_level_between(const run_epochs *self, const run_epoch *launch,
                                          run_stamp own, run_stamp earlier)
{
    if (earlier.group == own.group)
        return run_level_in_group(own, earlier);
    if (run_epoch_has(launch, earlier))
        return RUN_LEVEL_GROUP;
    const run_epoch *other = run_epoch_of(self, earlier);
    return other && other->stream != launch->stream ? RUN_LEVEL_STREAM : RUN_LEVEL_LAUNCH;
}
