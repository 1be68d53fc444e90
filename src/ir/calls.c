#include "ir/calls.h"

#include <glib.h>

/* Calls can nest so that copies grow without bound; past this they are left unchecked. */
enum { COPIES_FOR_EACH_INSN = 32, COPIES_ANYWAY = 1 << 20, NO_BLOCK = UINT32_MAX };

/* One call that is under way. Frame 0 is the function itself. */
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
    *LIST_ADD(self->memory, self->function->gaps) =
        (ir_gap){ir_last(self->function, block)->address, kind};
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
    size_t budget = (size_t)self->function->insn_count * COPIES_FOR_EACH_INSN + COPIES_ANYWAY;
    for (uint32_t e = resumes; e < block->successor_count; e++) {
        uint32_t callee = block->successors[e].block;
        if (self->copied_insns > budget)
            add_gap(self, block, IR_GAP_CALL);
        if (self->copied_insns > budget || is_under_way(self, frame_index, callee)) {
            copy->calls_opaque = true;
            continue;
        }
        *LIST_ADD(self->memory, self->frames) = (frame){frame_index, callee, resume};
        add_edge(self, copy, (origin){(uint32_t)self->frames.count - 1, callee}, IR_TAKEN);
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
        add_edge(self, &copy, (origin){call.caller, call.resume}, IR_TAKEN);
        copy.returns = false;
    } else if (block->returns && self->function->entry->kind == IR_KERNEL) {
        add_gap(self, block, IR_GAP_JUMP);
        copy.returns = false;
    }
    return copy;
}

void ir_copy_callees(ir_function *function, arena *memory)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(g_int64_hash, g_int64_equal);
    copier self = {.function = function, .memory = memory, .copies = copies};
    LIST(ir_block) blocks = {0};
    *LIST_ADD(memory, self.frames) = (frame){0};
    copy_of(&self, 0, 0);
    while (blocks.count < self.origins.count) {
        ir_block copy = make_copy(&self, self.origins.items[blocks.count]);
        *LIST_ADD(memory, blocks) = copy;
    }
    function->blocks = blocks.items;
    function->block_count = (uint32_t)blocks.count;
}
