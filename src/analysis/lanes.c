/*
 * Follows one lane that was active for the first instruction. Its bit in each mask register is
 * off, on or unknown, and bitwise operations carry that forward. This runs only when there is a
 * conflict to excuse, so it costs correct code nothing.
 */
#include "analysis/lanes.h"

#include <glib.h>

enum { OFF = 1, ON = 2, UNKNOWN = OFF | ON };

/* Row 2a + b of a truth table is for the source bits a and b. These are sets of rows. */
enum { FIRST_OFF = 0x3, FIRST_ON = 0xc, SECOND_OFF = 0x5, SECOND_ON = 0xa };

enum { MOST_REGISTERS = 256, FURTHEST_BACK = 256, MOST_STEPS = 1 << 14 };

/* A mask is known by its first register. */
typedef struct {
    uint8_t bit[MOST_REGISTERS];
    uint32_t younger;
    const ir_block *block;
} lane;

static bool lanes_change(const ir_machine *machine, const ir_insn *insn)
{
    return ir_writer(insn, machine->lane_mask) || ir_writer(insn, machine->lane_mask + 1);
}

static uint8_t possible_bit(bool may_be_off, bool may_be_on)
{
    uint8_t bit = may_be_off ? OFF : 0;
    return may_be_on ? bit | ON : bit;
}

static uint8_t bit_of(const lane *state, const ir_operand *operand)
{
    if (operand->roles & IR_CONSTANT)
        return possible_bit(operand->reg != UINT32_MAX, operand->reg != 0);
    return operand->reg < MOST_REGISTERS ? state->bit[operand->reg] : UNKNOWN;
}

static unsigned truth_table(const ir_insn *insn)
{
    return insn->op == IR_OP_MOVE ? FIRST_ON : insn->detail;
}

static bool is_mask_arithmetic(const ir_function *function, const ir_insn *insn)
{
    return (insn->op == IR_OP_MOVE || insn->op == IR_OP_BITWISE) &&
           ir_result(insn)->count == function->machine->lane_mask_size;
}

/* The rows of the truth table that the sources allow. */
static unsigned possible_rows(const lane *state, const ir_insn *insn)
{
    uint8_t a = bit_of(state, ir_source(insn, 0));
    uint8_t b = insn->op == IR_OP_MOVE ? UNKNOWN : bit_of(state, ir_source(insn, 1));
    unsigned rows = a & OFF ? b : 0U;
    return a & ON ? rows | (unsigned)b << 2 : rows;
}

static void apply(const ir_function *function, lane *state, const ir_insn *insn)
{
    uint32_t mask = function->machine->lane_mask;
    uint8_t before = state->bit[mask], result = UNKNOWN;
    if (is_mask_arithmetic(function, insn)) {
        unsigned rows = possible_rows(state, insn);
        result = possible_bit(rows & ~truth_table(insn), rows & truth_table(insn));
    } else if (insn->flags & IR_PER_LANE && before == OFF) {
        result = OFF; /* a comparison gives 0 for a lane that is off */
    }
    IR_EACH_OPERAND (operand, insn) {
        if (!(operand->access & IR_WRITE) || operand->reg >= function->machine->uniform_count)
            continue;
        uint32_t first = operand->reg & ~(function->machine->lane_mask_size - 1U);
        memset(state->bit + first, UNKNOWN, operand->reg + operand->count - first);
        if (operand->count == function->machine->lane_mask_size)
            state->bit[operand->reg] =
                insn->flags & IR_SAVES_LANES && operand->reg != mask ? before : result;
    }
}

/* The lane is on after insn writes the lane mask, which may tell what the sources were. */
static void infer_sources(const ir_function *function, lane *state, const ir_insn *insn)
{
    if (!is_mask_arithmetic(function, insn))
        return;
    unsigned rows = possible_rows(state, insn) & truth_table(insn);
    uint8_t bits[2] = {possible_bit(rows & FIRST_OFF, rows & FIRST_ON),
                       possible_bit(rows & SECOND_OFF, rows & SECOND_ON)};
    for (unsigned n = 0; rows && n < (insn->op == IR_OP_MOVE ? 1U : 2U); n++) {
        const ir_operand *source = ir_source(insn, n);
        if (source->count && source->reg < MOST_REGISTERS)
            state->bit[source->reg] = bits[n];
    }
}

