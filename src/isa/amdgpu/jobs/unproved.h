/* Reports accesses in flight that other waves may depend on, where the dry run cannot tell. */
#pragma once

#include "analysis/plan.h"

/* Gives the plan a token for each. Returns whether there can be any. */
bool unproved_require(wait_plan *plan, const checker *check, const ir_code *code, bool is_resolved);

void unproved_check(checker *check, const ir_code *code, bool is_resolved);
