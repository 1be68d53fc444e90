/* Solves a forward dataflow problem over a function, and lets the analysis report on the result. */
#pragma once

#include "ir/function.h"
#include "ir/lists.h"

/*
 * An analysis has one current state, which starts as that of the entry. The solver keeps a stored
 * state for the start of each block, in a form that is the analysis's own.
 */
typedef struct {
    /* Makes a stored state the current one. */
    void (*restore)(void *analysis, const void *stored);
    /* Carries the current state through a block. report is true once for each block. */
    void (*step)(void *analysis, const ir_block *block, bool report);
    /*
     * Joins the current state to *stored, which is NULL at first, and tells whether that changed.
     * from is NULL for the entry. Leaving *stored NULL means that the edge is not taken.
     */
    bool (*join)(void *analysis, void **stored, const ir_block *from, ir_edge edge);
} ir_dataflow;

/* Returns the block after the loops that start at first, or first if none does. */
uint32_t ir_end_of_loops(const ir_function *function, uint32_t first);

void ir_solve(const ir_function *function, const ir_dataflow *problem, void *analysis,
              arena *memory);

/*
 * For an analysis whose stored states are lists, which can be long. Each is released as soon as it
 * can be, and all of them by the end. Returns NULL, or, if they still grew too large, the
 * first block that it did not report on.
 */
const ir_block *ir_solve_lists(const ir_function *function, const ir_dataflow *problem,
                               void *analysis, ir_lists *lists);
