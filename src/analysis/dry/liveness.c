/*
 * The trials show that a racing read's value went unused on the paths that they took. This looks at
 * the other paths: it follows the value from the read until the value is overwritten, or a wait and
 * a barrier have put the read in order.
 */
#include "analysis/dry/guesses.h"

/* What a path has met since the read. */
enum {
    IS_USED = 1 << 0,
    IS_AWAITED = 1 << 1,
    IS_ORDERED = 1 << 2, /* by a barrier after that */
    IS_RACED = 1 << 3,   /* the write */
    PATH_STATES = 1 << 4,
};

typedef struct {
    uint32_t block, insn;
    unsigned state;
} path_point;

typedef struct {
    const run_flow *flow;
    const ir_function *graph;
    const ir_insn *read;
    uint32_t write; /* its address */
    uint32_t reg;
    bool meets_write, is_used_after_loop, is_harmful;
} search;

static bool reads_register(const ir_insn *insn, uint32_t reg)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && ir_covers(operand, reg))
            return !(insn->flags & IR_CANCELS);
    }
    return false;
}

static bool overwrites_register(const ir_insn *insn, uint32_t reg)
{
    const ir_operand *result = ir_writer(insn, reg);
    return result && result->halves == IR_BOTH_HALVES && !(result->roles & IR_INDEXED);
}

static bool waits_for_read(const search *self, const ir_insn *insn)
{
    unsigned counter = self->graph->machine->queues[__builtin_ctz(self->read->queues)].counter;
    return ir_count_allowed(insn, counter) != IR_NO_WAIT;
}

static void note_use(search *self, const ir_insn *insn, unsigned *state)
{
    uint32_t loop = run_flow_at(self->flow, self->read->address)->loop;
    self->is_harmful |= *state & IS_RACED;
    self->is_used_after_loop |=
        !run_flow_is_within(self->flow, run_flow_at(self->flow, insn->address), loop);
    *state |= IS_USED;
}

/* Gives false where the path needs no further look. */
static bool follow_insn(search *self, const ir_insn *insn, unsigned *state)
{
    if (insn->address == self->write) {
        self->meets_write = true;
        self->is_harmful |= *state & IS_USED;
        *state |= IS_RACED;
    }
    if (reads_register(insn, self->reg))
        note_use(self, insn, state);
    if (waits_for_read(self, insn))
        *state |= IS_AWAITED;
    if (*state & IS_AWAITED && run_flow_at(self->flow, insn->address)->roles & RUN_FLOW_BARRIER)
        *state |= IS_ORDERED;
    /* A value that has been used matters until the read is in order, or is made again. */
    if (*state & IS_USED)
        return !(*state & IS_ORDERED) && insn->address != self->read->address;
    return !overwrites_register(insn, self->reg);
}

static bool follow_block(search *self, path_point *point)
{
    const ir_block *block = &self->graph->blocks[point->block];
    for (uint32_t i = point->insn; i < block->first + block->count; i++)
        if (!follow_insn(self, &self->graph->insns[i], &point->state))
            return false;
    /* Code that the graph lacks may use anything. */
    const ir_insn *last = ir_last(self->graph, block);
    self->is_harmful |= block->calls_opaque || (!block->successor_count && last->flow != IR_END);
    return true;
}

static bool may_be_used(search self)
{
    const ir_function *graph = self.graph;
    uint32_t read = (uint32_t)(self.read - graph->insns);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(path_point));
    g_autofree bool *is_seen = g_new0(bool, (size_t)graph->block_count *PATH_STATES);
    for (uint32_t i = 0; i < graph->block_count; i++) {
        path_point start = {.block = i, .insn = read + 1};
        if (read - graph->blocks[i].first < graph->blocks[i].count)
            g_array_append_val(open, start);
    }
    for (guint next = 0; next < open->len && !self.is_harmful; next++) {
        path_point point = g_array_index(open, path_point, next);
        const ir_block *block = &graph->blocks[point.block];
        uint32_t ways = follow_block(&self, &point) ? block->successor_count : 0;
        for (uint32_t i = 0; i < ways; i++) {
            point.block = block->successors[i].block;
            point.insn = graph->blocks[point.block].first;
            bool *seen = &is_seen[point.block * PATH_STATES + point.state];
            if (!*seen)
                g_array_append_val(open, point);
            *seen = true;
        }
    }
    /* Where the writer runs other code, nothing places its write among the reader's uses. */
    return self.is_harmful || (!self.meets_write && self.is_used_after_loop);
}

bool dry_is_value_dead(const run_dry_plan *plan, const run_insn *reader, const run_insn *writer)
{
    const ir_function *graph = plan->graph;
    const ir_insn *read = graph->insns, *end = graph->insns + graph->insn_count;
    while (read < end && read->address != reader->effects.address)
        read++;
    const ir_operand *result = read < end ? ir_result(read) : NULL;
    if (!result)
        return false;
    for (uint32_t reg = result->reg; reg < result->reg + result->count; reg++)
        if (may_be_used((search){.flow = plan->flow,
                                 .graph = graph,
                                 .read = read,
                                 .write = writer->effects.address,
                                 .reg = reg}))
            return false;
    return true;
}
