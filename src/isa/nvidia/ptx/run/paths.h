/*
 * The lanes of a warp part at branches and meet again. Of the paths that can run, the one of least
 * rank does. A path that spins yields to the others, so that a lock within a warp makes progress.
 */
#pragma once

#include "isa/nvidia/ptx/run/translate.h"
#include "isa/nvidia/ptx/run/warp.h"

void ptx_add_jump(ptx_translation *self, const ptx_insn *to);

/* The lanes for which the condition holds go to taken, or if that is NULL, on with this
 * instruction. */
void ptx_add_fork(ptx_translation *self, const ptx_value *condition, const ptx_insn *taken,
                  const ptx_insn *others);

/* Each lane goes to its own address, which has to be that of an instruction of this kind. */
void ptx_add_indirect_jump(ptx_translation *self, run_value address, ptx_insn_kind kind);

/* Lanes wait at a meeting for the others that they expect. */
struct ptx_convergence {
    /* Works out PTX_TAKEN from PTX_BROUGHT once all are there. May be NULL. */
    void (*hold)(run_wave *wave, const run_step *step, uint32_t lanes);
    uint32_t kind;    /* meetings with the same hold and kind are one, wherever they stand */
    bool has_members; /* in PTX_MEMBERS; otherwise the whole warp is expected */
    bool is_aligned;  /* all have to be at the same instruction */
    bool is_numbered; /* PTX_BROUGHT holds a barrier's number */
    uint32_t rank;
};

void ptx_add_convergence(ptx_translation *self, ptx_convergence meeting);

/* For an instruction that the whole warp executes together. */
static inline void ptx_converge(ptx_translation *self)
{
    ptx_add_convergence(self, (ptx_convergence){.kind = self->insn->address, .is_aligned = true});
}

/* other may be NULL. */
void ptx_report_divergence(run_wave *wave, ifl_severity severity, const run_insn *insn,
                           const char *message, const run_insn *other);
