/* D = A x B + C, for matrices that are spread over the lanes of a wave. */
#pragma once

#include "emu/build.h"

typedef enum {
    RUN_F64,
    RUN_F32,
    RUN_TF32, /* an f32 whose low 13 bits do not count */
    RUN_F16,
    RUN_BF16,
    RUN_SMALL, /* with a small_format */
    RUN_SIGNED,
    RUN_UNSIGNED,
} run_element;

enum { RUN_MOST_BLOCKS = 16, RUN_LONGEST_SIDE = 32, RUN_DEEPEST = 256 };

/* A lane, and a bit counted from the start of that lane's registers. */
#define RUN_PLACE(lane, bit) ((uint32_t)(lane) + ((uint32_t)(bit) << 8))

/* The place of an element is the sum of what its block and its two indices give. */
typedef struct {
    uint32_t reg; /* or 0 if every element is the constant */
    uint64_t constant;
    uint8_t element, bits, small_format;
    uint8_t lane_and, lane_add; /* done to each lane number, in this order */
    uint8_t negated;            /* the set of: even inner indices, odd ones */
    bool is_absolute;
    uint32_t by_block[RUN_MOST_BLOCKS];
    uint32_t by_outer[RUN_LONGEST_SIDE]; /* the row of A, C and D, or the column of B */
    const uint32_t *by_inner;
} run_matrix;

/* A power of two for each row of A or column of B, and each 32 along the depth. */
typedef struct {
    run_operand exponents; /* biased by 127, in lane outer + side * (depth / 32) */
    uint8_t shift;         /* of the byte */
} run_scale;

typedef struct {
    run_matrix a, b, c, d;
    uint16_t blocks, rows, columns, depth;
    uint8_t result_registers;
    bool saturates, is_scaled;
    bool counts_differences; /* of single bits, in place of their products */
    run_scale scales[2];
    /*
     * A sparse A holds two of each four elements along the depth, so half as many. From index_shift
     * on, a lane of indices has two bits for each element in that lane: its place among the four.
     */
    bool is_sparse;
    uint8_t index_shift;
    uint32_t indices;
    /* If not 0: so many products are summed at once, each cut off so many bits below the largest.
     */
    uint8_t aligned_depth, aligned_bits;
    bool goes_through_f16; /* the factors are aligned as f16, and C is added last */
    bool stands_alone; /* its matrices are temporaries, which the instruction's operands are not */
} run_mma;

/* Copies the description, whose by_inner tables must last as long as the program. */
void run_add_mma(run_builder *builder, const run_mma *mma);
