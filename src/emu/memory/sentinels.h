/*
 * Generators give lanes an address far past shared memory, to read zeros or to drop a write. A slip
 * can give such an address too, so it counts as meant only where the code shows that it is.
 */
#pragma once

#include "emu/memory/access.h"

/* Tells whether an address is far enough out to be one. Of those a little below 0, only -1 is. */
bool run_may_be_sentinel(const run_wave *wave, uint32_t address);

/* For the lanes of an access that are out of range. */
bool run_is_sentinel(const run_wave *wave, const run_access *access, const uint32_t *offsets,
                     uint64_t lanes);
