/* A loop is the blocks from which an edge back to its head can be reached without passing that. */
#include "analysis/loops.h"

#include "base/bits.h"

/* Deep nesting would take quadratic time. */
enum { STEPS_FOR_EACH_INSN = 32, STEPS_ANYWAY = 1 << 20 };

typedef struct {
    const ir_function *function;
    uint32_t *members, member_count;
    uint32_t *last_loop; /* for each block, 1 + the head of the last loop that it was found in */
    uint64_t steps;
} finder;

static void add_member(finder *self, uint32_t head, uint32_t block)
{
    if (self->last_loop[block] != head + 1)
        self->members[self->member_count++] = block;
    self->last_loop[block] = head + 1;
}

/* Returns false if some member can be reached without passing the head. */
static bool find_members(finder *self, uint32_t head)
{
    self->member_count = 0;
    add_member(self, head, head);
    for (uint32_t i = 0; i < self->member_count; i++) {
        const ir_block *block = &self->function->blocks[self->members[i]];
        for (uint32_t e = 0; e < block->predecessor_count; e++) {
            uint32_t from = block->predecessors[e].block;
            if (from >= head)
                add_member(self, head, from);
            else if (i)
                return false;
        }
    }
    return true;
}

static bool counts_in(const ir_insn *insn, const ir_operand *result)
{
    if ((insn->op != IR_OP_ADD && insn->op != IR_OP_SUBTRACT) || result != ir_result(insn))
        return false;
    return ir_covers(ir_source(insn, 0), result->reg) || ir_covers(ir_source(insn, 1), result->reg);
}

static void note_writes(const ir_function *function, const ir_block *block, loop *around)
{
    uint32_t count = function->machine->uniform_count;
    IR_EACH_INSN (insn, function, block) {
        IR_EACH_OPERAND (operand, insn) {
            if (!(operand->access & IR_WRITE) || operand->reg >= count)
                continue;
            if (!counts_in(insn, operand))
                set_put_range(around->counters, operand->reg, operand->count, false);
            else if (!set_has(around->written, operand->reg))
                set_put(around->counters, operand->reg, true);
            set_put_range(around->written, operand->reg, operand->count, true);
        }
    }
    if (block->calls_opaque)
        set_put_range(around->written, 0, count, true);
}

static bool is_head(const ir_function *function, uint32_t index)
{
    const ir_block *block = &function->blocks[index];
    for (uint32_t e = 0; e < block->predecessor_count; e++)
        if (block->predecessors[e].block >= index)
            return true;
    return false;
}

/* Gives NULL unless exactly one edge goes back to the head. */
static const ir_edge *edge_back_to(const ir_function *function, uint32_t head)
{
    const ir_block *block = &function->blocks[head];
    const ir_edge *found = NULL;
    for (uint32_t e = 0; e < block->predecessor_count; e++) {
        if (block->predecessors[e].block < head)
            continue;
        if (found)
            return NULL;
        found = &block->predecessors[e];
    }
    return found;
}

static bool overwrites_source(const ir_insn *later, const ir_insn *test)
{
    IR_EACH_OPERAND (operand, later) {
        for (unsigned n = 0; operand->access & IR_WRITE && n < 2; n++)
            if (ir_overlaps(operand, ir_source(test, n)->reg, ir_source(test, n)->count))
                return true;
    }
    return false;
}

static void find_test(const ir_function *function, uint32_t head, loop *around)
{
    const ir_edge *edge = edge_back_to(function, head);
    if (!edge)
        return;
    const ir_block *block = &function->blocks[edge->block];
    /* The loop may end in a branch out of it and a jump back. */
    if (block->count == 1 && ir_last(function, block)->flow == IR_JUMP &&
        block->predecessor_count == 1) {
        edge = block->predecessors;
        block = &function->blocks[edge->block];
    }
    const ir_insn *branch = ir_last(function, block), *test = branch;
    const ir_operand *condition = ir_with_role(branch, IR_CONDITION);
    if (!condition || (branch->flow != IR_IF_ZERO && branch->flow != IR_IF_NONZERO))
        return;
    while (test > function->insns + block->first && !ir_writer(test, condition->reg))
        test--;
    if (test->op != IR_OP_COMPARE || !ir_writer(test, condition->reg))
        return;
    for (const ir_insn *later = test; later < branch; later++)
        if (overwrites_source(later, test))
            return;
    around->test = test;
    around->goes_on_if = (branch->flow == IR_IF_NONZERO) == (edge->kind == IR_TAKEN);
}

static uint32_t strides_in(const ir_function *function, const ir_block *block, uint32_t reg)
{
    uint32_t strides = block->calls_opaque;
    IR_EACH_INSN (insn, function, block) {
        const ir_operand *result = ir_writer(insn, reg);
        if (!result)
            continue;
        bool has_stride =
            counts_in(insn, result) && result->count == 1 && !ir_source(insn, 1)->count;
        strides |= has_stride ? ir_source(insn, 1)->reg : 1;
    }
    return strides;
}

loop_table loops_of(const ir_function *function, arena *memory)
{
    size_t words = SET_WORDS(function->machine->uniform_count);
    uint64_t most_steps = (uint64_t)function->insn_count * STEPS_FOR_EACH_INSN + STEPS_ANYWAY;
    loop_table table = {.headed = ARENA_ZEROED(memory, const loop *, function->block_count),
                        .left = ARENA_ZEROED(memory, const loop *, function->block_count)};
    finder self = {.function = function,
                   .members = ARENA_ARRAY(memory, uint32_t, function->block_count),
                   .last_loop = ARENA_ZEROED(memory, uint32_t, function->block_count)};

    /* Outer loops come first, so inner ones replace them in the table. */
    for (uint32_t head = 0; head < function->block_count; head++) {
        if (!is_head(function, head))
            continue;
        loop *found = ARENA_ZEROED(memory, loop, 1);
        table.headed[head] = found;
        found->written = ARENA_ZEROED(memory, uint64_t, words);
        found->counters = ARENA_ZEROED(memory, uint64_t, words);
        if (self.steps > most_steps) {
            found->is_irregular = true;
            continue;
        }
        found->is_irregular = !find_members(&self, head);
        if (!found->is_irregular)
            find_test(function, head, found);
        for (uint32_t i = 0; i < self.member_count; i++) {
            const ir_block *block = &function->blocks[self.members[i]];
            note_writes(function, block, found);
            if (found->test)
                found->strides |= strides_in(function, block, ir_source(found->test, 0)->reg);
            self.steps += block->count;
            for (uint32_t e = 0; e < block->successor_count; e++)
                if (self.last_loop[block->successors[e].block] != head + 1)
                    table.left[self.members[i]] = found;
        }
    }
    return table;
}
