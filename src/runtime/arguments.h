/* Lays out a kernel's arguments: those that the user gives, or made-up ones for a dry run. */
#pragma once

#include "runtime/launch.h"

enum { RUN_MOST_ARGUMENT_BYTES = 1 << 20, RUN_MAP_BYTES = 128 };

run_inputs run_inputs_new(uint32_t size, arena *memory);

/* Writes what lies inside. A guess is the same in each trial of a dry run. */
void run_inputs_put(run_inputs *self, uint64_t offset, uint64_t value, size_t size,
                    bool is_guessed);

/* The kernel's signature, less any padding that the launch has left out. */
run_signature run_signature_for(kernel_launch *launch);

/* Fills in the launch's arguments and pointers, and adds the shared memory that they ask for. */
bool run_place_arguments(kernel_launch *launch, GError **error);

/* Tells whether the kernel has an argument for shared memory, whose size the launch decides. */
bool run_guess_arguments(run_launch *launch, const run_signature *signature, run_inputs *placed);
