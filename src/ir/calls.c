#include "ir/calls.h"

#include <glib.h>

/* Calls can nest so that copies grow without bound. These limit the instructions, and the blocks.
 */
enum { COPIES_FOR_EACH_INSN = 32, COPIES_ANYWAY = 1 << 20, EXTRA_BLOCKS = 1 << 16 };

#define NO_BLOCK UINT32_MAX

/* One call that is under way. Frame 0 is the function. */
typedef struct {
    uint32_t caller;
    uint32_t callee, resume; /* original blocks */
} frame;

typedef struct {
    uint32_t frame, block;
} origin;

typedef struct {
    ir_function *function;
    arena *memory;
    LIST(frame) frames;
    LIST(origin) origins; /* of each copy */
    GHashTable *copies;   /* origin, packed, to 1 + its copy */
    size_t copied_insns;
    bool *is_copied; /* by original block: as a callee */
    bool *has_gap;   /* by original block */
    bool left_calls; /* opaque, though their callees are known */
} copier;

static uint32_t copy_of(copier *self, uint32_t frame_index, uint32_t block)
{
    uint64_t key = (uint64_t)frame_index * self->function->block_count + block;
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(self->copies, &key));
    if (found)
        return found - 1;
    *LIST_ADD(self->memory, self->origins) = (origin){.frame = frame_index, .block = block};
    self->copied_insns += self->function->blocks[block].count;
    g_hash_table_insert(self->copies, arena_copy(self->memory, &key, sizeof key),
                        GUINT_TO_POINTER(self->origins.count));
    return (uint32_t)self->origins.count - 1;
}

static bool is_under_way(const copier *self, uint32_t frame_index, uint32_t callee)
{
    for (; frame_index; frame_index = self->frames.items[frame_index].caller)
        if (self->frames.items[frame_index].callee == callee)
            return true;
    return callee == 0;
}

static void add_gap(copier *self, const ir_block *block, ir_gap_kind kind)
{
    bool *has_gap = &self->has_gap[block - self->function->blocks];
    if (!*has_gap)
        *LIST_ADD(self->memory, self->function->gaps) =
            (ir_gap){.address = ir_last(self->function, block)->address, .kind = kind};
    *has_gap = true;
}

static bool has_spent(const copier *self, size_t budgets)
{
    const ir_function *function = self->function;
    return self->copied_insns >
               budgets * ((size_t)function->insn_count * COPIES_FOR_EACH_INSN + COPIES_ANYWAY) ||
           self->origins.count > budgets * ((size_t)function->block_count + EXTRA_BLOCKS);
}

/* Past the budget a callee still gets its first copy, so that its own faults are found. */
static bool may_copy(const copier *self, uint32_t frame_index, uint32_t callee)
{
    return !has_spent(self, self->is_copied[callee] ? 1 : 2) &&
           !is_under_way(self, frame_index, callee);
}

static void add_edge(copier *self, ir_block *copy, origin to, ir_edge_kind kind)
{
    if (to.block != NO_BLOCK)
        copy->successors[copy->successor_count++] =
            (ir_edge){.block = copy_of(self, to.frame, to.block), .kind = kind};
}

static void link_call(copier *self, const ir_block *block, uint32_t frame_index, ir_block *copy)
{
    bool resumes = block->successor_count && block->successors[0].kind == IR_FALLS;
    uint32_t resume = resumes ? block->successors[0].block : NO_BLOCK;
    for (uint32_t e = resumes; e < block->successor_count; e++) {
        uint32_t callee = block->successors[e].block;
        if (!may_copy(self, frame_index, callee)) {
            add_gap(self, block, IR_GAP_NESTED_CALL);
            copy->calls_opaque = self->left_calls = true;
            continue;
        }
        self->is_copied[callee] = true;
        add_edge(self, copy, (origin){.frame = (uint32_t)self->frames.count, .block = callee},
                 IR_TAKEN);
        *LIST_ADD(self->memory, self->frames) =
            (frame){.caller = frame_index, .callee = callee, .resume = resume};
    }
    if (copy->calls_opaque || ir_last(self->function, block)->flags & IR_GUARDED)
        add_edge(self, copy, (origin){.frame = frame_index, .block = resume}, IR_FALLS);
}

static ir_block make_copy(copier *self, origin from)
{
    const ir_block *block = &self->function->blocks[from.block];
    ir_block copy = *block;
    copy.successors = ARENA_ARRAY(self->memory, ir_edge, block->successor_count + 1);
    copy.successor_count = 0;
    if (ir_is_call(ir_last(self->function, block))) {
        link_call(self, block, from.frame, &copy);
        return copy;
    }
    for (uint32_t e = 0; e < block->successor_count; e++)
        add_edge(self, &copy, (origin){.frame = from.frame, .block = block->successors[e].block},
                 block->successors[e].kind);
    if (block->returns && from.frame) {
        frame call = self->frames.items[from.frame];
        add_edge(self, &copy, (origin){.frame = call.caller, .block = call.resume}, IR_TAKEN);
        copy.returns = false;
    } else if (block->returns && self->function->entry->kind == IR_KERNEL) {
        add_gap(self, block, IR_GAP_JUMP);
        copy.returns = false;
    }
    return copy;
}

