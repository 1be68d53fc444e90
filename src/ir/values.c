#include "ir/values.h"

#include "base/bits.h"
#include "base/lanes.h"

#include <glib.h>

/* A value that goes round a loop runs into one of these, and is then unknown. */
enum { DEEPEST_EXPRESSION = 8, MOST_EVALUATIONS = 1024, NEARBY_STEPS = 512 };

typedef struct {
    const ir_function *function;
    const ir_values *const *answers;
    unsigned evaluations;
    size_t steps_left;
} query;

bool ir_evaluate(const ir_insn *insn, uint32_t a, uint32_t b, uint32_t *result)
{
    bool less = insn->detail & IR_SIGNED ? (int32_t)a < (int32_t)b : a < b;
    unsigned if_not_less = a == b ? IR_EQUAL : IR_GREATER;

    switch (insn->op) {
    case IR_OP_ADD:
        *result = a + b;
        return true;
    case IR_OP_SUBTRACT:
        *result = a - b;
        return true;
    case IR_OP_MULTIPLY:
        *result = a * b;
        return true;
    case IR_OP_SHIFT_LEFT:
        *result = a << (b & 31);
        return true;
    case IR_OP_SHIFT_RIGHT:
        *result = a >> (b & 31);
        return true;
    case IR_OP_FIELD:
        *result = a >> (b & 31) & (uint32_t)(BIT(MIN(bit_field(b, 16, 7), 32)) - 1);
        return true;
    case IR_OP_MINIMUM:
        *result = less ? a : b;
        return true;
    case IR_OP_MAXIMUM:
        *result = less ? b : a;
        return true;
    case IR_OP_SHIFT_SIGNED:
        *result = (uint32_t)((int32_t)a >> (b & 31));
        return true;
    case IR_OP_BIT_SET:
        *result = (a & ~(1U << (b & 31))) | (uint32_t)insn->detail << (b & 31);
        return true;
    case IR_OP_BIT_TEST:
        *result = (a >> (b & 31) & 1) == insn->detail;
        return true;
    case IR_OP_ABSOLUTE:
        *result = (int32_t)a < 0 ? -a : a;
        return true;
    case IR_OP_BITWISE:
        *result = by_truth_table(insn->detail, 0, a, b);
        return true;
    case IR_OP_COMPARE:
        *result = (insn->detail & (less ? IR_LESS : if_not_less)) != 0;
        return true;
    default:
        return false;
    }
}

static void add_constant(ir_values *values, uint32_t constant)
{
    for (uint32_t i = 0; i < values->count; i++)
        if (values->constants[i] == constant)
            return;
    if (values->count == IR_MAX_VALUES)
        values->unknown = true;
    else
        values->constants[values->count++] = constant;
}

static void add_entry_value(ir_values *values, uint32_t reg)
{
    values->unknown |= values->from_entry && values->entry_register != reg;
    values->from_entry = true;
    values->entry_register = reg;
}

static void add_anchor(ir_values *values, uint32_t anchor, bool several)
{
    values->several_anchors |= several || (anchor && values->anchor && anchor != values->anchor);
    values->anchor = anchor ? anchor : values->anchor;
}

static void add_values(ir_values *values, const ir_values *more)
{
    for (uint32_t i = 0; i < more->count; i++)
        add_constant(values, more->constants[i]);
    if (more->from_entry)
        add_entry_value(values, more->entry_register);
    add_anchor(values, more->anchor, more->several_anchors);
    values->unknown |= more->unknown;
    values->return_address |= more->return_address;
}

static void add_operand(query *self, const ir_block *block, const ir_insn *insn,
                        const ir_operand *operand, unsigned depth, ir_values *values);

static void add_arithmetic(query *self, const ir_block *block, const ir_insn *insn, unsigned depth,
                           ir_values *values)
{
    ir_values sources[2] = {0};
    for (unsigned n = 0; n < 2; n++) {
        add_operand(self, block, insn, ir_source(insn, n), depth, &sources[n]);
        add_anchor(values, sources[n].anchor, sources[n].several_anchors);
        values->unknown |= sources[n].unknown || sources[n].from_entry || sources[n].return_address;
    }
    for (uint32_t a = 0; a < sources[0].count; a++) {
        for (uint32_t b = 0; b < sources[1].count; b++) {
            uint32_t result;
            if (ir_evaluate(insn, sources[0].constants[a], sources[1].constants[b], &result))
                add_constant(values, result);
            else
                values->unknown = true;
        }
    }
}

