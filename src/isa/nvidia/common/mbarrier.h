/* mbarriers. Their state is kept beside shared memory, and not in it. */
#pragma once

#include "emu/memory/races.h"
#include "isa/nvidia/common/steps.h"

/* What an instruction does to an mbarrier. It may do several of these. */
typedef enum {
    NV_EXPECTS_BYTES = 1,
    NV_COMPLETES_BYTES = 2,
    NV_ARRIVES = 4,
    NV_DROPS_OUT = 8, /* its arrivals are not expected in later phases */
    NV_INVALIDATES = 16,
    NV_TRACKS_COPIES = 32, /* the phase also covers the thread's earlier cp.async */
    NV_MUST_NOT_COMPLETE = 64,
} nv_mbarrier_action;

typedef struct {
    unsigned actions;
    run_ordering ordering;
    bool may_be_remote; /* with the right state space, it may be another block's */
    bool takes_parity;  /* a wait names its phase so, and not by the state from an arrival */
    bool has_constant_count;
} nv_mbarrier_form;

/* Each address is a shared one, or a generic one of two words. */
void nv_add_mbarrier_init(nv_emitter out, run_value address, run_value arrivals);

/*
 * amount counts bytes if the actions have any, and otherwise arrivals. Gives the state from before
 * the change.
 */
run_value nv_add_mbarrier_change(nv_emitter out, nv_mbarrier_form form, run_value address,
                                 run_value amount);

/* Gives a predicate: whether the phase, which is a parity or a state, has completed. */
run_value nv_add_mbarrier_test(nv_emitter out, nv_mbarrier_form form, run_value address,
                               run_value phase);

run_value nv_add_pending_count(nv_emitter out, run_value state);

/* Says why the mbarrier that a warp polls does not complete. */
const char *nv_describe_mbarrier(run_wave *wave);

/* Checks a use by these lanes. Gives NULL if there is no valid one at this shared address. */
nv_mbarrier *nv_mbarrier_at(run_wave *wave, const run_insn *insn, uint32_t lanes, uint32_t address);

uint32_t nv_signal_of(const nv_mbarrier *self);

/* A copy that counts its bytes on an mbarrier. */
typedef struct {
    const run_insn *insn;
    unsigned lane;
    /* In a dry run this may be NV_UNKNOWN_BYTES, which is all that the phase still expects. */
    uint32_t bytes;
    bool reads_shared; /* its source is in the issuing block */
    bool releases;     /* the count is a release at cluster scope, as that of st.async is */
    bool is_faulty;    /* it has had a finding */
} nv_counted_copy;

#define NV_UNKNOWN_BYTES UINT32_MAX

/* The accesses so far with the mbarrier's signal are those of this copy, or of earlier ones. */
void nv_count_copy(run_wave *wave, nv_mbarrier *self, const nv_counted_copy *copy);

/* For the last thread of a block: reports the copies into and out of it that are in flight. */
void nv_leave_mbarriers(run_wave *wave, const run_insn *exit, unsigned lane);

/* These two are the machine's. */
void nv_touch_mbarrier(run_wave *wave, const run_access *access, unsigned lane, uint32_t address);
void nv_explain_unawaited(const run_race *race, diagnostic *diag);

/* Mixes in what a warp could learn from each mbarrier. */
uint64_t nv_hash_mbarriers(const run_group *group, uint64_t hash);
