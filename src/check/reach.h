/*
 * How far an operation can stay in flight along paths whose branches do not contradict each other.
 * People skip a load and later its wait on one condition, which dataflow takes for two.
 */
#pragma once

#include "check/check.h"

#include <glib.h>

/* An operation in flight, as the wait analysis knows it. */
typedef struct {
    const ir_block *block;
    const ir_insn *insn;
    uint8_t queue;
} reach_origin;

/* A zeroed one is ready for use. */
typedef struct {
    GHashTable *searches;
    uint64_t steps;
    uint64_t **loop_writes; /* for each block that heads a loop, once it is needed */
} reach;

/* Returns false only if it is certain that origin is no longer in flight at use, which is in block.
 */
bool reach_is_possible(reach *self, checker *check, reach_origin origin, const ir_block *block,
                       const ir_insn *use);

void reach_free(reach *self);
