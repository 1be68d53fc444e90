/*
 * The 64-bit addresses of one device, and the allocations that lie at them.
 *
 * The space is cut into slots of 64 GiB. The first few hold what belongs to one launch, such as its
 * arguments. Allocations follow, as far apart as their number allows, so that a stray access falls
 * in no other and can be blamed on the nearest. Their addresses depend only on the calls made.
 */
#pragma once

#include "emu/epochs.h"
#include "emu/memory/shadow.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { RUN_REGION_SHIFT = 4 }; /* of a slot's number, within an address's high word */

enum {
    RUN_IMAGE_REGION,   /* a module's code and data, with a back end; otherwise null */
    RUN_SCRATCH_REGION, /* private memory, with the lanes' words interleaved */
    RUN_DATA_SHARE_REGION,
    RUN_ARGUMENT_REGION,
    RUN_PACKET_REGION,
    RUN_FIRST_BUFFER_REGION, /* a front end's own, or a back end's buffers */
    RUN_FIRST_ALLOCATED_REGION = 32,
    RUN_END_OF_ALLOCATED_REGIONS = 0x400, /* below the addresses that Linux gives a process */
    /* These lie above 48 bits, as the windows of real processors do. */
    RUN_SHARED_REGION = 0x1000,
    RUN_PRIVATE_REGION = 0x2000, /* each lane's own */
};

static inline uint64_t run_address_of(uint64_t region)
{
    return region << (32 + RUN_REGION_SHIFT);
}

/* Who made an allocation, and so who may release it. */
typedef enum { RUN_OF_RUNTIME, RUN_OF_HOST, RUN_OF_KERNEL } run_owner;

/* A range of addresses with memory behind it. */
typedef struct {
    const char *name;
    uint8_t *bytes; /* NULL for a back end's buffer, which has no end */
    uint64_t size;
    uint64_t first_valid, first_writable; /* offsets */
    uint64_t base;                        /* the address of its first byte */
    run_owner owner;
    bool owns_bytes;
    bool is_freed;      /* by a kernel; it goes when the launch ends */
    run_shadow *shadow; /* NULL if nothing in it can be written */
} run_region;

/* Threads may share it. A region stays valid until it is released. */
typedef struct run_address_space run_address_space;

run_address_space *run_space_new(void);
void run_space_free(run_address_space *self);

/*
 * Adds an allocation like the pattern, with zeroed memory of its own if that has no bytes, and at
 * the pattern's base if that is not 0. Returns NULL if there is no memory or no address left.
 */
run_region *run_space_add(run_address_space *self, run_region pattern);

/* Likewise at a multiple of 4 GiB, for code that keeps only the low word of its addresses. */
run_region *run_space_add_image(run_address_space *self, run_region pattern);

void run_space_release(run_address_space *self, run_region *region);

/* The allocation that has the address, or that is empty and starts there; or NULL. */
run_region *run_space_find(run_address_space *self, uint64_t address);

/* The allocation from which an access at this address has most likely strayed, or NULL. */
const run_region *run_space_nearest(run_address_space *self, uint64_t address);

/* What kernels allocate lasts until one frees it. Gives 0 if the heap is full. */
uint64_t run_space_malloc(run_address_space *self, uint64_t size);

/* Tells whether the address is one that run_space_malloc gave, and that is not yet freed. */
bool run_space_free_later(run_address_space *self, uint64_t address);

/* The launches that have begun and have not been awaited. */
const run_epochs *run_space_epochs(const run_address_space *self);

/* Numbers the launch and its groups. If too many are outstanding, it first awaits them all. */
void run_space_begin_launch(run_address_space *self, run_epoch *launch);
void run_space_end_launch(run_address_space *self);

/* The host has waited for the launches up to this one, so their stamps expire. */
void run_space_await(run_address_space *self, uint64_t number);
