#pragma once

#include "ir/function.h"

/*
 * Replaces each IR_ENTERS edge with an edge to a copy of the callee, whose returns lead back to
 * that call alone. A recursive call is left opaque. Block 0 is the entry, before and after.
 */
void ir_copy_callees(ir_function *function, arena *memory);
