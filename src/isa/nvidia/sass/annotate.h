/* SASS in plain words. */
#pragma once

#include "isa/nvidia/sass/lower.h"

/* Returns the words for each of the function's instructions. */
const char **annotate_sass(const sass_machine *machine, arena *memory);
