/* What the declaration of a name shows, as far as that can be told without types. */
#pragma once

#include "cxx/token.h"

typedef struct {
    const cxx_token *start, *end;
} cxx_range;

typedef struct {
    const cxx_token *name; /* NULL if none was found, or several */
    cxx_range type, initializer;
    unsigned stars;
    bool is_array, is_shared;
    bool is_assigned; /* again, before the place in question */
    int parameter;    /* its position in the function's list, or -1 */
} cxx_declaration;

/* A place in a function. */
typedef struct {
    const cxx_token *first; /* of the file */
    const cxx_token *parameters, *body, *at;
    int64_t *effort; /* how many more tokens may be searched */
} cxx_place;

/* Outside the function, only shared variables are found, and only if asked for. */
cxx_declaration cxx_find_declaration(cxx_place place, const cxx_token *name, bool or_shared);

/* The size of a built-in type whose size is the same everywhere, or 0. */
unsigned cxx_type_bits(cxx_range type);

/* Tells whether all words of the type are the language's own, or from stdint.h. */
bool cxx_type_is_plain(cxx_range type);

/* Returns the bracket that closes the one at open, or end. */
const cxx_token *cxx_closing(const cxx_token *open, const cxx_token *end);

/* Returns the first of the marks that lies outside all brackets, a stray closing one, or end. */
const cxx_token *cxx_find_mark(cxx_range range, const char *marks);
