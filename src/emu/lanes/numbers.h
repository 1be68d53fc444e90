/* Floating-point formats. Whatever rounds here does so in the host's current rounding mode. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double power_of_two(int64_t exponent)
{
    return double_of((uint64_t)(exponent + 1023) << 52);
}

static inline uint32_t flush_half(uint32_t bits)
{
    return bits & 0x7c00 ? bits : bits & 0x8000;
}

static inline float flush_float(float value)
{
    uint32_t bits = bits_of_float(value);
    return float_of(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

static inline double flush_double(double value)
{
    uint64_t bits = bits_of_double(value);
    return double_of(bits << 1 >> 53 ? bits : bits >> 63 << 63);
}

static inline float float_of_half(uint32_t half)
{
    uint32_t magnitude = half & 0x7fff;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t denormal = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_of((magnitude < 0x400 ? denormal : normal) | (half & 0x8000) << 16);
}

/* The encoding of |value| in a narrower format whose exponent has no upper end. */
static inline uint64_t narrow_magnitude(double value, int bias, int fraction_bits)
{
    int64_t exponent = (int64_t)(bits_of_double(value) >> 52 & 0x7ff) - 1023;
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    else if (exponent > 512)
        exponent = 512;

    /* Adding this pushes the unwanted bits out, and leaves the others at the bottom. */
    double shifter = copysign(power_of_two(exponent + 52 - fraction_bits), value);
    uint64_t significand = bits_of_double(value + shifter) - bits_of_double(shifter);
    return ((uint64_t)(exponent + bias - 1) << fraction_bits) + significand;
}

/* To a format with infinities, such as f16 and bf16. */
static inline uint32_t narrow(double value, int exponent_bits, int fraction_bits)
{
    uint64_t infinity = ((UINT64_C(1) << exponent_bits) - 1) << fraction_bits;
    uint64_t magnitude = narrow_magnitude(value, (1 << (exponent_bits - 1)) - 1, fraction_bits);
    /* The host overflows to infinity or to its largest number, as the rounding mode says. */
    uint64_t overflow = infinity - (fabs(value * 0x1p1023) < INFINITY);
    uint64_t payload = (bits_of_double(value) << 12 | UINT64_C(1) << 63) >> (64 - fraction_bits);
    magnitude = magnitude >= infinity ? overflow : magnitude;
    magnitude = value != value ? infinity | payload : magnitude;
    return (uint32_t)(magnitude | bits_of_double(value) >> 63 << (exponent_bits + fraction_bits));
}

/* Formats of eight bits or fewer. Those ending in FNUZ have one zero, and NaN in place of -0. */
typedef enum {
    SMALL_E4M3,
    SMALL_E5M2,
    SMALL_E2M3,
    SMALL_E3M2,
    SMALL_E2M1,
    SMALL_E4M3_FNUZ,
    SMALL_E5M2_FNUZ,
    SMALL_SATURATES = 8, /* added to a format: what is too large becomes the largest number */
} small_format;

typedef struct {
    uint8_t bits, fraction_bits, bias;
    uint8_t largest, overflow, not_a_number; /* encodings */
} small_layout;

static const small_layout small_layouts[SMALL_SATURATES] = {
    [SMALL_E4M3] = {8, 3, 7, 0x7e, 0x7f, 0x7f},
    [SMALL_E5M2] = {8, 2, 15, 0x7b, 0x7c, 0x7f},
    [SMALL_E2M3] = {6, 3, 1, 0x1f, 0x1f, 0x1f},
    [SMALL_E3M2] = {6, 2, 3, 0x1f, 0x1f, 0x1f},
    [SMALL_E2M1] = {4, 1, 1, 0x7, 0x7, 0x7},
    [SMALL_E4M3_FNUZ] = {8, 3, 8, 0x7f, 0x80, 0x80},
    [SMALL_E5M2_FNUZ] = {8, 2, 16, 0x7f, 0x80, 0x80},
};

static inline float float_of_small(uint32_t bits, uint32_t format)
{
    small_layout layout = small_layouts[format % SMALL_SATURATES];
    uint32_t sign = 1U << (layout.bits - 1), magnitude = bits & (sign - 1);
    uint32_t exponent = magnitude >> layout.fraction_bits, one = 1U << layout.fraction_bits;
    uint32_t significand = magnitude % one + (exponent ? one : 0);
    int scale = (int)(exponent ? exponent : 1) - layout.bias - layout.fraction_bits;
    double value = significand * power_of_two(scale);
    if (magnitude > layout.largest)
        value = magnitude == layout.overflow && magnitude != layout.not_a_number ? INFINITY : NAN;
    if ((bits & 0xff) == sign && layout.not_a_number == sign)
        return NAN;
    return (float)(bits & sign ? -value : value);
}

static inline uint32_t small_of_double(double value, uint32_t format)
{
    small_layout layout = small_layouts[format % SMALL_SATURATES];
    uint32_t sign = 1U << (layout.bits - 1);
    uint64_t magnitude = narrow_magnitude(value, layout.bias, layout.fraction_bits);
    if (value != value)
        return layout.not_a_number;
    if (magnitude > layout.largest)
        magnitude = format & SMALL_SATURATES ? layout.largest : layout.overflow;
    bool has_sign = signbit(value) && (magnitude || layout.not_a_number != sign);
    return (uint32_t)magnitude | (has_sign ? sign : 0);
}
