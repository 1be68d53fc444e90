/* The checks of gfx10 and later that no row of the hazard table can express. */
#pragma once

#include "analysis/check.h"

/* From faulty_forms.c. Finds single instructions that this processor gets wrong. */
void amd_check_faulty_forms(checker *check, const ir_code *code);

/* From freed_scratch.c. */
void amd_check_freed_scratch(checker *check);
