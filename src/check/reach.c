/*
 * One depth-first search for each operation, made only when it has a conflict. A path ends at a
 * wait that covers the operation. A loop is entered once, with all that it writes forgotten, so
 * that one turn stands for every turn. A search that runs too long proves nothing.
 */
#include "check/reach.h"

#include "base/bits.h"
#include "check/conditions.h"
#include "ir/dataflow.h"

enum {
    STEPS_FOR_ONE = 1 << 16,
    STEPS_FOR_EACH_INSN = 64,
    STEPS_ANYWAY = 1 << 22,
    DEEPEST = 256,
    FURTHEST_BACK = 8
};

typedef struct {
    reach_origin origin;
    GHashTable
        *furthest; /* block to the first instruction that it does not reach; NULL if unknown */
} result;

typedef struct {
    reach *owner;
    checker *checker;
    reach_origin origin;
    conditions conditions;
    GHashTable *furthest;
    const ir_block *path[DEEPEST];
    uint64_t last_step;
} search;

static const uint64_t *written_in_loop(search *self, uint32_t head, uint32_t end)
{
    const ir_function *function = self->checker->function;
    uint64_t **written = &self->owner->loop_writes[head];
    if (*written)
        return *written;
    *written = ARENA_ZEROED(self->checker->scratch, uint64_t,
                            SET_WORDS(function->machine->register_count));
    for (const ir_block *block = function->blocks + head; block < function->blocks + end; block++) {
        IR_EACH_INSN (insn, function, block) {
            IR_EACH_OPERAND (operand, insn) {
                if (operand->access & IR_WRITE)
                    set_put_range(*written, operand->reg, operand->count, true);
            }
        }
        self->owner->steps += block->count;
    }
    return *written;
}

/* Returns false if the loop that starts here is already on the path. */
static bool enter_loop(search *self, const ir_block *block, unsigned depth)
{
    const ir_function *function = self->checker->function;
    uint32_t head = (uint32_t)(block - function->blocks), end = ir_end_of_loops(function, head);
    self->owner->steps += end - head;
    if (end == head)
        return true;
    for (unsigned i = 1; i < depth; i++)
        if (self->path[i] == block)
            return false;
    const uint64_t *written = written_in_loop(self, head, end);
    for (uint32_t reg = 0; reg < function->machine->uniform_count; reg++)
        if (set_has(written, reg))
            conditions_forget(&self->conditions, reg);
    return true;
}

/* Returns false if the search has to give up. */
static bool follow(search *self, const ir_block *block, const ir_insn *insn, unsigned younger,
                   unsigned depth)
{
    const ir_function *function = self->checker->function;
    const ir_queue *queue = &function->machine->queues[self->origin.queue];
    const ir_insn *last = ir_last(function, block), *start = insn;
    if (depth == DEEPEST || self->owner->steps > self->last_step)
        return false;
    self->path[depth] = block;
    for (; insn <= last; insn++) {
        bool waited = insn->flags & IR_WAITS && insn->waits[queue->counter] <= younger;
        waited |= insn->drains >> self->origin.queue & 1;
        if (waited || younger >= function->machine->counters[queue->counter].maximum)
            break;
        younger += (ir_queues_joined_after(insn, self->origin.insn) & queue->ordered_with) != 0;
        conditions_step(&self->conditions, insn);
    }
    self->owner->steps += (uint64_t)(insn - start) + 1;
    if (depth && (uintptr_t)insn > (uintptr_t)g_hash_table_lookup(self->furthest, block))
        g_hash_table_insert(self->furthest, (void *)block, (void *)insn);

    size_t changes = self->conditions.changes.count;
    for (uint32_t e = 0; insn > last && !block->calls_opaque && e < block->successor_count; e++) {
        const ir_block *next = &function->blocks[block->successors[e].block];
        if (conditions_take(&self->conditions, last, block->successors[e].kind) &&
            enter_loop(self, next, depth + 1) &&
            !follow(self, next, function->insns + next->first, younger, depth + 1))
            return false;
        conditions_undo(&self->conditions, changes);
    }
    return true;
}

/* Goes through the blocks that are the only way to end, so that their decisions count too. */
static void lead_up_to(search *self, const ir_block *block, const ir_insn *end, unsigned depth)
{
    const ir_function *function = self->checker->function;
    if (block->predecessor_count == 1 && block != function->blocks && depth < FURTHEST_BACK) {
        const ir_block *from = &function->blocks[block->predecessors[0].block];
        if (!from->calls_opaque) {
            lead_up_to(self, from, ir_last(function, from) + 1, depth + 1);
            conditions_take(&self->conditions, ir_last(function, from),
                            block->predecessors[0].kind);
        }
    }
    for (const ir_insn *insn = function->insns + block->first; insn < end;
         insn++, self->owner->steps++)
        conditions_step(&self->conditions, insn);
}

static GHashTable *search_from(reach *owner, checker *check, reach_origin origin)
{
    if (owner->steps > (uint64_t)check->function->insn_count * STEPS_FOR_EACH_INSN + STEPS_ANYWAY)
        return NULL;
    arena memory = {0};
    search self = {.owner = owner,
                   .checker = check,
                   .origin = origin,
                   .furthest = g_hash_table_new(NULL, NULL)};
    conditions_init(&self.conditions, check->machine, &memory);
    lead_up_to(&self, origin.block, origin.insn + 1, 0);
    self.last_step = owner->steps + STEPS_FOR_ONE;
    if (!follow(&self, origin.block, origin.insn + 1, 0, 0))
        g_clear_pointer(&self.furthest, g_hash_table_destroy);
    conditions_free(&self.conditions);
    arena_free(&memory);
    return self.furthest;
}

static guint hash_origin(const void *key)
{
    return g_direct_hash(((const reach_origin *)key)->insn);
}

static gboolean same_origin(const void *left, const void *right)
{
    const reach_origin *a = left, *b = right;
    return a->block == b->block && a->insn == b->insn && a->queue == b->queue;
}

static void free_result(void *data)
{
    g_clear_pointer(&((result *)data)->furthest, g_hash_table_destroy);
    g_free(data);
}

bool reach_is_possible(reach *self, checker *check, reach_origin origin, const ir_block *block,
                       const ir_insn *use)
{
    if (block == origin.block && use > origin.insn)
        return true;
    if (!self->searches) {
        self->searches = g_hash_table_new_full(hash_origin, same_origin, free_result, NULL);
        self->loop_writes = ARENA_ZEROED(check->scratch, uint64_t *, check->function->block_count);
    }
    result *found = g_hash_table_lookup(self->searches, &origin);
    if (!found) {
        found = g_new(result, 1);
        *found = (result){origin, search_from(self, check, origin)};
        g_hash_table_add(self->searches, found);
    }
    return !found->furthest ||
           (uintptr_t)use < (uintptr_t)g_hash_table_lookup(found->furthest, block);
}

void reach_free(reach *self)
{
    g_clear_pointer(&self->searches, g_hash_table_destroy);
}
