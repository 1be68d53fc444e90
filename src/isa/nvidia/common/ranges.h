/*
 * Bulk copies, mbarriers and matrix loads reach shared memory in their own ways. These check that
 * the range which a thread names lies in the variable that its address is derived from.
 */
#pragma once

#include "isa/nvidia/common/access.h"
#include "isa/nvidia/common/tensor_map.h"

/* Only the first lane_count lanes have an address. */
void nv_add_range_check(nv_emitter out, run_access_kind kind, nv_address address, run_value bytes,
                        unsigned lane_count);

/* For the step of a tensor copy, whose first source is the shared address of the box. */
void nv_check_box(run_wave *wave, const run_step *step, unsigned lane, run_bounds bounds,
                  bool to_shared, const nv_tensor_map *map);
