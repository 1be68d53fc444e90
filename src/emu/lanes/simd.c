/* Compiled once for each level of vector instructions, which SIMD_BACKEND names. */
#include "emu/lanes/helpers.h"
#include "emu/lanes/lanes.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifndef SIMD_BACKEND
#define SIMD_BACKEND portable
#endif

typedef uint32_t u32, f16, no;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;
typedef float f32;
typedef double f64;

#define GET_no(row) ((void)(row), 0)
#define GET_u32(row) (row)[i]
#define GET_f16 GET_u32
#define GET_i32(row) (i32)(row)[i]
#define GET_f32(row) float_of((row)[i])
#define GET_u64(row) ((row)[i] | (u64)(row)[lanes + i] << 32)
#define GET_i64(row) (i64) GET_u64(row)
#define GET_f64(row) double_of(GET_u64(row))
#define PUT_u32(value) result[i] = (u32)(value)
#define PUT_f16 PUT_u32
#define PUT_i32 PUT_u32
#define PUT_f32(value) result[i] = bits_of_float(value)
#define PUT_u64(value) result[i] = (u32)(value), result[lanes + i] = (u32)((u64)(value) >> 32)
#define PUT_i64 PUT_u64
#define PUT_f64(value) PUT_u64(bits_of_double(value))

#ifdef __clang__
#define LANES_ARE_INDEPENDENT
#else
#define LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Waves have 32 or 64 lanes, and a loop of fixed length needs no remainder. */
#define FOR_ALL_LANES(body)                                                                        \
    for (size_t start = 0; start < lanes; start += 32) {                                           \
        LANES_ARE_INDEPENDENT for (size_t step = 0; step < 32; step++)                             \
        {                                                                                          \
            size_t i = start + step;                                                               \
            body;                                                                                  \
        }                                                                                          \
    }

#define ONE_LANE(R, A, B, C, expression)                                                           \
    A a = GET_##A(first);                                                                          \
    B b = GET_##B(second);                                                                         \
    C c = GET_##C(third);                                                                          \
    R value = expression;                                                                          \
    (void)b, (void)c, PUT_##R(value)

/* The compiler inlines the short operations here, and calls those where a call hardly counts. */
__attribute__((always_inline)) static inline void sweep(lane_function *operation, lane_sweep at)
{
    for (size_t wave = 0; wave < at.waves; wave++)
        operation(at.result + wave * at.result_stride, at.sources[0] + wave * at.source_strides[0],
                  at.sources[1] + wave * at.source_strides[1],
                  at.sources[2] + wave * at.source_strides[2], at.lanes);
}

