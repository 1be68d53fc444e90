#include "annotate/formula.h"

enum { LONGEST_MEANING = 160, LONGEST_SCALE = 12, MOST_THREADS = 1024, LARGEST_DECIMAL = 255 };

typedef const annotate_meaning *term;
typedef enum { ATOM, PRODUCT, SUM, LOOSE } binding;

static binding binding_of_sign(char sign)
{
    if (sign == '*')
        return PRODUCT;
    return sign == '+' || sign == '-' ? SUM : LOOSE;
}

/* Operators have a space on each side. */
static bool is_operator(const char *text)
{
    return *text == ' ' && text[1] && strchr("*+-<>&|^", text[1]);
}

/* Spells a value, in parentheses if one of its operators binds more loosely than loosest. */
static const char *within(term value, binding loosest, arena *memory)
{
    int64_t number;
    int depth = 0;
    if (meaning_is_number(value, &number) && ABS(number) <= LARGEST_DECIMAL)
        return meaning_number(memory, number)->text;
    for (const char *at = value->text; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (!depth && is_operator(at) && binding_of_sign(at[1]) > loosest)
            return arena_printf(memory, "(%s)", value->text);
    }
    return value->text;
}

static bool equals(term value, int64_t wanted)
{
    int64_t number;
    return meaning_is_number(value, &number) && number == wanted;
}

static bool is_at_most(term value, int64_t bound)
{
    int64_t number;
    if (meaning_is_number(value, &number))
        return number >= 0 && number <= bound;
    return (g_pattern_match_simple("threadIdx.?", value->text) && MOST_THREADS - 1 <= bound) ||
           (g_pattern_match_simple("blockDim.?", value->text) && MOST_THREADS <= bound);
}

static annotate_meaning *joined(term a, const char *sign, term b, arena *memory)
{
    binding own = binding_of_sign(*sign), left = own == LOOSE ? ATOM : own;
    return meaning_new(memory, arena_printf(memory, "%s %s %s", within(a, left, memory), sign,
                                            within(b, *sign == '-' ? PRODUCT : left, memory)));
}

static term product(term a, term b, arena *memory)
{
    int64_t number;
    if (equals(a, 0) || equals(b, 1))
        return a;
    if (equals(b, 0) || equals(a, 1))
        return b;
    return meaning_is_number(b, &number) ? joined(b, "*", a, memory) : joined(a, "*", b, memory);
}

static term wide_if_low(term value)
{
    return value->wide && !value->partner ? value->wide : value;
}

static term sum(term a, term b, arena *memory)
{
    int64_t number;
    if (equals(a, 0) || equals(b, 0))
        return equals(a, 0) ? b : a;
    if (wide_if_low(a) != a || wide_if_low(b) != b)
        return meaning_half(memory, sum(wide_if_low(a), wide_if_low(b), memory), false);
    if (meaning_is_number(b, &number) && number < 0)
        return joined(a, "-", meaning_number(memory, -number), memory);
    return b->is_wide_field && !a->is_wide_field ? joined(b, "+", a, memory)
                                                 : joined(a, "+", b, memory);
}

static term shifted_left(term a, term count, arena *memory)
{
    int64_t bits;
    return meaning_is_number(count, &bits) && bits >= 0 && bits <= LONGEST_SCALE
               ? product(meaning_number(memory, 1 << bits), a, memory)
               : joined(a, "<<", count, memory);
}

/* Gives NULL unless what the mask leaves has a name. */
static term masked(term mask, term value, arena *memory)
{
    int64_t bits;
    if (value->low && g_str_equal(value->low_mask, mask->text))
        return meaning_new(memory, value->low);
    return meaning_is_number(mask, &bits) && !(bits & (bits + 1)) && is_at_most(value, bits) ? value
                                                                                             : NULL;
}

static term combine(term a, const char *sign, term b, arena *memory)
{
    if (!a || !b ||
        strnlen(a->text, LONGEST_MEANING) + strnlen(b->text, LONGEST_MEANING) >= LONGEST_MEANING)
        return NULL;
    if (*sign == '*')
        return product(a, b, memory);
    if (*sign == '+')
        return sum(a, b, memory);
    if (*sign == '<')
        return shifted_left(a, b, memory);
    term plain = *sign == '&' ? masked(a, b, memory) : NULL;
    plain = *sign == '&' && !plain ? masked(b, a, memory) : plain;
    return plain ? plain : joined(a, sign, b, memory);
}

static bool take(formula *self, const char *text)
{
    bool is_there = g_str_has_prefix(self->at, text);
    self->at += is_there ? strlen(text) : 0;
    return is_there;
}

static term expression(formula *self, binding loosest);

static term call(formula *self, const char *name, term value)
{
    return value
               ? meaning_new(self->memory, arena_printf(self->memory, "%s(%s)", name, value->text))
               : NULL;
}

