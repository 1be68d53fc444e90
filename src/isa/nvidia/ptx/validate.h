/* Decides, as ptxas does, whether an instruction's modifiers and operands make a valid form. */
#pragma once

#include "isa/nvidia/ptx/code.h"

typedef struct {
    ptx_error error;
    bool is_malformed;        /* otherwise ptxas may accept it, but the emulator cannot run it */
    uint32_t inert_modifiers; /* a bit for each that has no effect on the emulator */
    uint32_t inert_operands;
    const ptx_operand *single_as_double; /* one for which ptx_is_single_as_double holds */
} ptx_verdict;

ptx_verdict ptx_validate(const ptx_module *module, const ptx_insn *insn, arena *memory);
