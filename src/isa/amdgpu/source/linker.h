/* Makes an assembled object loadable, with the user's ld.lld. */
#pragma once

#include "isa/amdgpu/source/trace.h"

/* A symbol of this name and a section's gives that section's address, counted from any one base. */
#define LINKER_ADDRESS_PREFIX "inflight.address"

/* opened is the image of the bytes, and origins its trace. */
GBytes *linker_run(const image *opened, const uint8_t *bytes, size_t size, const trace *origins,
                   GError **error);
