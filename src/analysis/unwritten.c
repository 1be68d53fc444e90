/*
 * A function may have a hundred thousand registers and nearly as many blocks, so a set of all
 * registers for each block is out of the question. Most registers are read only in the block that
 * wrote them, and one pass drops those. The others are solved 64 at a time, in the order in which
 * they first appear, and each group only over the blocks from its first mention to its last.
 */
#include "analysis/unwritten.h"

#include "base/bits.h"

enum { GROUP_SIZE = 64 };

/* Times count the instructions in the order of the blocks, from 1. */
typedef struct {
    uint32_t settled_at; /* when a block was last sure to have written it */
    uint32_t changed_at; /* of its last write of any kind */
    uint32_t guarded_at; /* of its last write under a guard */
    uint32_t guard;      /* of that write: twice the register, plus 1 for IR_UNLESS */
    uint32_t noted_at;   /* of the last read that was noted */
    uint32_t number;     /* from 1, among the registers that need solving */
} history;

/* A block reads a register before it writes it, or is sure to write it. */
typedef struct {
    uint32_t reg, block;
    bool is_write;
} mention;

typedef LIST(mention) mention_list;

typedef struct {
    const ir_function *function;
    arena scratch;
    history *registers;
    mention_list mentions;
    uint32_t block, block_start, now;
    uint64_t *written, *at_start; /* by block, a bit for each register of the group in hand */
} finder;

#define NO_GUARD UINT32_MAX

/*
 * Tells whether the block has written the register under this guard, which has not changed since.
 */
static bool is_written_under(const finder *self, const history *known, uint32_t guard)
{
    return guard != NO_GUARD && known->guarded_at >= self->block_start && known->guard == guard &&
           self->registers[guard / 2].changed_at < known->guarded_at;
}

static void see_read(finder *self, uint32_t reg, uint32_t guard)
{
    history *known = &self->registers[reg];
    const uint64_t *defined = self->function->entry->defined;
    if (MAX(known->settled_at, known->noted_at) >= self->block_start ||
        is_written_under(self, known, guard) || (defined && set_has(defined, reg)))
        return;
    known->noted_at = self->now;
    *LIST_ADD(&self->scratch, self->mentions) = (mention){.reg = reg, .block = self->block};
}

static void see_write(finder *self, uint32_t reg, bool is_guarded, uint32_t guard)
{
    history *known = &self->registers[reg];
    bool completes = guard != NO_GUARD && is_written_under(self, known, guard ^ 1);
    known->changed_at = self->now;
    if (is_guarded && !completes) {
        known->guarded_at = self->now;
        known->guard = guard;
    } else if (known->settled_at < self->block_start) {
        known->settled_at = self->now;
        *LIST_ADD(&self->scratch, self->mentions) =
            (mention){.reg = reg, .block = self->block, .is_write = true};
    }
}

static void see_insn(finder *self, const ir_insn *insn)
{
    const ir_operand *predicate = ir_guard(insn);
    uint32_t guard = predicate ? 2 * predicate->reg + ((insn->flags & IR_UNLESS) != 0) : NO_GUARD;
    self->now++;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->count && operand->access & IR_READ &&
            (operand == predicate || !(insn->flags & IR_CANCELS)))
            see_read(self, operand->reg, operand == predicate ? NO_GUARD : guard);
    }
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE)
            see_write(self, operand->reg, insn->flags & IR_GUARDED, guard);
    }
}

static uint64_t bit_of(const finder *self, uint32_t reg)
{
    return BIT((self->registers[reg].number - 1) % GROUP_SIZE);
}

/* The end of the blocks after first from which control can get to those up to last. */
static uint32_t end_of_range(const ir_function *function, uint32_t first, uint32_t last)
{
    for (uint32_t b = first + 1; b <= last; b++)
        for (uint32_t e = 0; e < function->blocks[b].predecessor_count; e++)
            last = MAX(last, function->blocks[b].predecessors[e].block);
    return last + 1;
}

/*
 * In reverse postorder each block is reached by way of earlier ones alone, so the whole group is
 * unwritten up to the start of the first block. Tells whether a back edge has something to add.
 */
static bool sweep(finder *self, uint32_t first, uint32_t end)
{
    bool again = false;
    for (uint32_t b = first; b < end; b++) {
        const ir_block *block = &self->function->blocks[b];
        uint64_t at_end = self->at_start[b] & ~self->written[b];
        for (uint32_t e = 0; e < block->successor_count; e++) {
            uint32_t to = block->successors[e].block;
            if (to <= first || to >= end)
                continue;
            again |= to <= b && at_end & ~self->at_start[to];
            self->at_start[to] |= at_end;
        }
    }
    return again;
}

/* Adds the group's unwritten registers to the set, and tells whether there are any. */
static bool solve_group(finder *self, const mention_list *group, uint64_t *unwritten)
{
    const mention *mentions = group->items, *past = mentions + group->count;
    uint32_t first = mentions->block, end = end_of_range(self->function, first, past[-1].block);
    for (uint32_t b = first; b < end; b++) {
        const ir_block *block = &self->function->blocks[b];
        bool is_entered = b == first;
        for (uint32_t e = 0; e < block->predecessor_count; e++)
            is_entered |= block->predecessors[e].block < first;
        self->at_start[b] = is_entered ? UINT64_MAX : 0;
        self->written[b] = 0;
    }
    for (const mention *next = mentions; next < past; next++)
        if (next->is_write)
            self->written[next->block] |= bit_of(self, next->reg);

    while (sweep(self, first, end))
        continue;

    bool has_any = false;
    for (const mention *next = mentions; next < past; next++) {
        if (!next->is_write && self->at_start[next->block] & bit_of(self, next->reg)) {
            set_put(unwritten, next->reg, true);
            has_any = true;
        }
    }
    return has_any;
}

uint64_t *find_unwritten_registers(const ir_function *function, arena *memory)
{
    uint32_t register_count = function->machine->register_count;
    finder self = {.function = function};
    self.registers = ARENA_ZEROED(&self.scratch, history, register_count);
    for (self.block = 0; self.block < function->block_count; self.block++) {
        self.block_start = self.now + 1;
        IR_EACH_INSN (insn, function, &function->blocks[self.block])
            see_insn(&self, insn);
    }

    mention_list *groups = ARENA_ZEROED(&self.scratch, mention_list, SET_WORDS(register_count));
    uint32_t numbered = 0;
    for (size_t i = 0; i < self.mentions.count; i++) {
        history *known = &self.registers[self.mentions.items[i].reg];
        if (!known->noted_at)
            continue;
        if (!known->number)
            known->number = ++numbered;
        *LIST_ADD(&self.scratch, groups[(known->number - 1) / GROUP_SIZE]) = self.mentions.items[i];
    }

    uint64_t *unwritten = ARENA_ZEROED(memory, uint64_t, SET_WORDS(register_count));
    bool has_any = false;
    self.written = ARENA_ARRAY(&self.scratch, uint64_t, function->block_count);
    self.at_start = ARENA_ARRAY(&self.scratch, uint64_t, function->block_count);
    for (uint32_t g = 0; g < SET_WORDS(numbered); g++)
        has_any |= solve_group(&self, &groups[g], unwritten);
    arena_free(&self.scratch);
    return has_any ? unwritten : NULL;
}
