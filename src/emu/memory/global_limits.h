/* Accesses that leave their allocation. */
#pragma once

#include "emu/memory/access.h"

/* The offset from which the region allows an access of this kind. */
static inline uint64_t run_first_allowed(const run_region *region, const run_operation *operation)
{
    return operation->kind == RUN_LOAD ? region->first_valid : region->first_writable;
}

/* Those of the access's lanes that the region allows. */
uint64_t run_lanes_within(const run_wave *wave, const run_access *access, const run_region *region,
                          uint32_t high, const uint32_t *low);

void run_report_outside(run_wave *wave, const run_access *access, uint32_t high,
                        const uint32_t *low, uint64_t lanes);

/* For a free of an address at which no live block starts. */
void run_report_bad_free(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address);
