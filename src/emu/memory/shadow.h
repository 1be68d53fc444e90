/*
 * The shadow of an allocation: for each word, the stamp of its last writer and that of a reader.
 * Writers and readers are kept apart, each at the coarsest of three levels that loses nothing:
 *
 *     range   One stamp for a page of 4 KiB, if its lines went to consecutive threads of a launch.
 *     line    One stamp for each 64 bytes, with the set of the words that it stands for.
 *     word    One stamp for each word of a line.
 *
 * A shadow takes memory only for the pages that are touched, and gives all of it back once the
 * launches that touched it have been awaited.
 */
#pragma once

#include "emu/memory/stamp.h"

/* The memory of a device's shadows. It has to outlast them. */
typedef struct run_shadow_pool run_shadow_pool;
typedef struct run_shadow run_shadow;

run_shadow_pool *run_shadow_pool_new(void);
void run_shadow_pool_free(run_shadow_pool *self);

/* Empties the shadows that no launch after this one has opened. No cursor may be open. */
void run_shadow_expire(run_shadow_pool *self, uint64_t horizon);

/* For an allocation of this size. Returns NULL if there is no memory. */
run_shadow *run_shadow_new(run_shadow_pool *pool, uint64_t size);
void run_shadow_free(run_shadow *self);

/* The bytes that all shadows of its pool hold, with those kept for the next launch. */
size_t run_shadow_memory(const run_shadow *self);

typedef enum { RUN_WRITERS, RUN_READERS } run_side;

enum { RUN_ALL_WORDS = (1 << RUN_LINE_WORDS) - 1 };

/* The writers or the readers of one line. */
typedef struct {
    union {
        run_stamp stamp;
        run_stamp *by_word; /* once it is split */
    };
    uint16_t words;   /* the set of those that have a stamp; all, once it is split */
    uint16_t by_many; /* the set of those whose stamp has and_other_groups, until it is split */
    bool is_split;
} run_line;

static inline run_stamp run_stamp_of_word(const run_line *line, unsigned word)
{
    if (line->is_split)
        return line->by_word[word];
    if (!(line->words >> word & 1))
        return (run_stamp){0};
    run_stamp stamp = line->stamp;
    stamp.and_other_groups = line->by_many >> word & 1;
    return stamp;
}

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

/* Tells, with no lock, that several groups of this launch have read each word and none wrote one.
 */
bool run_shadow_is_widely_read(const run_shadow_cursor *self);

/*
 * The functions below need the lock, which also covers writes to the allocation's own bytes. It is
 * held until the cursor leaves the page or is closed.
 */
void run_shadow_lock(run_shadow_cursor *self);

/* Tells whether the line has a stamp of either side. */
bool run_shadow_is_touched(const run_shadow_cursor *self);

void run_shadow_get(const run_shadow_cursor *self, run_side side, run_line *line);

/* Replaces a line. Neither the old nor the new may be split. Returns false if there is no memory.
 */
bool run_shadow_put(run_shadow_cursor *self, run_side side, const run_line *line);

/* Gives the stamps of the line's words, to be changed in place; or NULL if there is no memory. */
run_stamp *run_shadow_split(run_shadow_cursor *self, run_side side);
