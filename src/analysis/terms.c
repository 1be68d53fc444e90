/* Builds terms, so that those built alike are one. term_bits.c works out what they mean. */
#include "analysis/terms.h"

#include "analysis/term_parts.h"
#include "base/bits.h"
#include "ir/values.h"

enum { DEEPEST = 64 };

static guint hash_term(const void *key)
{
    const term *value = key;
    guint hash = value->number * 251 + value->op;
    for (unsigned n = 0; n < 3 && value->operands[n]; n++)
        hash = hash * 0x9e3779b1U + value->operands[n]->id;
    return hash;
}

static gboolean are_alike(const void *left, const void *right)
{
    const term *a = left, *b = right;
    return a->op == b->op && a->number == b->number && a->operands[0] == b->operands[0] &&
           a->operands[1] == b->operands[1] && a->operands[2] == b->operands[2];
}

void terms_init(terms *self)
{
    *self = (terms){.known = g_hash_table_new(hash_term, are_alike)};
}

void terms_free(terms *self)
{
    g_hash_table_destroy(self->known);
    bdd_store_free(&self->diagrams);
    arena_free(&self->memory);
}

static term *add_term(terms *self, term added)
{
    added.id = self->count++;
    self->work++;
    return arena_copy(&self->memory, &added, sizeof added);
}

static term *term_like(terms *self, term wanted)
{
    term *found = g_hash_table_lookup(self->known, &wanted);
    if (found)
        return found;
    for (unsigned n = 0; n < 3 && wanted.operands[n]; n++) {
        wanted.depth = wanted.op == OPAQUE ? 0 : MAX(wanted.depth, wanted.operands[n]->depth + 1);
        wanted.is_count |= wanted.operands[n]->is_count;
        wanted.is_guess |= wanted.operands[n]->is_guess;
    }
    /* One that is too deep counts as an input, so those built on it start anew. */
    wanted.depth %= DEEPEST;
    found = add_term(self, wanted);
    g_hash_table_add(self->known, found);
    return found;
}

term *term_input(terms *self)
{
    return add_term(self, (term){.op = INPUT});
}

term *term_guess(terms *self)
{
    return add_term(self, (term){.op = INPUT, .is_guess = true});
}

term *term_constant(terms *self, uint32_t value)
{
    bool is_flag = value == 0 || value == UINT32_MAX;
    return term_like(
        self,
        (term){.op = CONSTANT, .number = value, .is_flag = is_flag, .is_predicate = value <= 1});
}

term *term_opaque(terms *self, uint32_t function, term *a, term *b)
{
    return term_like(self, (term){.op = OPAQUE, .number = function, .operands = {a, b}});
}

term *term_first_operand(const term *value, uint32_t function)
{
    return value->op == OPAQUE && value->number == function ? value->operands[0] : NULL;
}

bool term_is_guess(const term *value)
{
    return value->is_guess;
}

bool term_is_count_input(const term *value)
{
    return value->op == OPAQUE && value->is_count;
}

void term_mark_count(term *input)
{
    input->is_count = true;
}

bool term_is_constant(const term *value)
{
    return value->op == CONSTANT;
}

bool term_is_flag(const term *value)
{
    return value->is_flag;
}

unsigned term_split_predicate(const term *value, term *parts[2])
{
    parts[0] = value->operands[0];
    parts[1] = value->operands[1];
    return value->op == IR_OP_BITWISE && value->is_predicate ? value->number : 0;
}

static bool compares_with_constant(const term *test)
{
    return test->op == IR_OP_COMPARE && term_is_constant(test->operands[1]);
}

void term_find_equality(const term *test, bool is_set, term_equality *shown)
{
    unsigned outcomes = test->number & ~(unsigned)IR_SIGNED;
    if (compares_with_constant(test) && outcomes == (is_set ? IR_EQUAL : NONZERO))
        *shown = (term_equality){.value = test->operands[0], .constant = test->operands[1]};
}

term *term_apply_equality(terms *self, term *test, term_equality known)
{
    if (!compares_with_constant(test) || test->operands[0] != known.value)
        return test;
    return term_apply(self, IR_OP_COMPARE, test->number, known.constant, test->operands[1]);
}

term *term_select(terms *self, term *condition, term *then, term *otherwise)
{
    if (term_is_constant(condition))
        return condition->number ? then : otherwise;
    if (then == otherwise)
        return then;
    return term_like(self, (term){.op = IR_OP_SELECT,
                                  .operands = {condition, then, otherwise},
                                  .is_flag = then->is_flag && otherwise->is_flag});
}

