/*
 * With SRAM ECC a load into half a register clears the other half. That is a fault where the other
 * half holds what another such load brought, and nothing has read it yet. Generators also
 * leave prefetched halves unread when a loop ends, so the earlier load must have no use of its own.
 */
#include "analysis/check.h"
#include "analysis/lanes.h"
#include "base/bits.h"
#include "ir/dataflow.h"

enum { FILLS = IR_FILLS_LOW | IR_FILLS_HIGH };

enum { MOST_STEPS = 1 << 22 };

typedef struct {
    checker *checker;
    uint64_t steps;
    size_t words;
    uint64_t *unread; /* two places for each register: its low half, and its high one */
} analysis;

/* An instruction, in one copy of its block. */
typedef struct {
    const ir_block *block;
    const ir_insn *insn;
} place;

static const ir_operand *access_to(const ir_insn *insn, uint32_t reg)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access && ir_covers(operand, reg))
            return operand;
    }
    return NULL;
}

static bool reads(const ir_insn *insn, uint32_t reg)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && !(operand->roles & FILLS) && ir_covers(operand, reg))
            return true;
    }
    return false;
}

/* The first access to reg in a block from the instruction at index on, in either direction. */
static const ir_insn *access_from(analysis *self, const ir_block *block, int64_t index,
                                  int direction, uint32_t reg)
{
    const ir_insn *insns = self->checker->function->insns;
    for (; index >= block->first && index < block->first + block->count;
         index += direction, self->steps++)
        if (access_to(&insns[index], reg))
            return &insns[index];
    return NULL;
}

/* The next places that access reg, on each path after from (direction 1) or before it (-1). */
static GArray *neighbours_of(analysis *self, place from, int direction, uint32_t reg)
{
    const ir_function *function = self->checker->function;
    GArray *found = g_array_new(FALSE, FALSE, sizeof(place));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) open = g_queue_new();
    const ir_block *block = from.block;
    int64_t start = from.insn - function->insns + direction;
    while (block) {
        place next = {.block = block, .insn = access_from(self, block, start, direction, reg)};
        const ir_edge *edges = direction > 0 ? block->successors : block->predecessors;
        uint32_t count = direction > 0 ? block->successor_count : block->predecessor_count;
        if (next.insn)
            g_array_append_val(found, next);
        for (uint32_t e = 0; !next.insn && e < count; e++)
            if (g_hash_table_add(seen, &function->blocks[edges[e].block]))
                g_queue_push_tail(open, &function->blocks[edges[e].block]);

        block = g_queue_pop_head(open);
        if (block)
            start = direction > 0 ? block->first : block->first + block->count - 1;
    }
    return found;
}

static bool is_among(const GArray *places, const ir_insn *insn)
{
    for (guint i = 0; i < places->len; i++)
        if (g_array_index(places, place, i).insn == insn)
            return true;
    return false;
}

/* Tells whether something reads what a load brought, and is not among the given users. */
static bool has_own_use(analysis *self, place load, uint32_t reg, const GArray *users)
{
    g_autoptr(GArray) next = neighbours_of(self, load, 1, reg);
    for (guint i = 0; i < next->len; i++) {
        const ir_insn *insn = g_array_index(next, place, i).insn;
        if (reads(insn, reg) && !is_among(users, insn))
            return true;
    }
    return false;
}

/* Tells whether a load into the other half was made for the same users as this one. */
static bool has_partner(analysis *self, place load, const ir_operand *result)
{
    if (self->steps > MOST_STEPS)
        return true;
    g_autoptr(GArray) users = neighbours_of(self, load, 1, result->reg);
    g_autoptr(GArray) earlier = neighbours_of(self, load, -1, result->reg);
    for (guint i = 0; i < earlier->len; i++) {
        place other = g_array_index(earlier, place, i);
        const ir_operand *filled = ir_writer(other.insn, result->reg);
        if (filled && filled->roles & FILLS & ~result->roles &&
            !has_own_use(self, other, result->reg, users))
            return true;
    }
    return false;
}

static void report_lost(checker *check, const ir_insn *insn, const ir_operand *result)
{
    diagnostic *diag = check_report(
        check, RULE_LOST_HALF, IFL_ERROR, insn, result, "clears the other half",
        check_text(check, CHECK_LOST_HALF, check_registers_text(check, result->reg, 1)));
    diag->fix = CHECK_LOST_HALF_FIX;
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    IR_EACH_INSN (insn, self->checker->function, block) {
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access && !(operand->roles & FILLS))
                set_put_range(self->unread, 2 * operand->reg, 2U * operand->count, false);
        }
        const ir_operand *result = insn->roles & FILLS ? ir_with_role(insn, FILLS) : NULL;
        if (result) {
            uint32_t filled = 2 * result->reg + (result->roles & IR_FILLS_HIGH ? 1 : 0);
            if (report && set_has(self->unread, filled ^ 1) &&
                has_partner(self, (place){.block = block, .insn = insn}, result))
                report_lost(self->checker, insn, result);
            set_put(self->unread, filled ^ 1, false);
            set_put(self->unread, filled, true);
        }
        /* With lanes that were off before, the next load may be for those alone. */
        if (ir_writer(insn, self->checker->machine->lane_mask) &&
            !lanes_only_narrow(self->checker->function, insn))
            memset(self->unread, 0, self->words * sizeof *self->unread);
    }
    if (block->calls_opaque)
        memset(self->unread, 0, self->words * sizeof *self->unread);
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    memcpy(self->unread, stored, self->words * sizeof *self->unread);
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    if (*stored)
        return set_unite(*stored, self->unread, self->words);
    *stored = arena_copy(self->checker->scratch, self->unread, self->words * sizeof *self->unread);
    return true;
}

void check_halves(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    size_t words = SET_WORDS(2 * (size_t)check->machine->register_count);
    if ((check->function->roles & FILLS) != FILLS)
        return;
    analysis self = {
        .checker = check, .words = words, .unread = ARENA_ZEROED(check->scratch, uint64_t, words)};
    ir_solve(check->function, &problem, &self, check->scratch);
}
