/* The part of a function that decides its branches: few instructions, and few registers. */
#pragma once

#include "analysis/loops.h"

typedef struct {
    bool *decides;  /* for each instruction */
    uint64_t *live; /* for each block, the uniform registers whose values at its start matter */
    size_t words;   /* of each such set */
} slice;

/*
 * With loops, it is the part that decides the branches which leave those. asked is NULL, or tells
 * for each instruction whether its uniform addresses are wanted too; or, with loops, its addends.
 */
slice slice_of(const ir_function *function, const loop_table *loops, const bool *asked,
               arena *memory);

/* The operand whose value, after the block, chooses among its successors; or NULL. */
const ir_operand *slice_condition(const ir_function *function, const ir_block *block);
