/* Works out a phrase's formula on meanings, and simplifies the result as a reader would. */
#pragma once

#include "annotate/meaning.h"

typedef struct {
    const annotate_meaning *const *sources; /* by the digit after $; NULL where not known */
    arena *memory;
    const char *at;
} formula;

/* Each gives NULL if a source is not known, or the result is too long to help. */
const annotate_meaning *formula_value(formula self);

/* Of a formula that is a sum: its carry, and its high word given the carry of the low one. */
const annotate_meaning *formula_carry(formula self);
const annotate_meaning *formula_high_sum(formula self, const annotate_meaning *carry);
