/*
 * What shadow memory keeps of the part of one access that falls in a line of 64 bytes.
 *
 * A stamp names the lane of each of its bytes, in one of two ways. Lanes that lie stride bytes
 * apart have byte b of the line at lane + (b + phase) / stride. Lanes that share one address are
 * lane and its mates. Lanes that lie in any other way take several stamps, unless they are not
 * threads; then the stamp has no lane.
 *
 * It needs no bits for its launch or stream, which emu/epochs.h finds from the group.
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
    RUN_BEFORE_SWAP,   /* a plain load whose value a compare-and-swap may check */
    RUN_VOLATILE_DATA, /* a store, or a load of data */
    RUN_TESTING,       /* a volatile load that only decides a branch */
    RUN_SIGNALLING,    /* a poll, or an atomic load or store */
    RUN_COMBINING,     /* this and the rest are atomics */
    RUN_EXCHANGING,
    RUN_COMPARING, /* a compare-and-swap */
} run_strength;

enum {
    RUN_LINE = 64, /* in bytes */
    RUN_NO_LANE = MOST_LANES,
    RUN_MOST_WAVES = 256, /* in a group */
    /* A run that would pass one of these two fails. */
    RUN_LAST_TIME = INT32_MAX,
    RUN_LAST_SITE = (1 << 18) - 1,
    RUN_LAST_GROUP = INT32_MAX, /* numbers start again before they pass this */
};

/* The cache of another wave of the writer's group, that of another group, or a read-only one. */
enum { RUN_COPY_IN_GROUP = 1, RUN_COPY_IN_DEVICE = 2, RUN_COPY_READ_ONLY = 4 };

typedef struct {
    uint64_t bytes; /* the set of those of its line */
    uint32_t time;  /* its group's, which is never 0 */
    uint32_t group; /* its number on the device */
    uint32_t mates; /* a set of lanes */
    uint8_t lane;   /* or RUN_NO_LANE, if the whole wave makes the access as one */
    int8_t stride;  /* 0 for one address; negative if the lanes fall as the addresses rise */
    uint8_t phase;
    uint8_t wave;

    /* The rest is the same for all that one execution of an instruction does. */
    uint32_t site : 18;
    uint32_t track : 4, strength : 3, scope : 3, semantics : 3;
    uint32_t writes : 1;
    uint16_t signal; /* on the signalled track */
    /* It is a strong read whose value is used, or such an atomic. */
    bool observes : 1;
    /* It is strong, has the widest scope that matters, and so races with no other that is too. */
    bool is_coherent : 1;
    /* It stores what another, unordered, had stored there. */
    bool repeats : 1;
    /* It stands for accesses of several waves that race with everything, or of several groups. */
    bool has_many_waves : 1, has_many_groups : 1;
    bool is_tensor_map : 1; /* it reads one */
    bool keeps_value : 1;   /* it is a strong store of what an ordered one had stored */
    bool gives_result : 1;  /* it is a plain load whose value is stored, or added to a sum */
    uint8_t old_copies;     /* of a write: where reads have left the bytes that it replaces */
} run_stamp;

_Static_assert(sizeof(run_stamp) == 32, "stamps are compared as bytes, so they have no holes");
_Static_assert(RUN_MOST_WAVES <= 1 << 8, "a stamp must hold every wave");
_Static_assert(IR_MAX_TRACKS <= 1 << 4, "a stamp must hold every track");
_Static_assert(RUN_COMPARING < 1 << 3, "a stamp must hold every strength");
_Static_assert(RUN_SCOPE_SYSTEM < 1 << 3 && RUN_ACQ_REL < 1 << 3, "a stamp must hold an ordering");

static inline bool run_is_strong(const run_stamp *stamp)
{
    return stamp->strength >= RUN_VOLATILE_DATA;
}

static inline bool run_is_atomic(const run_stamp *stamp)
{
    return stamp->strength >= RUN_COMBINING;
}

/* The first lane that touched a byte of the line. */
static inline unsigned run_lane_of(const run_stamp *stamp, unsigned byte)
{
    if (!stamp->stride)
        return stamp->lane;
    int lanes_on = (int)(byte + stamp->phase) / stamp->stride;
    return (unsigned)(stamp->lane + lanes_on) % MOST_LANES;
}

/* All the lanes that did. */
static inline uint64_t run_lanes_at(const run_stamp *stamp, unsigned byte)
{
    return stamp->lane == RUN_NO_LANE ? UINT64_MAX
                                      : UINT64_C(1) << run_lane_of(stamp, byte) | stamp->mates;
}

/* Tells whether two stamps have the same lanes at each byte. */
static inline bool run_have_same_lanes(const run_stamp *a, const run_stamp *b)
{
    return a->lane == b->lane && a->stride == b->stride && a->phase == b->phase &&
           a->mates == b->mates;
}
