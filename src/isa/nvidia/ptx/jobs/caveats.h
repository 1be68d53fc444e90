/* What a user should know of a PTX kernel's results and checks, though none of it is a fault. */
#pragma once

#include "isa/nvidia/ptx/run/kernel.h"

/* Notes the 0f literals among the initial values of doubles. */
void ptx_note_initial_values(const ptx_program *program, diagnostic_list *results);

/* Counts, among the instructions that a finished run reached, those that call for a caveat. */
ifl_summary ptx_caveats_of_run(const run_launch *launch, const ptx_code *code);
