/* The video instructions, which work on words, halves or bytes in more than 32 bits. ptxas
 * emulates them, and where an H100 then differs from the manual, we follow the H100. */
#include "isa/nvidia/ptx/run/translate.h"

typedef struct {
    ptx_translation *translation;
    run_builder *builder;
    const char *name;                 /* without the v */
    unsigned count;                   /* of elements */
    bool is_comparison, is_signed[3]; /* the result, and the two sources */
} video;

#define NUMBER(value) run_constant((uint64_t)(value))

static bool is_named(const video *self, const char *start)
{
    return g_str_has_prefix(self->name, start);
}

static run_value extended(video *self, run_value word, unsigned start, unsigned bits,
                          bool is_signed)
{
    return run_apply(self->builder, is_signed ? LANE_field_i64 : LANE_field_u64, word,
                     NUMBER(start), NUMBER(bits));
}

static run_value clamped(video *self, run_value value, unsigned bits, bool is_signed)
{
    run_value least = NUMBER(is_signed ? -BIT(bits - 1) : 0),
              most = NUMBER(BIT(bits - is_signed) - 1);
    return APPLY(self->builder, min_i64, APPLY(self->builder, max_i64, value, least), most);
}

static run_value compare(video *self, run_value a, run_value b)
{
    static const lane_op operations[] = {LANE_eq_i64, LANE_ne_i64, LANE_lt_i64,
                                         LANE_le_i64, LANE_lt_i64, LANE_le_i64};
    int choice = MAX(ptx_choice(self->translation, "eq|ne|lt|le|gt|ge"), 0);
    bool swaps = choice >= 4; /* gt and ge are lt and le with the sources swapped */
    run_value left = swaps ? b : a;
    run_value right = swaps ? a : b;
    run_value outcome = run_apply(self->builder, operations[choice], left, right, RUN_NONE);
    return APPLY(self->builder, join, outcome, NUMBER(0));
}

static run_value operate(video *self, run_value a, run_value b)
{
    run_builder *builder = self->builder;
    if (self->is_comparison)
        return compare(self, a, b);
    if (is_named(self, "sh")) {
        run_value count = APPLY(builder, low, b);
        count = HAS(self->translation, "wrap") ? APPLY(builder, and_32, count, NUMBER(31))
                                               : APPLY(builder, min_u32, count, NUMBER(32));
        return is_named(self, "shr")
                   ? APPLY(builder, shr_i64, a, count)
                   : extended(self, APPLY(builder, shl_64, a, count), 0, 34, true);
    }

    if (is_named(self, "min"))
        return APPLY(builder, min_i64, a, b);
    if (is_named(self, "max"))
        return APPLY(builder, max_i64, a, b);
    if (is_named(self, "sub"))
        return APPLY(builder, sub_64, a, b);
    if (is_named(self, "absdiff"))
        return APPLY(builder, abs_i64, APPLY(builder, sub_64, a, b));
    run_value sum = APPLY(builder, add_64, a, b);
    if (is_named(self, "add"))
        return sum;

    /* The average rounds away from zero. */
    return APPLY(builder, shr_i64,
                 APPLY(builder, add_64, sum,
                       APPLY(builder, join, APPLY(builder, le_i64, NUMBER(0), sum), NUMBER(0))),
                 NUMBER(1));
}

/* A source of a packed instruction picks from both sources, and a mask lists its places from the
 * highest down. */
static bool is_selector(const video *self, const char *selector, size_t count)
{
    bool is_mask = !count, picks_from_both = self->count > 1 && !is_mask;
    unsigned places = *selector == 'b' ? 4 : 2;
    size_t length = strlen(selector + !!*selector);
    if (!strchr("bh", *selector) || !length || (count && length != count) ||
        (self->count > 1 && places != self->count))
        return false;
    for (unsigned bound = places << picks_from_both; *++selector;) {
        unsigned digit = (unsigned)(*selector - '0');
        if (digit >= bound)
            return false;
        bound = is_mask ? digit : bound;
    }
    return true;
}

