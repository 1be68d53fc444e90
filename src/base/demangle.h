#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Returns the C++ name that a symbol stands for, or the symbol itself. */
const char *demangle(arena *memory, const char *symbol);

/* The same without its type, its template arguments and its parameters. */
const char *demangle_briefly(arena *memory, const char *symbol);

/* Tells whether wanted is the symbol, its C++ name, or that name without parameters or template. */
bool demangle_is_named(const char *symbol, const char *wanted);

/*
 * The types between the last parentheses of a demangled name, for g_strfreev; none if it has none.
 * start, unless NULL, gets the offset of the opening parenthesis.
 */
char **demangle_split_parameters(const char *name, size_t *start);
