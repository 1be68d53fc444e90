/* Arithmetic, logic, conversions and atomics, and the flags that describe their results. */
#include "tesla/run/machine.h"

#define DO(...) APPLY(self->builder, __VA_ARGS__)
#define REAL(op, ...) (is_double ? DO(op##_f64, __VA_ARGS__) : DO(op##_f32, __VA_ARGS__))
#define INTEGER(op, ...) (is_signed ? DO(op##_i32, __VA_ARGS__) : DO(op##_u32, __VA_ARGS__))
#define N run_constant

typedef struct {
    run_value value;
    run_value carry, overflow; /* RUN_NONE if they are clear */
} outcome;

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

static run_value read_real(tesla_translation *self, tesla_operand operand, bool is_double)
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

/* The bits of a test stand for less, equal, greater and unordered. */
static run_value compare(tesla_translation *self, run_value a, run_value b)
{
    const tesla_type_facts *type = &tesla_types[self->insn->sources[0].type];
    bool is_signed = type->is_signed, is_double = type->bytes == 8;
    run_value holds = N(0);
    for (unsigned bit = 0; bit < 3U + type->is_float; bit++) {
        run_value left = bit == 2 ? b : a, right = bit == 2 ? a : b;
        if (self->insn->variant >> bit & 1)
            holds = DO(or_32, holds,
                       bit == 3         ? REAL(unordered, a, b)
                       : bit == 1       ? (type->is_float ? REAL(eq, a, b) : INTEGER(eq, a, b))
                       : type->is_float ? REAL(lt, left, right)
                                        : INTEGER(lt, left, right));
    }
    return DO(sub_32, N(0), holds);
}

static run_value multiply_add(tesla_translation *self, run_value a, run_value b, run_value c)
{
    set_rounding(self, TESLA_TO_ZERO);
    run_value product = DO(mul_f32, a, b);
    set_rounding(self, self->insn->rounding);
    return DO(add_f32, product, c);
}