static void add_written(query *self, const ir_block *block, const ir_insn *insn, uint32_t reg,
                        unsigned depth, ir_values *values)
{
    bool followed = depth < DEEPEST_EXPRESSION && self->evaluations++ < MOST_EVALUATIONS &&
                    ir_result(insn)->reg == reg && !(insn->flags & IR_SAVES_LANES);
    switch (followed ? insn->op : IR_OP_OTHER) {
    case IR_OP_OTHER:
        values->unknown = true;
        break;
    case IR_OP_NEXT_ADDRESS:
        add_constant(values, insn->address + insn->size);
        add_anchor(values, insn->address + insn->size, false);
        break;
    case IR_OP_SELECT:
        add_operand(self, block, insn, ir_source(insn, 1), depth + 1, values);
        /* fall through */
    case IR_OP_MOVE:
        add_operand(self, block, insn, ir_source(insn, 0), depth + 1, values);
        break;
    default:
        add_arithmetic(self, block, insn, depth + 1, values);
    }
}

/* Looks at the instructions of a block before end. Tells whether the walk stops in it. */
static bool add_from_block(query *self, const ir_block *block, const ir_insn *end, uint32_t reg,
                           unsigned depth, ir_values *values)
{
    const ir_insn *insns = self->function->insns;
    for (const ir_insn *insn = end; insn-- > insns + block->first;) {
        if (!self->steps_left) {
            values->unknown = true;
            return true;
        }
        self->steps_left--;
        if (ir_writer(insn, reg)) {
            add_written(self, block, insn, reg, depth, values);
            return true;
        }
        const ir_values *answer = self->answers ? self->answers[insn - insns] : NULL;
        if (answer && ir_with_role(insn, IR_CONDITION)->reg == reg) {
            add_values(values, answer);
            return true;
        }
    }
    return false;
}

static void add_operand(query *self, const ir_block *block, const ir_insn *insn,
                        const ir_operand *operand, unsigned depth, ir_values *values)
{
    const ir_function *function = self->function;
    uint32_t reg = operand->reg;
    if (operand->roles & IR_CONSTANT) {
        add_constant(values, reg);
        return;
    }
    if (add_from_block(self, block, insn, reg, depth, values))
        return;

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, (void *)block);
    while (open->len) {
        const ir_block *reached = g_ptr_array_steal_index_fast(open, open->len - 1);
        if (reached == function->blocks)
            add_entry_value(values, reg);
        for (uint32_t e = 0; e < reached->predecessor_count; e++) {
            const ir_block *from = &function->blocks[reached->predecessors[e].block];
            const ir_insn *last = ir_last(function, from);
            if (reached->predecessors[e].kind == IR_ENTERS && ir_writer(last, reg))
                values->return_address = true;
            else if (g_hash_table_add(seen, (void *)from) &&
                     !add_from_block(self, from, last + 1, reg, depth, values))
                g_ptr_array_add(open, (void *)from);
        }
    }
}

ir_values ir_values_of(const ir_function *function, const ir_block *block, const ir_insn *insn,
                       const ir_operand *operand, const ir_values *const *answers)
{
    query self = {.function = function,
                  .answers = answers,

                  .steps_left = (size_t)function->insn_count * 2 * DEEPEST_EXPRESSION};
    ir_values values = {0};
    add_operand(&self, block, insn, operand, 0, &values);
    return values;
}

ir_values ir_values_nearby(const ir_function *function, const ir_block *block, const ir_insn *insn,
                           const ir_operand *operand)
{
    query self = {.function = function, .steps_left = NEARBY_STEPS};
    ir_values values = {0};
    add_operand(&self, block, insn, operand, 0, &values);
    return values;
}
