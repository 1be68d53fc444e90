/*
 * Tells whether an operation that dataflow has in flight at a use gets there on a feasible path.
 * People skip a load and later its wait on the same condition, but dataflow treats the two branches
 * as independent.
 */
#pragma once

#include "analysis/distance.h"

typedef enum {
    REACH_RULED_OUT,
    REACH_UNSETTLED,
    REACH_SHOWN, /* by a path whose branches do not contradict each other */
} reach_answer;

/* What has been worked out for one function. */
typedef struct reach reach;

/* *known is NULL at first. use is in block. The same question always gets the same answer. */
reach_answer reach_ask(reach **known, const ir_function *function, flight origin,
                       const ir_block *block, const ir_insn *use);

void reach_free(reach *known);