static run_value real(tesla_translation *self)
{
    const tesla_operand *sources = self->insn->sources;
    bool is_double = sources->type == TESLA_F64;
    run_value a = read_real(self, sources[0], is_double),
              b = read_real(self, sources[1], is_double),
              c = read_real(self, sources[2], is_double);
    switch (self->insn->op) {
    case TESLA_ADD:
        return REAL(add, a, b);
    case TESLA_MULTIPLY:
        return REAL(mul, a, b);
    case TESLA_MULTIPLY_ADD:
        return is_double ? DO(fma_f64, a, b, c) : multiply_add(self, a, b, c);
    case TESLA_SET:
        return compare(self, a, b);
    case TESLA_MAXIMUM:
        return REAL(max, a, b);
    case TESLA_MINIMUM:
        return REAL(min, a, b);
    case TESLA_SELECT:
        return DO(select_32, DO(le_f32, N(0), c), a, b);
    case TESLA_RECIPROCAL:
        return DO(div_f32, N(0x3f800000), a);
    case TESLA_RECIPROCAL_ROOT:
        return DO(rsqrt_f32, a);
    case TESLA_LOGARITHM:
        return DO(log2, a);
    case TESLA_SINE:
        return DO(sine, a);
    case TESLA_COSINE:
        return DO(cosine, a);
    case TESLA_POWER:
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

static run_value whole(tesla_translation *self, run_value value)
{
    static const lane_op roundings[] = {LANE_round_even_f64, LANE_floor_f64, LANE_ceil_f64,
                                        LANE_trunc_f64};
    return run_apply(self->builder, roundings[self->insn->rounding], value, RUN_NONE, RUN_NONE);
}

/* Every float fits a double exactly, so there is one rounding. */
static run_value convert_real(tesla_translation *self, tesla_operand source, tesla_type to)
{
    run_value value = read_real(self, source, source.type == TESLA_F64);
    value = source.type == TESLA_F64 ? value : DO(f64_of_f32, value);
    value = self->insn->is_whole ? whole(self, value) : value;
    if (!tesla_types[to].is_float)
        return to == TESLA_U64 ? DO(u64_of_f64, value) : clamped(self, DO(i64_of_f64, value), to);
    value = self->insn->saturates ? DO(saturate_f64, value) : value;
    return to == TESLA_F64   ? value
           : to == TESLA_F32 ? DO(f32_of_f64, value)
                             : DO(f16_of_f64, value);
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
    value = self->insn->saturates ? REAL(saturate, value) : value;
    return to == TESLA_F16 ? DO(f16_of_f64, value) : value;
}

/* A difference is the sum with the complement and 1, and so sets the carry if it does not borrow.
 */
static outcome sum(tesla_translation *self, run_value a, run_value b, bool negates_b)
{
    const tesla_insn *insn = self->insn;
    bool negates_a = insn->sources[0].negated;
    unsigned bits = tesla_types[insn->result.type].bytes == 2 ? 16 : 32;
    run_value in = insn->carries ? DO(extract_u32, run_register(TESLA_FIRST_FLAGS + insn->guard, 1),
                                      N(2), N(1))
                                 : N(negates_a + negates_b);
    if (!insn->sets_flags && !insn->saturates && !insn->carries && !negates_a)
        return (outcome){negates_b ? DO(sub_32, a, b) : DO(add_32, a, b)};
    a = negates_a ? DO(not_32, a) : a;
    b = negates_b ? DO(not_32, b) : b;
    run_value total = DO(add3, a, b, in);
    run_value overflow =
        DO(extract_u32, DO(and_32, DO(xor_32, a, total), DO(xor_32, b, total)), N(bits - 1), N(1));
    run_value carry = bits == 32 ? DO(carry_32, a, b, in)
                                 : DO(high_u16, DO(add3, DO(low_u16, a), DO(low_u16, b), in));
    if (insn->saturates)
        total = DO(select_32, overflow,
                   DO(sub_32, N(BIT(bits - 1)), DO(extract_u32, total, N(bits - 1), N(1))), total);
    return (outcome){total, carry, overflow};
}

static run_value factor(tesla_translation *self, run_value value, tesla_type type)
{
    return type == TESLA_S32   ? DO(signed_bits, value, N(24))
           : type == TESLA_U32 ? DO(and_32, value, N(BIT(24) - 1))
                               : value;
}

static run_value product(tesla_translation *self, run_value a, run_value b)
{
    const tesla_operand *sources = self->insn->sources;
    bool is_signed = tesla_types[sources->type].is_signed;
    a = factor(self, a, sources[0].type);
    b = factor(self, b, sources[1].type);
    return self->insn->is_high ? DO(low, DO(shr_u64, INTEGER(wide, a, b), N(16)))
                               : DO(mul_32, a, b);
}

/* Counts do not wrap. The carry is the last bit that is shifted out. */
static outcome shift(tesla_translation *self, run_value a, run_value count)
{
    bool is_signed = tesla_types[self->insn->sources[0].type].is_signed,
         is_left = self->insn->op != TESLA_SHIFT_RIGHT;
    unsigned bits = 8U * tesla_types[self->insn->sources[0].type].bytes;
    run_value fits = DO(lt_u32, count, N(32));
    outcome made = {DO(select_32, fits, is_left ? DO(shl_32, a, count) : INTEGER(shr, a, count),
                       is_signed && !is_left ? DO(shr_i32, a, N(31)) : N(0))};
    if (self->insn->sets_flags)
        made.carry =
            DO(and_32, DO(lt_u32, DO(sub_32, count, N(1)), N(bits - 1)),
               DO(shr_u32, a, is_left ? DO(sub_32, N(bits), count) : DO(sub_32, count, N(1))));
    return made;
}

static run_value atomic(tesla_translation *self, run_value data, run_value more)
{
    /* clang-format off */
#define OLD {TERM_SOURCE, 0}
#define DATA {TERM_SOURCE, 1}
#define NUMBER(n) {TERM_INTEGER, n}
#define OP(name) {TERM_OP, LANE_##name}
    static const run_term formulas[16][13] = {
        {OLD, DATA, OP(add_32)},
        {DATA},
        {OLD, DATA, OP(eq_u32), {TERM_SOURCE, 2}, OLD, OP(select_32)},
        [4] = {OLD, DATA, OP(lt_u32), OLD, NUMBER(1), OP(add_32), NUMBER(0), OP(select_32)},
        {OLD, NUMBER(1), OP(sub_32), DATA, OP(min_u32)},
        {OLD, DATA, OP(max_u32)},
        {OLD, DATA, OP(min_u32)},
        [10] = {OLD, DATA, OP(and_32)},
        {OLD, DATA, OP(or_32)},
        {OLD, DATA, OP(xor_32)},
    }, wide_formulas[][7] = {
        {OLD, DATA, OP(add_64)},
        {DATA},
        {OLD, DATA, OP(eq_u64), {TERM_SOURCE, 2}, OLD, OP(select_64)},
    }, signed_bounds[][4] = {{OLD, DATA, OP(max_i32)}, {OLD, DATA, OP(min_i32)}};
    /* clang-format on */
    tesla_operand place = self->insn->sources[0];
    unsigned kind = self->insn->variant, bound = kind - TESLA_ATOMIC_MAXIMUM;
    bool is_signed = tesla_types[place.type].is_signed && bound < G_N_ELEMENTS(signed_bounds),
         commutes = kind == TESLA_ATOMIC_ADD || kind >= TESLA_ATOMIC_MAXIMUM;
    return tesla_access(
        self, place,
        (run_operation){RUN_ATOMIC, .coherent = true, .returns = true,
                        .exchanges = kind == TESLA_ATOMIC_EXCHANGE || kind == TESLA_ATOMIC_SWAP,
                        .commutes = commutes && self->insn->result.kind == TESLA_DISCARD,
                        .formula = tesla_words_in(place) == 2 ? wide_formulas[kind]
                                   : is_signed                ? signed_bounds[bound]
                                                              : formulas[kind]},
        data, more);
}

static run_value read_integer(tesla_translation *self, tesla_operand operand)
{
    run_value value = tesla_read(self, operand);
    return operand.inverted ? DO(not_32, value) : value;
}

static outcome integer(tesla_translation *self)
{
    const tesla_insn *insn = self->insn;
    bool is_signed = tesla_types[insn->sources[0].type].is_signed;
    run_value a = insn->op == TESLA_ATOMIC ? RUN_NONE : read_integer(self, insn->sources[0]),
              b = read_integer(self, insn->sources[1]), c = read_integer(self, insn->sources[2]);
    switch (insn->op) {
    case TESLA_ADD:
        return sum(self, a, b, insn->sources[1].negated);
    case TESLA_MULTIPLY:
        return (outcome){product(self, a, b)};
    case TESLA_MULTIPLY_ADD:
        return sum(self, product(self, a, b), c, insn->sources[2].negated);
    case TESLA_DIFFERENCE:
        return sum(self, DO(sub_32, INTEGER(max, a, b), INTEGER(min, a, b)), c, false);
    case TESLA_SET:
        return (outcome){compare(self, a, b)};
    case TESLA_MAXIMUM:
        return (outcome){INTEGER(max, a, b)};
    case TESLA_MINIMUM:
        return (outcome){INTEGER(min, a, b)};
    case TESLA_SHIFT_ADDRESS:
    case TESLA_SHIFT_LEFT:
    case TESLA_SHIFT_RIGHT:
        return shift(self, a, b);
    case TESLA_AND:
        return (outcome){DO(and_32, a, b)};
    case TESLA_OR:
        return (outcome){DO(or_32, a, b)};
    case TESLA_XOR:
        return (outcome){DO(xor_32, a, b)};
    case TESLA_PASS:
        return (outcome){b};
    case TESLA_ATOMIC:
        return (outcome){atomic(self, b, c)};
    default:
        return (outcome){a};
    }
}

static run_value flags_of(tesla_translation *self, outcome made)
{
    tesla_type type = self->insn->result.type;
    bool is_double = type == TESLA_F64 && made.value.words == 2;
    run_value value = made.value, zero, sign;
    if (tesla_types[type].is_float) {
        value = type == TESLA_F16 ? DO(f32_of_f16, value) : value;
        zero = DO(is_zero_32, REAL(lg, value, N(0)));
        sign = DO(is_zero_32, REAL(le, N(0), value));
    } else if (tesla_types[type].bytes == 8 && value.words == 2) {
        zero = DO(is_zero_64, value);
        sign = DO(lt_i64, value, N(0));
    } else {
        value = tesla_types[type].bytes == 2 ? DO(low_i16, value) : value;
        zero = DO(eq_u32, value, N(0));
        sign = DO(lt_i32, value, N(0));
    }
    run_value flags = DO(mad_32, sign, N(TESLA_SIGN), zero);
    flags = made.carry.words ? DO(mad_32, made.carry, N(TESLA_CARRY), flags) : flags;
    return made.overflow.words ? DO(mad_32, made.overflow, N(TESLA_OVERFLOW), flags) : flags;
}

void tesla_compute(tesla_translation *self)
{
    const tesla_insn *insn = self->insn;
    bool is_float = tesla_types[insn->sources[0].type].is_float;
    outcome made = {0};
    set_rounding(self, insn->rounding);
    if (insn->op == TESLA_CONVERT) {
        made.value =
            (is_float ? convert_real : convert_integer)(self, insn->sources[0], insn->result.type);
    } else if (is_float) {
        made.value = real(self);
        made.value = insn->saturates ? DO(saturate_f32, made.value) : made.value;
    } else {
        made = integer(self);
    }
    if (insn->sets_flags)
        run_assign(self->builder, run_register(TESLA_FIRST_FLAGS + insn->flags, 1),
                   flags_of(self, made), self->mask);
    tesla_write(self, insn->result, made.value);
}
