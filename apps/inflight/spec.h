/* The grammar of the values of --arg and --symbol, which docs/arguments.md describes. */
#pragma once

#include "arrays.h"

typedef enum {
    SPEC_NUMBERS, /* a scalar, an array or a file */
    SPEC_SHARED,
    SPEC_STRUCT,
    SPEC_TENSOR_MAP, /* its one member is its buffer */
    SPEC_REFERENCE,  /* to another argument, a member of one, or a variable */
} spec_kind;

typedef struct {
    spec_kind kind;
    char *label;             /* for messages, such as "argument 1.0" */
    bool is_pointer;         /* to the numbers or the struct, which are otherwise passed by value */
    bool is_raw;             /* it stands after raw: */
    bool is_bits;            /* an unsigned 0 or hex, which suits any type */
    bool is_random;          /* so the numbers are not yet filled in */
    array numbers;           /* of shared memory, only the size */
    GPtrArray *members;      /* of spec */
    char *text;              /* a file's path, a reference's name, or a tensor map's settings */
    int64_t elements, bytes; /* by which a pointer is moved */

    /* Storage for the library's form of it. */
    ifl_value *values; /* one for each member */
    ifl_tensor_map map;
} spec;

/* The length of the NAME in NAME=SPEC, or 0. In i32=5 there is none, and in i32=i32=5 there is. */
size_t spec_name_length(const char *text);

/* An array for a variable is its contents, and otherwise a buffer. Complains and gives NULL. */
spec *spec_parse(const char *text, const char *label, bool is_for_variable);
void spec_free(spec *self);

/* The numbers are the same on every run and machine, and different for each seed. */
void spec_fill_randomly(spec *self, const char *seed);
