/* TMA: copies of one box of a tensor, between global and shared memory. */
#pragma once

#include "isa/nvidia/common/bulk.h"
#include "isa/nvidia/common/ranges.h"
#include "isa/nvidia/common/tensor_map.h"

typedef struct {
    nv_bulk_form form;
    run_bounds box_bounds;
    uint32_t dimensions;
    uint32_t coordinates; /* the first of their rows */
    /*
     * The type of a reduction is in the map, so it has a formula for each ifl_element, or NULL for
     * one that does not allow it.
     */
    bool reduces;
    const run_term *formulas[NV_ELEMENT_TYPES];
} nv_tensor_copy;

/* The box has a shared address, and the map a generic one. */
void nv_add_tensor_copy(nv_emitter out, const nv_tensor_copy *copy, run_value box, run_value map);