/* signed(x) >> n, which is how compilers widen a word with its sign, and often scale it too. */
static term signed_shift(formula *self, term value)
{
    int64_t bits = 0;
    take(self, " >> ");
    term count = expression(self, ATOM);
    if (!value || !count)
        return NULL;
    if (value->high_word && meaning_is_number(count, &bits) && bits > 0 && bits <= 32)
        return combine(meaning_widened(self->memory, value->high_word, true), "<<",
                       meaning_number(self->memory, 32 - bits), self->memory);
    if (!equals(count, 31))
        return combine(call(self, "signed", value), ">>", count, self->memory);
    annotate_meaning *sign = joined(call(self, "signed", value), ">>", count, self->memory);
    sign->wide = meaning_widened(self->memory, value, true);
    sign->partner = value->text;
    return sign;
}

/* high(x << n). Another instruction shifts the low word by itself. */
static term high_of_shift(formula *self)
{
    arena *memory = self->memory;
    term value = expression(self, ATOM);
    take(self, " << ");
    term count = expression(self, ATOM), wide = combine(value, "<<", count, memory);
    take(self, ")");
    term low = wide && is_at_most(count, 31)
                   ? combine(meaning_half(memory, value, false), "<<", count, memory)
                   : NULL;
    return low ? meaning_high(memory, wide, low->text) : NULL;
}

static term least(formula *self, term a)
{
    int64_t bound;
    term b = expression(self, LOOSE);
    take(self, ")");
    if (!a || !b)
        return NULL;
    return meaning_is_number(b, &bound) && is_at_most(a, bound)
               ? a
               : meaning_new(self->memory,
                             arena_printf(self->memory, "min(%s, %s)", a->text, b->text));
}

static term bracketed(formula *self)
{
    size_t length = strcspn(self->at, "(");
    const char *name = arena_slice(self->memory, self->at, length);
    self->at += length + 1;
    if (g_str_equal(name, "high"))
        return high_of_shift(self);
    term value = expression(self, LOOSE);
    if (take(self, ", "))
        return least(self, value);
    take(self, ")");
    if (g_str_equal(name, "signed"))
        return signed_shift(self, value);
    if (!value || !*name || (g_str_has_suffix(name, "24") && is_at_most(value, (1 << 23) - 1)))
        return value;
    if (g_str_has_suffix(name, "64"))
        return meaning_widened(self->memory, value, *name == 'i');
    if (g_str_equal(name, "low"))
        return meaning_half(self->memory, value, false);
    return call(self, name, value);
}

static term operand(formula *self)
{
    arena *memory = self->memory;
    if (take(self, "~")) {
        term value = operand(self);
        return value ? meaning_new(memory, arena_printf(memory, "~%s", within(value, ATOM, memory)))
                     : NULL;
    }
    if (g_ascii_isdigit(*self->at))
        return meaning_number(memory, g_ascii_strtoll(self->at, (char **)&self->at, 10));
    if (!take(self, "$"))
        return bracketed(self);
    term value = self->sources[*self->at++ - '0'];
    return take(self, ":") ? meaning_pair(memory, operand(self), value) : value;
}

static term expression(formula *self, binding loosest)
{
    term value = loosest == ATOM ? operand(self) : expression(self, loosest - 1);
    while (is_operator(self->at) && binding_of_sign(self->at[1]) == loosest) {
        size_t length = strcspn(self->at + 1, " ");
        const char *sign = arena_slice(self->memory, self->at + 1, length);
        self->at += length + 2;
        value = combine(value, sign, expression(self, loosest - 1), self->memory);
    }
    return value;
}

const annotate_meaning *formula_value(formula self)
{
    term value = expression(&self, LOOSE);
    return value && strnlen(value->text, LONGEST_MEANING + 1) <= LONGEST_MEANING ? value : NULL;
}

/*
 * Reads a sum of at most two addends that are not 0, since three would need two carries. Missing
 * ones are 0.
 */
static bool read_addends(formula self, term addends[2])
{
    size_t count = 0;
    addends[0] = addends[1] = meaning_number(self.memory, 0);
    do {
        term addend = expression(&self, PRODUCT);
        if (!addend || (count == 2 && !equals(addend, 0)))
            return false;
        if (!equals(addend, 0))
            addends[count++] = addend;
    } while (!take(&self, " + the carr") && take(&self, " + "));
    return true;
}

const annotate_meaning *formula_carry(formula self)
{
    term low = formula_value(self);
    annotate_meaning *carry = low ? meaning_new(self.memory, low->text) : NULL;
    return carry && read_addends(self, carry->addends) ? carry : NULL;
}

/* The high words may come in either order. */
const annotate_meaning *formula_high_sum(formula self, const annotate_meaning *carry)
{
    term highs[2], wide = NULL;
    if (!carry || !read_addends(self, highs))
        return NULL;
    for (size_t first = 0; first < 2 && !wide; first++)
        wide = combine(meaning_pair(self.memory, carry->addends[0], highs[first]), "+",
                       meaning_pair(self.memory, carry->addends[1], highs[!first]), self.memory);
    return wide ? meaning_high(self.memory, wide, carry->text) : NULL;
}
