/* The PTX instructions that issue, commit and wait for asynchronous operations. */
#pragma once

#include "isa/nvidia/common/queues.h"
#include "isa/nvidia/ptx/opcode.h"

/*
 * Adds to insn the queues that an instruction joins, the commit groups that it closes, and what it
 * waits for. count is the value of its first operand, which only a wait has use for.
 */
void ptx_lower_async(const ptx_opcode *opcode, uint64_t count, ir_insn *insn);
