/* How the matrices of mma, wmma and wgmma lie in the registers of a warp, and how they are summed.
 */
#pragma once

#include "emu/matrix.h"
#include "isa/nvidia/common/access.h"

typedef enum { NV_MMA, NV_WMMA, NV_WGMMA } nv_mma_kind;
typedef enum { NV_MATRIX_A, NV_MATRIX_B, NV_ACCUMULATOR } nv_matrix_role;

/* M, N and K. */
typedef struct {
    unsigned rows, columns, depth;
} nv_shape;

/* The outer index is the row of A and of an accumulator, and the column of B. */
typedef struct {
    nv_mma_kind kind;
    nv_matrix_role role;
    unsigned outer, inner;
} nv_fragment;

nv_fragment nv_fragment_of(nv_mma_kind kind, nv_matrix_role role, nv_shape shape);

/*
 * A fragment is made of tiles. Each has 8 along the outer index, four lanes to each, and along the
 * inner index as many as those lanes hold in one register; in an accumulator, two to a lane. The
 * tiles of one inner range come first. The matrix has its type of element already. Returns how many
 * words each lane holds, or 0 if there is no such fragment.
 */
unsigned nv_lay_out(run_builder *builder, run_matrix *matrix, nv_fragment fragment);

/* Whether rows and columns change places in the layout, as in the accumulators of wmma's m8n32k16.
 */
bool nv_is_transposed(nv_fragment fragment);

/* Fills in how an H100 adds up, and adds the MMA. Its matrices are in temporaries. */
void nv_add_mma(run_builder *builder, nv_mma_kind kind, run_mma *mma);

/*
 * For ldmatrix, stmatrix and movmatrix. A tile is 8 by 8 elements of 16 bits, of which each lane
 * has two. Lanes 8 * index to 8 * index + 7 give the shared addresses of its rows.
 */
run_value nv_transpose_tile(run_builder *builder, run_value tile);
run_value nv_load_tile(nv_emitter out, run_value row_addresses, unsigned index);
void nv_store_tile(nv_emitter out, run_value row_addresses, unsigned index, run_value tile);
