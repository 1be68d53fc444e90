/*
 * A term is cheap to build. Only once a branch tests it does it get a decision diagram for each of
 * its bits. With the bits of all inputs interleaved, those of sums, masks, shifts and comparisons
 * stay small, and they are exact: carries, wrap-around and parity need no rules of their own.
 *
 * What would be large, such as a product of two inputs, is treated as an input itself. That allows
 * more values than there are, so a condition is never wrongly found to be impossible.
 */
#include "analysis/term_parts.h"

enum { MOST_SUMMED = 2, WIDEST_SKEW = 3, STEPS_FOR_ONE = 1 << 12 };

/* A variable's number has the bit in its high part, so that all inputs' top bits come first. */
enum { BIT_SHIFT = 26, OF_COUNT = 1 << 25 };

struct word {
    bdd bits[WIDTH];
    input_set inputs;
    bool is_aligned; /* its bits follow from those of its inputs that are least_shift to most_shift
                        higher */
    int least_shift, most_shift;
};

unsigned inputs_shared(const input_set *set, const input_set *part)
{
    unsigned shared = 0;
    for (unsigned i = 0; i < set->count; i++)
        for (unsigned k = 0; k < part->count; k++)
            shared += set->ids[i] == part->ids[k];
    return shared;
}

bool inputs_unite(input_set *set, const input_set *more)
{
    if (set->count + more->count - inputs_shared(set, more) > TERM_MOST_INPUTS)
        return false;
    for (unsigned i = 0; i < more->count; i++)
        if (!inputs_shared(set, &(input_set){.count = 1, .ids = {more->ids[i]}}))
            set->ids[set->count++] = more->ids[i];
    return true;
}

static void grant_steps(terms *self)
{
    self->diagrams.steps_left = STEPS_FOR_ONE;
    self->work += self->diagrams.steps_left + 1;
}

static void return_steps(terms *self)
{
    self->work -= self->diagrams.steps_left;
}

bool terms_allow_ordinary(const terms *self, bdd condition)
{
    return bdd_holds_with_clear(&self->diagrams, condition,
                                (WIDTH - TERM_ORDINARY_BITS) << BIT_SHIFT, OF_COUNT);
}

bdd terms_ite(terms *self, bdd condition, bdd then, bdd otherwise)
{
    grant_steps(self);
    bdd result = bdd_ite(&self->diagrams, condition, then, otherwise);
    if (result == BDD_TOO_LARGE)
        bdd_give_up(&self->diagrams, condition, then, otherwise);
    return_steps(self);
    return result;
}

/*
 * The term as an input of its own. like, if not NULL, is its expansion, of which this keeps the
 * bits that are constant, and the runs of equal ones.
 */
static word as_input(terms *self, const term *value, const word *like)
{
    word made = {.inputs = {.count = 1, .ids = {value->id}},
                 .is_aligned = value->op != IR_OP_COMPARE};
    uint32_t number = value->id | (value->is_count ? OF_COUNT : 0);
    for (unsigned bit = 0; bit < WIDTH; bit++) {
        if (like && like->bits[bit] <= BDD_TRUE)
            made.bits[bit] = like->bits[bit];
        else if (bit && (like ? like->bits[bit] == like->bits[bit - 1] : value->is_flag))
            made.bits[bit] = made.bits[bit - 1];
        else if (bit && value->op == IR_OP_COMPARE)
            made.bits[bit] = BDD_FALSE;
        else
            made.bits[bit] = bdd_variable(&self->diagrams, (WIDTH - 1 - bit) << BIT_SHIFT | number);
    }
    self->work += WIDTH;
    return made;
}

static bdd any_bit(bdd_store *store, const word *value)
{
    bdd any = BDD_FALSE;
    for (unsigned bit = 0; bit < WIDTH; bit++)
        any = bdd_or(store, value->bits[bit], any);
    return any;
}

