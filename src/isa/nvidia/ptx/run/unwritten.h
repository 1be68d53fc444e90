/* Registers start undefined. Only those that the graph shows may be read so are given the taint. */
#pragma once

#include "isa/nvidia/ptx/run/translate.h"

/* Taints the kernel's registers, as a warp starts. */
void ptx_taint_unwritten(run_wave *wave, const ptx_routine *routine, uint32_t lanes);

/* Taints a function's registers, each time that it is entered. */
void ptx_add_unwritten_step(ptx_translation *self);
