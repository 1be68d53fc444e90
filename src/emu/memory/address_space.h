/*
 * The 64-bit addresses of one device, and the allocations that lie at them.
 *
 * The space is cut into slots of 64 GiB. The first few hold what belongs to one launch, such as its
 * arguments. Allocations follow, as far apart as their number allows, so that a stray access falls
 * in no other and can be blamed on the nearest. Their addresses depend only on the calls made.
 * The heap of malloc comes last.
 */
#pragma once

#include "emu/epochs.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct run_shadow run_shadow;

enum { RUN_REGION_SHIFT = 4 }; /* of a slot's number, within an address's high word */

enum {
    RUN_IMAGE_REGION,   /* a module's code and data, with a back end; otherwise null */
    RUN_SCRATCH_REGION, /* private memory, with the lanes' words interleaved */
    RUN_DATA_SHARE_REGION,
    RUN_ARGUMENT_REGION,
    RUN_PACKET_REGION,
    RUN_FIRST_BUFFER_REGION, /* a front end's own, or a back end's buffers */
    RUN_FIRST_ALLOCATED_REGION = 32,
    RUN_END_OF_ALLOCATED_REGIONS = 0x400,
    RUN_END_OF_HEAP_REGIONS = 0x500, /* below the addresses that Linux gives a process */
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

/* A variable in shared memory, in local memory, or in a module's image. */
typedef struct run_variable {
    const char *symbol;   /* NULL for a local one whose name the code does not give */
    const char *function; /* that has a local one */
    uint32_t start, end;
    uint32_t alignment; /* as it is declared, or more */
    bool is_shared, is_local;
    bool is_of_callee;    /* start and end count from a frame */
    bool is_whole_frame;  /* it stands for all local variables of the function */
    bool may_end_earlier; /* end is where the next one starts */
    /* In a region's list: nothing lies between it and the variable on that side, or the edge. */
    bool is_padded_before, is_padded_after;
} run_variable;

/* A range of addresses with memory behind it. */
typedef struct {
    const char *name;
    uint8_t *bytes; /* NULL for a back end's buffer, which has no end */
    uint64_t size;
    uint64_t first_valid, first_writable; /* offsets */
    uint64_t base;                        /* the address of its first byte */
    run_owner owner;
    bool owns_bytes;
    run_shadow *shadow;            /* NULL if nothing in it can be written */
    const run_variable *variables; /* of an image, in order and with no overlap */
    size_t variable_count;
} run_region;

typedef struct run_heap run_heap;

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

run_heap *run_space_heap(const run_address_space *self);

/* The launches that have begun and have not been awaited. */
const run_epochs *run_space_epochs(const run_address_space *self);

/* Numbers the launch and its groups. If too many are outstanding, it first awaits them all. */
void run_space_begin_launch(run_address_space *self, run_epoch *launch);

/* The host has waited for the launches up to this one, so their stamps expire. */
void run_space_await(run_address_space *self, uint64_t number);
