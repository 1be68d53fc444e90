/*
 * Enumerates the ways in which a piece of code can be preprocessed. The code is read again for each
 * variant. Whenever a condition is open the reader asks, and the answers count like an odometer.
 */
#pragma once

#include "cxx/source.h"

typedef struct {
    uint64_t condition;
    bool truth;
} cxx_fact;

typedef struct {
    LIST(bool) answers;
    size_t asked;
    LIST(cxx_fact) facts;
    cxx_branch likely; /* taken to hold unless the code lies where it does not */
    arena *memory;
} cxx_variants;

typedef enum { CXX_NEVER, CXX_MAYBE, CXX_ALWAYS } cxx_chance;

/* Starts reading a variant of code that lies in branch. */
void cxx_variant_begin(cxx_variants *self, const cxx_branch *branch);

/* Returns false when all have been read, and is then ready for other code. */
bool cxx_variant_next(cxx_variants *self);

cxx_chance cxx_chance_of(const cxx_variants *self, const cxx_branch *branch);
void cxx_assume(cxx_variants *self, const cxx_branch *branch);

/* Settles whether this variant takes the branch, one condition at a time. */
bool cxx_decide(cxx_variants *self, const cxx_branch *branch);

/* The same with a single question, which leaves open why a branch is not taken. */
bool cxx_decide_at_once(cxx_variants *self, const cxx_branch *branch);
