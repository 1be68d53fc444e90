/* The clock that a warp reads. It is no model of cycles: it only never stands still. */
#pragma once

#include "isa/nvidia/common/steps.h"

/* Advances the clock, and gives the pair of registers that holds it. */
run_value nv_read_clock(run_builder *builder);

void nv_add_sleep(nv_emitter out, run_value nanoseconds);
