/*
 * Orders the blocks, so that lanes which diverge at a branch reconverge as soon as they can:
 * callees before their callers, and within a function in reverse postorder.
 */
#include "isa/nvidia/ptx/code.h"

enum { STACK_FOR_RECURSION = 1 << 14, MOST_STACK = 1 << 20 };

static ptx_insn *first_in(const ptx_code *self, const ptx_routine *routine, uint32_t block)
{
    return &self->insns.items[routine->first + routine->graph->blocks[block].first];
}

/* The later in the text comes first, and so ends up later in the order. NULL past the last. */
ptx_insn *ptx_successor(const ptx_code *self, ptx_insn *insn, uint32_t number)
{
    const ir_block *block = insn->ends;
    if (!block)
        return !number && insn->lowered->flow == IR_NEXT ? insn + 1 : NULL;
    if (number >= block->successor_count)
        return NULL;
    bool goes_back = block->successor_count == 2 && insn->lowered->value <= insn->address;
    uint32_t edge = goes_back ? number : block->successor_count - 1 - number;
    return first_in(self, insn->routine, block->successors[edge].block);
}

static void mark_targets(const ptx_code *self, const ptx_routine *routine)
{
    for (uint32_t b = 0; b < routine->graph->block_count; b++) {
        const ir_block *block = &routine->graph->blocks[b];
        ptx_insn *first = first_in(self, routine, b);
        first[block->count - 1].ends = block;
        for (uint32_t e = 0; e < block->predecessor_count; e++)
            first->is_target |= block->predecessors[e].kind == IR_TAKEN;
        first->starts_block = first->is_target;
    }
}

static void mark_blocks(ptx_insn *insn)
{
    insn->starts_block |= insn->kind == PTX_ENTERS || insn->kind == PTX_RESUMES;
    /* Lanes that a guard leaves out go ahead, where the others may have to wait. */
    bool may_wait = insn->kind != PTX_PLAIN || insn->statement->opcode.effects &
                                                   (EFFECT_JUMPS | EFFECT_ENDS | EFFECT_COLLECTIVE);
    if (insn->guard && may_wait)
        insn[1 + (insn->kind == PTX_CALLS)].starts_block = true;
}

typedef struct {
    ptx_insn *insn;
    uint32_t next;
} visit;

/* Going backwards, each branch finds the first place that nothing since has jumped past. */
static void find_joins(const ptx_code *self, ptx_insn **order, uint32_t count, uint32_t first_rank)
{
    for (uint32_t i = 0; i < count; i++) {
        ptx_insn *insn = order[i], *next;
        uint32_t furthest = insn->rank + 1, at = furthest;
        for (uint32_t n = 0; (next = ptx_successor(self, insn, n)); n++)
            furthest = MAX(furthest, next->rank);
        if (insn->kind == PTX_LEAVES || ptx_is(insn, "exit"))
            furthest = first_rank + count;
        while (at < furthest && at - first_rank < count)
            at = order[count - 1 - (at - first_rank)]->join;
        insn->join = at;
    }
}

static void rank_routine(ptx_code *self, const ptx_routine *routine, uint32_t *next_rank)
{
    g_autofree ptx_insn **postorder = g_new0(ptx_insn *, routine->count);
    g_autofree visit *stack = g_new(visit, routine->count);
    uint32_t depth = 1, count = 0;
    *stack = (visit){&self->insns.items[routine->first]};
    stack->insn->rank = 1;
    while (depth) {
        visit *top = &stack[depth - 1];
        ptx_insn *next = ptx_successor(self, top->insn, top->next++);
        if (!next) {
            postorder[count++] = stack[--depth].insn;
        } else if (!next->rank) {
            next->rank = 1;
            stack[depth++] = (visit){next};
        }
    }
    for (uint32_t i = 0; i < count; i++)
        postorder[i]->rank = *next_rank + count - 1 - i;
    find_joins(self, postorder, count, *next_rank);
    *next_rank += count;
}

/* Callees come first, as far as recursion allows. Those that no order can put first may recur. */
static void rank_routines(ptx_code *self)
{
    size_t count = self->routines.count;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    uint32_t next_rank = 2;
    for (int pass = 0; pass < 4; pass++) {
        for (size_t i = count; i-- > 0;) {
            ptx_routine *routine = self->routines.items[i];
            bool is_ready = !routine->calls_indirectly;
            for (size_t c = 0; c < routine->callees.count; c++)
                is_ready = is_ready && g_hash_table_contains(done, routine->callees.items[c]);
            if ((is_ready || pass == 3) && g_hash_table_add(done, routine)) {
                routine->is_reentrant = pass == 3 && i;
                rank_routine(self, routine, &next_rank);
            }
        }
    }
}

void ptx_order_blocks(ptx_code *self)
{
    for (size_t i = 0; i < self->routines.count; i++)
        mark_targets(self, self->routines.items[i]);
    for (size_t i = 0; i < self->insns.count; i++)
        mark_blocks(&self->insns.items[i]);
    rank_routines(self);
}

void ptx_size_stack(ptx_code *self)
{
    uint64_t all = 0, again = 0;
    for (size_t i = 0; i < self->routines.count; i++) {
        ptx_routine *routine = self->routines.items[i];
        if (routine->is_reentrant) {
            routine->frame_bytes += (routine->row_count + 3) / 4 * PTX_FRAME_ALIGNMENT;
            again = MAX(again, 4 * routine->frame_bytes + STACK_FOR_RECURSION);
        }
        all += routine->frame_bytes;
    }
    for (size_t i = 0; i < self->insns.count && !again; i++)
        again = ptx_is(&self->insns.items[i], "alloca") ? STACK_FOR_RECURSION : 0;
    self->stack_bytes = (uint32_t)MIN(all + again, MOST_STACK);
}
