/* Finds the launches of a kernel, `kernel<<<grid, block, bytes>>>(...)`, in preprocessed source. */
#pragma once

#include "cxx/constants.h"

#include <glib.h>

typedef struct {
    cxx_extent grid, block;
    cxx_number shared_bytes;
    LIST(cxx_number) arguments;
} cxx_launch;

typedef struct {
    LIST(cxx_launch) known; /* those whose block is known, in the unit's memory */
    bool has_others;        /* it may also be launched in some way that is not listed */
} cxx_launches;

/* The unit, and where each word stands in it. */
typedef struct {
    char *text;
    cxx_unit unit;
    GHashTable *uses; /* from the name of a kernel to an array of token indices */
} cxx_launch_finder;

/* Takes over text. The names are those of kernels, demangled. */
void cxx_launch_finder_init(cxx_launch_finder *self, char *text, const char *const *names,
                            size_t count);
void cxx_launch_finder_free(cxx_launch_finder *self);

cxx_launches cxx_launches_of(cxx_launch_finder *self, const char *demangled);
