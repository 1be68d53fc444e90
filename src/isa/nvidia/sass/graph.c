/* A call leads into its callee, and each return leads back to all the calls of its routine. */
#include "isa/nvidia/sass/lower.h"

typedef LIST(ir_edge) edge_list;

typedef struct {
    const sass_machine *machine;
    ir_function *graph;
    arena *memory;
    uint32_t *block_at; /* by instruction, for those that start one */
    edge_list *edges;   /* by block */
    uint32_t *seen_by;  /* by block: the last search that came by */
} builder;

#define NO_TARGET UINT32_MAX

/* nvdisasm lists the targets of an indirect branch after it. Calls visit for each. */
static bool each_listed_target(builder *self, uint32_t index,
                               void (*visit)(builder *, uint32_t from, uint32_t to))
{
    const sass_function *function = self->machine->function;
    const char *at = strstr(function->insns.items[index].text, "BRANCH_TARGETS ");
    bool is_whole = at;
    for (at = at ? strchr(at, ' ') : ""; *at == ' ' || *at == ','; at += strcspn(at, ",\"")) {
        at += strspn(at, ", ");
        ptrdiff_t target = sass_find_target(function, at, strcspn(at, ",\""));
        is_whole &= target >= 0;
        if (target >= 0)
            visit(self, index, (uint32_t)target);
    }
    return is_whole;
}

static void mark_start(builder *self, uint32_t from, uint32_t to)
{
    (void)from;
    self->block_at[to] = 1;
}

static void add_edge(builder *self, uint32_t block, uint32_t to, ir_edge_kind kind)
{
    *LIST_ADD(self->memory, self->edges[block]) = (ir_edge){to, kind};
}

static void add_taken(builder *self, uint32_t from, uint32_t to)
{
    add_edge(self, self->block_at[from], self->block_at[to], IR_TAKEN);
}

static void add_gap(builder *self, const ir_insn *insn, ir_gap_kind kind)
{
    *LIST_ADD(self->memory, self->graph->gaps) = (ir_gap){insn->address, kind};
}

/* Block 0 is empty, and leads to each entry. */
static void cut_blocks(builder *self)
{
    ir_function *graph = self->graph;
    self->block_at[0] = 1;
    for (uint32_t i = 0; i < graph->insn_count; i++) {
        const ir_insn *insn = &graph->insns[i];
        self->block_at[i + 1] |= insn->flow != IR_NEXT;
        if (insn->value != NO_TARGET)
            mark_start(self, i, insn->value);
        else if (insn->flow == IR_JUMP)
            each_listed_target(self, i, mark_start);
        if (insn->flags & IR_UNMODELLED)
            add_gap(self, insn, IR_GAP_UNMODELLED);
    }
    graph->blocks = ARENA_ZEROED(self->memory, ir_block, graph->insn_count + 1);
    graph->block_count = 1;
    for (uint32_t i = 0; i < graph->insn_count; i++) {
        if (self->block_at[i])
            graph->blocks[graph->block_count++].first = i;
        self->block_at[i] = graph->block_count - 1;
        graph->blocks[graph->block_count - 1].count++;
    }
}

static void link_block(builder *self, uint32_t index)
{
    ir_block *block = &self->graph->blocks[index];
    const ir_insn *last = ir_last(self->graph, block);
    uint32_t at = block->first + block->count - 1;
    block->calls_opaque = last->flow == IR_CALL_INDIRECT;
    if ((last->flow == IR_NEXT || last->flags & IR_GUARDED || block->calls_opaque) &&
        index + 1 < self->graph->block_count)
        add_edge(self, index, index + 1, IR_FALLS);
    if (last->value != NO_TARGET)
        add_edge(self, index, self->block_at[last->value],
                 last->flow == IR_CALL ? IR_ENTERS : IR_TAKEN);
    else if (last->flow == IR_JUMP && !each_listed_target(self, at, add_taken))
        add_gap(self, last,
                last->operand_count > 1 || ir_with_role(last, IR_HELD) ? IR_GAP_JUMP
                                                                       : IR_GAP_OUTSIDE);
}

/* Gives the blocks that a routine reaches, in place of stack. Steps over its calls if told to. */
static size_t search(builder *self, uint32_t start, uint32_t mark, bool steps_over, uint32_t *found)
{
    size_t count = 0;
    found[count++] = start;
    self->seen_by[start] = mark;
    for (size_t i = 0; i < count; i++) {
        const edge_list *edges = &self->edges[found[i]];
        bool returns =
            ir_last(self->graph, &self->graph->blocks[found[i]])->flow == IR_JUMP_INDIRECT;
        for (const ir_edge *edge = edges->items; edges->count && edge < edges->items + edges->count;
             edge++) {
            uint32_t next = steps_over && edge->kind == IR_ENTERS ? found[i] + 1 : edge->block;
            if (next < self->graph->block_count && self->seen_by[next] != mark &&
                !(steps_over && returns && edge->kind == IR_TAKEN)) {
                self->seen_by[next] = mark;
                found[count++] = next;
            }
        }
    }
    return count;
}

static void link_returns(builder *self, uint32_t *found)
{
    const ir_function *graph = self->graph;
    edge_list *returns = ARENA_ZEROED(self->memory, edge_list, graph->block_count);
    bool *is_searched = ARENA_ZEROED(self->memory, bool, graph->block_count);
    for (uint32_t caller = 1; caller + 1 < graph->block_count; caller++) {
        const ir_insn *call = ir_last(graph, &graph->blocks[caller]);
        if (call->flow != IR_CALL)
            continue;
        uint32_t callee = self->block_at[call->value];
        for (size_t i = is_searched[callee] ? 0 : search(self, callee, callee, true, found);
             i-- > 0;)
            if (ir_last(graph, &graph->blocks[found[i]])->flow == IR_JUMP_INDIRECT)
                *LIST_ADD(self->memory, returns[callee]) = (ir_edge){found[i]};
        is_searched[callee] = true;
        for (size_t i = 0; i < returns[callee].count; i++)
            add_edge(self, returns[callee].items[i].block, caller + 1, IR_TAKEN);
    }
}

ir_function *sass_build_graph(const sass_machine *machine, arena *memory)
{
    static const ir_entry entry = {IR_FRAGMENT, .compiled = true};
    uint32_t count = (uint32_t)machine->function->insns.count;
    ir_function *graph = arena_copy(
        memory,
        &(ir_function){
            .machine = &machine->ir, .entry = &entry, .insns = machine->insns, .insn_count = count},
        sizeof *graph);
    builder self = {machine, graph, memory, ARENA_ZEROED(memory, uint32_t, count + 1)};
    cut_blocks(&self);
    self.edges = ARENA_ZEROED(memory, edge_list, graph->block_count);
    self.seen_by = ARENA_ZEROED(memory, uint32_t, graph->block_count);
    uint32_t *found = ARENA_ARRAY(memory, uint32_t, graph->block_count);
    for (uint32_t b = 1; b < graph->block_count; b++)
        link_block(&self, b);
    link_returns(&self, found);
    for (uint32_t b = 1; b < graph->block_count; b++) {
        if (self.seen_by[b] != UINT32_MAX && search(&self, b, UINT32_MAX, false, found))
            add_edge(&self, 0, b, IR_FALLS);
    }
    for (uint32_t b = 0; b < graph->block_count; b++) {
        graph->blocks[b].successors = self.edges[b].items;
        graph->blocks[b].successor_count = (uint32_t)self.edges[b].count;
    }
    ir_order_blocks(graph, 0, memory);
    return graph;
}
