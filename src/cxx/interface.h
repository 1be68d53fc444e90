/* What preprocessed CUDA, HIP or OpenCL offers to the host: its kernels and its variables. */
#pragma once

#include "cxx/token.h"

typedef struct {
    const char *name; /* NULL for a parameter that has none, or that is a pack */
    const char *type; /* as it is written, less attributes, storage classes and array bounds */
} cxx_declarator;

typedef struct {
    cxx_declarator declared; /* its name has its namespaces, but for unnamed ones */
    LIST(cxx_declarator) parameters;
    bool is_kernel;
    bool has_pack; /* after the parameters, which do not include it */
} cxx_export;

typedef LIST(cxx_export) cxx_interface;

/* Finds the definitions at namespace scope. The result does not point into the text. */
cxx_interface cxx_read_interface(const char *text, arena *memory);
