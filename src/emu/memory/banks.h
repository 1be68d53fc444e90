/* Counts the bank conflicts of shared accesses. */
#pragma once

#include "emu/memory/access.h"

void run_check_banks(run_wave *wave, const run_access *access, const uint32_t *offsets,
                     uint64_t lanes);
