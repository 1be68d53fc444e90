/*
 * The shadow of an allocation: the two histories of each line. Each side of a page of 4 KiB is kept
 * at the coarsest of three levels that loses nothing:
 *
 *     range   One stamp for the page, if its lines went to consecutive threads of a launch.
 *     line    One stamp for each line.
 *     list    Several for a line, as history.h has them.
 *
 * A shadow takes memory only for the pages that are touched, and gives all of it back once the
 * launches that touched it have been awaited.
 */
#pragma once

#include "emu/memory/history.h"

/* The memory of a device's shadows. It has to outlast them. */
typedef struct run_shadow_pool run_shadow_pool;

run_shadow_pool *run_shadow_pool_new(void);
void run_shadow_pool_free(run_shadow_pool *self);

/* Empties the shadows that no launch after this one has opened. No cursor may be open. */
void run_shadow_expire(run_shadow_pool *self, uint64_t horizon);

/* For an allocation of this size. Returns NULL if there is no memory. */
run_shadow *run_shadow_new(run_shadow_pool *pool, uint64_t size);
void run_shadow_free(run_shadow *self);

/* The bytes that all shadows of its pool hold, with those kept for the next launch. */
size_t run_shadow_memory(const run_shadow *self);

/*
 * Gives one thread of one launch a pool for the lists of any of the device's shadows, or NULL if
 * there is no memory. It lasts until all shadows are empty.
 */
run_history_pool *run_shadow_lend_pool(run_shadow *self);

/* What a shadow needs to know of the launch that uses it. */
typedef struct {
    uint64_t number;
    uint16_t lanes, wave_count; /* of a wave, and of a group */
    bool has_threads;           /* it runs on several of the host's */
} run_shadow_user;

/* A thread's place in a shadow, during one access. Only shadow.c changes its members. */
typedef struct {
    run_shadow *shadow;
    run_shadow_user user;
    struct run_shadow_page *page;
    uint64_t page_number;
    unsigned line;
    bool is_locked;
} run_shadow_cursor;

void run_shadow_open(run_shadow_cursor *self, run_shadow *shadow, run_shadow_user user);
void run_shadow_close(run_shadow_cursor *self);

/* Starts to bring into the host's cache what these lanes, at offsets from origin, will need. */
void run_shadow_prefetch(const run_shadow *shadow, uint64_t origin, const uint32_t *offsets,
                         uint64_t lanes);

/* Moves to the line that has this offset. Returns false if there is no memory. */
bool run_shadow_seek(run_shadow_cursor *self, uint64_t offset);

/* Tells, with no lock, that the line has been sealed in this launch, and that none has written it.
 */
bool run_shadow_is_sealed(const run_shadow_cursor *self);

/*
 * The functions below need the lock, which also covers writes to the allocation's own bytes. It is
 * held until the cursor leaves the page or is closed.
 */
void run_shadow_lock(run_shadow_cursor *self);

/* Tells whether the line has a stamp of either side. */
bool run_shadow_is_touched(const run_shadow_cursor *self);

bool run_shadow_is_written(const run_shadow_cursor *self);

/* Gives the history itself if it has a place of its own, and otherwise a copy of it in room. */
run_history *run_shadow_get(const run_shadow_cursor *self, run_side side, run_history *room);

/* For a history that has a new stamp. Returns false if there is no memory. */
bool run_shadow_put(run_shadow_cursor *self, run_side side, const run_history *history);

/* Says that a final read covers the whole line, so that no other read need be kept. */
void run_shadow_seal(run_shadow_cursor *self);
