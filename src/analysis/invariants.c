/*
 * One pass in reverse postorder. The head of a loop forgets what the loop writes, so that one trip
 * stands for every trip, and the edges back to it add nothing.
 */
#include "analysis/invariants.h"

static void pass_on(conditions *shared, path **starts, const path *at_end, path *spare,
                    uint32_t from)
{
    const ir_block *block = &shared->function->blocks[from];
    for (uint32_t e = 0; e < block->successor_count; e++) {
        uint32_t to = block->successors[e].block;
        path_copy(shared, spare, at_end);
        if (to <= from || !path_take(shared, spare, block, block->successors[e]))
            continue;
        if (starts[to])
            path_merge(shared, starts[to], spare, to);
        else
            starts[to] = path_copy(shared, NULL, spare);
    }
}

const path *const *invariants_of(conditions *shared, const path *entry)
{
    const ir_function *function = shared->function;
    uint64_t last_work = shared->algebra.work + CONDITIONS_MOST_WORK / 4;
    path **starts = ARENA_ZEROED(&shared->algebra.memory, path *, function->block_count);
    path *at_end = path_copy(shared, NULL, entry), *spare = path_copy(shared, NULL, entry);
    starts[0] = path_copy(shared, NULL, entry);

    uint32_t b = 0;
    for (; b < function->block_count && shared->algebra.work < last_work; b++) {
        const loop *headed = shared->loops.headed[b];
        if (headed && headed->is_irregular)
            starts[b] = path_copy(shared, starts[b], entry);
        if (!starts[b])
            continue;
        if (headed)
            path_enter_loop(shared, starts[b], headed);
        path_step(shared, path_copy(shared, at_end, starts[b]), &function->blocks[b]);
        pass_on(shared, starts, at_end, spare, b);
    }

    /* Nothing is known of the blocks for which there was no time. */
    path_copy(shared, spare, entry);
    for (; b < function->block_count; b++)
        starts[b] = spare;
    return (const path *const *)starts;
}
