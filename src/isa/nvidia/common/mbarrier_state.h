/*
 * What the three files on mbarriers share. mbarrier.c executes the instructions,
 * mbarrier_lifetime.c checks the object in memory, and mbarrier_phases.c checks that each operation
 * falls in the same phase whichever warp runs first.
 *
 * Those checks ask whether one warp comes after another's operation, and take any lane for its
 * warp. In CUTLASS all threads of a warpgroup wait, and one of them arrives. Only a wait has to be
 * seen by way of a lane that has executed it.
 */
#pragma once

#include "emu/order/sync.h"
#include "isa/nvidia/common/mbarrier.h"

enum { NV_MOST_COUNT = (1 << 20) - 1 }; /* of arrivals, and of bytes */

/* The current phase, the one that a wait finds complete, and the one that it may be taken for. */
enum { NV_PHASES_KEPT = 3 };

/* One execution of an instruction by a warp. A zeroed one has not happened. */
typedef struct {
    const run_insn *insn;
    uint32_t wave, time;
    uint32_t lanes; /* of a wait */
} nv_mbarrier_use;

/* What one warp has done while a phase was the current one. */
typedef struct {
    uint32_t phase;
    uint32_t last_arrival, first_wait; /* times, or 0; the waits have found the phase before */
    uint32_t series_start;             /* of the arrivals that last_arrival is one of */
    nv_mbarrier_use last_wait;
    nv_mbarrier_use wait_apart; /* an earlier one, by none of the same lanes */
} nv_phase_part;

typedef struct {
    nv_mbarrier_use last;
    nv_phase_part parts[NV_PHASES_KEPT];
    uint32_t phases_known; /* it comes after the end of so many */
    /*
     * An operation that counts on the phase being open, and that no arrival has followed yet. For
     * an expect_tx, slack is the bytes expected from it on, less those of the copies after it.
     */
    nv_mbarrier_use unguarded;
    unsigned unguarded_actions;
    int64_t slack;
    /* Its last copy from its own block's shared memory, and the phase of that. */
    nv_mbarrier_use sent;
    uint32_t sent_phase;
} nv_mbarrier_user;

typedef struct {
    bool has_copies;      /* that count bytes */
    bool has_tied_copies; /* cp.async */
    bool is_awaited;
    nv_mbarrier_use intruder; /* an arrival of the next phase that could fall in this one */
    nv_mbarrier_use stray;    /* a count of bytes in this phase that could fall in the last */
} nv_phase;

/* Why a phase may end before its copies have landed. */
typedef enum { NV_NO_SHORTFALL, NV_EARLY_ARRIVAL, NV_LATE_BYTES, NV_SURPLUS_BYTES } nv_shortfall;

struct nv_mbarrier {
    nv_mbarrier *next;
    uint32_t address, signal;
    bool is_valid, has_unknown_copy;
    bool is_discredited; /* it has had a finding, which would account for more of them */
    uint32_t phase;
    int64_t expected, pending;
    int64_t bytes;  /* the tx-count, if each copy lands when it is issued */
    int64_t copied; /* by the copies of this phase; if none has landed, the count is so much more */
    run_arrivals gathering, completed;
    uint64_t refused[SET_WORDS(RUN_MOST_WAVES)]; /* the waves that this phase has made try again */

    /* Its life. rival is an init by another warp, which may come after the last one. */
    const run_insn *made_by, *rival_by, *invalidated_by;
    run_event making, rival;
    nv_mbarrier_use overwrite;
    bool is_used;

    /* The times of the last copy: of all, of those that ended phases cover, and of those awaited.
     */
    nv_mbarrier_use last_copy;
    uint32_t landed_until, landed_before_phase, awaited_until;
    uint32_t last_copy_phase;
    nv_shortfall shortfall;
    const run_insn *shortfall_at;

    nv_phase phases[NV_PHASES_KEPT];
    nv_mbarrier_use last_arrival;
    nv_mbarrier_user *users; /* by wave */
    uint32_t unguarded_count;
};

static inline nv_phase *nv_phase_of(nv_mbarrier *self, uint32_t phase)
{
    return &self->phases[phase % NV_PHASES_KEPT];
}

static inline bool nv_is_remote(const run_wave *wave, uint32_t address)
{
    return address / RUN_BLOCK_STRIDE != wave->words[NV_CLUSTER_RANK];
}

/* From mbarrier_lifetime.c. */

/* Returns false if the run has failed. */
bool nv_set_up_mbarrier(run_wave *wave, const run_insn *init, unsigned lane, uint32_t address,
                        uint32_t arrivals);
void nv_invalidate_mbarrier(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned lane);

/* For a run with checks. Call it before the warp tells others of the operation. */
nv_mbarrier_use nv_note_use(run_wave *wave, nv_mbarrier *self, const run_insn *insn);

/* From mbarrier_phases.c. */

/* In a dry run: some warp may be where no real input leads it. */
bool nv_doubts_paths(const run_wave *wave);

/* In a dry run: that, or the numbers of arrivals, bytes or phases may not be real ones. */
bool nv_doubts_counts(const run_wave *wave);

/* Tells whether the warp is known to come after what another did at this time. */
bool nv_comes_after(const run_wave *wave, uint32_t other, uint32_t time);

/* Tells whether it is known to come after a copy that counted its bytes in this phase. */
bool nv_comes_after_copy(const run_wave *wave, const nv_mbarrier *self, uint32_t time,
                         uint32_t phase);

/* Before the warp tells others of the operation, and before the phase ends. amount is the sum over
 * the lanes. */
void nv_check_change(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned actions,
                     int64_t amount);
void nv_check_copy(run_wave *wave, nv_mbarrier *self, const nv_counted_copy *copy);

/* Before the phase ends. Tells whether its copies have landed by then, in every order of warps. */
bool nv_check_phase_end(run_wave *wave, nv_mbarrier *self);

/* For a wait that succeeds: before the warp learns what the phase has brought, and after. */
void nv_check_wait(run_wave *wave, nv_mbarrier *self, const run_insn *insn, bool takes_parity);
void nv_note_wait(run_wave *wave, nv_mbarrier *self, const run_insn *insn, uint32_t lanes);
