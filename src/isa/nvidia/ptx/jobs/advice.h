/* Words the advice on a missing order for the language that the user wrote: PTX, or CUDA. */
#pragma once

#include "diag/diagnostic.h"
#include "isa/nvidia/ptx/jobs/input.h"

/* Gives a copy of the diagnostic, in which only the advice may differ. */
diagnostic ptx_with_advice(const ptx_program *program, const diagnostic *diag, arena *memory);
