/* Compares each piece of an access with the histories of its line, and leaves its stamp there. */
#pragma once

#include "emu/memory/history.h"
#include "emu/memory/pieces.h"
#include "emu/order/knowledge.h"

/* An access as it is being checked. */
struct run_visit {
    run_wave *wave;
    const run_access *access;
    run_stamp stamp;          /* with the lanes of the piece in hand */
    const run_region *region; /* NULL for shared memory */
    uint64_t origin;  /* the offset in the region that the access's own offsets count from */
    uint32_t start;   /* of the piece's line, from there */
    uint32_t threads; /* the set of those that make the access */
    uint32_t floor;   /* all stamps up to this time are ordered before it */
    run_keeping keeping;
    bool may_be_flag; /* it may pass order on, or take it in */

    /* The last access that was found to be ordered before all of its threads. */
    uint32_t ordered_time, ordered_group;
    uint32_t last_reported; /* each earlier place counts once for the whole wave */
    /* Of the last piece: the bytes that were read while a write to them was in flight. */
    uint64_t stale_bytes;
    bool has_repeated; /* some piece has stored what an unordered write had stored */
};

void run_begin_visit(run_visit *self, run_wave *wave, const run_access *access,
                     const run_region *region);
/* The offsets of the lanes count from address. */
void run_finish_visit(run_visit *self, uint64_t address, const uint32_t *offsets);

run_footprint run_footprint_of(const run_visit *self, const uint32_t *offsets, uint64_t lanes);

typedef struct {
    run_history *sides[RUN_SIDES];
    /* For a store: the line as it is, and as it is to be. NULL if every byte counts as changed. */
    const uint8_t *before, *after;
    bool is_logged; /* the caller keeps the read in another way */
} run_line;

enum { RUN_LACKS_MEMORY = 1 << RUN_SIDES };

/* Gives the set of the sides that have a new stamp, or RUN_LACKS_MEMORY. */
unsigned run_check_piece(run_visit *self, const run_piece *piece, const run_line *line);

/*
 * A short way for a read of a line that has no writes. Gives BIT(RUN_READS) if the history has
 * a new stamp, or RUN_LACKS_MEMORY.
 */
unsigned run_keep_reads(run_visit *self, const run_piece *pieces, unsigned count,
                        run_history *reads);

/* Whether what the access reads may be a flag, which orders it after the flag's writer. */
static inline bool run_reads_flag(const run_operation *operation)
{
    if (operation->kind == RUN_LOAD)
        return run_is_strong_ordering(operation->ordering) && operation->purpose != RUN_MOVES_DATA;
    return operation->returns && operation->purpose != RUN_ONLY_UPDATES;
}

/* A load that races with nothing need not be remembered. */
static inline bool run_leaves_stamp(const run_visit *self)
{
    return self->stamp.strength != RUN_SIGNALLING || run_machine_of(self->wave)->marks_atomics;
}

/* Two accesses that conflict, and lack some order. */
struct run_race {
    const run_visit *visit; /* of the later one */
    const run_stamp *earlier;
    run_scope distance;
    uint32_t address;            /* of one byte that shows it, as the visit's offsets count */
    unsigned lane, earlier_lane; /* at that byte; each may be RUN_NO_LANE */
};
