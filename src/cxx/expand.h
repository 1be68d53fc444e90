/*
 * Expands macros from a place in a file, for one variant at a time. A macro is off while its own
 * output is being read, which ends recursion; limits on depth and on tokens end the rest.
 */
#pragma once

#include "cxx/lookup.h"

#define CXX_TOO_MANY_TOKENS "it expands to too many tokens"

struct cxx_expansion {
    const cxx_definition *definition;
    cxx_token call; /* the macro's name; CXX_END for a body that is read on its own */
};

typedef enum {
    CXX_AS_WRITTEN,
    CXX_AROUND_ASM,  /* only macros that bear asm give variants */
    CXX_IN_ARGUMENT, /* all do */
    CXX_IN_ASM,      /* and a definition from anywhere in the tree is better than none */
} cxx_mode;

typedef struct {
    const cxx_token *at, *end;
    const cxx_macro *macro; /* whose output this is, or NULL */
    bool is_argument;       /* nothing past its end may be read */
} cxx_context;

typedef struct {
    cxx_lookup lookup;
    cxx_variants variants;
    arena *memory;
    cxx_cursor cursor;
    LIST(cxx_context) contexts;
    uint32_t offset;     /* at which names are looked up */
    int64_t fuel;        /* how many more tokens may be read or made */
    bool crossed_if;     /* a conditional directive lay in what was read */
    bool is_skipping;    /* the branch at the cursor is not in this variant */
    bool is_speculative; /* macros that it expands do not count as called */
    cxx_tokens scratch;  /* for the caller */
    const char *limit;   /* which limit stopped the expansion, or NULL */
} cxx_expander;

/* Starts a variant at a place in the file, or in the body of a definition. */
void cxx_expand_from(cxx_expander *self, cxx_cursor start);
void cxx_expand_body(cxx_expander *self, cxx_definition *definition);

cxx_token cxx_next(cxx_expander *self, cxx_mode mode);

/* Expands the next token if it calls a macro, and tells whether it did. */
bool cxx_expand_once(cxx_expander *self, cxx_mode mode);

/* Tells whether all that macros gave has been read. */
bool cxx_is_drained(const cxx_expander *self);

/* Where a token was written; for one that a macro made, where the macro was called. */
cxx_source_range cxx_source_range_of(const cxx_token *token, const cxx_source *file);

bool cxx_expansion_is_within(const cxx_expansion *inner, const cxx_expansion *outer);
