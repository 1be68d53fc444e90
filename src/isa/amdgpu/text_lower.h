/* Gives the effects of an instruction that is known only as text, with no assembler. */
#pragma once

#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/text.h"

/*
 * Operands are registers or numbers. A register may stand for the first of a range, whose length
 * then follows from the instruction. Where a branch leads is left to the caller.
 */
void amd_text_lower(const amd_text_insn *text, const amd_machine *machine, ir_insn *insn,
                    ir_operand operands[IR_MAX_OPERANDS]);

/* How many registers a word of the instruction takes, in a wave of 64 lanes. */
unsigned amd_text_width(const amd_text_insn *text, const amd_word *word);

/* Reads "v4", "s[2:3]" or "vcc". count is 0 where the text gives only the first register. */
bool amd_text_register(const char *text, uint32_t *first, unsigned *count);

bool amd_text_is_dpp(const amd_text_insn *text);
