/* The regions that all groups share, and each wave's private memory. */
#pragma once

#include "emu/memory/access.h"
#include "emu/memory/heap.h"

/* Returns NULL if none of the launch's own regions starts at this high word. */
static inline run_region *run_region_at(const run_launch *launch, uint32_t high)
{
    uint32_t number = high >> RUN_REGION_SHIFT;
    bool exists = number << RUN_REGION_SHIFT == high && number < launch->regions.count &&
                  launch->regions.items[number].name;
    return exists ? &launch->regions.items[number] : NULL;
}

/* Tells whether another thread may free what lies at the address, at any time. */
static inline bool run_may_be_freed(const run_launch *launch, uint64_t address)
{
    return launch->frees_blocks && launch->worker_count > 1 && run_is_in_heap(address);
}

/* The launch's own region that starts at the address's high word, or the allocation that has it. */
static inline const run_region *run_find_region(run_wave *wave, uint64_t address)
{
    const run_launch *launch = wave->launch;
    uint32_t high = (uint32_t)(address >> 32);
    const run_region *own = run_region_at(launch, high);
    if (own || !launch->space)
        return own;
    if (run_may_be_freed(launch, address))
        return run_space_find(launch->space, address);
    run_region **recent =
        &wave->group->worker
             ->recent_regions[(high ^ high >> RUN_REGION_SHIFT) % RUN_RECENT_REGIONS];
    if (!*recent || address - (*recent)->base >= (*recent)->size)
        *recent = run_space_find(launch->space, address);
    return *recent;
}

void run_access_global(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low);

/* For a group that is over: what it has not released is final from now on, as history.h says. */
void run_seal_accesses(run_group *group);

/* One lane's malloc and free. Groups take turns at these, so threads do not change the results. */
uint64_t run_malloc(run_wave *wave, uint64_t size);
void run_free(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address);

/* A memory back end builds on these. */

/* Reads each lane's result from an offset into the bytes, with no checks. */
void run_read_bytes(run_wave *wave, run_access *access, const uint8_t *bytes,
                    const uint32_t *offsets, uint64_t lanes);

/*
 * Checks lanes for races in a region with no memory. The shadow is by address, and is NULL if
 * there was no memory for it.
 */
void run_check_detached(run_wave *wave, run_access *access, const run_region *region,
                        run_shadow *shadow, uint32_t high, const uint32_t *low, uint64_t lanes);

/* The offsets count from the start of the wave's scratch memory, and not from a lane's. */
void run_access_scratch(run_wave *wave, run_access *access, const uint32_t *offsets);
void run_scratch_reset(run_wave *wave);
