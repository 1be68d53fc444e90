/* A PTX kernel as a machine of the emulator. */
#pragma once

#include "isa/nvidia/common/machine.h"
#include "isa/nvidia/ptx/code.h"

/* The rows that come between the machine's and the kernel's own. */
enum {
    PTX_CARRY = NV_FIRST_FREE_ROW,
    PTX_FRAME, /* in local memory, of the function that runs */
    PTX_TOP,   /* where the next frame would start */
    PTX_FIRST_OWN,
};

typedef struct {
    nv_machine machine;
    const ptx_code *code;
    bool uses_clusters;
    uint32_t argument_bytes; /* that a load may read with no check; 0 in a dry run */
} ptx_kernel;

/* cluster is all zeros if the launch has none. */
void ptx_kernel_init(ptx_kernel *self, const ptx_code *code, const uint32_t cluster[3]);

static inline const ptx_kernel *ptx_kernel_of(const run_wave *wave)
{
    return (const ptx_kernel *)run_machine_of(wave);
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

/* Adds the note on a literal of which ptx_is_single_as_double holds. */
void ptx_note_single_as_double(diagnostic_list *results, uint32_t address,
                               const ptx_operand *single);

/* Whether a GPU's result may differ from ours, which is correctly rounded. */
bool ptx_is_approximate(const ptx_insn *insn);
