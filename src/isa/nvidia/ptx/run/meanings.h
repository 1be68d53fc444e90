/* The shapes of what is compiled from tables/ptx/meanings.txt. */
#pragma once

#include "emu/build.h"

typedef struct {
    const char *key;     /* the base, the modifiers in sorted order, and the types */
    const char *letters; /* the type of the result, and of each source */
    const run_term *value, *carry;
} ptx_meaning;

enum { PTX_CARRY_SOURCE = 4 };

extern const ptx_meaning ptx_meanings[]; /* sorted by key */
extern const size_t ptx_meaning_count;
