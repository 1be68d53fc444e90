/* Which AMD targets a statement may be built for. */
#pragma once

#include "inline/statement.h"
#include "isa/amdgpu/text.h"

/* Those that no #if round the statement rules out by a macro such as __gfx942__. */
uint32_t asm_isas_under_conditions(const asm_statement *statement);

/* Those that have the instruction's modifiers. */
uint32_t asm_isas_with_modifiers(const amd_text_insn *insn);

amd_target asm_target_for(unsigned isa);

/* As in "gfx900 to gfx908 and gfx950". */
const char *asm_spell_isas(uint32_t isas, arena *memory);
