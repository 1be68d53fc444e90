/* A quick look at a kernel and what it may call, for the ways in which its waves can communicate.
 */
#pragma once

#include "isa/amdgpu/run/kernel.h"

/* Each says that the code may do so. */
typedef struct {
    bool reads_flags; /* by a strong load, a poll, an atomic that returns, or a GWS barrier */
    bool awaits_shared, awaits_global; /* by one that would as well take a plain store */
    bool has_barrier, writes_global, has_scalar_store;
} amd_survey;

amd_survey amd_survey_kernel(const amd_kernel *kernel);
