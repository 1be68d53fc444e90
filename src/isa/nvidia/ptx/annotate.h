/* PTX in plain words. */
#pragma once

#include "isa/nvidia/ptx/module.h"

/* Returns the words for each statement from the function's body to its end, or NULL. */
const char **annotate_ptx(const ptx_module *module, const ptx_function *function, arena *memory);
