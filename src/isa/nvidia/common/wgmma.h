/* wgmma, the MMA of a warpgroup. */
#pragma once

#include "isa/nvidia/common/flights.h"
#include "isa/nvidia/common/fragments.h"

enum { NV_WGMMA_A_REGISTERS = 4 };

typedef struct {
    run_mma mma; /* with only the types of A, B and D, saturates and counts_differences set */
    nv_shape shape;
    nv_registers accumulators;
    /* A is in registers, or else is in shared memory and has a descriptor, as B always has. */
    nv_registers a_registers; /* those of a_values that are no constants */
    run_value a_values[NV_WGMMA_A_REGISTERS];
    run_value a_descriptor, b_descriptor;
    run_bounds a_bounds, b_bounds;
    run_value scale_d; /* a predicate; if it is false, the accumulators start from 0 */
    bool is_a_transposed, is_b_transposed;
    bool is_negated;
    const char *unfenced; /* as in nv_wgmma_issue */
} nv_wgmma;

/* Whether there is a wgmma of this shape and these types. */
bool nv_wgmma_exists(const nv_wgmma *self);

static inline unsigned nv_accumulator_count(const nv_wgmma *self)
{
    return self->shape.columns * self->mma.d.bits / 64;
}

/* This follows nv_converge_warpgroup. */
void nv_add_wgmma(nv_emitter out, const nv_wgmma *self);
