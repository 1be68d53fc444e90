/* The places in one function at which a repair may put an instruction. */
#pragma once

#include "diag/edit.h"
#include "isa/nvidia/ptx/code.h"

/* Where the threads of a warp, a block or a cluster may part. Both arrays are by position. */
typedef struct {
    bool *may_diverge;       /* a branch that they may take differently */
    bool *is_in_uneven_loop; /* one that some may leave before others */
} ptx_divergence;

/*
 * Positions number the instructions that can run, from 0, so that each comes after all that lead to
 * it other than round a loop. That need not be the order of the text.
 */
typedef struct {
    ptx_code code;
    ptx_insn **insns; /* by position */
    uint32_t *joins;  /* by position: where the paths from that instruction have reconverged */
    ptx_divergence within[EDIT_SCOPE_DEVICE]; /* by scope */
    uint32_t count;
    uint32_t first_rank;
} ptx_flow;

#define PTX_NO_POSITION UINT32_MAX

/* The function must have a body. One that does not link has no positions. */
ptx_flow *ptx_flow_new(const ptx_program *program, const ptx_function *function);
void ptx_flow_free(void *flow);

/* Gives PTX_NO_POSITION for an address in another function. */
uint32_t ptx_flow_position(const ptx_flow *self, uint32_t address);

/* The positions that can come after one, in turn. Gives PTX_NO_POSITION past the last. */
uint32_t ptx_flow_successor(const ptx_flow *self, uint32_t position, uint32_t number);

/* Tells whether it makes warps wait for one another. */
bool ptx_is_block_barrier(const ptx_insn *insn);

/* Tells whether the code is wrong unless all threads of the scope come by this together. */
bool ptx_needs_every_thread(const ptx_insn *insn, edit_scope scope);

/* Moves up out of each stretch that a branch may skip for only some threads of the scope. */
uint32_t ptx_flow_convergent(const ptx_flow *self, uint32_t position, edit_scope scope);

/* Likewise moves down, from the next position. Gives PTX_NO_POSITION if they never meet again. */
uint32_t ptx_flow_reconverged(const ptx_flow *self, uint32_t position, edit_scope scope);

/* The first position after one that is on every path to later, and in no loop that lacks later. */
uint32_t ptx_flow_on_way_to(const ptx_flow *self, uint32_t position, uint32_t later);

/*
 * Gives a statement that all threads come by before the outermost loop that has the later position
 * and not the earlier one; or NULL if there is no such loop.
 */
const ptx_statement *ptx_flow_before_loop(const ptx_flow *self, uint32_t earlier, uint32_t later);
