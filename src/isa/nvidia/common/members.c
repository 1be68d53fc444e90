#include "isa/nvidia/common/members.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"

uint32_t nv_lanes_with_mask(const run_wave *wave, uint32_t lanes, uint32_t mask)
{
    static const _Alignas(64) uint32_t zeros[NV_LANES];
    return lanes &
           (uint32_t)wave->simd->follows(nv_row_of(wave, NV_MEMBER_MASK), zeros, mask, NV_LANES);
}

/* A guess may have made the mask, or have let lanes come here that a true input keeps away. */
static bool doubts_masks(run_wave *wave, uint32_t lanes)
{
    bool is_doubtful = run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH) ||
                       run_taint_of(wave, NV_MEMBER_MASK).guessed & lanes;
    if (is_doubtful)
        wave->launch->has_unjudged_barriers = true;
    return is_doubtful;
}

static run_fault *count_mask_fault(run_wave *wave, const run_insn *insn, const run_insn *other,
                                   uint32_t lanes)
{
    return doubts_masks(wave, lanes) ? NULL
                                     : run_count_fault(wave, RULE_MEMBER_MASK, insn, other, 0);
}

void nv_check_own_lanes(run_wave *wave, const run_insn *insn, uint32_t lanes, uint32_t mask)
{
    if (run_has_guesses(wave->launch) && doubts_masks(wave, lanes))
        return;
    uint32_t outside = lanes & ~mask;
    run_fault *fault = outside ? count_mask_fault(wave, insn, NULL, lanes) : NULL;
    if (!fault)
        return;

    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, first_lane(outside), "not in its own mask",
        run_text(wave, "lanes 0x%08x execute this %s, but their member mask 0x%08x leaves them out",
                 outside, run_mnemonic(wave, insn), mask));
    diag->cause = cause_name(CAUSE_MASK_WITHOUT_OWN_LANE);
    diag->fix = "name every lane that executes it in the mask, or keep the others from it";
}

void nv_report_unequal_masks(run_wave *wave, const nv_path *path, unsigned lane, uint32_t mask,
                             const run_insn *other)
{
    const run_insn *insn = path->step->insn;
    run_fault *fault = count_mask_fault(wave, insn, other, path->lanes | 1U << lane);
    if (!fault)
        return;

    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, first_lane(path->lanes), "the masks differ",
        run_text(wave,
                 "lanes 0x%08x give this %s the member mask 0x%08x, which names lane %u, but that "
                 "lane gives 0x%08x",
                 path->lanes, run_mnemonic(wave, insn), path->needed, lane, mask));
    diag->cause = cause_name(CAUSE_MASKS_DIFFER);
    if (other != insn)
        run_note(diag, other, "the other mask", "that lane waits here");
    diag->fix = "give the same mask in all the lanes that it names";
}

void nv_check_members_converged(run_wave *wave, const run_insn *insn, const run_insn *other)
{
    if (!nv_machine_of(wave)->needs_converged_members)
        return;
    run_fault *fault = count_mask_fault(wave, insn, other, UINT32_MAX);
    if (!fault)
        return;

    diagnostic *diag = run_describe(
        wave, fault, IFL_WARNING, RUN_NO_LANE, "only some members get here",
        run_text(wave, "before sm_70, all lanes of the member mask have to execute the same %s",
                 run_mnemonic(wave, insn)));
    diag->cause = cause_name(CAUSE_MEMBERS_DIVERGED);
    run_note(diag, other, "the others are here", "the other members execute this one");
    diag->fix = "move it out of the branch, or compile for sm_70 or later";
}

/* A warp that lacks lanes lacks them at every later instruction too, so only the first counts. */
static void report_absent(run_wave *wave, const run_insn *insn, cause_id cause, uint32_t absent,
                          const char *reason, const char *fix)
{
    nv_warp_of(wave)->is_known_incomplete = true;
    run_fault *fault = run_count_fault(wave, RULE_INCOMPLETE, insn, NULL, 0);
    if (!fault)
        return;

    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "needs the whole warp",
                     run_text(wave,
                              "all 32 lanes have to execute this %s together, but lanes "
                              "0x%08x %s",
                              run_mnemonic(wave, insn), absent, reason));
    diag->cause = cause_name(cause);
    diag->fix = fix;
}

void nv_check_whole_warp(run_wave *wave, const run_step *step, uint32_t lanes)
{
    nv_warp *warp = nv_warp_of(wave);
    uint32_t existing = (uint32_t)wave->live_lanes;
    uint32_t lapping = warp->skipped == step->insn ? warp->lapping : 0;
    /* If live lanes are missing, they wait elsewhere, and that has been reported. */
    if ((lanes == UINT32_MAX && !lapping) || lanes != warp->alive || warp->is_known_incomplete)
        return;

    if (lapping && !warp->is_split_by_guess)
        report_absent(wave, step->insn, CAUSE_LANES_SKIP, lapping,
                      "skip it, and come to it only in a later trip of the loop",
                      "make the condition the same for the whole warp");
    else if (lanes != existing && !warp->has_guessed_exit)
        report_absent(wave, step->insn, CAUSE_LANES_EXITED, existing & ~lanes, "exit without it",
                      "let all lanes of the warp get here, and guard only their loads and stores");
    else if (existing != UINT32_MAX && !run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        report_absent(wave, step->insn, CAUSE_BLOCK_TOO_SMALL, ~existing,
                      "lie past the end of the block", "launch a multiple of 32 threads");
}
