/* Accesses to the shared memory of a peer, which is another block of the cluster. */
#pragma once

#include "emu/memory/access.h"
#include "isa/nvidia/common/warp.h"

/* The check_peers of a run_machine. */
uint64_t nv_check_peers(run_wave *wave, run_access *access, const uint32_t *offsets);

/* For an operation on an mbarrier. Returns false if the cluster has no such block. */
bool nv_check_peer_mbarrier(run_wave *wave, const run_insn *insn, unsigned lane, uint32_t address);

/* For a warp whose last lane exits. The cluster's last warp checks that no block left too soon. */
void nv_leave_cluster(run_wave *wave, const run_insn *exit);
