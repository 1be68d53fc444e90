/* What a user should know of a PTX kernel's results and checks, though none of it is a fault. */
#pragma once

#include "isa/nvidia/ptx/run/kernel.h"

/* Notes the 0f literals among the initial values of doubles: in one module, or with NULL in all. */
void ptx_note_initial_values(const ptx_program *program, const ptx_module *module,
                             diagnostic_list *results);

/* Counts the caveats of an instruction that a run has reached. */
void ptx_count_caveats(const ptx_insn *insn, ifl_summary *caveats);
