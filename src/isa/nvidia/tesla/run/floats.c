/* Floating-point arithmetic, and conversions of every kind. */
#include "isa/nvidia/tesla/run/translate.h"

enum { FLOAT_ONE = 0x3f800000 };

static void set_rounding(tesla_translation *self, unsigned rounding)
{
    static const uint8_t modes[] = {0, RUN_ROUND_DOWN, RUN_ROUND_UP, RUN_ROUND_TO_ZERO};
    /* Single precision has no denormal numbers. */
    self->builder->mode =
        modes[rounding] | modes[rounding] << RUN_NOT_SINGLE | RUN_FLUSH_SOURCES | RUN_FLUSH_RESULT;
}

static run_value as_pair(tesla_translation *self, run_value word, bool is_signed)
{
    return is_signed ? DO(i64_of_i32, word) : DO(join, word, N(0));
}

static run_value read_float(tesla_translation *self, tesla_operand operand, bool is_double)
{
    run_value value = tesla_read(self, operand);
    if (operand.type == TESLA_F16)
        value = DO(f32_of_f16, value);
    if (is_double && value.words == 1)
        value = DO(join, N(0), value);
    if (operand.absolute)
        value = is_double ? DO(and_64, value, N(INT64_MAX)) : DO(and_32, value, N(INT32_MAX));
    if (operand.negated)
        value = is_double ? DO(xor_64, value, N(BIT(63))) : DO(xor_32, value, N(BIT(31)));
    return value;
}

/* It is not fused: the product is truncated to a float before the addition. */
static run_value multiply_add(tesla_translation *self, run_value a, run_value b, run_value c)
{
    set_rounding(self, TESLA_TO_ZERO);
    run_value product = DO(mul_f32, a, b);
    set_rounding(self, self->insn->rounding);
    return DO(add_f32, product, c);
}

static run_value arithmetic(tesla_translation *self)
{
    const tesla_operand *sources = self->insn->sources;
    bool is_double = sources->type == TESLA_F64;
    run_value a = read_float(self, sources[0], is_double),
              b = read_float(self, sources[1], is_double),
              c = read_float(self, sources[2], is_double);

    switch (self->insn->op) {
    case TESLA_ADD:
        return FLOAT(add, a, b);
    case TESLA_MULTIPLY:
        return FLOAT(mul, a, b);
    case TESLA_MULTIPLY_ADD:
        return is_double ? DO(fma_f64, a, b, c) : multiply_add(self, a, b, c);
    case TESLA_SET:
        return tesla_compare(self, a, b);
    case TESLA_MAXIMUM:
        return FLOAT(max, a, b);
    case TESLA_MINIMUM:
        return FLOAT(min, a, b);
    case TESLA_SELECT:
        return DO(select_32, DO(le_f32, N(0), c), a, b);
    case TESLA_RCP:
        return DO(div_f32, N(FLOAT_ONE), a);
    case TESLA_RSQRT:
        return DO(rsqrt_f32, a);
    case TESLA_LG2:
        return DO(log2, a);
    case TESLA_SIN:
        return DO(sine, a);
    case TESLA_COS:
        return DO(cosine, a);
    case TESLA_EX2:
        return DO(exp2, a);
    default: /* The reduced argument stays a float, since only the three above can use it. */
        return a;
    }
}

static run_value clamped(tesla_translation *self, run_value pair, tesla_type type)
{
    if (tesla_types[type].bytes > 4)
        return pair;
    unsigned bits = 8U * tesla_types[type].bytes - tesla_types[type].is_signed;
    return DO(low, DO(min_i64, DO(max_i64, pair, N(tesla_types[type].is_signed ? -BIT(bits) : 0)),
                      N(BIT(bits) - 1)));
}

static run_value round_to_integer(tesla_translation *self, run_value value)
{
    static const lane_op roundings[] = {LANE_round_even_f64, LANE_floor_f64, LANE_ceil_f64,
                                        LANE_trunc_f64};
    return run_apply(self->builder, roundings[self->insn->rounding], value, RUN_NONE, RUN_NONE);
}

/* Every float fits a double exactly, so there is one rounding. */
static run_value convert_float(tesla_translation *self, tesla_operand source, tesla_type to)
{
    run_value value = read_float(self, source, source.type == TESLA_F64);
    value = source.type == TESLA_F64 ? value : DO(f64_of_f32, value);
    value = self->insn->rounds_to_integer ? round_to_integer(self, value) : value;
    if (!tesla_types[to].is_float)
        return to == TESLA_U64 ? DO(u64_of_f64, value) : clamped(self, DO(i64_of_f64, value), to);
    value = self->insn->saturates ? DO(saturate_f64, value) : value;
    if (to == TESLA_F64)
        return value;
    return to == TESLA_F32 ? DO(f32_of_f64, value) : DO(f16_of_f64, value);
}

static run_value convert_integer(tesla_translation *self, tesla_operand source, tesla_type to)
{
    bool is_signed = tesla_types[source.type].is_signed, is_double = to != TESLA_F32;
    run_value value = tesla_read(self, source);
    value = tesla_words_in(source) == 1 ? as_pair(self, value, is_signed) : value;
    value = source.absolute && is_signed ? DO(abs_i64, value) : value;
    value = source.negated ? DO(sub_64, N(0), value) : value;
    if (!tesla_types[to].is_float)
        return clamped(self, value, to);
    if (source.negated || (is_signed && !source.absolute))
        value = is_double ? DO(f64_of_i64, value) : DO(f32_of_i64, value);
    else
        value = is_double ? DO(f64_of_u64, value) : DO(f32_of_u64, value);
    value = self->insn->saturates ? FLOAT(saturate, value) : value;
    return to == TESLA_F16 ? DO(f16_of_f64, value) : value;
}

run_value tesla_compute_float(tesla_translation *self)
{
    set_rounding(self, self->insn->rounding);
    run_value value = arithmetic(self);
    return self->insn->saturates ? DO(saturate_f32, value) : value;
}

run_value tesla_convert(tesla_translation *self)
{
    tesla_operand source = self->insn->sources[0];
    set_rounding(self, self->insn->rounding);
    return (tesla_types[source.type].is_float ? convert_float : convert_integer)(
        self, source, self->insn->result.type);
}
