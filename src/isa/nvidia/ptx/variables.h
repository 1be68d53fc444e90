#pragma once

#include "isa/nvidia/ptx/code.h"

/*
 * Which instructions may reach a variable or a parameter, and through which addresses. Gives what
 * ptxas would refuse in one whose operands have the right number and shape.
 */
ptx_error ptx_check_variable_uses(const ptx_module *module, const ptx_insn *insn, arena *memory);
