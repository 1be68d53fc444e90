/* mbarriers. Their state is kept beside shared memory, and not in it. */
#pragma once

#include "emu/memory/semantics.h"
#include "isa/nvidia/common/steps.h"

/* What an instruction does to an mbarrier. It may do several of these. */
typedef enum {
    NV_EXPECTS_BYTES = 1,
    NV_COMPLETES_BYTES = 2,
    NV_ARRIVES = 4,
    NV_DROPS_OUT = 8, /* its arrivals are not expected in later phases */
    NV_INVALIDATES = 16,
    NV_TRACKS_COPIES = 32, /* the phase also covers the thread's earlier cp.async */
} nv_mbarrier_action;

/* Each address is a shared one. */
void nv_add_mbarrier_init(nv_emitter out, run_value address, run_value arrivals);

/*
 * amount counts bytes if the actions have any, and otherwise arrivals. Gives the state from before
 * the change: the phase, and in the high word the count of arrivals that were pending.
 */
run_value nv_add_mbarrier_change(nv_emitter out, unsigned actions, run_ordering ordering,
                                 run_value address, run_value amount);

/* Gives a predicate: whether the phase with this parity has completed. */
run_value nv_add_mbarrier_test(nv_emitter out, run_ordering ordering, run_value address,
                               run_value parity);

/* Says why the mbarrier that a warp polls does not complete. */
const char *nv_describe_mbarrier(run_wave *wave);

/* Reports one that is not set up. Gives NULL if there is none at this shared address. */
nv_mbarrier *nv_mbarrier_at(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address);

uint32_t nv_signal_of(const nv_mbarrier *self);

/* The accesses so far with its signal are part of its phase. */
void nv_complete_bytes(run_wave *wave, nv_mbarrier *self, unsigned lane, uint32_t bytes);

/* For st.async, whose count of bytes is a release at cluster scope. */
void nv_release_to_mbarrier(run_wave *wave, nv_mbarrier *self, const run_insn *insn, unsigned lane);

/* In a dry run, for a copy of unknown size: it is taken to bring all that the phase still expects.
 */
void nv_complete_unknown(run_wave *wave, nv_mbarrier *self, unsigned lane);

/* Mixes in what a warp could learn from each mbarrier. */
uint64_t nv_hash_mbarriers(const run_group *group, uint64_t hash);
