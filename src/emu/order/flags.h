/*
 * Release and acquire patterns. A flag is an address that a write has released something at. What
 * it holds goes to each strong read of it, and lasts until a write that is no atomic replaces it.
 *
 * What other groups may take is kept with the flag. What only the writer's block or cluster may
 * take is kept by the group, and goes when that ends.
 */
#pragma once

#include "emu/memory/races.h"

struct run_flag {
    run_flag *next, *next_in_pool;
    uint64_t bytes;  /* of its line */
    uint64_t chain;  /* names the write that started its chain of atomics; or 0 if it has none */
    run_stamp write; /* the latest */
    run_remotes released;
};

/* Tells whether a visit that has begun may release or acquire. */
bool run_may_be_flag(run_visit *visit);

/* Tells whether a release that was skipped, to save time, may be what orders the two accesses. */
bool run_may_lack_order(const run_race *race);

/* Does what one piece does to the flags of its line. Returns false if there is no memory. */
bool run_pass_flags(run_visit *visit, const run_piece *piece, run_history *writes);

/* Where a strong read acquires only as it lands, this is its operation's late function. */
void run_acquire_landed(run_wave *wave, run_pending *read);

void run_flags_clear(run_group *group);

/* For a barrier between groups that is not in memory. The caller guards it against other threads.
 */
void run_release_to_device(run_wave *wave, run_remotes *to);
void run_acquire_from_device(run_wave *wave, const run_remotes *from);
