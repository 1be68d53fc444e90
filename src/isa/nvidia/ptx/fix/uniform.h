/* Which branches of a function all threads of a block take alike. */
#pragma once

#include "isa/nvidia/ptx/fix/flow.h"

/* Sets may_diverge. The flow has all else. */
void ptx_find_divergent_branches(ptx_flow *flow);
