/*
 * Loops are found as Havlak does. A depth-first search gives the back edges; the body of a loop is
 * what reaches such an edge from below its header; and inner loops, found first, count as one node.
 * A loop with a second entry may be found only in part, which makes the dry run leave it less
 * often.
 */
#include "analysis/dry/flow.h"

typedef struct {
    uint32_t from, to;
} edge;

/* The neighbours of node n are ends[starts[n]] up to ends[starts[n + 1]]. */
typedef struct {
    uint32_t *starts, *ends;
} adjacency;

typedef struct {
    uint32_t preorder, last_descendant; /* numbered from 1 */
    uint32_t next_edge;
    uint32_t header; /* of the outermost loop found so far round this node, or the node itself */
} mark;

void run_flow_init(run_flow *self)
{
    *self = (run_flow){.nodes = g_array_new(FALSE, FALSE, sizeof(run_flow_node)),
                       .edges = g_array_new(FALSE, FALSE, sizeof(edge)),
                       .loops = g_array_new(FALSE, FALSE, sizeof(run_flow_loop)),
                       .calls = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                       .first_callee = UINT32_MAX,
                       .by_address = g_hash_table_new(NULL, NULL)};
}

void run_flow_free(run_flow *self)
{
    g_array_unref(self->nodes);
    g_array_unref(self->edges);
    g_array_unref(self->loops);
    g_array_unref(self->calls);
    g_hash_table_unref(self->by_address);
}

static run_flow_node *node_at(const run_flow *self, uint32_t index)
{
    return &g_array_index(self->nodes, run_flow_node, index);
}

/* Gives UINT32_MAX for none. */
static uint32_t index_of(const run_flow *self, uint32_t address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(self->by_address, GUINT_TO_POINTER(address))) - 1;
}

const run_flow_node *run_flow_at(const run_flow *self, uint32_t address)
{
    uint32_t index = index_of(self, address);
    return index == UINT32_MAX ? NULL : node_at(self, index);
}

void run_flow_add(run_flow *self, uint32_t address, unsigned roles)
{
    if (run_flow_at(self, address))
        return;
    roles |= roles & ~RUN_FLOW_SITE ? RUN_FLOW_ORDERS : 0;
    run_flow_node node = {.address = address,
                          .loop = RUN_NO_LOOP,
                          .roles = (uint8_t)(roles ? roles | RUN_FLOW_MATTERS : 0)};
    g_array_append_val(self->nodes, node);
    g_hash_table_insert(self->by_address, GUINT_TO_POINTER(address),
                        GUINT_TO_POINTER(self->nodes->len));
    self->roles |= node.roles;
    self->site_count += (roles & RUN_FLOW_SITE) != 0;
}

void run_flow_link(run_flow *self, uint32_t from_address, uint32_t to_address)
{
    edge added = {.from = index_of(self, from_address), .to = index_of(self, to_address)};
    if (added.from != UINT32_MAX && added.to != UINT32_MAX)
        g_array_append_val(self->edges, added);
}

void run_flow_add_function(run_flow *self, const ir_function *graph, run_flow_roles *roles_of,
                           const void *context)
{
    const ir_block *end = graph->blocks + graph->block_count;
    for (const ir_block *block = graph->blocks; block < end; block++) {
        /* The copies of a subroutine share their instructions, which are added once. */
        if (run_flow_at(self, graph->insns[block->first].address) &&
            run_flow_at(self, ir_last(graph, block)->address))
            continue;
        IR_EACH_INSN (insn, graph, block) {
            run_flow_add(self, insn->address, roles_of(context, insn) & ~RUN_FLOW_BUILT_IN);
            if (insn > graph->insns + block->first)
                run_flow_link(self, insn[-1].address, insn->address);
        }
    }

    for (const ir_block *block = graph->blocks; block < end; block++) {
        const ir_insn *last = ir_last(graph, block);
        for (uint32_t i = 0; i < block->successor_count; i++) {
            const ir_block *next = &graph->blocks[block->successors[i].block];
            run_flow_link(self, last->address, graph->insns[next->first].address);
        }
        if (block->calls_opaque && !(roles_of(context, last) & RUN_FLOW_BUILT_IN)) {
            uint32_t index = index_of(self, last->address);
            g_array_append_val(self->calls, index);
        }
    }
}

