#pragma once

#include "isa/amdgpu/program.h"
#include "timing/code.h"

/* Labels are offsets, and nothing has a source. */
timing_code amd_timing_code(const amd_program *program, const amd_routine *routine, arena *memory);

/* The name of the timing table that is built in for it. */
const char *amd_timing_table(amd_target target);
