#include "ir/calls.h"

#include <glib.h>

/* Calls can nest so that copies grow without bound. These limit the instructions, and the blocks.
 */
enum { COPIES_FOR_EACH_INSN = 32, COPIES_ANYWAY = 1 << 20, EXTRA_BLOCKS = 1 << 16 };

#define NO_BLOCK UINT32_MAX

/* One call that is under way, or in a merged graph all calls of one callee. Frame 0 is the
 * function. */
typedef struct {
    uint32_t caller;
    uint32_t callee, resume; /* original blocks */
    LIST(ir_edge) returns;   /* in a merged graph: to the copy after each call */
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
    bool merges;
    uint32_t *last_frames; /* by original block: the last frame that it is the callee of, or 0 */
    bool *has_gap;         /* by original block */
    bool left_calls;       /* opaque, though their callees are known */
} copier;

static uint32_t copy_of(copier *self, uint32_t frame_index, uint32_t block)
{
    uint64_t key = (uint64_t)frame_index * self->function->block_count + block;
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(self->copies, &key));
    if (found)
        return found - 1;
    *LIST_ADD(self->memory, self->origins) = (origin){frame_index, block};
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
    if (!*has_gap && !self->merges)
        *LIST_ADD(self->memory, self->function->gaps) =
            (ir_gap){ir_last(self->function, block)->address, kind};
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
    return !has_spent(self, self->last_frames[callee] ? 1 : 2) &&
           !is_under_way(self, frame_index, callee);
}

static void add_edge(copier *self, ir_block *copy, origin to, ir_edge_kind kind)
{
    if (to.block != NO_BLOCK)
        copy->successors[copy->successor_count++] =
            (ir_edge){copy_of(self, to.frame, to.block), kind};
}

static void link_call(copier *self, const ir_block *block, uint32_t frame_index, ir_block *copy)
{
    bool resumes = block->successor_count && block->successors[0].kind == IR_FALLS;
    uint32_t resume = resumes ? block->successors[0].block : NO_BLOCK;
    for (uint32_t e = resumes; e < block->successor_count; e++) {
        uint32_t callee = block->successors[e].block, *entered = &self->last_frames[callee];
        if (!self->merges && !may_copy(self, frame_index, callee)) {
            add_gap(self, block, IR_GAP_NESTED_CALL);
            copy->calls_opaque = self->left_calls = true;
            continue;
        }
        if (!self->merges || !*entered) {
            *entered = (uint32_t)self->frames.count;
            *LIST_ADD(self->memory, self->frames) =
                (frame){.caller = frame_index, .callee = callee, .resume = resume};
        }
        add_edge(self, copy, (origin){*entered, callee}, IR_TAKEN);
        if (self->merges && resumes) {
            ir_edge back = {copy_of(self, frame_index, resume), IR_TAKEN};
            *LIST_ADD(self->memory, self->frames.items[*entered].returns) = back;
        }
    }
    if (copy->calls_opaque)
        add_edge(self, copy, (origin){frame_index, resume}, IR_FALLS);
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
        add_edge(self, &copy, (origin){from.frame, block->successors[e].block},
                 block->successors[e].kind);
    if (block->returns && from.frame) {
        frame call = self->frames.items[from.frame];
        if (!self->merges)
            add_edge(self, &copy, (origin){call.caller, call.resume}, IR_TAKEN);
        copy.returns = false;
    } else if (block->returns && self->function->entry->kind == IR_KERNEL) {
        add_gap(self, block, IR_GAP_JUMP);
        copy.returns = false;
    }
    return copy;
}

/* Returns false if that takes too many edges. */
static bool link_merged_returns(copier *self, ir_block *copies)
{
    size_t edges = 0;
    for (size_t i = 0; i < self->origins.count; i++) {
        origin from = self->origins.items[i];
        const frame *callee = &self->frames.items[from.frame];
        ir_block *copy = &copies[i];
        if (!self->function->blocks[from.block].returns || !callee->returns.count)
            continue;
        edges += callee->returns.count;
        if (edges > COPIES_ANYWAY)
            return false;
        ir_edge *all =
            ARENA_ARRAY(self->memory, ir_edge, copy->successor_count + callee->returns.count);
        memcpy(all, copy->successors, copy->successor_count * sizeof *all);
        memcpy(all + copy->successor_count, callee->returns.items,
               callee->returns.count * sizeof *all);
        copy->successors = all;
        copy->successor_count += (uint32_t)callee->returns.count;
    }
    return true;
}

/* Returns false if the graph lacks paths: through calls that it left, or all of a merged one. */
static bool copy_blocks(ir_function *function, bool merges, arena *memory)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(g_int64_hash, g_int64_equal);
    copier self = {.function = function,
                   .memory = memory,
                   .copies = copies,
                   .merges = merges,
                   .last_frames = ARENA_ZEROED(memory, uint32_t, function->block_count),
                   .has_gap = ARENA_ZEROED(memory, bool, function->block_count)};
    LIST(ir_block) blocks = {0};
    *LIST_ADD(memory, self.frames) = (frame){0};
    copy_of(&self, 0, 0);
    while (blocks.count < self.origins.count) {
        if (merges && has_spent(&self, 1))
            return false;
        ir_block copy = make_copy(&self, self.origins.items[blocks.count]);
        *LIST_ADD(memory, blocks) = copy;
    }
    if (merges && !link_merged_returns(&self, blocks.items))
        return false;
    function->blocks = blocks.items;
    function->block_count = (uint32_t)blocks.count;
    return !self.left_calls;
}

void ir_copy_callees(ir_function *function, arena *memory)
{
    ir_function merged = *function;
    if (copy_blocks(function, false, memory) || !copy_blocks(&merged, true, memory))
        return;
    ir_order_blocks(&merged, 0, memory);
    function->merged = arena_copy(memory, &merged, sizeof merged);
}
