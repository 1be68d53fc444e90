/*
 * In reverse postorder, back edges cut the blocks into runs that no back edge leaves. A run that
 * is one block with no back edge is final when it is reached, so code outside loops is stepped
 * once. Any other run is swept until nothing changes, and then once more to report.
 */
#include "ir/dataflow.h"

#include <glib.h>

typedef struct {
    const ir_function *function;
    const ir_dataflow *problem;
    void *analysis;
    void **stored;
    bool *changed;
} solver;

/* Tells whether it changed the state of this block or an earlier one. */
static bool visit(solver *self, uint32_t index, bool report, bool pass_on)
{
    const ir_block *block = &self->function->blocks[index];
    bool went_back = false;
    if (!self->stored[index])
        return false;
    self->changed[index] = false;
    self->problem->restore(self->analysis, self->stored[index]);
    self->problem->step(self->analysis, block, report);
    for (uint32_t e = 0; pass_on && e < block->successor_count; e++) {
        ir_edge edge = block->successors[e];
        if (self->problem->join(self->analysis, &self->stored[edge.block], block, edge)) {
            self->changed[edge.block] = true;
            went_back |= edge.block <= index;
        }
    }
    return went_back;
}

uint32_t ir_end_of_loops(const ir_function *function, uint32_t first)
{
    uint32_t end = first;
    for (uint32_t b = first; b == first || b < end; b++) {
        const ir_block *block = &function->blocks[b];
        for (uint32_t e = 0; e < block->predecessor_count; e++)
            if (block->predecessors[e].block >= b)
                end = MAX(end, block->predecessors[e].block + 1);
    }
    return end;
}

void ir_solve(const ir_function *function, const ir_dataflow *problem, void *analysis,
              arena *memory)
{
    solver self = {function, problem, analysis, ARENA_ZEROED(memory, void *, function->block_count),
                   ARENA_ZEROED(memory, bool, function->block_count)};
    self.changed[0] = problem->join(analysis, &self.stored[0], NULL, (ir_edge){0, IR_FALLS});
    for (uint32_t first = 0; first < function->block_count;) {
        uint32_t end = ir_end_of_loops(function, first);
        if (end == first) {
            visit(&self, first++, true, true);
            continue;
        }
        for (bool again = true; again;) {
            again = false;
            for (uint32_t b = first; b < end; b++)
                if (self.changed[b])
                    again |= visit(&self, b, false, true);
        }
        while (first < end)
            visit(&self, first++, true, false);
    }
}
