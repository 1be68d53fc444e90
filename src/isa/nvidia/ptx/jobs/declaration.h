/* The parameters of a kernel in CUDA source, whose symbol may not tell their types. */
#pragma once

#include "job/compiler.h"

typedef struct {
    const char *symbol;   /* such as "k(float*, int)", or a mangled one with those types; or NULL */
    size_t unknown_count; /* of the typed arguments whose declared type it does not give */
} declaration;

declaration declaration_of(const job *owner, const kernel_source *source, const char *symbol,
                           const ifl_launch *given, arena *memory);
