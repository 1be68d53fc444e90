/* The instructions whose every bearing on a wait is in their operands, queues and tokens. */
#pragma once

#include "isa/amdgpu/machine.h"

/* This is a list of what is allowed, so an instruction that is new to the tables is not. */
bool amd_is_understood(const ir_insn *insn);
