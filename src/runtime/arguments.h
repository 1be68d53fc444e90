/* Lays out a kernel's arguments, as the user gives them. */
#pragma once

#include "runtime/launch.h"

enum { RUN_MAP_BYTES = 128 };

/* The kernel's signature, less any padding that the launch has left out. */
run_signature run_signature_for(kernel_launch *launch);

/* Fills in the launch's arguments and pointers, and adds the shared memory that they ask for. */
bool run_place_arguments(kernel_launch *launch, GError **error);
