/* Each kind of arithmetic, on inputs that include the edge values of each type. */
#include "kernel.h"

#define F16(n) AS(half, (ushort)(IN(n) >> 16))
#define F32(n) AS(float, IN(n))
#define F64(n) AS(double, WIDE(n))
#define EACH(name, ...) __builtin_elementwise_##name(__VA_ARGS__)

KERNEL(division_32)
{
    uint a = IN(0), b = IN(1) >> IN(2) % 32 ?: 1;
    int divisor = (int)b == -1 ? 2 : b;
    OUT(0) = a / b, OUT(1) = a % b, OUT(2) = (int)a / divisor, OUT(3) = (int)a % divisor;
    OUT(4) = a / 7, OUT(5) = (int)a / -1000, OUT(6) = in[GROUP + 900] / (in[GROUP + 901] >> 9 | 1);
    OUT(7) = (short)a / ((short)b | 2), OUT(8) = (uchar)a % ((uchar)b | 1);
}

KERNEL(division_64)
{
    ulong a = WIDE(0), b = WIDE(2) >> IN(4) % 64 ?: 1, same = ((global const ulong *)in)[GROUP + 400];
    long divisor = (long)b == -1 ? 2 : b;
    OUT_WIDE(0) = a / b, OUT_WIDE(1) = a % b, OUT_WIDE(2) = (long)a / divisor, OUT_WIDE(3) = (long)a % divisor;
    OUT_WIDE(4) = a / 1000003, OUT_WIDE(5) = same / (same * 77 >> 29 | 1);
}

KERNEL(bit_counts)
{
    uint a = IN(0);
    ulong b = WIDE(1) >> IN(3) % 64;
    OUT(0) = __builtin_popcount(a), OUT(1) = a ? __builtin_clz(a) : 32, OUT(2) = a ? __builtin_ctz(a) : -1;
    OUT(3) = __builtin_popcountl(b), OUT(4) = b ? __builtin_clzl(b) : 64, OUT(5) = b ? __builtin_ctzl(b) : 64;
    OUT(6) = __builtin_bitreverse32(a), OUT(7) = __builtin_bswap32(a), OUT(8) = __builtin_rotateleft32(a, b);
    OUT(9) = __builtin_clrsb(a), OUT_WIDE(5) = __builtin_bitreverse64(b), OUT_WIDE(6) = __builtin_rotateright64(b, a);
}

KERNEL(saturation)
{
    uint a = IN(0), b = IN(1);
    VECTOR(short, 2) x = AS(VECTOR(short, 2), a), y = AS(VECTOR(short, 2), b);
    VECTOR(ushort, 2) u = AS(VECTOR(ushort, 2), a), v = AS(VECTOR(ushort, 2), b);
    OUT(0) = EACH(add_sat, a, b), OUT(1) = EACH(sub_sat, a, b);
    OUT(2) = EACH(add_sat, (int)a, (int)b), OUT(3) = EACH(sub_sat, (int)a, (int)b);
    OUT(4) = AS(uint, EACH(add_sat, x, y)), OUT(5) = AS(uint, EACH(sub_sat, u, v));
    OUT(6) = EACH(sub_sat, x.x, y.y), OUT(7) = EACH(add_sat, u.y, v.x);
    OUT_WIDE(4) = EACH(add_sat, (long)WIDE(2), (long)WIDE(4));
}

KERNEL(packed_integers)
{
    VECTOR(short, 2) x = AS(VECTOR(short, 2), IN(0)), y = AS(VECTOR(short, 2), IN(1));
    VECTOR(ushort, 2) u = AS(VECTOR(ushort, 2), IN(2)), v = AS(VECTOR(ushort, 2), IN(3));
    VECTOR(uchar, 4) p = AS(VECTOR(uchar, 4), IN(4)), q = AS(VECTOR(uchar, 4), IN(5));
    OUT(0) = AS(uint, u * v.yx + u.xx), OUT(1) = AS(uint, x >> (y & (short)15)), OUT(2) = AS(uint, u << (v & (ushort)15));
    OUT(3) = AS(uint, EACH(max, x, y.yx)), OUT(4) = AS(uint, EACH(min, u, v)), OUT(5) = AS(uint, u - (ushort)3);
    OUT(6) = AS(uint, p.wzxy + q), OUT(7) = AS(uint, p * q >> (uchar)3), OUT(8) = AS(uint, EACH(max, p, q));
    OUT(9) = p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w + IN(6), OUT(10) = (uint)(x.x * y.x) + (uint)(x.y * y.y) + IN(6);
}

