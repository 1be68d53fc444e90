/*
 * Whether an operation that dataflow takes to be in flight at a use really can be. People skip a
 * load and later its wait on one condition, which dataflow takes for two.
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
