/* How the matrices of mma, wmma and wgmma lie in the registers of a warp. */
#pragma once

#include "emu/matrix.h"
#include "isa/nvidia/ptx/run/paths.h"

typedef struct {
    unsigned rows, columns, depth;
} ptx_shape;

typedef enum { PTX_MATRIX_A, PTX_MATRIX_B, PTX_MATRIX_SUM } ptx_matrix_role;

/* From the word such as m16n8k16, or zeros. */
ptx_shape ptx_shape_of(ptx_translation *self);

/* Sets the kind and size of the elements. Returns false for a type that no matrix has. */
bool ptx_set_element(ptx_translation *self, run_matrix *matrix, const ptx_type *type);

/*
 * A fragment is made of tiles. Each has 8 along the outer index, four lanes to each, and along the
 * inner index as many as those lanes hold in one register; in a sum, two to a lane. The tiles of
 * one inner range come first. Returns how many words each lane holds.
 */
unsigned ptx_lay_out(ptx_translation *self, run_matrix *matrix, ptx_matrix_role role,
                     unsigned outer, unsigned inner);

/* Copies between the registers of an operand and consecutive temporaries. */
uint32_t ptx_stage(ptx_translation *self, const ptx_value *registers, unsigned words,
                   unsigned bits);
void ptx_unstage(ptx_translation *self, const ptx_value *registers, uint32_t first, unsigned words,
                 unsigned bits);

/* Fills in how the H100 adds up, and adds the MMA. */
void ptx_add_wgmma(ptx_translation *self, run_mma *mma);

/* From flights.c. The registers stay in flight until a wait completes the open commit group. */
void ptx_mark_in_flight(ptx_translation *self, const ptx_value *accumulators, const ptx_value *a);
void ptx_add_wgmma_commit(ptx_translation *self);
void ptx_add_wgmma_wait(ptx_translation *self);

/* Whether rows and columns change places in the layout, as in the sums of wmma's m8n32k16. */
bool ptx_is_turned(ptx_matrix_role role, unsigned outer, unsigned inner);
