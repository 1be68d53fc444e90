/* Decides which dry runs a kernel gets in a check, and which of their findings stand. */
#pragma once

#include "check/check.h"
#include "container/mapping.h"
#include "driver/amdgpu/input.h"

/* Tells whether the options ask for dry runs in this module. */
bool dry_is_wanted(const ifl_options *options, const amd_input *loaded);

/* Adds to the results, and to the summary's counts of shared accesses. */
void dry_check(const ifl_options *options, const amd_input *loaded, const image_mapping *image,
               const amd_routine *kernel, const ir_function *graph, check_results *results,
               ifl_summary *summary);
