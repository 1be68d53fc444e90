/* Issues the steps of several warps, cycle by cycle. */
#pragma once

#include "timing/path.h"

typedef struct {
    const timing_gpu *gpu;
    const timing_code *code;
    ifl_memory memory;
} timing_model;

/* Fills in the times of each step. */
void timing_simulate(const timing_model *model, timing_path *paths, unsigned warps, unsigned seed,
                     arena *memory);

/* For how long a step occupies its pipe, its unit and the path to L2. */
typedef struct {
    double pipe, unit, l2;
} timing_cost;

timing_cost timing_cost_of(const timing_model *model, const timing_step *step);

/* The level that serves an access to memory off the chip. */
ifl_memory timing_level_of(const timing_model *model, const timing_insn *insn);
