/* Accesses past a group's shared memory, or past the bound that a register sets. */
#pragma once

#include "run/memory/access.h"

/* Reports those, and returns the lanes whose access takes effect. */
uint64_t run_check_shared_limits(run_wave *wave, run_access *access, const uint32_t *offsets,
                                 uint32_t bound);
