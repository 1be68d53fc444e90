/* What the driver supplies to a kernel: printf, assert and malloc. Pointers are generic addresses.
 */
#pragma once

#include "isa/nvidia/common/steps.h"

/* Gives how many values the format has taken. */
run_value nv_add_vprintf(nv_emitter out, run_value format, run_value values);

run_value nv_add_malloc(nv_emitter out, run_value size);
void nv_add_free(nv_emitter out, run_value address);

/* These end the run, if any lane executes them. */
void nv_add_trap(nv_emitter out);
void nv_add_failed_assertion(nv_emitter out, run_value condition, run_value file, run_value line);
