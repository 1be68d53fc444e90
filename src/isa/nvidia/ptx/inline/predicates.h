/* What a template's instructions compute, as far as that decides which of its paths can be taken.
 */
#pragma once

#include "inline/code.h"
#include "isa/nvidia/ptx/syntax.h"

/* Lowers the last step if it is a comparison, a move or logic on predicates. */
void ptx_asm_lower_predicate(asm_code *code, const ptx_statement *instruction, arena *memory);
