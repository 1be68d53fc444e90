/* Constant expressions, by section 4.5 of the PTX manual and, where they differ, by ptxas. */
#pragma once

#include "isa/nvidia/ptx/syntax.h"

static inline bool ptx_is_constant(const ptx_operand *operand)
{
    return operand->kind < PTX_NAME;
}

/* The bits of a number that is written where a value of this type is wanted. */
uint64_t ptx_number_as(const ptx_operand *number, const ptx_type *type);

/* These change their first operand, and give NULL or what is wrong. */
const char *ptx_fold_prefix(ptx_operand *number, char sign);
const char *ptx_fold_infix(ptx_operand *left, const char *sign, const ptx_operand *right);
