/* Integer arithmetic, logic and comparisons, and the flags that describe any result. */
#include "isa/nvidia/tesla/run/translate.h"

typedef struct {
    run_value value;
    run_value carry, overflow; /* RUN_NONE if they are clear */
} outcome;

/* The bits of a comparison's variant. It holds if any of those relations does. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

run_value tesla_compare(tesla_translation *self, run_value a, run_value b)
{
    const tesla_type_facts *type = &tesla_types[self->insn->sources[0].type];
    bool is_signed = type->is_signed, is_double = type->bytes == 8;
    run_value holds = N(0);
    unsigned relations = self->insn->variant;
    if (relations & LESS)
        holds = DO(or_32, holds, type->is_float ? FLOAT(lt, a, b) : INTEGER(lt, a, b));
    if (relations & EQUAL)
        holds = DO(or_32, holds, type->is_float ? FLOAT(eq, a, b) : INTEGER(eq, a, b));
    if (relations & GREATER)
        holds = DO(or_32, holds, type->is_float ? FLOAT(lt, b, a) : INTEGER(lt, b, a));
    if (relations & UNORDERED && type->is_float)
        holds = DO(or_32, holds, FLOAT(unordered, a, b));
    return DO(sub_32, N(0), holds);
}

/* A difference is the sum with the complement and 1, so it carries if it does not borrow. */
static outcome add(tesla_translation *self, run_value a, run_value b, bool negates_b)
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
    return (outcome){.value = total, .carry = carry, .overflow = overflow};
}

/* The 32-bit types stand for factors of 24 bits. */
static run_value factor(tesla_translation *self, run_value value, tesla_type type)
{
    if (type == TESLA_S32)
        return DO(signed_bits, value, N(24));
    return type == TESLA_U32 ? DO(and_32, value, N(BIT(24) - 1)) : value;
}

static run_value multiply(tesla_translation *self, run_value a, run_value b)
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
    run_value shifted = is_left ? DO(shl_32, a, count) : INTEGER(shr, a, count);
    run_value filled = is_signed && !is_left ? DO(shr_i32, a, N(31)) : N(0);
    outcome made = {.value = DO(select_32, fits, shifted, filled)};
    if (self->insn->sets_flags)
        made.carry =
            DO(and_32, DO(lt_u32, DO(sub_32, count, N(1)), N(bits - 1)),
               DO(shr_u32, a, is_left ? DO(sub_32, N(bits), count) : DO(sub_32, count, N(1))));
    return made;
}

static run_value read_integer(tesla_translation *self, tesla_operand operand)
{
    run_value value = tesla_read(self, operand);
    return operand.inverted ? DO(not_32, value) : value;
}

static outcome compute_integer(tesla_translation *self)
{
    const tesla_insn *insn = self->insn;
    bool is_signed = tesla_types[insn->sources[0].type].is_signed;
    run_value a = insn->op == TESLA_ATOMIC ? RUN_NONE : read_integer(self, insn->sources[0]),
              b = read_integer(self, insn->sources[1]), c = read_integer(self, insn->sources[2]);

    switch (insn->op) {
    case TESLA_ADD:
        return add(self, a, b, insn->sources[1].negated);
    case TESLA_MULTIPLY:
        return (outcome){multiply(self, a, b)};
    case TESLA_MULTIPLY_ADD:
        return add(self, multiply(self, a, b), c, insn->sources[2].negated);
    case TESLA_SAD:
        return add(self, DO(sub_32, INTEGER(max, a, b), INTEGER(min, a, b)), c, false);
    case TESLA_SET:
        return (outcome){tesla_compare(self, a, b)};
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
        return (outcome){tesla_atomic(self, b, c)};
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
        zero = DO(is_zero_32, FLOAT(lg, value, N(0)));
        sign = DO(is_zero_32, FLOAT(le, N(0), value));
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

void tesla_set_truth(tesla_translation *self, uint32_t flags, run_value condition, uint32_t mask)
{
    run_assign(self->builder, run_register(TESLA_FIRST_FLAGS + flags, 1),
               DO(select_32, condition, run_constant(TESLA_SIGN), run_constant(TESLA_ZERO)), mask);
}

static outcome outcome_of(tesla_translation *self)
{
    if (self->insn->op == TESLA_CONVERT)
        return (outcome){tesla_convert(self)};
    if (tesla_types[self->insn->sources[0].type].is_float)
        return (outcome){tesla_compute_float(self)};
    return compute_integer(self);
}

void tesla_compute(tesla_translation *self)
{
    const tesla_insn *insn = self->insn;
    outcome made = outcome_of(self);
    if (insn->sets_flags)
        run_assign(self->builder, run_register(TESLA_FIRST_FLAGS + insn->flags, 1),
                   flags_of(self, made), self->mask);
    tesla_write(self, insn->result, made.value);
}
