/* What the cache bits of a memory instruction say of its semantics and scope. */
#pragma once

#include "emu/memory/semantics.h"
#include "isa/amdgpu/decode.h"

/*
 * Where several orderings have the same bits, this gives the widest. It never gives an acquire or
 * a release, which are waits, write-backs and invalidates around a relaxed access.
 */
run_ordering amd_ordering_of(const amd_insn *insn, bool is_atomic);

/* Gives the ordering of a strong access to LDS or GDS. */
run_ordering amd_data_share_ordering(const amd_insn *insn);
