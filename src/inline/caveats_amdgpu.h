/* Where an AMD template has something that only a check of the compiled code can judge. */
#pragma once

#include "amdgpu/text.h"
#include "inline/code.h"

/* insns has one for each step. Gives a clause for the first such place, or NULL. */
const char *asm_find_caveat(const asm_code *code, const amd_text_insn *insns, uint32_t isas,
                            arena *memory);
