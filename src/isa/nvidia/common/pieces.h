/* Accesses that a step makes by itself, at addresses that it works out. */
#pragma once

#include "emu/memory/access.h"
#include "isa/nvidia/common/warp.h"

/* Up to 32 pieces of memory, each of the operation's size, with their data in rows. */
typedef struct {
    uint64_t lanes;
    uint64_t addresses[NV_LANES]; /* generic */
    _Alignas(64) uint32_t rows[RUN_MOST_ROWS * NV_LANES];
    run_taint taints[RUN_MOST_ROWS];
    bool is_tainted;
    uint64_t unresolved;
    uint32_t signal, issuer;
} nv_pieces;

static inline uint64_t nv_generic(uint32_t shared_address)
{
    return run_address_of(RUN_SHARED_REGION) + shared_address;
}

/* A load fills the rows and the taints; a store or an atomic takes them. False if the run has
 * failed. */
bool nv_access_pieces(run_wave *wave, const run_insn *insn, const run_operation *operation,
                      nv_pieces *pieces);

/* Reads up to 8 bytes for one lane, which count as 0 where there is no memory. Unless use is NULL,
 * an undefined value is reported with it, as by run_taint_use. */
uint64_t nv_peek(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address,
                 unsigned bytes, const char *use);
