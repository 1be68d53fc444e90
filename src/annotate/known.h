/* Which meanings hold at each step, on every path to it. */
#pragma once

#include "annotate/steps.h"

typedef struct {
    uint32_t reg, since;
} known_entry;

typedef struct {
    const annotate_code *code;
    const annotate_meaning **meanings; /* by register */
    LIST(known_entry) learnt;          /* in order; since is 1 + the step, or 0 for the entry */
    LIST(uint32_t) partial;            /* registers that hold their meaning in some lanes alone */
    /* By step: 1 + the first step that jumps forward to it, and the last that jumps back. */
    uint32_t *first_source, *last_source;
    uint32_t loop_start, loop_end;
    bool lanes_changed, is_blind;
} known_values;

void known_start(known_values *self, const annotate_code *code);

/* For each step in order: arrive, read meanings, leave, and then learn what it wrote. */
void known_arrive(known_values *self, uint32_t index);
void known_leave(known_values *self, uint32_t index);
void known_learn(known_values *self, uint32_t index, uint32_t reg, const annotate_meaning *meaning);

/* Returns NULL if nothing is known. */
const annotate_meaning *known_of(const known_values *self, const annotate_slot *slot);
const annotate_meaning *known_carry(const known_values *self, annotate_range place);
