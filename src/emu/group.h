/* The memory of a workgroup and its waves, which a worker uses for one group after another. */
#pragma once

#include "emu/state.h"

/* Returns NULL if there is not enough memory. */
run_group *run_group_new(run_worker *worker);
void run_group_free(void *data);

/* Puts each wave in its launch state, at the first step. */
void run_group_start(run_group *group, uint32_t number, const run_step *first);

static inline uint64_t run_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) + 1;
}

uint64_t run_mix_bytes(uint64_t hash, const void *data, size_t size);

/* A hash of all that decides its future, apart from global memory. */
uint64_t run_group_fingerprint(const run_group *group);

/* Aligned to a cache line, or NULL if there is no room. block is what to free. */
void *run_aligned_zeros(size_t size, void **block);