/* The digits of a selector such as b0 or h32, which has to have so many unless that is 0. */
static const char *digits_of(video *self, unsigned index, size_t count, const char *otherwise)
{
    const ptx_value *operand = ptx_operand_at(self->translation, index);
    const char *selector =
        operand->written_parts & PTX_PART_SELECTOR ? operand->written->selector : NULL;
    ptx_use(self->translation, operand, PTX_PART_SELECTOR);
    if (selector && !is_selector(self, selector, count)) {
        ptx_malformed(self->translation, operand, ".%s selects nothing here", selector);
        return otherwise;
    }
    return selector ? selector + 1 : otherwise;
}

typedef struct {
    unsigned start, bits;
} field;

static field field_of_operand(video *self, unsigned index)
{
    const char *digits = digits_of(self, index, 1, NULL);
    if (!digits)
        return (field){.start = 0, .bits = 32};
    unsigned bits = digits[-1] == 'b' ? 8 : 16;
    return (field){.start = (unsigned)(*digits - '0') * bits % 32, .bits = bits};
}

static run_value scalar_source(video *self, unsigned index)
{
    field part = field_of_operand(self, index);
    run_value word = APPLY(self->builder, join, READ(self->translation, index, b32), NUMBER(0));
    return extended(self, word, part.start, part.bits, self->is_signed[index]);
}

static run_value multiply_and_add(video *self, run_value a, run_value b)
{
    ptx_translation *translation = self->translation;
    run_builder *builder = self->builder;
    const ptx_value *operands = translation->insn->operands;
    bool negates_product = operands[1].written->negated != operands[2].written->negated,
         negates_sum = operands[3].written->negated;
    for (size_t i = 1; i <= 3; i++)
        ptx_use(translation, &operands[i], PTX_PART_NEGATION);
    if (negates_product && negates_sum)
        ptx_malformed(translation, &operands[3],
                      "vmad negates the product or the sum, and not both");

    bool is_signed = self->is_signed[1] || self->is_signed[2] || negates_product || negates_sum;
    run_value product = APPLY(builder, mul_64, a, b),
              c = extended(self, APPLY(builder, join, READ(translation, 3, b32), NUMBER(0)), 0, 32,
                           true);
    run_value sum;
    if (negates_product)
        sum = APPLY(builder, sub_64, c, product);
    else
        sum = run_apply(builder, negates_sum ? LANE_sub_64 : LANE_add_64, product, c, RUN_NONE);
    sum = APPLY(builder, add_64, sum, NUMBER(HAS(translation, "po")));

    static const unsigned shifts[] = {0, 7, 15};
    unsigned shift = shifts[ptx_choice(translation, "shr7|shr15") + 1];
    sum = run_apply(builder, is_signed ? LANE_shr_i64 : LANE_shr_u64, sum, NUMBER(shift), RUN_NONE);
    if (HAS(translation, "sat"))
        sum = is_signed ? clamped(self, sum, 32, true)
                        : APPLY(builder, min_u64, sum, NUMBER(UINT32_MAX));
    return APPLY(builder, low, sum);
}

static run_value saturated(video *self, run_value value, unsigned bits)
{
    bool is_signed = self->is_signed[0];
    /* Here a negative value counts as too large. */
    if (bits < 32)
        return APPLY(self->builder, min_u64, value, NUMBER(BIT(bits - is_signed) - 1));
    return is_signed || is_named(self, "shl") ? clamped(self, value, bits, is_signed)
                                              : APPLY(self->builder, max_i64, value, NUMBER(0));
}

