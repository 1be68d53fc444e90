/* Distances in bytes that are written into the source, and that a new instruction would spoil. */
#pragma once

#include "isa/amdgpu/builds/builds.h"

typedef struct {
    const char *numbered; /* a statement that jumps by a number, in any build; or NULL */
    bool *is_pinned;      /* by line of the listing: it must keep its distance from s_getpc_b64 */
} fix_distances;

fix_distances distances_read(const amd_builds *builds, arena *memory);
