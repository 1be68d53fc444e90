/* The lane operations that take more than an expression. */
#pragma once

#include "base/lanes.h"
#include "emu/lanes/numbers.h"

#include <float.h>

static inline uint32_t low_bits(uint32_t count)
{
    return (1U << (count & 31)) - 1;
}

static inline int32_t signed_bits(uint32_t value, uint32_t count)
{
    return (int32_t)(value << (-count & 31)) >> (-count & 31);
}

static inline uint32_t reverse_bits(uint32_t x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

/* A field that starts inside the word and may run past its end. */
static inline uint64_t field_of(uint64_t value, uint32_t start, uint32_t width, bool is_signed)
{
    uint64_t shifted = is_signed ? (uint64_t)((int64_t)value >> start) : value >> start;
    if (width == 0 || width >= 64)
        return width ? shifted : 0;
    shifted <<= 64 - width;
    return is_signed ? (uint64_t)((int64_t)shifted >> (64 - width)) : shifted >> (64 - width);
}

/* Selectors 0 to 7 name a byte, 8 to 11 the sign of a half, 12 zeros, and the rest ones. */
static inline uint32_t pick_bytes(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (unsigned at = 0; at < 32; at += 8) {
        uint32_t which = selectors >> at & 0xff;
        uint32_t sign = -(uint32_t)(bytes >> (16 * (which & 3) + 15) & 1);
        uint32_t fill = which < 12 ? sign : -(uint32_t)(which > 12);
        uint32_t byte = which < 8 ? (uint32_t)(bytes >> 8 * (which & 7)) : fill;
        result |= (byte & 0xff) << at;
    }
    return result;
}

/* The low three bits of a selector name a byte, and the fourth asks for its sign. */
static inline uint32_t pick_by_nibbles(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t which = selectors >> 4 * i, byte = bytes >> 8 * (which & 7) & 0xff;
        result |= (which & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

/* Counts from bit start: upwards, or downwards if n is negative. All ones if there is none. */
static inline uint32_t nth_set_bit(uint32_t bits, uint32_t start, int32_t n)
{
    int64_t left = n < 0 ? -(int64_t)n : n;
    for (uint32_t at = start; at < 32; at += n < 0 ? UINT32_MAX : 1) {
        if (bits >> at & 1 && --left <= 0)
            return at;
        if (!n)
            break;
    }
    return UINT32_MAX;
}

/* Some processors give the same NaN, whatever went in. */
static inline float one_nan(float value)
{
    return value != value ? float_of(0x7fffffff) : value;
}

/* NVIDIA flushes what would be denormal if the exponent had no lower limit. Twice the result shows
 * the one value that then differs. */
static inline uint32_t unless_tiny(uint32_t result, uint32_t twice)
{
    return twice << 1 == 0x1fffffe ? result & 0x80000000 : result;
}

static inline float flushed(float result, float twice)
{
    return float_of(unless_tiny(bits_of_float(one_nan(result)), bits_of_float(twice)));
}

/* A sum that can be rounded again: what is inexact has an odd last bit. */
static inline double sum_to_odd(double a, double b)
{
    double sum = a + b, part = sum - a, lost = (a - (sum - part)) + (b - part);
    uint64_t bits = bits_of_double(sum);
    bool moves = isfinite(sum) && lost != 0 && !(bits & 1);
    uint64_t towards_lost = (lost > 0) == (sum > 0) ? 1 : UINT64_MAX;
    return double_of(bits + (moves ? towards_lost : 0));
}

/* Gives a bit for each group of four that has one set, and each of those spread again. */
static inline uint64_t any_of_quads(uint64_t bits, bool spread)
{
    uint64_t result = 0;
    for (unsigned quad = 0; quad < 16; quad++)
        if (bits >> 4 * quad & 15)
            result |= spread ? UINT64_C(15) << 4 * quad : UINT64_C(1) << quad;
    return result;
}

static inline uint64_t double_each_bit(uint32_t bits)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |= (uint64_t)(bits >> i & 1) * 3 << 2 * i;
    return result;
}

/* form is the width of the parts, plus DOT_SIGNED_A and DOT_SIGNED_B. */
enum { DOT_SIGNED_A = 32, DOT_SIGNED_B = 64 };

static inline int64_t dot_product(uint32_t a, uint32_t b, uint32_t form)
{
    uint32_t width = form & 31;
    int64_t sum = 0;
    for (uint32_t at = 0; width && at < 32; at += width)
        sum += (int64_t)field_of(a, at, width, form & DOT_SIGNED_A) *
               (int64_t)field_of(b, at, width, form & DOT_SIGNED_B);
    return sum;
}

/* With masked, parts where b is 0 do not count. */
static inline uint32_t sum_of_differences(uint32_t a, uint32_t b, uint32_t width, bool masked)
{
    uint32_t sum = 0;
    for (uint32_t at = 0; at < 32; at += width) {
        uint32_t x = a >> at & low_bits(width), y = b >> at & low_bits(width);
        uint32_t difference = x > y ? x - y : y - x;
        sum += masked && !y ? 0 : difference;
    }
    return sum;
}

static inline uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t rounding)
{
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & rounding & 0x01010101);
}

