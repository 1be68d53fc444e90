/* The list of front ends. */
#include "inline/dialect.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/frontend.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"

const frontend *const frontends[] = {&amd_frontend, &ptx_frontend, &sass_frontend, &tesla_frontend,
                                     NULL};

_Static_assert(G_N_ELEMENTS(frontends) - 1 <= ASM_MOST_DIALECTS, "each may have a dialect");
