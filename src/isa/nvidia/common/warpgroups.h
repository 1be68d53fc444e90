/*
 * The four warps of a warpgroup have to execute the same wgmma and setmaxnreg instructions. They
 * run at different times here, so the warp that is furthest ahead logs what it executes, and the
 * others are compared with that log.
 */
#pragma once

#include "isa/nvidia/common/steps.h"

/* Gives the first warp. count is less than four where the block ends within the warpgroup. */
run_wave *nv_warpgroup_of(const run_wave *wave, uint32_t *count);

/* Lets the other warps of the warpgroup try their wait again, as one commits or exits. */
void nv_wake_warpgroup(run_wave *wave);

typedef enum { NV_WGMMA_FENCE, NV_WGMMA_OTHER, NV_SETMAXNREG } nv_warpgroup_kind;

/* Converges the warp, and logs the instruction. */
void nv_converge_warpgroup(nv_emitter out, nv_warpgroup_kind kind);

/* After that, for an MMA. a is RUN_NONE if A is in registers. */
void nv_add_descriptor_check(nv_emitter out, run_value a, run_value b);

/* Whether its warps have been reported to differ, so that none need wait for another. */
bool nv_warpgroup_has_diverged(const run_wave *wave);

/* For a warp whose last lanes have exited. */
void nv_leave_warpgroup(run_wave *wave);

/* An increase waits until other warps of the block have released enough registers. */
void nv_add_setmaxnreg(nv_emitter out, bool increases, uint32_t count);

/* Says why a warp is blocked at a setmaxnreg. */
const char *nv_describe_register_wait(run_wave *wave);
