#pragma once

#include "isa/nvidia/sass/lower.h"

/* Each instruction has its offset and its control fields; annotated, it and those are in words. */
void sass_print(GString *out, const sass_machine *machine, bool annotates);
