/* Tells the roles of a kernel's warps from its bounds checks. */
#pragma once

#include "emu/state.h"

/* The is_of_other_role of an nv_machine. */
bool ptx_is_of_other_role(const run_wave *wave, const run_insn *work, const run_insn *barrier);
