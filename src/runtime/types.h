/* Compares the types of a launch's values with those that the code declares. */
#pragma once

#include "runtime/launch.h"

/* What is raw, or has a declared type that we do not know, passes. symbol is the declaration's. */
bool run_check_types(kernel_launch *launch, const char *symbol, GError **error);

/* Likewise for a variable, whose type or that of its elements may be NULL. */
bool run_check_variable_type(const ifl_value *value, const char *type, GError **error);

/* The numbers that a type such as "const float4" holds. Raw for a pointer, or for NULL. */
ifl_type run_type_named(const char *type);

/* Tells whether two spellings in C++ are known to be of different types. */
bool run_types_differ(const char *one, const char *other);

/* Gives the size in bytes, or 0 for raw data. */
unsigned run_size_of_type(ifl_type type);
