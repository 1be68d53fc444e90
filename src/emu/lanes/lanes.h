/*
 * Operations on rows. A row is one 32-bit register of every lane of a wave; a 64-bit value takes
 * two rows, one after the other. A uniform value is a row of one lane.
 */
#pragma once

#include "base/lanes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_LANES = 64, LANE_NEAR = 256 };

static inline unsigned first_lane(uint64_t lanes)
{
    return lanes ? (unsigned)__builtin_ctzll(lanes) : 0;
}

static inline uint64_t lanes_below(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

typedef enum {
#define OP(name, ...) LANE_##name,
#include "emu/lanes/operations.def"
    LANE_OP_COUNT
} lane_op;

typedef enum { AS_no, AS_u32, AS_i32, AS_f16, AS_f32, AS_u64, AS_i64, AS_f64 } lane_type;

static inline unsigned lane_words(unsigned type)
{
    return type >= AS_u64 ? 2 : type != AS_no;
}

/* Which parts of a result depend on which parts of the sources. */
typedef enum {
    LANE_MIXES,
    LANE_COPIES, /* each bit from the same bit of each source */
    LANE_ANDS,
    LANE_ORS,
    LANE_MULTIPLIES,
    LANE_SELECTS,
    LANE_COMPARES,
    LANE_TESTS, /* against zero */
    LANE_FROM_LOW,
    LANE_TAKES_LOW,
    LANE_TAKES_HIGH,
    LANE_PACKS,
    LANE_KEEPS_HIGH,
} lane_dependence;

typedef struct {
    uint8_t result, sources[3], dependence;
} lane_signature;

extern const lane_signature lane_signatures[LANE_OP_COUNT];

/* The result may be one of the sources. */
typedef void lane_function(uint32_t *result, const uint32_t *a, const uint32_t *b,
                           const uint32_t *c, size_t lanes);

/* The operands of one operation in several waves. A stride leads to the next wave's, in words. */
typedef struct {
    uint32_t *result;
    const uint32_t *sources[3]; /* none is NULL */
    size_t result_stride, source_strides[3];
    size_t waves, lanes;
} lane_sweep;

typedef struct {
    uint32_t least, most;
    uint32_t any; /* the bits that any has */
} lane_span;

/* Numbers, and for each the power of two that its exponent stands for, or 0. */
typedef struct {
    double *values;
    const double *scales;
} lane_scaled;

/* The loops over rows, built for one level of the host's vector instructions. */
typedef struct {
    const char *name;
    lane_function *uniform[LANE_OP_COUNT], *unmasked[LANE_OP_COUNT];
    void (*sweep[LANE_OP_COUNT])(const lane_sweep *operands);
    void (*fill)(uint32_t *row, uint32_t value, size_t lanes);
    void (*blend)(uint32_t *row, const uint32_t *from, uint64_t chosen, size_t lanes);
    void (*offset)(uint32_t *row, const uint32_t *from, uint32_t added, size_t lanes);

    uint64_t (*below)(const uint32_t *row, uint32_t limit, size_t lanes);
    uint64_t (*nonzero)(const uint32_t *row, size_t lanes);
    void (*expand)(uint32_t *row, uint64_t bits, size_t lanes);
    void (*flush)(uint32_t *rows, const uint32_t *from, lane_type type, size_t lanes);
    lane_span (*span)(const uint32_t *row, uint64_t chosen, size_t lanes);
    uint32_t (*largest)(const uint32_t *words, size_t count);
    /* The lanes in which the row is the other one plus a constant. */
    uint64_t (*follows)(const uint32_t *row, const uint32_t *other, uint32_t added, size_t lanes);
    /* The lanes i in which the row is base + i * stride. */
    uint64_t (*steps_by)(const uint32_t *row, uint32_t base, uint32_t stride, size_t lanes);
    /* Reads a word at each offset, in bytes and below 2 GiB. Leaves the other lanes alone. */
    void (*gather)(uint32_t *row, const void *base, const uint32_t *offsets, uint64_t chosen,
                   size_t lanes);
    /* Likewise, for offsets that are multiples of 4 and lie less than LANE_NEAR past least. It may
       read all of those bytes. */
    void (*gather_near)(uint32_t *row, const void *base, const uint32_t *offsets, uint32_t least,
                        uint64_t chosen, size_t lanes);
    /* sum[m][n] += a[m][k] * b[k][n], where columns is a multiple of 4. */
    void (*multiply)(double *sum, const double *a, const double *b, size_t rows, size_t columns,
                     size_t depth);
    /*
     * Likewise for one row, as tensor cores do it: each term is cut off `bits` below the largest
     * scale among them. The scale of a product is that of its factors. At most 32 columns.
     */
    void (*multiply_aligned)(lane_scaled sum, lane_scaled a, lane_scaled b, size_t columns,
                             size_t depth, int bits);
} simd_backend;

/* The widest that this processor has, or that INFLIGHT_VECTORS allows. */
const simd_backend *simd_backend_for_host(void);

extern const simd_backend simd_backend_portable, simd_backend_avx2, simd_backend_avx512;
