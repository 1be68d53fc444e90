/*
 * The lanes of a warp diverge at branches, and reconverge. The front end gives each instruction a
 * rank, such that a block comes after all that lead to it. Of the paths that can run, the one of
 * least rank does. A path that spins yields to the others, so that a lock within a warp makes
 * progress.
 */
#pragma once

#include "isa/nvidia/common/members.h"
#include "isa/nvidia/common/steps.h"

/* An instruction that lanes can go to. */
typedef struct {
    uint32_t address, rank;
} nv_label;

typedef struct {
    run_value condition; /* in a row */
    bool is_inverted;
    const nv_label *taken; /* if NULL, those lanes go on with the instruction's next step */
    nv_label not_taken;
    uint32_t join; /* the rank at which the two ways have reconverged */
} nv_branch;

typedef struct {
    /* Returns false if a jump of this kind cannot go to the address. The run then fails. */
    bool (*find_label)(const run_wave *wave, unsigned kind, uint32_t address, nv_label *found);
    unsigned kind; /* the front end's own */
    const char *failure;
    uint32_t join;
} nv_indirect_jump;

/* Each of these ends the block, except for a branch whose taken is NULL. */
void nv_add_jump(nv_emitter out, nv_label to);
void nv_add_branch(nv_emitter out, const nv_branch *branch);
void nv_add_indirect_jump(nv_emitter out, run_value address, const nv_indirect_jump *jump);
void nv_add_exit(nv_emitter out);

/* A point at which lanes wait for the others that they expect. */
struct nv_convergence {
    /* Works out NV_COLLECTIVE_OUT from NV_COLLECTIVE_IN once all are there. May be NULL. */
    void (*execute)(run_wave *wave, const run_step *step, uint32_t lanes);
    uint32_t kind;         /* points with the same execute and kind are one, wherever they stand */
    bool has_member_mask;  /* in NV_MEMBER_MASK; otherwise the whole warp is expected */
    bool names_all_lanes;  /* the member mask is known to be full, and needs no check */
    bool is_aligned;       /* all have to be at the same instruction */
    bool is_numbered;      /* NV_COLLECTIVE_IN holds a barrier's number */
    uint8_t reduction;     /* an nv_reduction, for a barrier */
    bool is_plain_barrier; /* its number is known to be valid, and it has no count */
    uint32_t rank;         /* set by nv_add_convergence */
};

void nv_add_convergence(nv_emitter out, nv_convergence convergence);

/* Sets the rows from NV_COLLECTIVE_IN + slot on, for the lanes of the path that runs. */
static inline void nv_set_collective_input(nv_emitter out, unsigned slot, run_value value,
                                           unsigned words)
{
    run_assign(out.builder, run_register(NV_COLLECTIVE_IN + slot, words), value, NV_ACTIVE);
}

/* Waits for the whole warp, before an instruction that it executes together. */
static inline void nv_converge(nv_emitter out)
{
    uint32_t address = out.builder->insn->effects.address;
    nv_add_convergence(
        out, (nv_convergence){.execute = nv_check_whole_warp, .kind = address, .is_aligned = true});
}

/* other may be NULL. */
void nv_report_divergence(run_wave *wave, ifl_severity severity, const run_insn *insn,
                          const char *message, const run_insn *other);

/* Mixes in where each lane is, and what decides which path runs next. */
uint64_t nv_hash_paths(const run_wave *wave, uint64_t hash);
