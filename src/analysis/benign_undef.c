#include "analysis/benign_undef.h"

#include "analysis/taint.h"

#include <glib.h>

/* A descriptor has its address in two words. A 0 in either of the next two switches it off. */
enum { ADDRESS_WORDS = 2, DESCRIPTOR_WORDS = 4 };

enum { DEEPEST_PIPELINE = 4 };

/* Follows an undefined value round the loops that a store is in. */
typedef struct {
    const ir_function *function;
    const ir_block *block;
    const ir_insn *store;
    size_t words;
    uint64_t *at_starts; /* a set for each block */
    uint64_t *now;
    bool *is_reached, *is_open;
} flush;

/* Unlike taint_step, this leaves a register undefined after it has been stored. */
static void carry(flush *self, const ir_insn *insn, const ir_insn *end)
{
    for (; insn < end; insn++) {
        if (taint_step_if_defined(insn, self->now))
            continue;
        uint32_t tainted = 0; /* the results, by their place among the operands */
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access & IR_WRITE &&
                taint_source(insn, operand, self->now, TAINT_POSSIBLE))
                tainted |= 1U << (operand - insn->operands);
        }
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access & IR_WRITE)
                set_put_range(self->now, operand->reg, operand->count,
                              tainted >> (operand - insn->operands) & 1);
        }
    }
}

static void leave(flush *self, const ir_block *block, const ir_insn *from, GQueue *open)
{
    carry(self, from, ir_last(self->function, block) + 1);
    for (uint32_t e = 0; e < block->successor_count; e++) {
        uint32_t next = block->successors[e].block;
        bool has_grown = set_unite(self->at_starts + next * self->words, self->now, self->words);
        if ((has_grown || !self->is_reached[next]) && !self->is_open[next]) {
            self->is_open[next] = true;
            g_queue_push_tail(open, &self->function->blocks[next]);
        }
        self->is_reached[next] = true;
    }
}

/* Takes now from the store to its next trip, by all paths. Returns false if there is none. */
static bool go_round(flush *self)
{
    const ir_function *function = self->function;
    size_t size = self->words * sizeof *self->now, home = (size_t)(self->block - function->blocks);
    g_autoptr(GQueue) open = g_queue_new();
    memset(self->at_starts, 0, function->block_count * size);
    memset(self->is_reached, 0, function->block_count * sizeof(bool));
    leave(self, self->block, self->store, open);
    for (const ir_block *block; (block = g_queue_pop_head(open));) {
        size_t index = (size_t)(block - function->blocks);
        self->is_open[index] = false;
        memcpy(self->now, self->at_starts + index * self->words, size);
        if (index != home)
            leave(self, block, function->insns + block->first, open);
    }
    memcpy(self->now, self->at_starts + home * self->words, size);
    carry(self, function->insns + self->block->first, self->store);
    return self->is_reached[home];
}

/* Tells whether, after a few trips, no way round the loop still brings the value to the store. */
static bool is_flushed(const ir_function *function, const ir_insn *store, const witness *found)
{
    size_t words = SET_WORDS(function->machine->register_count), blocks = function->block_count;
    g_autofree uint64_t *sets = g_new0(uint64_t, (blocks + 1) * words);
    g_autofree bool *marks = g_new0(bool, 2 * blocks);
    flush self = {.function = function,
                  .block = found->block,
                  .store = store,
                  .words = words,
                  .at_starts = sets + words,
                  .now = sets,
                  .is_reached = marks,
                  .is_open = marks + blocks};
    set_put(self.now, found->origin, true);
    if (found->reader)
        set_put_range(self.now, found->sink->reg, found->sink->count, true);
    for (unsigned trip = 0; trip < DEEPEST_PIPELINE && go_round(&self); trip++)
        if (!set_has_any(self.now, found->sink->reg, found->sink->count))
            return true;
    return false;
}

const ir_operand *buffer_descriptor_of(const ir_machine *machine, const ir_insn *insn)
{
    if (!(insn->classes & machine->range_checked))
        return NULL;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->roles & IR_ADDRESS && operand->count == DESCRIPTOR_WORDS &&
            operand->reg < machine->uniform_count)
            return operand;
    }
    return NULL;
}

bool buffer_is_switched_off(conditions *shared, const path *way, const ir_operand *descriptor)
{
    for (uint32_t word = ADDRESS_WORDS; word < DESCRIPTOR_WORDS; word++)
        if (path_has_zero_in(shared, way, descriptor->reg + word))
            return true;
    return false;
}

undef_use undef_use_of(const ir_function *function, const ir_insn *insn, const witness *found)
{
    if (found->is_switched_off)
        return UNDEF_BUFFER_OFF;
    bool may_be_discarded =
        insn->classes & function->machine->range_checked && found->sink->roles & IR_STORED;
    return may_be_discarded && is_flushed(function, insn, found) ? UNDEF_PIPELINE_FILL
                                                                 : UNDEF_UNINTENDED;
}