void run_flow_start_callees(run_flow *self)
{
    self->first_callee = self->nodes->len;
}

static void give_roles_to_calls(run_flow *self)
{
    unsigned roles = 0;
    for (uint32_t node = self->first_callee; node < self->nodes->len; node++)
        roles |= node_at(self, node)->roles;
    for (guint i = 0; i < self->calls->len; i++)
        node_at(self, g_array_index(self->calls, uint32_t, i))->roles |= roles & ~RUN_FLOW_SITE;
}

bool run_flow_is_within(const run_flow *self, const run_flow_node *node, uint32_t loop)
{
    uint32_t around = node ? node->loop : RUN_NO_LOOP;
    while (around < loop)
        around = run_flow_loop_at(self, around)->parent;
    return around == loop;
}

static adjacency adjacency_of(const run_flow *self, bool is_backward)
{
    const edge *edges = (const edge *)(void *)self->edges->data;
    adjacency made = {.starts = g_new0(uint32_t, self->nodes->len + 2),
                      .ends = g_new0(uint32_t, self->edges->len + 1)};
    for (guint i = 0; i < self->edges->len; i++)
        made.starts[2 + (is_backward ? edges[i].to : edges[i].from)]++;
    for (guint n = 0; n < self->nodes->len; n++)
        made.starts[n + 2] += made.starts[n + 1];
    for (guint i = 0; i < self->edges->len; i++) {
        edge way = is_backward ? (edge){.from = edges[i].to, .to = edges[i].from} : edges[i];
        made.ends[made.starts[way.from + 1]++] = way.to;
    }
    return made;
}

static void push(GArray *stack, uint32_t node)
{
    g_array_append_val(stack, node);
}

static uint32_t pop(GArray *stack)
{
    uint32_t top = g_array_index(stack, uint32_t, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    return top;
}

/* Fills order with the nodes in preorder. */
static void number_nodes(const run_flow *self, mark *marks, uint32_t *order, GArray *stack)
{
    adjacency next = adjacency_of(self, false);
    uint32_t count = 0;
    for (uint32_t root = 0; root < self->nodes->len; root++) {
        if (!marks[root].preorder)
            push(stack, root);
        while (stack->len) {
            uint32_t node = pop(stack);
            mark *own = &marks[node];
            if (!own->preorder) {
                order[count++] = node;
                *own = (mark){.preorder = count, .next_edge = next.starts[node], .header = node};
            }
            own->last_descendant = count;
            if (own->next_edge == next.starts[node + 1])
                continue;
            uint32_t successor = next.ends[own->next_edge++];
            push(stack, node);
            if (!marks[successor].preorder)
                push(stack, successor);
        }
    }
    g_free(next.starts);
    g_free(next.ends);
}

static uint32_t outermost_header(mark *marks, uint32_t node)
{
    while (marks[node].header != node)
        node = marks[node].header = marks[marks[node].header].header;
    return node;
}

/* Pushes those predecessors of a node that lie below the header in the search. */
static void push_predecessors(GArray *stack, const adjacency *before, const mark *marks,
                              uint32_t node, uint32_t header)
{
    for (uint32_t at = before->starts[node]; at < before->starts[node + 1]; at++) {
        uint32_t preorder = marks[before->ends[at]].preorder;
        if (preorder >= marks[header].preorder && preorder <= marks[header].last_descendant)
            push(stack, before->ends[at]);
    }
}

static void collect_loop(run_flow *self, const adjacency *before, mark *marks, uint32_t header,
                         GArray *stack)
{
    uint32_t number = self->loops->len;
    run_flow_loop loop = {.parent = RUN_NO_LOOP, .roles = node_at(self, header)->roles};
    push_predecessors(stack, before, marks, header, header);
    if (!stack->len)
        return;
    node_at(self, header)->loop = number;
    while (stack->len) {
        uint32_t member = outermost_header(marks, pop(stack));
        run_flow_node *node = node_at(self, member);
        if (member == header)
            continue;
        if (node->loop == RUN_NO_LOOP) {
            node->loop = number;
            loop.roles |= node->roles;
        } else {
            run_flow_loop_at(self, node->loop)->parent = number;
            loop.roles |= run_flow_loop_at(self, node->loop)->roles;
        }
        marks[member].header = header;
        push_predecessors(stack, before, marks, member, header);
    }
    g_array_append_val(self->loops, loop);
}

/* From anywhere in a callee, work may follow in its caller. */
static void find_ways_to_work(run_flow *self, const adjacency *before, GArray *stack)
{
    for (uint32_t node = 0; node < self->nodes->len; node++)
        if (node_at(self, node)->roles || node >= self->first_callee)
            push(stack, node);
    while (stack->len) {
        uint32_t node = pop(stack);
        if (node_at(self, node)->leads_to_work)
            continue;
        node_at(self, node)->leads_to_work = true;
        for (uint32_t at = before->starts[node]; at < before->starts[node + 1]; at++)
            push(stack, before->ends[at]);
    }
    for (guint i = 0; i < self->edges->len; i++) {
        edge way = g_array_index(self->edges, edge, i);
        const run_flow_node *to = node_at(self, way.to);
        uint32_t loop = node_at(self, way.from)->loop;
        node_at(self, way.from)->precedes_work |= to->leads_to_work;
        if (loop != RUN_NO_LOOP && to->leads_to_work && !run_flow_is_within(self, to, loop))
            run_flow_loop_at(self, loop)->has_exit_to_work = true;
    }
}

static void spread(const run_flow *self, bool *is_marked, const bool *is_stop, bool backwards)
{
    adjacency next = adjacency_of(self, backwards);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = 0; node < self->nodes->len; node++) {
        is_marked[node] &= !is_stop[node];
        if (is_marked[node])
            push(stack, node);
    }
    while (stack->len) {
        uint32_t node = pop(stack);
        for (uint32_t at = next.starts[node]; at < next.starts[node + 1]; at++) {
            uint32_t successor = next.ends[at];
            if (!is_marked[successor] && !is_stop[successor]) {
                is_marked[successor] = true;
                push(stack, successor);
            }
        }
    }
    g_free(next.starts);
    g_free(next.ends);
}