bool lanes_only_narrow(const ir_function *function, const ir_insn *insn)
{
    lane off;
    memset(off.bit, UNKNOWN, sizeof off.bit);
    off.bit[function->machine->lane_mask] = OFF;
    apply(function, &off, insn);
    return off.bit[function->machine->lane_mask] == OFF;
}

/* What is known at first, from the straight run of code that leads to it. */
static lane lane_at(const ir_function *function, const ir_block *block, const ir_insn *first)
{
    const ir_machine *machine = function->machine;
    const ir_insn *run[FURTHEST_BACK];
    lane state = {.block = block};
    size_t count = 0;
    bool was_on = true;
    for (const ir_insn *insn = first; count < FURTHEST_BACK && was_on;) {
        if (insn == function->insns + block->first) {
            if (block->predecessor_count != 1 || block == function->blocks)
                break;
            block = &function->blocks[block->predecessors[0].block];
            insn = ir_last(function, block) + 1;
        }
        run[count++] = --insn;
        was_on = !lanes_change(machine, insn) || lanes_only_narrow(function, insn);
    }

    memset(state.bit, UNKNOWN, sizeof state.bit);
    state.bit[machine->lane_mask] = was_on ? ON : UNKNOWN;
    while (count--) {
        if (lanes_change(machine, run[count]))
            infer_sources(function, &state, run[count]);
        apply(function, &state, run[count]);
        state.bit[machine->lane_mask] = ON;
    }
    return state;
}

typedef struct {
    const ir_function *function;
    const ir_queue *queue;
    const ir_insn *first, *second;
    GHashTable *entered; /* block to lane */
    GPtrArray *open;
    unsigned steps;
    bool met, overlapped;
} search;

static void enter(search *self, const lane *state, const ir_block *block)
{
    lane *known = g_hash_table_lookup(self->entered, block);
    bool changed = !known;
    if (!known) {
        known = g_memdup2(state, sizeof *state);
        known->block = block;
        g_hash_table_insert(self->entered, (void *)block, known);
    }
    for (size_t i = 0; i < MOST_REGISTERS; i++) {
        changed |= (state->bit[i] & ~known->bit[i]) != 0;
        known->bit[i] |= state->bit[i];
    }
    changed |= state->younger < known->younger;
    known->younger = MIN(known->younger, state->younger);
    if (changed)
        g_ptr_array_add(self->open, known);
}

static void follow(search *self, lane state, const ir_insn *insn)
{
    const ir_function *function = self->function;
    for (; insn <= ir_last(function, state.block); insn++, self->steps++) {
        if (ir_count_completes(self->queue, ir_count_allowed(insn, self->queue->counter),
                               state.younger))
            return;
        if (insn == self->second) {
            self->met = true;
            self->overlapped = state.bit[function->machine->lane_mask] != OFF;
        }
        if (self->overlapped || insn == self->first || self->steps > MOST_STEPS)
            return;
        state.younger +=
            ir_is_younger(self->queue, insn, ir_queues_joined_after(insn, self->first));
        apply(function, &state, insn);
    }
    for (uint32_t e = state.block->successor_count; !state.block->calls_opaque && e-- > 0;)
        enter(self, &state, &function->blocks[state.block->successors[e].block]);
}

bool lanes_are_disjoint(const ir_function *function, const ir_block *block, const ir_insn *first,
                        uint8_t queue, const ir_insn *second)
{
    g_autoptr(GHashTable) entered = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    search self = {.function = function,
                   .queue = &function->machine->queues[queue],
                   .first = first,
                   .second = second,
                   .entered = entered,
                   .open = open,
                   .steps = 0,
                   .met = false,
                   .overlapped = false};
    follow(&self, lane_at(function, block, first), first + 1);
    while (open->len && !self.overlapped && self.steps <= MOST_STEPS) {
        const lane *next = g_ptr_array_steal_index(open, open->len - 1);
        follow(&self, *next, function->insns + next->block->first);
    }
    /* A search that ran out of steps excuses nothing. */
    return self.met && !self.overlapped && self.steps <= MOST_STEPS;
}
