/* A PTX kernel as a machine of the emulator. */
#pragma once

#include "emu/state.h"
#include "isa/nvidia/ptx/async.h"
#include "isa/nvidia/ptx/code.h"

enum { PTX_LANES = 32, PTX_MOST_THREADS = 1024, PTX_MOST_SHARED_BYTES = 227 << 10 };

/* Of an H100. */
enum { PTX_PROCESSORS = 132, PTX_WARPS_IN_PROCESSOR = 64, PTX_RESERVED_SHARED_BYTES = 1024 };

/* The registers that come before the kernel's own. Those of three axes take three numbers. */
enum {
    PTX_ACTIVE = 2,  /* the lanes of the path that runs */
    PTX_GUARDED = 4, /* those of them that an instruction's guard lets through */
    PTX_CLOCK = 6,
    PTX_CTAID = 8,
    PTX_NCTAID = 11,
    PTX_NTID = 14,
    PTX_CLUSTERID = 17,
    PTX_NCLUSTERID = 20,
    PTX_CLUSTER_CTAID = 23,
    PTX_CLUSTER_RANK = 26,
    PTX_SHARED_BASE,
    PTX_DYNAMIC_BYTES,
    PTX_WARPID,
    PTX_GRID_WORKSPACE, /* a pair */
    PTX_FIRST_ROW = 32,
    PTX_TID = PTX_FIRST_ROW,
    PTX_CARRY = PTX_TID + 3,
    PTX_FRAME, /* in local memory, of the function that runs */
    PTX_TOP,   /* where the next frame would start */
    /* What each lane brings to a meeting, whom it expects there, and what it takes away. */
    PTX_BROUGHT,
    PTX_MEMBERS = PTX_BROUGHT + 3,
    PTX_TAKEN,
    PTX_FIRST_OWN = PTX_TAKEN + 2,
};

typedef struct {
    run_machine run;
    ir_machine ir;
    const ptx_code *code;
    uint32_t cluster[3];
    bool has_wgmma; /* so a move may have to pass on that a register is in flight */
    bool uses_clusters, uses_grid_workspace;
    bool is_cluster_guessed;
    uint32_t argument_bytes; /* that a load may read with no check; 0 in a dry run */
} ptx_kernel;

/* The own part of a run_launch. */
typedef struct {
    uint32_t dynamic_bytes;
    uint64_t grid_workspace; /* the address that %envreg1 and %envreg2 hold, or 0 */

} ptx_launch;

/* cluster is all zeros if the launch has none. */
void ptx_kernel_init(ptx_kernel *self, const ptx_code *code, const uint32_t cluster[3]);

static inline const ptx_kernel *ptx_kernel_of(const run_wave *wave)
{
    return (const ptx_kernel *)run_machine_of(wave);
}

static inline uint32_t ptx_blocks_in_cluster(const ptx_kernel *self)
{
    return self->cluster[0] * self->cluster[1] * self->cluster[2];
}

/* What keeps an instruction from running. */
typedef struct {
    const ptx_insn *insn;
    ptx_error error;
    bool is_malformed; /* and not merely unknown to the emulator */
} ptx_obstacle;

/*
 * Translates each instruction on trial, and adds notes on its literals to the results. Gives an
 * array of ptx_obstacle, whose text is in the results' memory.
 */
GArray *ptx_find_obstacles(const ptx_code *code, diagnostic_list *results);

/* For a literal of which ptx_is_single_as_double holds. */
void ptx_note_single_as_double(diagnostic_list *results, uint32_t address,
                               const ptx_operand *single);

/* Whether a GPU's result may differ from ours, which is correctly rounded. */
bool ptx_is_approximate(const ptx_insn *insn);
