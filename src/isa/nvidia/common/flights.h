/* The registers of a wgmma are in flight until a wait completes its commit group. */
#pragma once

#include "isa/nvidia/common/steps.h"

enum { NV_WARPS_IN_WARPGROUP = 4 };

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

/* Puts a wgmma in the open commit group. sources is empty if A is in shared memory. */
void nv_add_wgmma_issue(nv_emitter out, nv_registers accumulators, nv_registers sources);

/* The counts of a wait are in the instruction's effects. */
void nv_add_wgmma_commit(nv_emitter out);
void nv_add_wgmma_wait(nv_emitter out);

/* For a move that the hardware would not execute: its result is in flight if its source is. */
void nv_add_move_in_flight(nv_emitter out, nv_registers to, nv_registers from);

/* For the machine's touch_in_flight: reports the register if insn may not use it yet. */
void nv_touch_register(run_wave *wave, const run_insn *insn, const nv_register *reg, bool writes);

/* The machine's find_arrival. */
bool nv_find_arrival(run_wave *wave, uint32_t reg, run_arrival *arrival);

/* Lets the other warps of the warpgroup try their wait again, as one commits or exits. */
void nv_wake_warpgroup(run_wave *wave);
