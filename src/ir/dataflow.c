/*
 * In reverse postorder, back edges cut the blocks into runs that no back edge leaves. A run that
 * is one block with no back edge is final when it is reached, so code outside loops is stepped
 * once. Any other run is swept until nothing changes, and then once more to report.
 *
 * A long loop would hold a list for each of its blocks. Once that takes much memory, only the
 * states that come from outside or by a back edge are kept, and each sweep works out the rest anew.
 */
#include "ir/dataflow.h"

#include <glib.h>

enum { LEAN_FROM_BYTES = 16 << 20, MOST_BYTES = 128 << 20, LONGEST_LIST = 8192 };

typedef struct {
    const ir_function *function;
    const ir_dataflow *problem;
    void *analysis;
    void **stored;
    bool *changed;
    ir_lists *lists; /* NULL if the states are not lists */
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

static bool holds_more_than(const solver *self, size_t bytes)
{
    return self->lists && self->lists->held > bytes;
}

/* Each instruction goes through the whole list, so a list that only grows takes quadratic time. */
static bool is_past_limits(const solver *self)
{
    return holds_more_than(self, MOST_BYTES) ||
           (self->lists && self->lists->most_room > LONGEST_LIST);
}

static void release(solver *self, uint32_t index)
{
    if (self->lists && self->stored[index]) {
        ir_list_release(self->lists, self->stored[index]);
        self->stored[index] = NULL;
    }
}

/* Releases the state of a block in the run from first, if a sweep makes all of it again. */
static void release_if_remade(solver *self, uint32_t first, uint32_t index)
{
    const ir_block *block = &self->function->blocks[index];
    bool is_remade = index != first;
    for (uint32_t e = 0; e < block->predecessor_count; e++)
        is_remade &= block->predecessors[e].block >= first && block->predecessors[e].block < index;
    if (is_remade)
        release(self, index);
}

/* Returns false if it passed the limits before anything was reported. */
static bool solve_loops(solver *self, uint32_t first, uint32_t end)
{
    bool is_lean = false;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = first; b < end; b++) {
            if (self->changed[b] || is_lean)
                again |= visit(self, b, false, true);
            if (!is_lean && holds_more_than(self, LEAN_FROM_BYTES)) {
                is_lean = again = true;
                for (uint32_t earlier = first; earlier < b; earlier++)
                    release_if_remade(self, first, earlier);
            }
            if (is_lean)
                release_if_remade(self, first, b);
            if (is_past_limits(self))
                return false;
        }
    }

    for (uint32_t b = first; b < end; b++) {
        visit(self, b, true, is_lean);
        if (is_lean)
            release_if_remade(self, first, b);
    }
    for (uint32_t b = first; b < end; b++)
        release(self, b);
    return true;
}

static const ir_block *solve(solver self, arena *memory)
{
    const ir_function *function = self.function;
    self.stored = ARENA_ZEROED(memory, void *, function->block_count);
    self.changed = ARENA_ZEROED(memory, bool, function->block_count);
    self.changed[0] = self.problem->join(self.analysis, &self.stored[0], NULL,
                                         (ir_edge){.block = 0, .kind = IR_FALLS});
    for (uint32_t first = 0; first < function->block_count;) {
        uint32_t end = ir_end_of_loops(function, first);
        if (is_past_limits(&self) || (end > first && !solve_loops(&self, first, end)))
            return &function->blocks[first];
        if (end == first) {
            visit(&self, first, true, true);
            release(&self, end++);
        }
        first = end;
    }
    return NULL;
}

void ir_solve(const ir_function *function, const ir_dataflow *problem, void *analysis,
              arena *memory)
{
    solve((solver){.function = function, .problem = problem, .analysis = analysis}, memory);
}

const ir_block *ir_solve_lists(const ir_function *function, const ir_dataflow *problem,
                               void *analysis, ir_lists *lists)
{
    const ir_block *stop = solve(
        (solver){.function = function, .problem = problem, .analysis = analysis, .lists = lists},
        &lists->memory);
    arena_free(&lists->memory);
    return stop;
}