static inline double within(double value, double least, double most)
{
    double capped = value > most ? most : value;
    double clamped = value < least ? least : capped;
    return value != value ? 0 : clamped;
}

/* The bits of a class mask: signalling and quiet NaN, then -inf up to -0, and +0 up to +inf. */
static inline uint32_t class_of(uint64_t bits, unsigned exponent_bits, unsigned fraction_bits)
{
    uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    uint32_t exponent = (uint32_t)(bits >> fraction_bits) & low_bits(exponent_bits);
    bool is_top = exponent == low_bits(exponent_bits);
    uint32_t finite_rank = exponent ? 2 : fraction != 0;
    uint32_t rank = is_top ? 3 : finite_rank;
    if (is_top && fraction)
        return 1U << (fraction >> (fraction_bits - 1));
    return 1U << (bits >> (exponent_bits + fraction_bits) & 1 ? 5 - rank : 6 + rank);
}

/* The angle is in turns. The result is exact at each quarter turn. */
static inline double sine_of_turns(double turns, int quarters_ahead)
{
    if (!isfinite(turns))
        return NAN;
    double quarters = nearbyint(4 * turns), rest = (turns - quarters / 4) * 2 * M_PI;
    int quarter = ((int)fmod(quarters, 4) + 4 + quarters_ahead) % 4;
    double value = quarter % 2 ? cos(rest) : sin(rest);
    double sine = quarter < 2 ? value : 0 - value;
    return turns == 0 && !quarters_ahead ? turns : sine;
}

static inline int32_t exponent_of(double value)
{
    int exponent = 0;
    if (isfinite(value))
        (void)frexp(value, &exponent);
    return exponent;
}

static inline double significand_of(double value)
{
    return isfinite(value) ? ldexp(value, -exponent_of(value)) : value;
}

/* 53 bits of 2/pi, from where a number of this size needs them to be reduced to a quarter turn. */
static inline double bits_of_two_over_pi(double value, uint32_t segment)
{
    static const uint64_t digits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    };
    enum { KNOWN_BITS = 1201 };
    int exponent = (int)(bits_of_double(value) >> 52 & 0x7ff);
    int start = (int)(segment & 31) * 53 + (exponent > 1077 ? exponent - 1077 : 0);
    uint64_t bits = 0;
    for (int at = start; at < start + 53; at++)
        bits = bits << 1 | (at < KNOWN_BITS ? digits[at / 64] >> (63 - at % 64) & 1 : 0);
    return ldexp((double)bits, -53 - start + (exponent >= 1968 ? 128 : 0));
}

