/* What a launch of a PTX kernel takes, and how it is set up. */
#pragma once

#include "isa/nvidia/ptx/run/kernel.h"
#include "runtime/arguments.h"

run_signature ptx_signature_of(const ptx_code *code, arena *memory);

/* Gives a dry run all of the arguments as one value, and then each pointer among them. */
run_signature ptx_guess_pointers(const ptx_code *code, arena *memory);

/* The block is set already, and the grid counts clusters. */
void ptx_dispatch(run_launch *launch, const ptx_kernel *kernel, uint32_t dynamic_bytes,
                  const run_inputs *arguments);
