/* Follows, in each lane, the tags that provenance.c could not work out. */
#pragma once

#include "isa/nvidia/ptx/run/translate.h"

/* The variable that an address with this base, or a descriptor, has to stay in. */
run_bounds ptx_bounds_of(ptx_translation *self, const ptx_value *base);

/* From ranges.c. Checks the shared ranges that a bulk copy or an operation on an mbarrier names. */
void ptx_check_ranges(ptx_translation *self);

/* These go round an instruction's own steps. The second takes what the first gives. */
nv_address ptx_begin_tags(ptx_translation *self);
void ptx_end_tags(ptx_translation *self, nv_address address);

/* After a copy within local memory. */
void ptx_copy_tags(ptx_translation *self, nv_address to, nv_address from, uint32_t size);
