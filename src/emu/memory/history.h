/*
 * The accesses to one line that a later one may race with. A line has two histories, so that a read
 * need not look at other reads. Most hold one stamp; the others point to a list.
 *
 * A list stays short, since a stamp loses the bytes that a later one makes redundant: a plain store
 * replaces all before it, and a thread's access replaces its own earlier ones of that kind. An
 * access is *final* once its group has ended without releasing it. It then races with whatever
 * conflicts with it, so one final stamp does for all that come after it.
 */
#pragma once

#include "emu/memory/stamp.h"
#include "emu/state.h"

typedef enum {
    RUN_WRITES, /* in the order in which they took effect, with the reads that observed them */
    RUN_READS,
    RUN_SIDES,
} run_side;

typedef struct run_flag run_flag;

typedef struct run_stamp_list {
    uint32_t count, capacity;
    /* Of the stamps that are not coherent: their bytes, and their latest time. */
    uint64_t incoherent_bytes;
    uint32_t incoherent_time;
    uint32_t last_group; /* that added to it */
    /* Accesses to these bytes were left out for lack of room. */
    uint64_t forgotten_bytes;
    union {
        run_flag *flags;
        struct run_stamp_list *next_free;
    };
    bool has_observers; /* so the order of its stamps matters */
    run_stamp items[];
} run_stamp_list;

/* A zeroed one is empty. */
typedef union {
    uint64_t bytes; /* that have a stamp, and perhaps more */
    run_stamp only;
    struct {
        uint64_t bytes;
        uint32_t no_time; /* 0, which no stamp has */
        run_stamp_list *list;
        uint64_t final_bytes; /* that have a final plain read, or a final coherent write */
    } many;
} run_history;

static inline run_stamp_list *run_list_of(const run_history *self)
{
    return self->only.time ? NULL : self->many.list;
}

/* Oldest first. */
typedef struct {
    run_stamp *first, *end;
} run_stamps;

static inline run_stamps run_stamps_of(run_history *self)
{
    run_stamp_list *list = run_list_of(self);
    if (list)
        return (run_stamps){list->items, list->items + list->count};
    return (run_stamps){&self->only, &self->only + (self->only.time != 0)};
}

/* The memory of lists and flags. One thread at a time takes from a pool, and may give back to it
 * what came from another that lasts as long. */
run_history_pool *run_history_pool_new(void);
void run_history_pool_reset(run_history_pool *self);
void run_history_pool_free(run_history_pool *self);
size_t run_history_pool_size(const run_history_pool *self);

/* What adding a stamp depends on. */
typedef struct {
    run_history_pool *pool;
    /* The stamp's wave has told nobody of its accesses since, so those are alike to all others. */
    uint32_t epoch_start;
    uint32_t floor; /* stamps up to this time are of no more use */
    bool lanes_are_threads;
    /* Loads that are in flight may share a stamp, which then lands with the first of them. */
    bool merges_loads;
} run_keeping;

/* Returns false if there is no memory. */
bool run_history_add_to_others(run_history *self, const run_stamp *stamp,
                               const run_keeping *keeping);

static inline bool run_history_add(run_history *self, const run_stamp *stamp,
                                   const run_keeping *keeping)
{
    if (self->bytes || run_list_of(self))
        return run_history_add_to_others(self, stamp, keeping);
    self->only = *stamp;
    return true;
}

/* Takes bytes from every stamp. */
void run_history_remove(run_history *self, uint64_t bytes, run_history_pool *pool);

/* After the caller has taken bytes from some stamps. */
void run_history_tidy(run_history *self, run_history_pool *pool);

bool run_is_final(const run_launch *launch, const run_stamp *stamp);

/* Merges the final stamps, which often leaves only one. */
void run_history_seal(run_history *self, run_side side, const run_launch *launch,
                      run_history_pool *pool);

/* Gives NULL if there is no memory. The flag is zeroed, but for its links. */
run_flag *run_history_add_flag(run_history *self, run_history_pool *pool);