/* Returns false if the graph lacks the paths through some calls. */
static bool copy_blocks(ir_function *function, arena *memory)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(g_int64_hash, g_int64_equal);
    copier self = {.function = function,
                   .memory = memory,
                   .copies = copies,
                   .is_copied = ARENA_ZEROED(memory, bool, function->block_count),
                   .has_gap = ARENA_ZEROED(memory, bool, function->block_count)};
    LIST(ir_block) blocks = {0};
    *LIST_ADD(memory, self.frames) = (frame){0};
    copy_of(&self, 0, 0);
    while (blocks.count < self.origins.count) {
        ir_block copy = make_copy(&self, self.origins.items[blocks.count]);
        *LIST_ADD(memory, blocks) = copy;
    }
    function->blocks = blocks.items;
    function->block_count = (uint32_t)blocks.count;
    return !self.left_calls;
}

void ir_copy_callees(ir_function *function, arena *memory)
{
    ir_function merged = *function;
    if (copy_blocks(function, memory) || !ir_share_callees(&merged, memory))
        return;
    ir_order_blocks(&merged, 0, memory);
    function->merged = arena_copy(memory, &merged, sizeof merged);
}

enum { MOST_SEARCH_STEPS = 1 << 26, MOST_RETURN_EDGES = 1 << 20 };

typedef LIST(ir_edge) edge_list;

typedef struct {
    const ir_function *function;
    arena *memory;
    /* By block: */
    edge_list *resumes; /* of a callee: to what follows each of its calls */
    edge_list *added;   /* of a return: the same, for all the callees that end there */
    uint32_t *seen_by;  /* 1 + the last callee whose search came by */
    uint32_t *found;    /* the blocks of that search */
    size_t steps, edges;
} sharer;

/* Lists the blocks of the routine that starts at a block, stepping over its calls. */
static uint32_t find_routine(sharer *self, uint32_t start)
{
    uint32_t count = 0;
    self->found[count++] = start;
    self->seen_by[start] = start + 1;
    for (uint32_t i = 0; i < count; i++) {
        const ir_block *block = &self->function->blocks[self->found[i]];
        for (uint32_t e = 0; e < block->successor_count; e++) {
            ir_edge edge = block->successors[e];
            if (edge.kind == IR_ENTERS || self->seen_by[edge.block] == start + 1)
                continue;
            self->seen_by[edge.block] = start + 1;
            self->found[count++] = edge.block;
        }
    }
    self->steps += count;
    return count;
}

/* Tells whether there is any call to follow. */
static bool find_resumes(sharer *self)
{
    bool has_calls = false;
    for (uint32_t b = 0; b < self->function->block_count; b++) {
        const ir_block *block = &self->function->blocks[b];
        for (uint32_t e = 0; e < block->successor_count; e++) {
            if (block->successors[e].kind != IR_ENTERS)
                continue;
            has_calls = true;
            if (block->successors[0].kind == IR_FALLS)
                *LIST_ADD(self->memory, self->resumes[block->successors[e].block]) =
                    (ir_edge){.block = block->successors[0].block, .kind = IR_TAKEN};
        }
    }
    return has_calls;
}

static bool link_returns(sharer *self, uint32_t callee)
{
    const edge_list *resumes = &self->resumes[callee];
    for (uint32_t i = find_routine(self, callee); i-- > 0;) {
        if (!self->function->blocks[self->found[i]].returns)
            continue;
        self->edges += resumes->count;
        if (self->edges > MOST_RETURN_EDGES)
            return false;
        for (size_t r = 0; r < resumes->count; r++)
            *LIST_ADD(self->memory, self->added[self->found[i]]) = resumes->items[r];
    }
    return self->steps <= MOST_SEARCH_STEPS;
}

static ir_block share_block(const sharer *self, uint32_t index)
{
    const ir_block *block = &self->function->blocks[index];
    const ir_insn *last = ir_last(self->function, block);
    const edge_list *added = &self->added[index];
    bool only_enters = ir_is_call(last) && !block->calls_opaque && !(last->flags & IR_GUARDED);
    ir_block made = *block;
    made.successors = ARENA_ARRAY(self->memory, ir_edge, block->successor_count + added->count);
    made.successor_count = 0;
    for (uint32_t e = 0; e < block->successor_count; e++) {
        ir_edge edge = block->successors[e];
        if (edge.kind == IR_ENTERS)
            edge.kind = IR_TAKEN;
        if (edge.kind != IR_FALLS || !only_enters)
            made.successors[made.successor_count++] = edge;
    }
    for (size_t e = 0; e < added->count; e++)
        made.successors[made.successor_count++] = added->items[e];

    bool is_outermost = self->seen_by[index] == 1;
    made.returns &= is_outermost && self->function->entry->kind != IR_KERNEL;
    return made;
}

bool ir_share_callees(ir_function *function, arena *memory)
{
    uint32_t count = function->block_count;
    sharer self = {
        .function = function, .memory = memory, .resumes = ARENA_ZEROED(memory, edge_list, count)};
    if (!find_resumes(&self))
        return true;

    self.added = ARENA_ZEROED(memory, edge_list, count);
    self.seen_by = ARENA_ZEROED(memory, uint32_t, count);
    self.found = ARENA_ARRAY(memory, uint32_t, count);
    /* The function's own routine comes last, so that its marks stay. */
    for (uint32_t b = count; b-- > 0;)
        if ((!b || self.resumes[b].count) && !link_returns(&self, b))
            return false;

    ir_block *blocks = ARENA_ARRAY(memory, ir_block, count);
    for (uint32_t b = 0; b < count; b++)
        blocks[b] = share_block(&self, b);
    function->blocks = blocks;
    return true;
}
