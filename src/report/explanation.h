#pragma once

#include "inline/explain.h"

void explanations_write(const asm_explanation *all, size_t count, ifl_format format,
                        ifl_writer writer);
