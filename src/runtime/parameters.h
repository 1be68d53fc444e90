/* Decides which parameter each of a launch's arguments is for. */
#pragma once

#include "runtime/launch.h"

/* Sets the launch's signature, and puts its arguments in that order. Names any that are missing. */
bool parameters_bind(kernel_launch *launch, GError **error);

/* After that: the caller's own argument for a name or a number. Gives NULL with an error. */
const ifl_value *parameters_find(kernel_launch *launch, const char *name, GError **error);

/* Such as "out: buffer, n: 4 bytes", in the launch's memory. */
const char *parameters_text(kernel_launch *launch);

/* Such as "argument 1", or "argument 1 (n)" if the launch gives it by that name. */
const char *parameters_label(kernel_launch *launch, size_t position);
