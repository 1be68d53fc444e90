/* AMD assembly in the templates of asm statements. */
#pragma once

#include "inline/dialect.h"

extern const asm_dialect amd_asm_dialect;
