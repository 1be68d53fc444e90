/* Lays out a kernel's arguments, at the offsets that its signature gives. */
#pragma once

#include "runtime/launch.h"

/*
 * Fills in the launch's arguments, variables and pointers, and adds the shared memory that the
 * arguments ask for.
 */
bool run_place_arguments(kernel_launch *launch, GError **error);
