/*
 * The levels of order. Each keeps time in its own way, so a check finds the highest level at which
 * two accesses differ, and asks only that one:
 *
 *     stream   Only a flag orders two launches of different streams, until the host awaits the
 * first. launch   A stream's launches follow each other, and all follow those behind the horizon.
 *     group    A clock has a map from other groups to what it knows of them (order/remote.h).
 *     wave     It has a time for each wave of its own group, and each track (order/clock.h).
 *     lane     It has one for each lane, of the waves that are only partly known.
 *
 * A group is a block, or a cluster of blocks. A device numbers the groups of its launches one after
 * another, so the group in a stamp also tells its launch.
 *
 * Today the runtime awaits each launch. Before it holds the horizon back, a plain store has to keep
 * the stamps of launches that it follows, since another stream may not follow them; and a kernel
 * has to release its flags even if it reads none itself (run_machine's reads_flags).
 */
#pragma once

#include "emu/memory/stamp.h"
#include "emu/program.h"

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

/* The launch of a group, or NULL if that has been awaited. */
const run_epoch *run_epoch_of(const run_epochs *self, uint32_t group);

static inline bool run_epoch_has(const run_epoch *launch, uint32_t group)
{
    return group - launch->first_group < launch->group_count;
}

/* Tells whether the launch that runs follows all that a group has done. */
static inline bool run_is_bygone(const run_epochs *self, const run_epoch *launch, uint32_t group)
{
    if (run_epoch_has(launch, group))
        return false;
    const run_epoch *other = run_epoch_of(self, group);
    return !other || other->stream == launch->stream;
}
