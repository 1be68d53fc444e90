/* The registers of a wgmma are in flight until a wait completes its commit group. */
#pragma once

#include "isa/nvidia/common/steps.h"

/* A register of the kernel, as its rows and the name that messages give it. */
typedef struct {
    uint32_t first_row, row_count;
    const char *name;
} nv_register;

/* The items have to last as long as the program. */
typedef struct {
    const nv_register *items;
    uint32_t count;
} nv_registers;

typedef struct {
    nv_registers accumulators;
    nv_registers sources; /* empty if A is in shared memory */
    uint32_t shape;       /* equal for equal shapes */
    const char
        *unfenced; /* the name of one of them that is written since the last fence, or NULL */
} nv_wgmma_issue;

/* Puts a wgmma in the open commit group. */
void nv_add_wgmma_issue(nv_emitter out, const nv_wgmma_issue *issue);

void nv_add_wgmma_fence(nv_emitter out);

/* The counts of a wait are in the instruction's effects. */
void nv_add_wgmma_commit(nv_emitter out);
void nv_add_wgmma_wait(nv_emitter out);

/* For a move that the hardware would not execute: its result is in flight if its source is. */
void nv_add_move_in_flight(nv_emitter out, nv_registers to, nv_registers from);

/* For the machine's touch_in_flight: reports the register if insn may not use it yet. */
void nv_touch_register(run_wave *wave, const run_insn *insn, const nv_register *reg, bool writes);

/* The machine's find_arrival. */
bool nv_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival);

/* For a warp whose last lanes exit. */
void nv_leave_wgmma(run_wave *wave, const run_insn *exit);
