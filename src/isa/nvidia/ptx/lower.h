/* PTX as the analyses see it. */
#pragma once

#include "isa/nvidia/ptx/code.h"

/* The carry flag is a routine's first register. Its declared ones follow, in the order of code's.
 */
enum { PTX_CARRY_FLAG, PTX_FIRST_VIRTUAL };

typedef struct {
    ir_machine ir; /* first, so that its callbacks lead back here */
    ir_entry entry;
    const ptx_code *code;
    uint32_t first_register;
} ptx_machine;

/* Gives each routine its graph, and its unwritten registers. Instructions may still be malformed.
 */
void ptx_lower(ptx_code *code);

static inline const ptx_register *ptx_register_of(const ir_machine *machine, uint32_t reg)
{
    const ptx_machine *own = (const ptx_machine *)machine;
    return &own->code->registers.items[own->first_register + reg - PTX_FIRST_VIRTUAL];
}

static inline const char *ptx_register_name(const ir_machine *machine, uint32_t reg)
{
    return reg == PTX_CARRY_FLAG ? "the carry flag" : ptx_register_of(machine, reg)->name;
}
