/* Runs a launch on a real GPU, through the CUDA driver, which is loaded only then. */
#pragma once

#include "runtime/arguments.h"

typedef struct {
    const char *ptx, *name;
    uint32_t cluster[3]; /* ones if there is none */
    uint32_t dynamic_bytes;
    const run_inputs *arguments;
    const run_signature *signature;
} run_cuda_kernel;

/* Takes the shape and the buffers from the launch, and changes the buffers in place. */
bool run_on_cuda(run_launch *launch, const run_cuda_kernel *kernel, GError **error);