static term *primitive(terms *self, ir_op op, unsigned detail, term *a, term *b)
{
    bool joins_predicates =
        op == IR_OP_BITWISE && !(detail & 1) && a->is_predicate && b->is_predicate;
    return term_like(self, (term){.op = (uint8_t)op,
                                  .is_predicate = op == IR_OP_COMPARE || joins_predicates,
                                  .number = detail,
                                  .operands = {a, b},
                                  .is_flag = op == IR_OP_BITWISE && a->is_flag && b->is_flag});
}

static term *with_constant(terms *self, ir_op op, unsigned detail, term *a, uint32_t b)
{
    return term_apply(self, op, detail, a, term_constant(self, b));
}

/* Constants are gathered, so that a counter's term does not grow with each trip of its loop. */
static term *sum(terms *self, term *a, term *b)
{
    if (term_is_constant(a))
        return sum(self, b, a);
    if (term_is_constant(b) && !b->number)
        return a;
    if (term_is_constant(b) && a->op == IR_OP_ADD && term_is_constant(a->operands[1]))
        return with_constant(self, IR_OP_ADD, 0, a->operands[0],
                             a->operands[1]->number + b->number);
    return primitive(self, IR_OP_ADD, 0, a, b);
}

/* A constant factor is followed in full where it is 1, 3 or 5 times a power of two. */
static term *product(terms *self, term *a, term *b)
{
    if (term_is_constant(a))
        return product(self, b, a);
    if (!term_is_constant(b))
        return term_opaque(self, IR_OP_MULTIPLY, a, b);
    if (!b->number)
        return b;
    unsigned shift = (unsigned)__builtin_ctz(b->number);
    uint32_t odd = b->number >> shift;
    term *scaled = a;
    if (odd == 3 || odd == 5)
        scaled = sum(self, a, with_constant(self, IR_OP_SHIFT_LEFT, 0, a, odd / 2));
    else if (odd != 1)
        scaled = term_opaque(self, IR_OP_MULTIPLY, a, term_constant(self, odd));
    return with_constant(self, IR_OP_SHIFT_LEFT, 0, scaled, shift);
}

static term *field(terms *self, term *a, term *b)
{
    if (!term_is_constant(b))
        return term_opaque(self, IR_OP_FIELD, a, b);
    uint32_t mask = (uint32_t)(BIT(MIN(bit_field(b->number, 16, 7), WIDTH)) - 1);
    return with_constant(self, IR_OP_BITWISE, AND, term_apply(self, IR_OP_SHIFT_RIGHT, 0, a, b),
                         mask);
}

term *term_apply(terms *self, ir_op op, unsigned detail, term *a, term *b)
{
    ir_insn operation = {.op = (uint8_t)op, .detail = (uint8_t)detail};
    uint32_t folded;
    if (term_is_constant(a) && term_is_constant(b) &&
        ir_evaluate(&operation, a->number, b->number, &folded))
        return term_constant(self, folded);

    term *part;
    switch (op) {
    case IR_OP_ADD:
        return sum(self, a, b);
    case IR_OP_SUBTRACT:
        return term_is_constant(b) ? with_constant(self, IR_OP_ADD, 0, a, -b->number)
                                   : primitive(self, op, 0, a, b);
    case IR_OP_MULTIPLY:
        return product(self, a, b);
    case IR_OP_SHIFT_LEFT:
    case IR_OP_SHIFT_RIGHT:
    case IR_OP_SHIFT_SIGNED:
        return term_is_constant(b) ? primitive(self, op, 0, a, b) : term_opaque(self, op, a, b);
    case IR_OP_FIELD:
        return field(self, a, b);
    case IR_OP_MINIMUM:
    case IR_OP_MAXIMUM:
        part = term_apply(self, IR_OP_COMPARE, IR_LESS | (detail & IR_SIGNED), a, b);
        return op == IR_OP_MINIMUM ? term_select(self, part, a, b) : term_select(self, part, b, a);
    case IR_OP_ABSOLUTE:
        part = term_apply(self, IR_OP_SUBTRACT, 0, term_constant(self, 0), a);
        return term_select(self, with_constant(self, IR_OP_COMPARE, IR_SIGNED | IR_LESS, a, 0),
                           part, a);
    case IR_OP_BIT_TEST:
        part = with_constant(self, IR_OP_BITWISE, AND, term_apply(self, IR_OP_SHIFT_RIGHT, 0, a, b),
                             1);
        return with_constant(self, IR_OP_COMPARE, IR_EQUAL, part, detail);
    case IR_OP_BIT_SET:
        part = term_apply(self, IR_OP_SHIFT_LEFT, 0, term_constant(self, 1), b);
        return term_apply(self, IR_OP_BITWISE, detail ? OR : AND_NOT, a, part);
    case IR_OP_BITWISE:
    case IR_OP_COMPARE:
        return primitive(self, op, detail, a, b);
    default:
        return term_input(self);
    }
}
