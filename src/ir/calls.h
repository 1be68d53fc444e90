#pragma once

#include "ir/function.h"

/*
 * Replaces each IR_ENTERS edge with an edge to a copy of the callee, whose returns lead back to
 * that call alone. A call that is recursive, or past the limit on copies, is left opaque with
 * a gap, and the function gets a merged graph too. Block 0 is the entry, before and after.
 */
void ir_copy_callees(ir_function *function, arena *memory);
