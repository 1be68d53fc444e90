/* The loops of a function, and what each does to the uniform registers. */
#pragma once

#include "ir/function.h"

typedef struct {
    /* It can be entered elsewhere than at its head, or was too costly to look at. */
    bool is_irregular;
    uint64_t *written;
    uint64_t *counters; /* those of them that it only adds to or subtracts from */
    /* NULL, or a comparison whose sources are still the same when the only edge back is taken. */
    const ir_insn *test;
    bool goes_on_if;  /* its outcome on that edge */
    uint32_t strides; /* all that is added to its first source, ORed; odd if that is not known */
} loop;

/* Each array has a loop or NULL for each block. */
typedef struct {
    const loop **headed;
    const loop **left; /* the innermost one that the block's branch can leave */
} loop_table;

loop_table loops_of(const ir_function *function, arena *memory);
