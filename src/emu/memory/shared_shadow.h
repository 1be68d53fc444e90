/*
 * The shadow of a group's shared memory. Beside the histories of its lines it has a log of reads
 * and one of stores. A logged access gets into the histories only if one that is not behind the
 * floor comes near it; most are dropped after the next barrier instead.
 */
#pragma once

#include "emu/memory/races.h"

typedef struct run_access_log run_access_log;

/* The one store that matters for a word, if a plain store of all of it came last; or else zeros. */
typedef struct {
    uint32_t lane : 7, wave : 8, track : 4, signal : 12;
    uint32_t exists : 1;
} run_sole_writer;

struct run_shared {
    /* By word. */
    uint32_t *written;        /* when, or UINT32_MAX if a byte is unwritten or undefined */
    uint32_t *touched;        /* the latest time of a write, or of a read in the histories */
    uint32_t *previous;       /* the value before the last write */
    run_sole_writer *writers; /* valid for words that have been written */

    run_history (*lines)[RUN_SIDES];
    uint32_t lines_used; /* those from here on are empty */
    run_history_pool *pool;
    run_access_log *reads, *stores;
};

/* size is a multiple of RUN_LINE. Gives NULL if there is no memory. */
run_shared *run_shared_shadow_new(size_t size);
void run_shared_shadow_free(run_shared *self);

/* No word past so many bytes has changed. */
void run_shared_shadow_reset(run_shared *self, size_t used);

static inline run_line run_shared_line(run_shared *self, uint32_t start)
{
    run_history *sides = self->lines[start / RUN_LINE];
    self->lines_used = MAX(self->lines_used, start / RUN_LINE + 1);
    return (run_line){.sides = {&sides[RUN_WRITES], &sides[RUN_READS]}};
}

static inline run_sole_writer run_sole_writer_of(const run_stamp *store)
{
    return (run_sole_writer){
        .wave = store->wave, .track = store->track, .signal = store->signal, .exists = true};
}

/*
 * Gives those of the lanes that follow the sole writer of each of their words. A store also needs
 * that no read of them has been stamped since. This is the usual case where only a warp or a
 * pipeline synchronises, so that the floor stays behind.
 */
uint64_t run_lanes_after_sole_writers(const run_visit *visit, const uint32_t *offsets,
                                      uint64_t lanes);

/* The spans are of bytes. Each of these returns false if there is no memory. */

bool run_log_read(run_visit *visit, const uint32_t *offsets, uint64_t lanes, lane_span span);

/* All that has touched the store's words is behind its wave's floor. */
bool run_log_store(run_visit *visit, const uint32_t *offsets, uint64_t lanes, lane_span span);

/* Before a write: puts into the histories the logged reads that it may race with. */
bool run_stamp_logged_reads(run_visit *visit, const uint32_t *offsets, uint64_t lanes,
                            lane_span span);

/* Before any look at the histories: puts the logged stores there. */
bool run_stamp_logged_stores(run_visit *visit);
