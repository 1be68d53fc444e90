#include "ir/function.h"

#include <stdlib.h>

bool ir_edge_has_no_lanes(const ir_function *function, const ir_block *from, ir_edge_kind kind)
{
    const ir_insn *branch = ir_last(function, from);
    if (branch->flow != (kind == IR_TAKEN ? IR_IF_ZERO : IR_IF_NONZERO))
        return false;
    return ir_with_role(branch, IR_CONDITION)->reg == function->machine->lane_mask;
}

void ir_link_predecessors(ir_function *function, arena *memory)
{
    ir_block *blocks = function->blocks;
    uint32_t *incoming = ARENA_ZEROED(memory, uint32_t, function->block_count);
    for (uint32_t b = 0; b < function->block_count; b++)
        for (uint32_t e = 0; e < blocks[b].successor_count; e++)
            incoming[blocks[b].successors[e].block]++;
    for (uint32_t b = 0; b < function->block_count; b++) {
        blocks[b].predecessors = ARENA_ARRAY(memory, ir_edge, incoming[b]);
        blocks[b].predecessor_count = 0;
    }
    for (uint32_t b = 0; b < function->block_count; b++) {
        for (uint32_t e = 0; e < blocks[b].successor_count; e++) {
            ir_block *to = &blocks[blocks[b].successors[e].block];
            to->predecessors[to->predecessor_count++] =
                (ir_edge){.block = b, .kind = blocks[b].successors[e].kind};
        }
    }
}

/* Writes the blocks in postorder, and returns how many were reached. */
static uint32_t walk_depth_first(const ir_function *function, uint32_t entry, uint32_t *postorder,
                                 arena *memory)
{
    uint32_t *stack = ARENA_ARRAY(memory, uint32_t, function->block_count);
    uint32_t *tried = ARENA_ZEROED(memory, uint32_t, function->block_count);
    bool *seen = ARENA_ZEROED(memory, bool, function->block_count);
    uint32_t depth = 0, done = 0;
    stack[depth++] = entry;
    seen[entry] = true;
    while (depth) {
        uint32_t top = stack[depth - 1];
        const ir_block *block = &function->blocks[top];
        if (tried[top] == block->successor_count) {
            postorder[done++] = stack[--depth];
            continue;
        }
        /* Taking the fall-through last keeps the order close to that of the code. */
        uint32_t next = block->successors[block->successor_count - ++tried[top]].block;
        if (!seen[next]) {
            seen[next] = true;
            stack[depth++] = next;
        }
    }
    return done;
}

void ir_order_blocks(ir_function *function, uint32_t entry, arena *memory)
{
    uint32_t *postorder = ARENA_ARRAY(memory, uint32_t, function->block_count);
    uint32_t *number = ARENA_ARRAY(memory, uint32_t, function->block_count);
    uint32_t count = walk_depth_first(function, entry, postorder, memory);
    ir_block *ordered = ARENA_ARRAY(memory, ir_block, count);
    for (uint32_t i = 0; i < count; i++) {
        number[postorder[i]] = count - 1 - i;
        ordered[count - 1 - i] = function->blocks[postorder[i]];
    }
    for (uint32_t b = 0; b < count; b++) {
        function->returns |= ordered[b].returns;
        for (uint32_t e = 0; e < ordered[b].successor_count; e++)
            ordered[b].successors[e].block = number[ordered[b].successors[e].block];
    }
    function->blocks = ordered;
    function->block_count = count;
    ir_link_predecessors(function, memory);
}

static int compare_addresses(const void *left, const void *right)
{
    uint32_t a = (*(const ir_insn *const *)left)->address,
             b = (*(const ir_insn *const *)right)->address;
    return (a > b) - (a < b);
}

const ir_insn **ir_by_address(const ir_function *function, arena *memory)
{
    const ir_insn **list = ARENA_ARRAY(memory, const ir_insn *, function->insn_count + 1);
    for (uint32_t i = 0; i < function->insn_count; i++)
        list[i] = &function->insns[i];
    qsort(list, function->insn_count, sizeof(const ir_insn *), compare_addresses);
    return list;
}

size_t ir_index_at(const ir_function *function, const ir_insn *const *by_address, uint32_t address)
{
    size_t low = 0, high = function->insn_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(by_address[middle]->address <= address ? &low : &high) = middle;
    }
    return low;
}

const ir_insn *ir_insn_at(const ir_function *function, const ir_insn *const *by_address,
                          uint32_t address)
{
    const ir_insn *insn =
        function->insn_count ? by_address[ir_index_at(function, by_address, address)] : NULL;
    return insn && insn->address == address ? insn : NULL;
}
