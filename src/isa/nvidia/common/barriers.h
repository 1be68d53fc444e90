/* The barriers of a block and of a cluster. A warp arrives as a whole, once it has converged. */
#pragma once

#include "isa/nvidia/common/steps.h"

typedef enum { NV_NO_REDUCTION, NV_POPC, NV_AND, NV_OR } nv_reduction;

/* An arrival at one of a block's 16 barriers. */
typedef struct {
    run_value number;
    run_value thread_count; /* 0 expects all the threads that have not exited */
    run_value predicate;    /* for a barrier that reduces, or RUN_NONE */
    nv_reduction reduction;
    bool is_aligned; /* all the lanes of the warp have to be at this instruction */
    bool waits;
} nv_named_barrier;

/* A barrier that reduces counts the threads that came, and those whose predicate was true. */
typedef struct {
    run_value true_count, thread_count;
} nv_barrier_votes;

nv_barrier_votes nv_add_named_barrier(nv_emitter out, const nv_named_barrier *barrier);
void nv_add_warp_barrier(nv_emitter out, run_value member_mask);
void nv_add_cluster_arrival(nv_emitter out, bool is_aligned, bool is_relaxed);
void nv_add_cluster_wait(nv_emitter out, bool is_aligned);

/* Takes a warp whose last lane exits out of the barriers, which may let them open. */
void nv_leave_barriers(run_wave *wave);

/* Says why a blocked warp cannot go on, or gives NULL if a made-up value may be the reason. */
const char *nv_describe_barrier(run_wave *wave);

/* Mixes in who has arrived and who waits, but not how often each barrier has opened. */
uint64_t nv_hash_barriers(const run_group *group, uint64_t hash);
