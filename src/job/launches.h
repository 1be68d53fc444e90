/* Takes the launches that stand in CUDA or HIP source to the dry run. */
#pragma once

#include "analysis/dry/sizes.h"
#include "cxx/launches.h"
#include "job/compiler.h"

/*
 * symbols are those of all the source's kernels. Gives NULL if the source shows no launch or
 * --block stands in for them, and otherwise a finder for launches_free.
 */
cxx_launch_finder *launches_find(const job *owner, const kernel_source *source,
                                 const GPtrArray *symbols);
void launches_free(cxx_launch_finder *finder);

/* finder may be NULL. The result lasts as long as it does. */
cxx_launches launches_of(cxx_launch_finder *finder, const char *symbol);

dry_launches launches_for_dry_run(const cxx_launches *written, const ifl_argument *parameters,
                                  size_t count, arena *memory);
