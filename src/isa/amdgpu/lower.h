/* What lower.c and lower_operands.c share while they turn an instruction into IR. */
#pragma once

#include "isa/amdgpu/machine.h"

typedef struct {
    const amd_insn *from;
    ir_insn *insn;
    ir_operand *operands;
} lowering;

static inline ir_operand *add_operand(lowering *self, uint32_t reg, unsigned count, unsigned access,
                                      uint32_t roles)
{
    if (access & IR_READ && reg != AMD_SCC)
        roles |= reg >= AMD_V0 ? R_VECTOR_SOURCE : R_SCALAR_SOURCE;
    if (access & IR_WRITE && reg != AMD_SCC)
        roles |= reg >= AMD_V0 ? R_VECTOR_RESULT : R_SCALAR_RESULT;
    ir_operand *operand = &self->operands[self->insn->operand_count++];
    *operand = (ir_operand){.reg = reg,
                            .roles = roles,
                            .count = (uint8_t)count,
                            .access = (uint8_t)access,
                            .halves = IR_BOTH_HALVES,
                            .position = IR_IMPLICIT};
    return operand;
}

/* Adds those that the instruction names, and those that its row implies. */
void amd_lower_operands(lowering *self);
