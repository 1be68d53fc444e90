/* AMD code in plain words. */
#pragma once

#include "isa/amdgpu/program.h"

/*
 * Returns, at (address - start) / 4, the words for the instruction there, or NULL. Where a kernel
 * begins at start, the registers that it is launched with are known.
 */
const char **annotate_amd(const amd_program *program, const amd_decoder *decoder, uint32_t start,
                          uint32_t end, arena *memory);
