/* Who last touched each word, and whether a new access races with that. */
#pragma once

#include "emu/memory/access.h"
#include "emu/order.h"

/* From RUN_VOLATILE on, accesses are strong. Only two strong ones may go unordered. */
typedef enum {
    RUN_PLAIN,
    RUN_REPEAT,    /* wrote what another, unordered, had just written */
    RUN_VOLATILE,  /* a store, or a load of data */
    RUN_TESTING,   /* a volatile load that only decides a branch */
    RUN_COHERENT,  /* a poll, or an atomic load or store */
    RUN_COMBINING, /* this and the rest are atomics */
    RUN_EXCHANGING,
    RUN_COMPARING, /* a compare-and-swap */
} run_strength;

enum { RUN_LAST_TIME = (1 << 29) - 1, RUN_LAST_SITE = (1 << 18) - 1 };

/* One access to one word. A time of 0 stands for none. */
typedef struct {
    uint32_t time : 29, track : 3;
    /* In shared memory, group is the signal on the signalled track, and otherwise 1 + lane or 0. */
    uint32_t group : 29, strength : 3;
    uint32_t site : 18, wave : 8, bytes : 4, and_other_groups : 1;
    uint32_t is_store : 1; /* though it is kept in the place of a reader */
} run_stamp;

/* An access as it is being checked. */
typedef struct {
    run_wave *wave;
    const run_access *access;
    run_stamp stamp;
    const run_region *region; /* NULL for shared memory */
    /* Each earlier place counts once for the whole wave. */
    uint32_t last_reported;
    bool by_lane;    /* each lane leaves its own stamp */
    uint64_t origin; /* the offset in the region that the access's own offsets count from */
} run_visit;

run_visit run_begin_visit(run_wave *wave, const run_access *access, const run_region *region);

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

static inline bool run_is_strong(run_stamp stamp)
{
    return stamp.strength >= RUN_VOLATILE;
}

static inline bool run_is_atomic(run_stamp stamp)
{
    return stamp.strength >= RUN_COMBINING;
}

/* Whether what the access reads may be a flag, which orders it after the flag's writer. */
static inline bool run_reads_flag(const run_operation *operation)
{
    if (operation->kind == RUN_LOAD)
        return operation->coherent && operation->purpose != RUN_MOVES_DATA;
    return operation->returns && operation->purpose != RUN_ONLY_UPDATES;
}

/* A load that races with nothing need not be remembered. */
static inline bool run_leaves_stamp(const run_visit *visit)
{
    return visit->stamp.strength != RUN_COHERENT || run_machine_of(visit->wave)->marks_atomics;
}

/* After an access: takes in what the group's atomics have passed on, if the access may do so. */
void run_finish_visit(const run_visit *visit);

static inline bool run_same_wave(run_stamp a, run_stamp b)
{
    return a.group == b.group && a.wave == b.wave;
}
