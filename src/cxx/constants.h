/*
 * Works out integer expressions in preprocessed C++, as far as literals, and variables that keep
 * their first value, decide them. Whatever is in doubt is unknown.
 */
#pragma once

#include "cxx/token.h"

typedef struct {
    bool is_known;
    int64_t value;
} cxx_number;

/* An integer, or a dim3. */
typedef struct {
    cxx_number axes[3];
} cxx_extent;

/* A template parameter whose value is known. */
typedef struct {
    const cxx_token *name;
    int64_t value;
} cxx_binding;

typedef struct {
    cxx_tokens tokens;  /* they end with CXX_END */
    uint32_t *partners; /* by token: the index of a bracket's partner, or its own */
    LIST(cxx_binding) bindings;
    int64_t fuel; /* how many more tokens may be looked at */
    unsigned depth;
    arena memory;
} cxx_unit;

/* Directives, which preprocessed text has only as line markers and pragmas, are skipped. */
void cxx_unit_init(cxx_unit *self, const char *text);
void cxx_unit_free(cxx_unit *self);

/* A range of tokens. */
typedef struct {
    uint32_t first, end;
} cxx_range;

/* Takes the first of several items that commas part, or gives false if none is left. */
bool cxx_take_item(const cxx_unit *self, cxx_range *rest, bool has_angle_brackets, cxx_range *item);

cxx_number cxx_evaluate(cxx_unit *self, cxx_range expression);
cxx_extent cxx_evaluate_extent(cxx_unit *self, cxx_range expression);
