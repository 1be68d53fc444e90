/*
 * What shadow memory keeps of one access. A stamp has four words, each drawn from bit 0:
 *
 *     | time 32                                                                           |
 *     | group 31                                                     | and_other_groups 1 |
 *     | site 18                                  | lane 7            | stride 7           |
 *     | wave 8 | phase 6 | bytes 4 | track 4 | strength 3 | scope 3 | semantics 3 | store 1 |
 *
 * It needs no bits for its launch or stream, which emu/epochs.h finds from the group.
 *
 * One stamp may stand for all the lanes that an access has in a line of 64 bytes. Those lie stride
 * bytes apart, so that byte b of the line belongs to lane + (b + phase) / stride. A stamp has no
 * lane if a whole wave makes the access as one, or if the lanes in one line are unevenly spaced: a
 * stamp for each word would take ten times the memory.
 */
#pragma once

#include "emu/lanes/lanes.h"
#include "emu/memory/semantics.h"
#include "ir/async.h"

#include <stdlib.h>

/*
 * The part that an access plays in a race, from its semantics and from what the code does with it.
 * From RUN_VOLATILE_DATA on, accesses are strong. Only two strong ones may go unordered.
 */
typedef enum {
    RUN_PLAIN,
    RUN_REPEAT,        /* wrote what another, unordered, had just written */
    RUN_VOLATILE_DATA, /* a store, or a load of data */
    RUN_TESTING,       /* a volatile load that only decides a branch */
    RUN_SIGNALLING,    /* a poll, or an atomic load or store */
    RUN_COMBINING,     /* this and the rest are atomics */
    RUN_EXCHANGING,
    RUN_COMPARING, /* a compare-and-swap */
} run_strength;

enum {
    RUN_LINE = 64, /* in bytes */
    RUN_LINE_WORDS = RUN_LINE / 4,
    RUN_WHOLE_WORD = 15, /* as a set of bytes */
    RUN_NO_LANE = MOST_LANES,
    RUN_MOST_WAVES = 256, /* in a group */
    /* A run that would pass one of these two fails. */
    RUN_LAST_TIME = INT32_MAX,
    RUN_LAST_SITE = (1 << 18) - 1,
    RUN_LAST_GROUP = INT32_MAX, /* numbers start again before they pass this */
};

typedef struct {
    uint32_t time; /* its group's; 0 stands for no access */

    /* In global memory, the group's number on the device. In shared memory, the access's signal. */
    uint32_t group : 31;
    uint32_t and_other_groups : 1; /* another group has read the word too */

    uint32_t site : 18;
    uint32_t lane : 7;     /* or RUN_NO_LANE */
    signed int stride : 7; /* 0 for one lane; negative if the lanes fall as the addresses rise */

    uint32_t wave : 8, phase : 6;
    uint32_t bytes : 4; /* the set of those of its word */
    uint32_t track : 4, strength : 3, scope : 3, semantics : 3;
    uint32_t is_store : 1; /* though it is kept in the place of a reader */
} run_stamp;

_Static_assert(sizeof(run_stamp) == 16, "stamps are compared as bytes, so they have no padding");
_Static_assert(RUN_NO_LANE < 1 << 7 && RUN_LINE <= 1 << 6, "a stamp must hold every lane");
_Static_assert(RUN_MOST_WAVES <= 1 << 8, "a stamp must hold every wave");
_Static_assert(IR_MAX_TRACKS <= 1 << 4, "a stamp must hold every track");
_Static_assert(RUN_COMPARING < 1 << 3, "a stamp must hold every strength");
_Static_assert(RUN_SCOPE_SYSTEM < 1 << 3 && RUN_ACQ_REL < 1 << 3, "a stamp must hold an ordering");

static inline bool run_is_strong(run_stamp stamp)
{
    return stamp.strength >= RUN_VOLATILE_DATA;
}

static inline bool run_is_atomic(run_stamp stamp)
{
    return stamp.strength >= RUN_COMBINING;
}

/*
 * Says that this lane starts at this byte of the line, and that the others lie stride bytes apart.
 * start is negative for a lane that begins in an earlier line. The stride is shorter than a line.
 */
static inline void run_set_lanes(run_stamp *stamp, unsigned lane, int start, int stride)
{
    int distance = abs(stride), lanes_before = 0;
    if (stride && start)
        lanes_before = (start > 0 ? start + distance - 1 : start) / distance; /* rounded up */
    if (stride)
        lane = (lane - (unsigned)(stride < 0 ? -lanes_before : lanes_before)) % MOST_LANES;
    stamp->lane = lane;
    stamp->stride = stride;
    stamp->phase = stride ? (unsigned)(lanes_before * distance - start) : 0;
}

/* The lane that touched a byte, at this offset in its memory. */
static inline unsigned run_lane_of(run_stamp stamp, uint64_t offset)
{
    if (!stamp.stride)
        return stamp.lane;
    int lanes_on = (int)(offset % RUN_LINE + stamp.phase) / stamp.stride;
    return (unsigned)(stamp.lane + lanes_on) % MOST_LANES;
}

static inline bool run_have_same_lanes(run_stamp a, run_stamp b)
{
    return a.lane == b.lane && a.stride == b.stride && a.phase == b.phase;
}
