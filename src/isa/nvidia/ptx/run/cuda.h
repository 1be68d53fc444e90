/* Runs a launch on a real GPU, through the CUDA driver, which is loaded only then. */
#pragma once

#include "runtime/arguments.h"

/* The launch has to be dispatched already. This changes the host's buffers in place. */
bool ptx_run_on_cuda(kernel_launch *launch, const char *ptx, const uint32_t cluster[3],
                     GError **error);
