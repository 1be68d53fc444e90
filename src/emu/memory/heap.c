#include "emu/memory/heap.h"

#include "base/pages.h"

/* CUDA's default for cudaLimitMallocHeapSize, and the alignment that its malloc promises. */
enum { HEAP_BYTES = 8 << 20, GRANULE = 16 };

/* A block starts a margin into its slot, so that an underrun is blamed on it too. */
enum { SLOT_BITS = 24, MARGIN = 4 << 20, SLOT_COUNT = 1 << 20 };

_Static_assert(HEAP_BYTES + 2 * MARGIN <= 1 << SLOT_BITS, "a slot must hold the largest block");
_Static_assert(SLOT_COUNT >= 2 * (HEAP_BYTES / GRANULE), "half of the slots must always be free");
_Static_assert((uint64_t)SLOT_COUNT << SLOT_BITS ==
                   (uint64_t)(RUN_END_OF_HEAP_REGIONS - RUN_END_OF_ALLOCATED_REGIONS)
                       << (32 + RUN_REGION_SHIFT),
               "the slots must fill the heap's addresses");

typedef struct {
    _Atomic(run_region *) region;
    const run_insn *freed_by;
    uint32_t size, freed_in;
} slot;

struct run_heap {
    GMutex lock;
    run_shadow_pool *shadows;
    slot *slots;                 /* NULL until the first block; only those used take memory */
    _Atomic uint32_t slots_used; /* those below this have had a block */
    uint32_t next_slot;
    uint64_t bytes; /* of the live blocks */
};

static void free_block(run_region *block)
{
    run_shadow_free(block->shadow);
    pages_free(block->bytes, block->size);
    g_free(block);
}

run_heap *run_heap_new(run_shadow_pool *shadows)
{
    run_heap *self = g_new0(run_heap, 1);
    g_mutex_init(&self->lock);
    self->shadows = shadows;
    return self;
}

void run_heap_free(run_heap *self)
{
    for (uint32_t i = 0; i < self->slots_used; i++)
        if (self->slots[i].region)
            free_block(self->slots[i].region);
    pages_free(self->slots, SLOT_COUNT * sizeof(slot));
    g_mutex_clear(&self->lock);
    g_free(self);
}

void run_heap_lock(run_heap *self)
{
    g_mutex_lock(&self->lock);
}

void run_heap_unlock(run_heap *self)
{
    g_mutex_unlock(&self->lock);
}

static uint64_t slot_number(uint64_t address)
{
    return (address - run_address_of(RUN_END_OF_ALLOCATED_REGIONS)) >> SLOT_BITS;
}

static uint64_t base_of(uint64_t number)
{
    return run_address_of(RUN_END_OF_ALLOCATED_REGIONS) + (number << SLOT_BITS) + MARGIN;
}

run_heap_block run_heap_block_at(const run_heap *self, uint64_t address)
{
    uint64_t number = slot_number(address);
    if (number >= self->slots_used)
        return (run_heap_block){0};
    const slot *found = &self->slots[number];
    return (run_heap_block){.region = found->region,
                            .base = base_of(number),
                            .size = found->size,
                            .freed_by = found->freed_by,
                            .freed_in = found->freed_in};
}

static uint64_t share_of(uint64_t size)
{
    return (MAX(size, 1) + GRANULE - 1) / GRANULE * GRANULE;
}

uint64_t run_heap_allocate(run_heap *self, uint64_t size)
{
    if (size > HEAP_BYTES || self->bytes + share_of(size) > HEAP_BYTES)
        return 0;
    if (!self->slots)
        self->slots = pages_new(SLOT_COUNT * sizeof(slot));
    run_region *block = self->slots ? g_try_new(run_region, 1) : NULL;
    if (!block)
        return 0;

    uint32_t number = self->next_slot;
    while (self->slots[number].region)
        number = (number + 1) % SLOT_COUNT;
    *block = (run_region){.name = "a block from malloc",
                          .bytes = pages_new(size),
                          .size = size,
                          .base = base_of(number),
                          .owner = RUN_OF_KERNEL,
                          .shadow = run_shadow_new(self->shadows, size)};
    if (!block->bytes || !block->shadow) {
        free_block(block);
        return 0;
    }

    self->slots[number].size = (uint32_t)size;
    self->slots[number].region = block;
    self->slots_used = MAX(self->slots_used, number + 1);
    self->next_slot = (number + 1) % SLOT_COUNT;
    self->bytes += share_of(size);
    return block->base;
}

void run_heap_release(run_heap *self, run_region *block, const run_insn *insn, uint64_t launch)
{
    slot *own = &self->slots[slot_number(block->base)];
    own->region = NULL;
    own->freed_by = insn;
    own->freed_in = (uint32_t)launch;
    self->bytes -= share_of(block->size);
    free_block(block);
}