/*
 * Division by refinement of a reciprocal. The operands are scaled so that no step overflows or
 * loses bits to a denormal; the last step scales back, and special cases are put right after it.
 */
typedef struct {
    int far_apart, shift, tiny_numerator, fraction_bits;
    double least_normal;
} division_limits;

static const division_limits single_division = {.far_apart = 96,
                                                .shift = 64,
                                                .tiny_numerator = -102,
                                                .fraction_bits = 23,
                                                .least_normal = FLT_MIN};
static const division_limits double_division = {.far_apart = 768,
                                                .shift = 128,
                                                .tiny_numerator = -968,
                                                .fraction_bits = 52,
                                                .least_normal = DBL_MIN};

typedef struct {
    int shift;
    bool scales_back;
} division_scale;

/* Nearly all divisions are of such numbers, which need none of the care below. */
static inline bool are_moderate(double denominator, double numerator)
{
    return fabs(denominator) > 0x1p-45 && fabs(denominator) < 0x1p45 && fabs(numerator) > 0x1p-45 &&
           fabs(numerator) < 0x1p45;
}

/* subject is the denominator or the numerator. */
static inline division_scale scale_for_division(double subject, double denominator,
                                                double numerator, division_limits limits)
{
    if (are_moderate(denominator, numerator))
        return (division_scale){0};
    int apart = exponent_of(numerator) - exponent_of(denominator);
    bool tiny_reciprocal = fabs(denominator) > 1 / limits.least_normal;
    bool tiny_quotient = fabsl((long double)numerator / denominator) < limits.least_normal;
    if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
        return (division_scale){0};
    if (apart >= limits.far_apart)
        return (division_scale){.shift = subject == denominator ? limits.shift : 0,
                                .scales_back = true};
    if (fabs(denominator) < limits.least_normal)
        return (division_scale){.shift = limits.shift};
    if (tiny_reciprocal && tiny_quotient)
        return (division_scale){.shift = subject == denominator ? -limits.shift : 0,
                                .scales_back = true};
    if (tiny_reciprocal)
        return (division_scale){.shift = -limits.shift};
    if (tiny_quotient)
        return (division_scale){.shift = subject == numerator ? limits.shift : 0,
                                .scales_back = true};
    return (division_scale){.shift =
                                exponent_of(numerator) < limits.tiny_numerator ? limits.shift : 0};
}

static inline double scaled_for_division(double subject, double denominator, double numerator,
                                         division_limits limits)
{
    if (numerator == 0 || denominator == 0)
        return NAN;
    return subject *
           power_of_two(scale_for_division(subject, denominator, numerator, limits).shift);
}

/* (a * b + c) scaled back, with one rounding: what is inexact before it is rounded to odd. */
static inline long double last_division_step(double a, double b, double c, division_limits limits)
{
    if (a == 0)
        return c * power_of_two(fabs(c) >= 2 ? limits.shift : -limits.shift);
    long double sum = fmal(a, b, c), lost = fmal(a, b, c - sum);
    int exponent;
    if (isfinite(sum) && lost != 0 && fmodl(ldexpl(frexpl(sum, &exponent), LDBL_MANT_DIG), 2) == 0)
        sum = nextafterl(sum, lost > 0 ? INFINITY : -INFINITY);
    return ldexpl(sum, fabs(c) >= 2 ? limits.shift : -limits.shift);
}

static inline double fix_quotient(double quotient, double denominator, double numerator,
                                  division_limits limits)
{
    double sign = copysign(1, numerator) * copysign(1, denominator);
    if (are_moderate(denominator, numerator) && isfinite(quotient))
        return copysign(quotient, sign);
    int least = exponent_of(limits.least_normal) - limits.fraction_bits - 2;
    if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
        return numerator / denominator;
    if (exponent_of(numerator) - exponent_of(denominator) < least)
        return sign * 0.0;
    return copysign(isfinite(quotient) ? quotient : INFINITY, sign);
}
