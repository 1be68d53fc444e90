/* What a kernel's source tells, and its compiled code does not. The first call runs a compiler. */
#pragma once

#include "runtime/launch.h"

/* The kernel's parameters, with the names that its source gives them, if it has any. */
const ifl_argument *source_parameters(const kernel_launch *launch);

/* The declared type of the variable or of its elements, or NULL. */
const char *source_variable_type(const kernel_launch *launch, const executable_variable *variable);
