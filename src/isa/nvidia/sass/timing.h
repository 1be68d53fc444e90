#pragma once

#include "isa/nvidia/sass/lower.h"
#include "timing/code.h"

timing_code sass_timing_code(const sass_machine *machine, arena *memory);
