/* The few values that a uniform register may hold. A set never changes once it is made. */
#pragma once

#include "base/arena.h"
#include "ir/insn.h"

enum { IR_LARGEST_SET = 256 };

/*
 * NULL stands for any value. So does a set with no members, which is one particular unknown value:
 * where two registers hold that same set, they are equal.
 */
typedef struct {
    uint32_t count;
    bool from_data;     /* an unknown value was narrowed to this, so not every member need occur */
    uint32_t members[]; /* in rising order */
} ir_set;

typedef struct {
    arena *memory;
    uint64_t work; /* how many members have been looked at, for the caller's budget */
} ir_sets;

static inline bool ir_set_is_known(const ir_set *set)
{
    return set && set->count;
}

const ir_set *ir_set_of(ir_sets *self, uint32_t value);
const ir_set *ir_set_of_unknown(ir_sets *self);

/* What is left of an unknown value that is at most largest. */
const ir_set *ir_set_up_to(ir_sets *self, uint32_t largest);

/* Gives a itself if it holds all of b. */
const ir_set *ir_set_unite(ir_sets *self, const ir_set *a, const ir_set *b);

/* The results of an op that takes two sources. */
const ir_set *ir_set_apply(ir_sets *self, ir_op op, unsigned detail, const ir_set *a,
                           const ir_set *b);

/*
 * Keeps the members of *set that compare with some member of other in one of the given outcomes.
 * Returns false if there are none.
 */
bool ir_set_filter(ir_sets *self, const ir_set **set, unsigned outcomes, const ir_set *other);
