/* Whether the flat addresses of a kernel can lie in LDS, whose window among them is its aperture.
 */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/program.h"

/* From its queue or from an argument, which on gfx7 and gfx8 are the only ways to learn it. */
bool amd_may_load_aperture(const ir_function *function, const amd_routine *kernel);

/*
 * Comes after check_function. Hand-written code whose flat loads cannot reach LDS may wait for them
 * by vmcnt alone, as the copy shaders of AMD's runtime do, so those findings become notes.
 */
void amd_excuse_flat_loads(checker *check, const ir_code *code, const amd_routine *routine,
                           bool may_have_lds);
