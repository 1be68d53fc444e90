/* The caches of each generation, and what the bits of a memory instruction say of them. */
#pragma once

#include "emu/memory/access.h"
#include "isa/amdgpu/decode.h"

/* Those that can hold an old line. The last level that all of a device shares is none of them. */
enum {
    AMD_INNER_CACHE = 1,  /* the vector cache of one CU: L1 up to gfx950, and L0 from gfx10 */
    AMD_OUTER_CACHE = 2,  /* that of several CUs: L2 on gfx942 and gfx950, and L1 from gfx10 */
    AMD_SCALAR_CACHE = 4, /* which stands in the place of the inner one for scalar accesses */
};

/* Each pair is for the waves of a workgroup that spans CUs, and for those of the whole device. */
typedef struct {
    const char *inner_name, *outer_name;
    const char *invalidate[2];
    const char *load_bits[2], *store_bits[2], *atomic_bits[2]; /* NULL where none can be missing */
    const char *write_back;  /* and its wait; or NULL if all stores go through the caches */
    const char *barrier[2];  /* for global memory: within one CU, and across CUs */
    const char *scalar_bits; /* that take a scalar load past the caches */
} amd_cache_advice;

/*
 * Each list is by the number that a generation's two bits make. RUN_SCOPE_LANE stands for one CU.
 * Where several orderings have the same bits, a list has the widest.
 */
typedef struct {
    uint8_t vector_caches;
    bool marks_group_scope; /* an atomic load of that scope has a bit, even within one CU */
    uint8_t skipped[4];     /* by a load */
    run_ordering loads[4], stores[4], atomics[4];
    amd_cache_advice advice;
} amd_cache_model;

const amd_cache_model *amd_cache_model_of(unsigned isa);

/*
 * This never gives an acquire or a release, which are waits, write-backs and invalidates around a
 * relaxed access. is_split says that the waves of a workgroup may be on different CUs.
 */
run_ordering amd_ordering_of(const amd_insn *insn, run_access_kind kind, bool is_split);

/* Gives the ordering of a strong access to LDS or GDS. */
run_ordering amd_data_share_ordering(const amd_insn *insn);

/* The set of those that a load may hit in. */
unsigned amd_caches_of_load(const amd_insn *insn);

/* These give the empty set for an instruction that is no invalidate, or no write-back. */
unsigned amd_caches_invalidated(const amd_insn *insn);
unsigned amd_caches_written_back(const amd_insn *insn);