#define FLOAT_KERNELS(type, number, bits, to)                                                       \
    KERNEL(type##_operations)                                                                      \
    {                                                                                              \
        type a = number(0), b = number(2), c = number(4);                                          \
        to(0) = bits(a + b), to(1) = bits(a * -b), to(2) = bits(EACH(abs, a) - c);                 \
        to(3) = bits(EACH(fma, a, b, -c)), to(4) = bits(EACH(copysign, a, b));                     \
        to(5) = (a < b) | (a >= c) << 1 | (a != b) << 2 | !(a > c) << 3 | (a == a) << 4;           \
        to(6) = __builtin_isfpclass(a, 0x90) | __builtin_isfpclass(b, 0x207) << 1;                 \
    }                                                                                              \
    KERNEL(type##_division)                                                                        \
    {                                                                                              \
        type a = number(0), b = number(2), c = moderate(IN(4));                                    \
        to(0) = bits(a / b), to(1) = bits(1 / a), to(2) = bits(c / (type)moderate(IN(5)));         \
        to(3) = bits(EACH(sqrt, a)), to(4) = bits(EACH(sqrt, c)), to(5) = bits(b / c);             \
    }
#define ROUNDING_KERNEL(type, number, bits, to)                                                    \
    KERNEL(type##_rounding)                                                                        \
    {                                                                                              \
        type a = THREAD % 2 ? number(0) : (type)((int)IN(1) % 999) / 4;                            \
        to(0) = bits(EACH(floor, a)), to(1) = bits(EACH(ceil, a)), to(2) = bits(EACH(trunc, a));   \
        to(3) = bits(EACH(roundeven, a)), to(4) = bits(EACH(round, a));                            \
    }

FLOAT_KERNELS(half, F16, bits16, OUT)
FLOAT_KERNELS(float, F32, bits32, OUT)
FLOAT_KERNELS(double, F64, bits64, OUT_WIDE)
ROUNDING_KERNEL(half, F16, bits16, OUT)
ROUNDING_KERNEL(float, F32, bits32, OUT)
/* For gfx6 the compiler's own floor of a tiny negative double is not quite -1. */
#ifndef __gfx600__
ROUNDING_KERNEL(double, F64, bits64, OUT_WIDE)
#endif

KERNEL(exponents)
{
    int exponent, wide_exponent;
    float a = __builtin_isfinite(F32(0)) ? F32(0) : 1;
    double b = __builtin_isfinite(F64(1)) ? F64(1) : 1;
    OUT(0) = bits32(__builtin_frexpf(a, &exponent)), OUT_WIDE(1) = bits64(__builtin_frexp(b, &wide_exponent));
    OUT(1) = exponent * 4096 + wide_exponent, OUT(4) = bits32(__builtin_ldexpf(F32(0), (int)IN(3) % 300));
    OUT_WIDE(3) = bits64(__builtin_ldexp(F64(1), (int)IN(3) % 2200));
}

KERNEL(conversions_to_floats)
{
    OUT(0) = bits32((int)IN(0)), OUT(1) = bits32(IN(0)), OUT(2) = bits32((long)WIDE(0)), OUT(3) = bits32(WIDE(0));
    OUT(4) = bits32(F64(0)), OUT(5) = bits16(F32(0)), OUT(6) = bits32(F16(0)), OUT(7) = bits16(F64(0));
    OUT(8) = bits16((short)IN(0)), OUT(9) = bits32((uchar)(IN(0) >> 16));
    OUT_WIDE(5) = bits64(F32(0)), OUT_WIDE(6) = bits64((long)WIDE(0)), OUT_WIDE(7) = bits64(WIDE(0));
}

KERNEL(conversions_to_integers)
{
    float a = moderate(IN(0)) * (1 << IN(1) % 27), size = __builtin_fabsf(a);
    OUT(0) = (int)a, OUT(1) = (uint)size, OUT(2) = (int)(a * 0.999), OUT(3) = (short)(half)moderate(IN(0));
    OUT_WIDE(2) = (long)(a * 1e9f), OUT_WIDE(3) = (ulong)(size * 1.7e10), OUT_WIDE(4) = (long)(a * 1e7);
}

KERNEL(packed_floats)
{
    VECTOR(half, 2) a = AS(VECTOR(half, 2), IN(0)), b = AS(VECTOR(half, 2), IN(1));
    VECTOR(float, 2) x = {F32(2), moderate(IN(3))}, y = {moderate(IN(4)), F32(5)};
    VECTOR(half, 2) sum = a + -b.yx, fused = EACH(fma, a, b.xx, (VECTOR(half, 2))2), product = a * (half)0.3;
    VECTOR(float, 2) wide = EACH(fma, x, y.yx, -x) * 4 + y.xx;
    OUT(0) = bits16(sum.x), OUT(1) = bits16(sum.y), OUT(2) = bits16(fused.x), OUT(3) = bits16(fused.y);
    OUT(4) = bits16(product.x), OUT(5) = bits16(product.y), OUT(6) = bits32(wide.x), OUT(7) = bits32(wide.y);
    OUT(8) = bits32(__builtin_fmaf(a.y, -b.x, x.y)), OUT(9) = bits16(__builtin_fmaf(a.x, y.x, 0.5f));
}

KERNEL(order_of_floats)
{
    float a = moderate(IN(0)), b = moderate(IN(1)) + 0.1f, c = moderate(IN(2)) + 0.2f;
    OUT(0) = bits32(__builtin_fminf(__builtin_fminf(a, b), c)), OUT(1) = bits32(__builtin_fmaxf(__builtin_fminf(a, b), c));
    OUT(2) = bits32(__builtin_fminf(__builtin_fmaxf(b * c, 0), 1)), OUT(3) = bits32(__builtin_fminf(__builtin_fmaxf(a, -2), 4));
    OUT(4) = bits32(a < b ? a : b), OUT(5) = bits16(__builtin_fmaxf16(b, c)), OUT_WIDE(3) = bits64(__builtin_fmin(b * 0.1, c));
}

/* The host rounds by hand, to the nearest even. */
FUNCTION uint to_bfloat(float x)
{
#ifdef __AMDGCN__
    return AS(ushort, (__bf16)x);
#else
    return (AS(uint, x) + 0x7fff + (AS(uint, x) >> 16 & 1)) >> 16;
#endif
}

#if HAS_HALF
KERNEL(bfloat_rounding)
{
    float a = F32(0) == F32(0) ? F32(0) : 1;
    OUT(0) = to_bfloat(a) | to_bfloat(moderate(IN(1))) << 16;
}
#endif
