/* Decides whether ptxas would take the template of an asm statement. */
#pragma once

#include "isa/nvidia/ptx/syntax.h"

/* What the compiler puts in place of %0. With neither a type nor a number, that is not known. */
typedef struct {
    const ptx_type *type; /* of a register */
    bool is_number, is_known;
    uint64_t value;
} ptx_template_operand;

typedef struct {
    const char *message; /* NULL if nothing is seen to be wrong */
    uint32_t offset;
    bool is_syntax;
    bool is_opcode; /* its modifiers make no form that the tables know */
} ptx_refusal;

/*
 * Gives the first fault. An instruction is passed over if it has a name that another statement may
 * declare, or may be newer than the tables. The numbers are written into parsed.
 */
ptx_refusal ptx_check_template(const char *text, ptx_text *parsed,
                               const ptx_template_operand *operands, size_t count, arena *memory);