/* A difference is the sum of a, the complement of b, and 1. */
static void add_bits(bdd_store *store, const word *a, const word *b, bool subtracts, word *result)
{
    bdd carry = subtracts ? BDD_TRUE : BDD_FALSE;
    for (unsigned bit = 0; bit < WIDTH; bit++) {
        bdd addend = subtracts ? bdd_not(store, b->bits[bit]) : b->bits[bit];
        bdd differ = bdd_xor(store, a->bits[bit], addend);
        result->bits[bit] = bdd_xor(store, differ, carry);
        carry = bdd_ite(store, differ, carry, addend);
    }
}

/* The highest bit in which they differ decides. */
static bdd compare_bits(bdd_store *store, const word *a, const word *b, unsigned outcomes)
{
    bdd if_less = outcomes & IR_LESS ? BDD_TRUE : BDD_FALSE;
    bdd if_greater = outcomes & IR_GREATER ? BDD_TRUE : BDD_FALSE;
    bdd result = outcomes & IR_EQUAL ? BDD_TRUE : BDD_FALSE;
    for (unsigned bit = 0; bit < WIDTH; bit++) {
        bool is_sign = bit == WIDTH - 1 && outcomes & IR_SIGNED;
        bdd is_less = is_sign ? a->bits[bit] : b->bits[bit];
        result = bdd_ite(store, bdd_xor(store, a->bits[bit], b->bits[bit]),
                         bdd_ite(store, is_less, if_less, if_greater), result);
    }
    return result;
}

static bdd shifted_bit(const term *shift, const word *a, unsigned bit)
{
    unsigned amount = shift->operands[1]->number % WIDTH;
    if (shift->op == IR_OP_SHIFT_LEFT)
        return bit < amount ? BDD_FALSE : a->bits[bit - amount];
    if (bit + amount < WIDTH)
        return a->bits[bit + amount];
    return shift->op == IR_OP_SHIFT_SIGNED ? a->bits[WIDTH - 1] : BDD_FALSE;
}

static bdd table_bit(bdd_store *store, unsigned table, bdd a, bdd b)
{
    return bdd_ite(store, a, bdd_ite(store, b, table >> 3 & 1, table >> 2 & 1),
                   bdd_ite(store, b, table >> 1 & 1, table & 1));
}

static void work_out_bits(bdd_store *store, const term *value, const word from[3], word *result)
{
    bdd condition = value->op == IR_OP_SELECT ? any_bit(store, &from[0]) : BDD_FALSE;
    if (value->op == IR_OP_ADD || value->op == IR_OP_SUBTRACT) {
        add_bits(store, &from[0], &from[1], value->op == IR_OP_SUBTRACT, result);
        return;
    }
    if (value->op == IR_OP_COMPARE) {
        result->bits[0] = compare_bits(store, &from[0], &from[1], value->number);
        return;
    }
    for (unsigned bit = 0; bit < WIDTH; bit++) {
        if (value->op == IR_OP_SELECT)
            result->bits[bit] = bdd_ite(store, condition, from[1].bits[bit], from[2].bits[bit]);
        else if (value->op == IR_OP_BITWISE)
            result->bits[bit] =
                table_bit(store, value->number, from[0].bits[bit], from[1].bits[bit]);
        else
            result->bits[bit] = shifted_bit(value, &from[0], bit);
    }
}

/* Operands that are shifted n bits against each other make a diagram 2 to the n times as wide. */
static bool align(const term *value, const word from[3], word *result)
{
    for (unsigned n = value->op == IR_OP_SELECT; n < 3; n++) {
        if (!from[n].is_aligned)
            continue;
        result->least_shift = result->is_aligned ? MIN(result->least_shift, from[n].least_shift)
                                                 : from[n].least_shift;
        result->most_shift =
            result->is_aligned ? MAX(result->most_shift, from[n].most_shift) : from[n].most_shift;
        result->is_aligned = true;
    }
    if (value->op == IR_OP_SHIFT_LEFT || value->op == IR_OP_SHIFT_RIGHT ||
        value->op == IR_OP_SHIFT_SIGNED) {
        int amount = (int)(value->operands[1]->number % WIDTH);
        result->least_shift += value->op == IR_OP_SHIFT_LEFT ? -amount : amount;
        result->most_shift += value->op == IR_OP_SHIFT_LEFT ? -amount : amount;
    }
    result->is_aligned &= value->op != IR_OP_COMPARE;
    return result->most_shift - result->least_shift <= WIDEST_SKEW;
}

