/*
 * An NVIDIA GPU as a machine of the emulator. A front end embeds an nv_machine, and translates each
 * instruction into a description for one of the nv_add_ functions of this folder.
 */
#pragma once

#include "emu/state.h"
#include "isa/nvidia/common/queues.h"
#include "runtime/arguments.h"

enum { NV_LANES = 32, NV_MOST_THREADS = 1024, NV_MOST_SHARED_BYTES = 227 << 10 };

/* These are the figures of an H100. */
enum { NV_PROCESSORS = 132, NV_WARPS_IN_PROCESSOR = 64, NV_RESERVED_SHARED_BYTES = 1024 };

/* The system software uses so many of the reserved bytes, which start as zeros. */
enum { NV_RESERVED_BYTES_IN_USE = 288 };

/* The largest rank of a block that a shared address can hold. */
enum { NV_LAST_RANK = UINT32_MAX / RUN_BLOCK_STRIDE };

/* The registers that come before the front end's own. Those of three axes take three numbers. */
enum {
    NV_ACTIVE = 2,  /* the lanes of the path that runs */
    NV_GUARDED = 4, /* those of them that an instruction's guard lets through */
    NV_CLOCK = 6,
    NV_CTAID = 8,
    NV_NCTAID = 11,
    NV_NTID = 14,
    NV_CLUSTERID = 17,
    NV_NCLUSTERID = 20,
    NV_CLUSTER_CTAID = 23,
    NV_CLUSTER_RANK = 26,
    NV_SHARED_BASE,
    NV_DYNAMIC_BYTES,
    NV_WARPID,
    NV_GRID_WORKSPACE, /* a pair */
    NV_FIRST_ROW = 32, /* from here on, a register has a word for each lane */
    NV_TID = NV_FIRST_ROW,
    /* The operands and results of a collective instruction, whose lanes may come at different
       times. */
    NV_COLLECTIVE_IN = NV_TID + 3,
    NV_MEMBER_MASK = NV_COLLECTIVE_IN + 3,
    NV_COLLECTIVE_OUT,
    NV_FIRST_FREE_ROW = NV_COLLECTIVE_OUT + 2,
};

typedef struct {
    run_machine run;
    ir_machine ir;
    uint32_t cluster[3];
    bool has_cluster; /* the launch names one, if only of one block */
                      /* The front end sets these, from what it finds in the kernel. */
    bool has_wgmma;
    bool needs_converged_members; /* the code is for a GPU from before sm_70 */
    uint32_t starting_registers;  /* of each thread, at most; 0 if setmaxnreg has no effect */
    bool uses_grid_workspace;
    bool is_cluster_guessed; /* in a dry run, the kernel needs clusters and does not give their size
                              */
    /* Whether an instruction may be given an address in the shared memory of another block. */
    bool (*reaches_peers)(const run_wave *wave, const run_insn *insn);
    /* Whether a warp that did this work is kept from the barrier by its role. It may be NULL. */
    bool (*is_of_other_role)(const run_wave *wave, const run_insn *work, const run_insn *barrier);
    bool uses_reserved_shared;
    run_scope map_release_scope; /* of the widest fence that releases a tensor map, if it has one */
} nv_machine;

/* The own part of a run_launch. */
typedef struct {
    uint32_t dynamic_bytes;
    uint64_t grid_workspace; /* the address of a cooperative launch's grid barrier, or 0 */
} nv_launch;

/*
 * cluster is all zeros if the launch has none. The front end then sets translate and
 * touch_in_flight in run, and the number of registers, their names and the mnemonics in ir.
 */
void nv_machine_init(nv_machine *self, const uint32_t cluster[3]);

/* The launch's block is set already, and its grid counts clusters. The bytes are of shared memory.
 */
void nv_dispatch(run_launch *launch, const nv_machine *machine, uint32_t static_bytes,
                 uint32_t dynamic_bytes, const run_inputs *arguments);

static inline const nv_machine *nv_machine_of(const run_wave *wave)
{
    return (const nv_machine *)run_machine_of(wave);
}

static inline uint32_t nv_blocks_in_cluster(const nv_machine *self)
{
    return self->cluster[0] * self->cluster[1] * self->cluster[2];
}