#define OP(name, R, A, B, C, dependence, expression)                                               \
    static void uniform_##name(u32 *result, const u32 *first, const u32 *second, const u32 *third, \
                               size_t lanes)                                                       \
    {                                                                                              \
        const size_t i = 0;                                                                        \
        (void)lanes;                                                                               \
        ONE_LANE(R, A, B, C, expression);                                                          \
    }                                                                                              \
    static void unmasked_##name(u32 *result, const u32 *first, const u32 *second,                  \
                                const u32 *third, size_t lanes)                                    \
    {                                                                                              \
        FOR_ALL_LANES(ONE_LANE(R, A, B, C, expression))                                            \
    }                                                                                              \
    static void sweep_##name(const lane_sweep *operands)                                           \
    {                                                                                              \
        sweep(unmasked_##name, *operands);                                                         \
    }
#include "emu/lanes/operations.def"

#define FOUR_BITS(at) 1U << (at), 2U << (at), 4U << (at), 8U << (at)
static const u32 lane_bits[32] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                  FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

/* All ones in the lanes of the set. */
#define IN(set) (-(u32)(((u32)((set) >> start) & lane_bits[step]) != 0))

#ifdef __AVX512F__
#define LOAD(row) _mm512_loadu_si512((row) + i)
#define RETURN_LANES_WHERE(condition, vector_condition)                                            \
    u64 found = 0;                                                                                 \
    for (size_t i = 0; i < lanes; i += 16)                                                         \
        found |= (u64)(vector_condition) << i;                                                     \
    return found
#else
#define RETURN_LANES_WHERE(condition, vector_condition)                                            \
    u64 found = 0;                                                                                 \
    for (size_t start = 0; start < lanes; start += 32) {                                           \
        u32 part = 0;                                                                              \
        for (size_t step = 0, i = start; step < 32; step++, i++)                                   \
            part |= -(u32)(condition)&lane_bits[step];                                             \
        found |= (u64)part << start;                                                               \
    }                                                                                              \
    return found
#endif

static void fill(u32 *row, u32 value, size_t lanes)
{
    FOR_ALL_LANES(row[i] = value)
}

static void blend(u32 *row, const u32 *from, u64 chosen, size_t lanes)
{
#ifdef __AVX512F__
    for (size_t i = 0; i < lanes; i += 16, chosen >>= 16)
        _mm512_storeu_si512(row + i,
                            _mm512_mask_blend_epi32((__mmask16)chosen, LOAD(row), LOAD(from)));
#else
    if (chosen == lanes_below((unsigned)lanes)) {
        FOR_ALL_LANES(row[i] = from[i])
        return;
    }
    FOR_ALL_LANES(row[i] ^= (row[i] ^ from[i]) & IN(chosen))
#endif
}

static void offset(u32 *row, const u32 *from, u32 added, size_t lanes)
{
    FOR_ALL_LANES(row[i] = from[i] + added)
}

static u64 below(const u32 *row, u32 limit, size_t lanes)
{
    RETURN_LANES_WHERE(row[i] < limit,
                       _mm512_cmplt_epu32_mask(LOAD(row), _mm512_set1_epi32((int)limit)));
}

static u64 nonzero(const u32 *row, size_t lanes)
{
    RETURN_LANES_WHERE(row[i] != 0, _mm512_test_epi32_mask(LOAD(row), LOAD(row)));
}

static u64 follows(const u32 *row, const u32 *other, u32 added, size_t lanes)
{
    RETURN_LANES_WHERE(row[i] - other[i] == added,
                       _mm512_cmpeq_epi32_mask(_mm512_sub_epi32(LOAD(row), LOAD(other)),
                                               _mm512_set1_epi32((int)added)));
}

static u64 steps_by(const u32 *row, u32 base, u32 stride, size_t lanes)
{
    u32 multiples[MOST_LANES];
    FOR_ALL_LANES(multiples[i] = (u32)i * stride)
    return follows(row, multiples, base, lanes);
}

static void expand(u32 *row, u64 bits, size_t lanes)
{
    FOR_ALL_LANES(row[i] = IN(bits) & 1)
}

static void flush(u32 *result, const u32 *from, lane_type type, size_t lanes)
{
    if (type == AS_f32 && lanes > 1) {
        FOR_ALL_LANES(PUT_f32(flush_float(GET_f32(from))))
        return;
    }
    for (size_t i = 0; i < lanes; i++) {
        f64 wide = type == AS_f64 ? flush_double(GET_f64(from)) : 0;
        if (type == AS_f64)
            PUT_f64(wide);
        else
            result[i] =
                type == AS_f16 ? flush_half(from[i]) : bits_of_float(flush_float(GET_f32(from)));
    }
}

static lane_span span(const u32 *row, u64 chosen, size_t lanes)
{
#ifdef __AVX512F__
    __m512i least = _mm512_set1_epi32(-1), most = _mm512_setzero_si512(), any = most;
    for (size_t i = 0; i < lanes; i += 16, chosen >>= 16) {
        least = _mm512_mask_min_epu32(least, (__mmask16)chosen, least, LOAD(row));
        most = _mm512_mask_max_epu32(most, (__mmask16)chosen, most, LOAD(row));
        any = _mm512_mask_or_epi32(any, (__mmask16)chosen, any, LOAD(row));
    }
    return (lane_span){.least = _mm512_reduce_min_epu32(least),
                       .most = _mm512_reduce_max_epu32(most),
                       .any = (u32)_mm512_reduce_or_epi32(any)};
#else
    u32 least = UINT32_MAX, most = 0, any = 0;
    FOR_ALL_LANES(u32 high = row[i] | ~IN(chosen); u32 low = row[i] & IN(chosen);
                  least = high < least ? high : least; most = low > most ? low : most; any |= low)
    return (lane_span){.least = least, .most = most, .any = any};
#endif
}

static u32 largest(const u32 *words, size_t count)
{
    u32 most = 0;
    for (size_t i = 0; i < count; i++)
        most = words[i] > most ? words[i] : most;
    return most;
}

static void gather(u32 *row, const void *base, const u32 *offsets, u64 chosen, size_t lanes)
{
#ifdef __AVX512F__
    for (size_t i = 0; i < lanes; i += 16)
        _mm512_storeu_si512(row + i,
                            _mm512_mask_i32gather_epi32(LOAD(row), (__mmask16)(chosen >> i),
                                                        LOAD(offsets), base, 1));
#else
    if (chosen == lanes_below((unsigned)lanes)) {
        FOR_ALL_LANES(memcpy(&row[i], (const char *)base + offsets[i], sizeof *row))
        return;
    }
    EACH_LANE (i, chosen)
        memcpy(&row[i], (const char *)base + offsets[i], sizeof *row);
#endif
}

static void gather_near(u32 *row, const void *base, const u32 *offsets, u32 least, u64 chosen,
                        size_t lanes)
{
#ifdef __AVX512F__
    const char *window = (const char *)base + least;
    __m512i parts[4];
    for (size_t i = 0; i < 4; i++)
        parts[i] = _mm512_loadu_si512(window + 64 * i);
    for (size_t i = 0; i < lanes; i += 16, chosen >>= 16) {
        __m512i word =
            _mm512_srli_epi32(_mm512_sub_epi32(LOAD(offsets), _mm512_set1_epi32((int)least)), 2);
        __m512i picked =
            _mm512_mask_blend_epi32(_mm512_test_epi32_mask(word, _mm512_set1_epi32(32)),
                                    _mm512_permutex2var_epi32(parts[0], word, parts[1]),
                                    _mm512_permutex2var_epi32(parts[2], word, parts[3]));
        _mm512_storeu_si512(row + i, _mm512_mask_blend_epi32((__mmask16)chosen, LOAD(row), picked));
    }
#else
    (void)least;
    gather(row, base, offsets, chosen, lanes);
#endif
}

static void multiply(double *restrict sum, const double *restrict a, const double *restrict b,
                     size_t rows, size_t columns, size_t depth)
{
    for (size_t m = 0; m < rows; m++)
        for (size_t k = 0; k < depth; k++)
            for (size_t n = 0; n < columns; n++)
                sum[m * columns + n] += a[m * depth + k] * b[k * columns + n];
}

static void multiply_aligned(lane_scaled sum, lane_scaled a, lane_scaled b, size_t columns,
                             size_t depth, int bits)
{
    enum { TOGETHER = 8 };
    for (size_t first = 0; first < columns; first += TOGETHER) {
        double unit[TOGETHER], total[TOGETHER], per_unit[TOGETHER];
        for (size_t n = 0; n < TOGETHER; n++)
            unit[n] = sum.scales[first + n] > 0x1p-133 ? sum.scales[first + n] : 0x1p-133;
        for (size_t k = 0; k < depth; k++) {
            _Pragma("GCC unroll 1") for (size_t n = 0; n < TOGETHER; n++)
            {
                double scale = a.scales[k] * b.scales[k * columns + first + n];
                unit[n] = scale > unit[n] ? scale : unit[n];
            }
        }
        for (size_t n = 0; n < TOGETHER; n++) {
            per_unit[n] = power_of_two(bits) / unit[n];
            total[n] = trunc(sum.values[first + n] * per_unit[n]) + 0.0;
        }
        for (size_t k = 0; k < depth; k++) {
            _Pragma("GCC unroll 1") for (size_t n = 0; n < TOGETHER; n++) total[n] +=
                trunc(a.values[k] * b.values[k * columns + first + n] * per_unit[n]);
        }
        for (size_t n = 0; n < TOGETHER; n++)
            sum.values[first + n] = total[n] * unit[n] * power_of_two(-bits);
    }
}

#define TEXT(name) #name
#define DEFINE_BACKEND(name) const simd_backend simd_backend_##name
#define EXPANDED(macro, name) macro(name)

EXPANDED(DEFINE_BACKEND, SIMD_BACKEND) = {
    EXPANDED(TEXT, SIMD_BACKEND),
    {
#define OP(name, ...) uniform_##name,
#include "emu/lanes/operations.def"
    },
    {
#define OP(name, ...) unmasked_##name,
#include "emu/lanes/operations.def"
    },
    {
#define OP(name, ...) sweep_##name,
#include "emu/lanes/operations.def"
    },
    fill,
    blend,
    offset,
    below,
    nonzero,
    expand,
    flush,
    span,
    largest,
    follows,
    steps_by,
    gather,
    gather_near,
    multiply,
    multiply_aligned,
};
