/* What the symbols of a code object say of its variables. */
#pragma once

#include "emu/memory/address_space.h"
#include "isa/amdgpu/program.h"

bool amd_is_variable(const image_symbol *symbol);

/* Gives the region of the code object its list of variables. */
void amd_bound_variables(const image *object, run_region *region, arena *memory);

/* Says which symbols the routine may use that its file does not define, or gives NULL. */
const char *amd_describe_undefined(const image *object, const amd_routine *routine, arena *memory);
