/* What the runtime sets up for a launch: hidden arguments, the dispatch packet, LDS and scratch. */
#pragma once

#include "isa/amdgpu/mapping.h"
#include "isa/amdgpu/run/kernel.h"
#include "runtime/arguments.h"

enum { AMD_QUEUE_OFFSET = 256 }; /* in the packet's region */

enum { AMD_MOST_THREADS = 1024 };

/* The explicit arguments, or none if the kernel has no metadata. */
run_signature amd_signature_of(const amd_routine *routine, arena *memory);

uint32_t amd_most_shared_bytes(const amd_routine *routine);

/*
 * For a launch with its grid and block, and arguments that have their explicit part. Sets the rest
 * and the regions. What a dry run has to make up is marked in the arguments and the packet.
 */
void amd_dispatch(run_launch *launch, uint32_t dynamic_shared, run_inputs *arguments,
                  run_inputs *packet);

enum { AMD_GDS_BYTES = 1 << 16 };

/* Does the same for a dry run. That has no device, so the code object and GDS belong to the launch.
 */
void amd_dispatch_dry(run_launch *launch, const image_mapping *image, uint32_t dynamic_shared,
                      run_inputs *arguments, run_inputs *packet);
