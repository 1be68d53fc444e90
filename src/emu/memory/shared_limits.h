/* Accesses past a group's shared memory, or past the bound that a register sets. */
#pragma once

#include "emu/memory/access.h"

/* Reports those, and returns the lanes whose access takes effect. */
uint64_t run_check_shared_limits(run_wave *wave, run_access *access, const uint32_t *offsets,
                                 uint32_t bound);

/* Calls the machine's check_peers, and takes the lanes that reach no block out of the access. */
uint64_t run_check_peers(run_wave *wave, run_access *access, const uint32_t *offsets);

/* The lanes for which an address out of bounds is a fault, and not the outcome of a guess. */
uint64_t run_lanes_sure_to_overrun(const run_wave *wave, const run_access *access);
