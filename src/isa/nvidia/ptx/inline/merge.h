/* Writes several PTX statements as one. */
#pragma once

#include "inline/code.h"

/* Returns NULL if the result would be too long to help, or the statements are not plain arithmetic.
 */
const char *ptx_asm_merge(const asm_code *const *codes, size_t count, arena *memory);
