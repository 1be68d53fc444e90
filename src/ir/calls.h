#pragma once

#include "ir/function.h"

/*
 * Replaces each IR_ENTERS edge with an edge to a copy of the callee, whose returns lead back to
 * that call alone. A call that is recursive, or past the limit on copies, is left opaque with
 * a gap, and the function gets a merged graph too. Block 0 is the entry, before and after.
 */
void ir_copy_callees(ir_function *function, arena *memory);

/*
 * The same with no copies: each callee is there once, and returns to all its callers. That graph
 * has every real path, and others. Returns false, and changes nothing, if it would be too large.
 */
bool ir_share_callees(ir_function *function, arena *memory);
