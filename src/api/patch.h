/* Edits one kernel of a binary. Nothing is given back that cannot be read again. */
#pragma once

#include "isa/amdgpu/patch.h"

#include <inflight/inflight.h>

typedef bool (*kernel_editor)(void *context, const amd_routine *kernel, GByteArray *file,
                              GError **error);

/* edited is NULL on failure. */
ifl_report *patch_kernel(const ifl_input *input, const ifl_options *options, kernel_editor edit,
                         void *context, GByteArray **edited);
