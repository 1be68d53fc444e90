/*
 * The blocks that kernels take with malloc. Each has a range of addresses to itself, which is used
 * again only after at least half a million other blocks. So a freed block gives its memory back at
 * once, and a late access to it is still known for what it is.
 */
#pragma once

#include "emu/memory/shadow.h"

run_heap *run_heap_new(run_shadow_pool *shadows);
void run_heap_free(run_heap *self);

static inline bool run_is_in_heap(uint64_t address)
{
    return address >= run_address_of(RUN_END_OF_ALLOCATED_REGIONS) &&
           address < run_address_of(RUN_END_OF_HEAP_REGIONS);
}

/* What the heap knows of the block that an address is in or near. */
typedef struct {
    run_region *region;       /* NULL once it is freed */
    uint64_t base, size;      /* base is 0 if there has been no such block */
    const run_insn *freed_by; /* valid only during the launch that freed it */
    uint32_t freed_in;        /* the low word of that launch's number */
} run_heap_block;

run_heap_block run_heap_block_at(const run_heap *self, uint64_t address);

/* The next two functions need the lock, as does any use of a block while a kernel may free it. */
void run_heap_lock(run_heap *self);
void run_heap_unlock(run_heap *self);

/* A block lasts until a kernel frees it. Gives 0 if the heap is full. */
uint64_t run_heap_allocate(run_heap *self, uint64_t size);
void run_heap_release(run_heap *self, run_region *block, const run_insn *insn, uint64_t launch);
