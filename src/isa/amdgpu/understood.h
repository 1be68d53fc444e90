/* Tells which instructions affect a wait only through their operands, queues and tokens. */
#pragma once

#include "isa/amdgpu/machine.h"

/* It goes by a list of known instructions, so one that is new to the tables is not understood. */
bool amd_is_understood(const ir_insn *insn);
