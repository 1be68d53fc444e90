/* The inside of a term, for terms.c and term_bits.c. */
#pragma once

#include "analysis/terms.h"

enum { WIDTH = 32 };

/* Beside the ops of the IR. */
enum { INPUT = 0xf0, CONSTANT, OPAQUE };

typedef struct word word;

struct term {
    term *operands[3];
    uint32_t number; /* a constant's value, an opaque function's number, or an op's detail */
    uint32_t id;
    uint8_t op, depth;
    bool is_flag, is_count, is_guess;
    bool is_predicate;    /* it is 0 or 1 */
    const word *expanded; /* or NULL, until it is needed */
};
