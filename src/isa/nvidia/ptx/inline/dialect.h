/* PTX in the templates of asm statements. */
#pragma once

#include "inline/dialect.h"

extern const asm_dialect ptx_asm_dialect;