static run_value compute_scalar(video *self)
{
    static const lane_op second_operations[][3] = {{LANE_add_64, LANE_min_u64, LANE_max_u64},
                                                   {LANE_add_64, LANE_min_i64, LANE_max_i64}};
    ptx_translation *translation = self->translation;
    run_builder *builder = self->builder;
    run_value a = scalar_source(self, 1), b = scalar_source(self, 2);
    if (strcmp(self->name, "mad") == 0)
        return multiply_and_add(self, a, b);

    field part = field_of_operand(self, 0);
    run_value value = operate(self, a, b);
    int second = ptx_choice(translation, "add|min|max");
    /* The last operand is for a second operation or for a merge. Otherwise ptxas ignores it. */
    if (second < 0 && part.bits == 32 && translation->insn->operand_count == 4)
        ptx_use(translation, &translation->insn->operands[3], PTX_PART_VALUE);
    if (second >= 0 && part.bits < 32)
        ptx_malformed(translation, NULL,
                      "a second operation leaves no part of the result to select");

    if (HAS(translation, "sat"))
        value = saturated(self, value, part.bits);
    if (second >= 0) {
        run_value c = extended(self, APPLY(builder, join, READ(translation, 3, b32), NUMBER(0)), 0,
                               32, self->is_signed[0]);
        value =
            run_apply(builder, second_operations[self->is_signed[0]][second], value, c, RUN_NONE);
    }

    value = APPLY(builder, low, value);
    if (part.bits == 8)
        value = APPLY(builder, shl_32, value, NUMBER(part.start));
    return part.bits == 32 ? value
                           : APPLY(builder, insert, NUMBER((BIT(part.bits) - 1) << part.start),
                                   value, READ(translation, 3, b32));
}

static run_value compute_packed(video *self)
{
    ptx_translation *translation = self->translation;
    run_builder *builder = self->builder;
    unsigned count = self->count, bits = 32 / count;
    const char *written = digits_of(self, 0, 0, "3210");
    const char *chosen[2];
    chosen[0] = digits_of(self, 1, count, count == 2 ? "10" : "3210");
    chosen[1] = digits_of(self, 2, count, count == 2 ? "32" : "7654");

    run_value both = APPLY(builder, join, READ(translation, 1, b32), READ(translation, 2, b32)),
              result = run_temporary(builder, 1, false);
    run_assign(builder, result, READ(translation, 3, b32), translation->mask);

    for (uint32_t i = 0, mark = nv_mark(translation->builder); i < count;
         i++, nv_rewind(translation->builder, mark)) {
        run_value sources[2];
        if (!strchr(written, '0' + (int)i))
            continue;
        for (size_t n = 0; n < 2; n++)
            sources[n] = extended(self, both, (unsigned)(chosen[n][count - 1 - i] - '0') * bits,
                                  bits, self->is_signed[n + 1]);
        run_value value = operate(self, sources[0], sources[1]);
        value =
            APPLY(builder, low,
                  HAS(translation, "sat") ? clamped(self, value, bits, self->is_signed[0]) : value);
        run_assign(builder, result,
                   HAS(translation, "add")
                       ? APPLY(builder, add_32, result, value)
                       : APPLY(builder, insert, NUMBER((BIT(bits) - 1) << i * bits),
                               APPLY(builder, shl_32, value, NUMBER(i * bits)), result),
                   translation->mask);
    }
    return run_copy(builder, result);
}

void ptx_run_video(ptx_translation *self)
{
    const char *name = self->opcode->base + 1;
    char last = name[strlen(name) - 1];
    video state = {.translation = self,
                   .builder = self->builder,
                   .name = name,
                   .count = g_ascii_isdigit(last) ? (unsigned)(last - '0') : 1,
                   .is_comparison = g_str_has_prefix(name, "set")};
    for (unsigned i = state.is_comparison; i < 3; i++)
        state.is_signed[i] = ptx_type_at(self, i - state.is_comparison)->class == PTX_SIGNED;
    ptx_write(self, self->insn->operands,
              state.count == 1 ? compute_scalar(&state) : compute_packed(&state), PTX_TYPE(b32));
}
