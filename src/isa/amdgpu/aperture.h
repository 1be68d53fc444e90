/* Whether a kernel's flat addresses can lie in LDS. That range of addresses is the LDS aperture. */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/program.h"

/*
 * Tells whether the kernel may read the aperture from its queue or from a hidden argument. On gfx7
 * and gfx8 there is no other way to learn it.
 */
bool amd_may_load_aperture(const ir_function *function, const amd_routine *kernel);

/*
 * Comes after check_function. Hand-written code whose flat loads cannot reach LDS may wait for them
 * by vmcnt alone, as the copy shaders of AMD's runtime do, so those findings become notes.
 */
void amd_excuse_flat_loads(checker *check, const ir_code *code, const amd_routine *routine,
                           bool may_have_lds);
