/* What is kept for each warp and each cluster, beside the emulator's own state. */
#pragma once

#include "isa/nvidia/common/machine.h"

typedef struct nv_convergence nv_convergence;
typedef struct nv_barrier nv_barrier;
typedef struct nv_peer nv_peer;
typedef struct nv_mbarrier nv_mbarrier;

/* Lanes that are at one place, and not running. */
typedef struct {
    const run_step *step;
    uint32_t lanes, rank;
    /* If they wait to converge: for which lanes, and at which kind of instruction. */
    const nv_convergence *convergence;
    uint32_t needed;
    uint64_t key;
    uint32_t dissenters,
        other_mask; /* needed lanes that came here with another mask; the first's */
    bool has_yielded;
    bool is_computing; /* it yielded because its loop is long, and not because it polls */
} nv_path;

/* A register that a wgmma has yet to write or to read. */
typedef struct {
    const run_insn *issuer;
    uint32_t commit_group;
    uint32_t shape, fences; /* as in nv_wgmma_issue; how many the warp had executed by then */
    bool is_source;
    bool is_copy;   /* a move has passed the state on to this register */
    bool is_listed; /* in nv_wgmma_registers.listed */
} nv_flight;

typedef struct {
    nv_flight *flights;    /* by register */
    LIST(uint32_t) listed; /* the registers that may be in flight */
    uint32_t fences;       /* how many wgmma.fence the warp has executed */
    bool has_issued;
} nv_wgmma_registers;

enum { NV_WARPS_IN_WARPGROUP = 4 };

/* What warpgroups.c compares the warps of a warpgroup with. */
typedef struct {
    struct nv_log_entry *log; /* a ring */
    uint32_t logged, executed[NV_WARPS_IN_WARPGROUP];
    bool has_diverged;
    bool is_closed; /* nothing more is compared */
} nv_warpgroup;

typedef struct {
    uint32_t alive;
    nv_path paths[NV_LANES];
    uint32_t path_count;
    uint32_t join;              /* the rank at which all paths should have reconverged */
    uint32_t iterations;        /* of loops, since another path ran */
    uint32_t progress_at_yield; /* the wave's */
    bool is_split_by_guess;
    /* An aligned barrier that the running lanes have gone past, and the wave's progress by then. */
    const run_insn *skipped;
    uint32_t progress_at_skip, skipped_rank;
    uint32_t lapping;         /* the lanes that have since gone back to before it */
    bool has_guessed_exit;    /* a guess has made only some lanes exit */
    bool was_steered;         /* the guide has overruled a branch */
    bool is_known_incomplete; /* it has been reported to lack lanes */

    nv_barrier *awaited;
    const run_insn *waits_at;              /* until that barrier opens; otherwise NULL */
    uint32_t awaited_round, cluster_round; /* from 1; the second is that of its last arrival */
    bool owes_cluster_wait, has_broken_barrier;
    uint32_t votes_for, voters; /* of a barrier that reduces */
    bool are_votes_guessed;
    const nv_mbarrier *polled;
    uint64_t cluster_activity; /* in a dry run: a sum that grows unless all warps wait */
    uint64_t map_in_use;       /* the address of the tensor map of its last copy */
    uint32_t tied_lanes;       /* that have let an mbarrier track their cp.async */
    /* The times of its last series of plain arrivals on mbarriers, with nothing else between. */
    uint32_t series_start, series_end;

    nv_wgmma_registers wgmma;
    nv_warpgroup warpgroup; /* only that of a warpgroup's first warp is used */
    /* Of setmaxnreg: the last count or 0, how many there were, and the count that it waits for. */
    uint32_t register_count, register_changes, wanted_registers;
    uint64_t clock, clock_reads;
} nv_warp;

enum { NV_BARRIERS = 16 };

typedef struct {
    nv_barrier **barriers;   /* of each block in turn, and then the cluster's; made at first use */
    nv_peer *peers;          /* by rank; made at first use */
    bool has_unsure_arrival; /* part of a warp, or an operand that was made up or undefined */
    nv_mbarrier *mbarriers[64]; /* chains, by address */
    LIST(nv_mbarrier *) mbarriers_by_signal;
    LIST(struct nv_map_acquire) map_acquires; /* the last of each tensor map in each block */
    /* In a dry run: a copy's size is not known, or an operand of an mbarrier is made up. */
    bool has_unknown_copy, has_guessed_mbarrier;
} nv_cluster;

static inline nv_warp *nv_warp_of(const run_wave *wave)
{
    return wave->own;
}

static inline nv_cluster *nv_cluster_of(const run_wave *wave)
{
    return wave->group->own;
}

static inline uint32_t *nv_row_of(const run_wave *wave, uint32_t reg)
{
    return run_words_of(wave, reg);
}

/* Reads one lane of an operand in rows, which has one word or two. */
static inline uint64_t nv_lane_value(const run_wave *wave, run_operand operand, unsigned lane)
{
    const uint32_t *rows = run_locate(wave, operand);
    return rows[lane] | (operand.span == UINT16_MAX ? 0 : (uint64_t)rows[NV_LANES + lane] << 32);
}

/*
 * Whether a warp of this one's block has polled a flag since then. A flag with no release passes on
 * no clock, but still shows how far its writer has got.
 */
bool nv_has_polled_since(const run_wave *wave, uint32_t time);

/* Sets the fixed registers of a warp that starts, and gives it its state. */
void nv_start_warp(run_wave *wave);
