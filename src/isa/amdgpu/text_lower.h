/* Stands in for the decoder where an instruction is known only as text, with no assembler. */
#pragma once

#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/text.h"

/*
 * Operands are registers or numbers. A register may stand for the first of a range, whose length
 * then follows from the instruction. Where a branch leads is left to the caller. second is the
 * other half of a dual instruction, or NULL.
 */
amd_insn amd_text_decode(const amd_text_insn *text, const amd_text_insn *second,
                         const amd_machine *machine);

/* How many registers a word of the instruction takes, in a wave of 64 lanes. */
unsigned amd_text_width(const amd_text_insn *text, const amd_word *word);

/* Reads "v4", "s[2:3]" or "vcc". count is 0 where the text gives only the first register. */
bool amd_text_register(const char *text, uint32_t *first, unsigned *count);

bool amd_text_is_dpp(const amd_text_insn *text);
