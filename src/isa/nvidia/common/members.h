/*
 * Which lanes have to take part in an instruction: those of its member mask, or the whole warp.
 * paths.c makes lanes wait for each other, and calls these to report what breaks the rules.
 */
#pragma once

#include "isa/nvidia/common/warp.h"

/* Of these lanes, those whose NV_MEMBER_MASK is this mask. */
uint32_t nv_lanes_with_mask(const run_wave *wave, uint32_t lanes, uint32_t mask);

/* Reports any of the lanes, which all give this mask, that it leaves out. */
void nv_check_own_lanes(run_wave *wave, const run_insn *insn, uint32_t lanes, uint32_t mask);

/* The lanes of the path wait for a lane that gave another mask, at other. */
void nv_report_unequal_masks(run_wave *wave, const nv_path *path, unsigned lane, uint32_t mask,
                             const run_insn *other);

/* The members of one mask have met at two instructions, which is allowed only from sm_70. */
void nv_check_members_converged(run_wave *wave, const run_insn *insn, const run_insn *other);

/* The execute of a convergence point that needs all 32 lanes, so that none may have exited. */
void nv_check_whole_warp(run_wave *wave, const run_step *step, uint32_t lanes);
