/* Which branches of a function all threads of a warp, a block or a cluster take alike. */
#pragma once

#include "isa/nvidia/ptx/fix/flow.h"

/* Sets within[scope]. The flow has all else. */
void ptx_find_divergent_branches(ptx_flow *flow, edit_scope scope);
