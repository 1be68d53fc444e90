/* The conditions that the matrix instructions put on their addresses, strides and descriptors. */
#pragma once

#include "isa/nvidia/common/steps.h"

/*
 * Reads a source of the step that has to be the same in all lanes, and reports it by this name if
 * it is not. Returns false then, and also if the value is made up or undefined.
 */
bool nv_read_uniform(run_wave *wave, const run_step *step, run_operand source, const char *name,
                     uint64_t *value);

/* For ldmatrix and stmatrix, in which the first 8 lanes for each tile give its rows. */
void nv_add_row_check(nv_emitter out, run_value row_addresses, unsigned tiles);

/* For wmma.load and wmma.store. A line is a row or a column, whichever is contiguous in memory. */
typedef struct {
    run_value address, stride_bytes;
    uint32_t line_bytes;
    bool stores;
} nv_wmma_layout;

void nv_add_layout_check(nv_emitter out, const nv_wmma_layout *layout);
