/* The conditions of bar, barrier and barrier.cluster. barriers.c calls these as warps arrive. */
#pragma once

#include "isa/nvidia/common/barriers.h"
#include "isa/nvidia/common/warp.h"

/* One warp's arrival at a barrier. */
typedef struct {
    const run_insn *insn;
    const run_insn *repeats; /* the warp's earlier arrival in the same round, or NULL */
    uint32_t round;          /* from 1 */
    uint32_t time;
    uint32_t threads; /* that it tells the barrier to expect; 0 for all that have not exited */
    nv_reduction reduction;
    bool waits;
} nv_arrival;

/* Who came to a barrier in its last two rounds. */
typedef struct {
    uint32_t number; /* NV_CLUSTER_BARRIER, or one of a block's */
    uint32_t first_wave, wave_count;
    nv_arrival *arrivals[2];  /* by the parity of the round, and by wave from the first */
    const nv_arrival *latest; /* or NULL */
    bool was_counted;         /* the round before this one did not expect all warps */
} nv_arrival_log;

enum { NV_CLUSTER_BARRIER = NV_BARRIERS };

const char *nv_barrier_name(run_wave *wave, uint32_t number);

/* Whether a made-up value, or an earlier fault, may have led one of these warps where it is. */
bool nv_doubts_arrivals(const run_wave *wave, const nv_arrival_log *log);

/*
 * These two return false if the run cannot go on. The operands are the barrier's number and its
 * count, in the first rows of NV_COLLECTIVE_IN.
 */
bool nv_check_barrier_operands(run_wave *wave, const nv_arrival *arrival, uint32_t lanes);
bool nv_log_arrival(run_wave *wave, nv_arrival_log *log, nv_arrival arrival);

/* The warp waits for the cluster, and has not arrived since it last did. */
void nv_report_needless_wait(run_wave *wave, const nv_arrival_log *log, const run_insn *wait);

/* An aligned barrier opens without a warp that has exited. Tells whether that is reported. */
bool nv_check_skipped_barrier(run_wave *exited, const nv_arrival_log *log, const run_insn *barrier);