void run_flow_spread(const run_flow *self, bool *is_marked, const bool *is_stop)
{
    spread(self, is_marked, is_stop, false);
}

void run_flow_spread_back(const run_flow *self, bool *is_marked, const bool *is_stop)
{
    spread(self, is_marked, is_stop, true);
}

static void find_next_barriers(run_flow *self)
{
    /* Code that is in no loop has the last place. */
    g_autofree uint32_t *next_in_loop = g_new(uint32_t, self->loops->len + 1);
    for (uint32_t loop = 0; loop <= self->loops->len; loop++)
        next_in_loop[loop] = UINT32_MAX;
    for (uint32_t i = self->nodes->len; i-- > 0;) {
        run_flow_node *node = node_at(self, i);
        uint32_t *next = &next_in_loop[MIN(node->loop, self->loops->len)];
        *next = node->roles & RUN_FLOW_BARRIER ? i : *next;
        node->next_barrier = *next;
    }
}

bool run_flow_skips_barrier(const run_flow *self, const run_flow_node *branch, uint32_t target)
{
    uint32_t index = index_of(self, target);
    return index != UINT32_MAX && branch->next_barrier < index &&
           node_at(self, index)->leads_to_work &&
           (branch->loop == RUN_NO_LOOP ||
            run_flow_is_within(self, node_at(self, index), branch->loop));
}

void run_flow_find_loops(run_flow *self)
{
    g_autofree mark *marks = g_new0(mark, self->nodes->len + 1);
    g_autofree uint32_t *order = g_new0(uint32_t, self->nodes->len + 1);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    adjacency before = adjacency_of(self, true);
    give_roles_to_calls(self);
    number_nodes(self, marks, order, stack);
    for (uint32_t i = self->nodes->len; i-- > 0;)
        collect_loop(self, &before, marks, order[i], stack);
    find_ways_to_work(self, &before, stack);
    find_next_barriers(self);
    g_free(before.starts);
    g_free(before.ends);
}
