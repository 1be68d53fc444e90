#include "emu/memory/address_space.h"

#include "base/bits.h"
#include "base/pages.h"
#include "emu/memory/heap.h"
#include "emu/memory/shadow.h"

#define IMAGE_SPACING (UINT64_C(1) << 32)
#define LEAST_SPACING (UINT64_C(1) << 12)

struct run_address_space {
    GRWLock lock;
    GTree *regions; /* from a pointer to its base */
    uint64_t next;  /* where the search for room starts, so that addresses are reused late */
    run_heap *heap;
    run_shadow_pool *shadows;
    run_epochs epochs;
};

static int compare_addresses(const void *left, const void *right, void *unused)
{
    (void)unused;
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void free_region(void *data)
{
    run_region *region = data;
    run_shadow_free(region->shadow);
    if (region->owns_bytes)
        pages_free(region->bytes, region->size);
    g_free((char *)region->name);
    g_free(region);
}

run_address_space *run_space_new(void)
{
    run_address_space *self = g_new0(run_address_space, 1);
    g_rw_lock_init(&self->lock);
    self->regions = g_tree_new_full(compare_addresses, NULL, NULL, free_region);
    self->next = run_address_of(RUN_FIRST_ALLOCATED_REGION);
    self->shadows = run_shadow_pool_new();
    self->heap = run_heap_new(self->shadows);
    return self;
}

void run_space_free(run_address_space *self)
{
    g_tree_destroy(self->regions);
    run_heap_free(self->heap);
    run_shadow_pool_free(self->shadows);
    g_rw_lock_clear(&self->lock);
    g_free(self);
}

typedef struct {
    run_region *below, *above; /* the last that starts at or before an address, and the next */
} neighbours;

static neighbours neighbours_of(const run_address_space *self, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(self->regions, &address);
    GTreeNode *below = above ? g_tree_node_previous(above) : g_tree_node_last(self->regions);
    neighbours found = {0};
    if (below)
        found.below = g_tree_node_value(below);
    if (above)
        found.above = g_tree_node_value(above);
    return found;
}

/* The first multiple of spacing, from start on, with half a spacing free on each side; or 0. */
static uint64_t find_room_from(const run_address_space *self, uint64_t start, uint64_t size,
                               uint64_t spacing)
{
    uint64_t end = run_address_of(RUN_END_OF_ALLOCATED_REGIONS), margin = spacing / 2;
    for (uint64_t base = round_up(start, spacing); base + size + margin <= end;) {
        const run_region *last = neighbours_of(self, base + size + margin - 1).below;
        if (!last || last->base + last->size + margin <= base)
            return base;
        base = round_up(last->base + last->size + margin, spacing);
    }
    return 0;
}

/* Each tier of allocations takes at most a quarter of the space. */
static uint64_t usual_spacing(const run_address_space *self)
{
    enum { FEW = 240, MANY = 4000 };
    int count = g_tree_nnodes(self->regions);
    if (count < FEW)
        return run_address_of(1);
    return count < MANY ? IMAGE_SPACING : UINT64_C(1) << 24;
}

static uint64_t find_room(run_address_space *self, uint64_t size, uint64_t least_spacing)
{
    uint64_t first = run_address_of(RUN_FIRST_ALLOCATED_REGION), base = 0;
    for (uint64_t spacing = MAX(usual_spacing(self), least_spacing);
         !base && spacing >= least_spacing; spacing /= 16) {
        base = find_room_from(self, self->next, size, spacing);
        base = base ? base : find_room_from(self, first, size, spacing);
    }
    if (base)
        self->next = base + size + 1;
    return base;
}

static run_region *new_region(run_address_space *self, run_region pattern)
{
    bool can_fit = pattern.size < run_address_of(RUN_END_OF_ALLOCATED_REGIONS);
    run_region *region = can_fit ? g_try_new(run_region, 1) : NULL;
    if (!region)
        return NULL;
    *region = pattern;
    region->name = g_strdup(pattern.name);
    region->owns_bytes = !pattern.bytes;
    if (region->owns_bytes)
        region->bytes = pages_new(region->size);

    bool is_writable = region->first_writable < region->size;
    region->shadow = is_writable ? run_shadow_new(self->shadows, region->size) : NULL;
    if (region->bytes && (!is_writable || region->shadow))
        return region;
    free_region(region);
    return NULL;
}

static run_region *add(run_address_space *self, run_region pattern, uint64_t least_spacing)
{
    run_region *region = new_region(self, pattern);
    if (!region)
        return NULL;
    g_rw_lock_writer_lock(&self->lock);
    if (!region->base)
        region->base = find_room(self, region->size, least_spacing);
    if (region->base)
        g_tree_insert(self->regions, &region->base, region);
    g_rw_lock_writer_unlock(&self->lock);

    if (region->base)
        return region;
    free_region(region);
    return NULL;
}

run_region *run_space_add(run_address_space *self, run_region pattern)
{
    return add(self, pattern, LEAST_SPACING);
}

run_region *run_space_add_image(run_address_space *self, run_region pattern)
{
    return add(self, pattern, IMAGE_SPACING);
}

void run_space_release(run_address_space *self, run_region *region)
{
    uint64_t base = region->base;
    g_rw_lock_writer_lock(&self->lock);
    g_tree_remove(self->regions, &base);
    g_rw_lock_writer_unlock(&self->lock);
}

run_region *run_space_find(run_address_space *self, uint64_t address)
{
    run_region *region;
    if (run_is_in_heap(address)) {
        region = run_heap_block_at(self->heap, address).region;
    } else {
        g_rw_lock_reader_lock(&self->lock);
        region = neighbours_of(self, address).below;
        g_rw_lock_reader_unlock(&self->lock);
    }
    return region && address - region->base < MAX(region->size, 1) ? region : NULL;
}

const run_region *run_space_nearest(run_address_space *self, uint64_t address)
{
    if (run_is_in_heap(address))
        return run_heap_block_at(self->heap, address).region;
    g_rw_lock_reader_lock(&self->lock);
    neighbours near = neighbours_of(self, address);
    g_rw_lock_reader_unlock(&self->lock);

    uint64_t past = UINT64_MAX, before = near.above ? near.above->base - address : UINT64_MAX;
    if (near.below)
        past = address - MIN(address, near.below->base + near.below->size);
    if (MIN(past, before) >= run_address_of(1) / 2)
        return NULL;
    return past <= before ? near.below : near.above;
}

run_heap *run_space_heap(const run_address_space *self)
{
    return self->heap;
}

const run_epochs *run_space_epochs(const run_address_space *self)
{
    return &self->epochs;
}

void run_space_await(run_address_space *self, uint64_t number)
{
    run_epochs_await(&self->epochs, number);
    run_shadow_expire(self->shadows, self->epochs.horizon);
}

void run_space_begin_launch(run_address_space *self, run_epoch *launch)
{
    while (!run_epochs_add(&self->epochs, launch))
        run_space_await(self, self->epochs.latest);
}