/* Each input multiplies the states that a chain of carries, or of comparisons, can be in. */
static unsigned most_inputs_of(const term *value, const word from[3])
{
    bool relates = value->op == IR_OP_COMPARE && from[0].inputs.count && from[1].inputs.count;
    if (relates || value->op == IR_OP_ADD || value->op == IR_OP_SUBTRACT)
        return MOST_SUMMED;
    return value->op == IR_OP_SELECT ? 3 : TERM_MOST_INPUTS;
}

/* Returns false if the result has too many inputs or is too large. */
static bool combine(terms *self, const term *value, const word from[3], word *result)
{
    *result = (word){0};
    for (unsigned n = 0; n < 3; n++)
        if (!inputs_unite(&result->inputs, &from[n].inputs))
            return false;
    if (result->inputs.count > most_inputs_of(value, from) || !align(value, from, result))
        return false;
    grant_steps(self);
    work_out_bits(&self->diagrams, value, from, result);
    return_steps(self);
    for (unsigned bit = 0; bit < WIDTH; bit++)
        if (result->bits[bit] == BDD_TOO_LARGE)
            return false;
    return true;
}

static const word *expand(terms *self, term *value);

static word expand_operation(terms *self, const term *value)
{
    word from[3] = {0}, result;
    for (unsigned n = 0; n < 3 && value->operands[n]; n++)
        from[n] = *expand(self, value->operands[n]);
    if (combine(self, value, from, &result))
        return result;

    /* With its operands as inputs, it is still related to other operations on them. */
    for (unsigned n = 0; n < 3 && value->operands[n]; n++)
        if (from[n].inputs.count)
            from[n] = as_input(self, value->operands[n], &from[n]);
    return combine(self, value, from, &result) ? result : as_input(self, value, NULL);
}

/* As as_input, but for the bits that are still those of one input, as in a word of flags. */
static word as_changed_input(terms *self, const term *value, const word *like)
{
    word made = as_input(self, value, like);
    for (unsigned bit = 0; bit < WIDTH; bit++) {
        uint32_t variable = bdd_bare_variable(&self->diagrams, like->bits[bit]),
                 id = variable % OF_COUNT;
        bool is_in_place = variable >> BIT_SHIFT == WIDTH - 1 - bit;
        if (!is_in_place || (made.inputs.count > 1 && made.inputs.ids[1] != id))
            continue;
        made.inputs = (input_set){.count = 2, .ids = {value->id, id}};
        made.bits[bit] = like->bits[bit];
    }
    return made;
}

static bool has_one_bit(const word *value)
{
    unsigned varying = 0;
    for (unsigned bit = 0; bit < WIDTH; bit++)
        varying += value->bits[bit] > BDD_TRUE;
    return varying <= 1;
}

static const word *expand(terms *self, term *value)
{
    if (value->expanded)
        return value->expanded;
    word made = {0};
    if (term_is_constant(value)) {
        for (unsigned bit = 0; bit < WIDTH; bit++)
            made.bits[bit] = value->number >> bit & 1;
    } else {
        made = value->depth ? expand_operation(self, value) : as_input(self, value, NULL);
    }
    /* A number that a sum could not be made of becomes an input at once, so that all its uses
     * agree. */
    bool is_truth = value->is_flag || has_one_bit(&made);
    if (made.inputs.count > MOST_SUMMED && !is_truth)
        made = as_changed_input(self, value, &made);
    self->work += WIDTH;
    return value->expanded = arena_copy(&self->memory, &made, sizeof made);
}

formula term_truth(terms *self, term *value)
{
    if (value->op != IR_OP_COMPARE)
        value = term_apply(self, IR_OP_COMPARE, NONZERO, value, term_constant(self, 0));
    const word *test = expand(self, value);
    return (formula){.holds = test->bits[0], .inputs = test->inputs};
}
