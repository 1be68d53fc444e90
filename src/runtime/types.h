/* Compares the types of a launch's arguments with those that the kernel declares. */
#pragma once

#include "runtime/arguments.h"

/* What is raw, or has a declared type that we do not know, passes. */
bool run_check_types(const run_signature *signature, const ifl_launch *given, GError **error);

/* In bytes; 0 for raw bytes. */
unsigned run_size_of_type(ifl_type type);
