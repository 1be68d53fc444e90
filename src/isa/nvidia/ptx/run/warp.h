/* What the PTX machine keeps for each warp and each cluster, beside the emulator's own state. */
#pragma once

#include "isa/nvidia/ptx/run/kernel.h"

typedef struct ptx_convergence ptx_convergence;
typedef struct ptx_barrier ptx_barrier;
typedef struct ptx_mbarrier ptx_mbarrier;

/* Lanes that are at one place, and not running. */
typedef struct {
    const run_step *step;
    uint32_t lanes, rank;
    /* If they wait at a meeting: for which lanes, and at which kind of instruction. */
    const ptx_convergence *meeting;
    uint32_t needed;
    uint64_t key;
    bool has_yielded;
} ptx_path;

/* A register that a wgmma has yet to write or to read. */
typedef struct {
    const run_insn *issuer;
    uint32_t commit_group;
    bool is_source;
    bool is_copy;   /* a move has passed the state on to this register */
    bool is_listed; /* in ptx_wgmma_registers.listed */
} ptx_flight;

typedef struct {
    ptx_flight *flights;   /* by register */
    LIST(uint32_t) listed; /* the registers that may be in flight */
} ptx_wgmma_registers;

typedef struct {
    uint32_t alive;
    ptx_path paths[PTX_LANES];
    uint32_t path_count;
    uint32_t join;              /* the rank at which all paths should have met again */
    uint32_t laps;              /* of loops, since another path ran */
    uint32_t progress_at_yield; /* the wave's */
    bool is_split_by_guess;
    /* An aligned barrier that the running lanes have gone past, and the wave's progress by then. */
    const run_insn *skipped;
    uint32_t progress_at_skip;

    ptx_barrier *awaited;
    uint32_t awaited_round, cluster_round;
    uint32_t votes_for, voters; /* of a barrier that reduces */
    bool are_votes_guessed;
    const ptx_mbarrier *polled;

    ptx_wgmma_registers wgmma;
    uint64_t clock, clock_reads;
} ptx_warp;

enum { PTX_BARRIERS = 16 };

typedef struct {
    ptx_barrier **barriers; /* of each block in turn, and then the cluster's; made at first use */
    ptx_mbarrier *mbarriers[64]; /* chains, by address */
    bool has_unknown_copy;       /* in a dry run */
} ptx_cluster;

static inline ptx_warp *ptx_warp_of(const run_wave *wave)
{
    return wave->own;
}

static inline ptx_cluster *ptx_cluster_of(const run_wave *wave)
{
    return wave->group->own;
}

static inline uint32_t *ptx_row_of(const run_wave *wave, uint32_t reg)
{
    return run_words_of(wave, reg);
}

/* One lane of an operand in rows, of one word or two. */
static inline uint64_t ptx_lane_value(const run_wave *wave, run_operand operand, unsigned lane)
{
    const uint32_t *rows = run_locate(wave, operand);
    return rows[lane] | (operand.span == UINT16_MAX ? 0 : (uint64_t)rows[PTX_LANES + lane] << 32);
}

/* From barriers.c and mbarrier.c. These say why a warp cannot go on. */
const char *ptx_describe_barrier(run_wave *wave);
const char *ptx_describe_mbarrier(run_wave *wave);

/* For a warp whose last lane exits. */
void ptx_leave_barriers(run_wave *wave);
void ptx_leave_wgmma(run_wave *wave);

/* From flights.c. */
void ptx_touch_in_flight(run_wave *wave, const run_step *step);
bool ptx_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival);

/* From copies.c, for lanes that exit. */
void ptx_leave_copies(run_wave *wave, const run_insn *exit, uint32_t lanes);
