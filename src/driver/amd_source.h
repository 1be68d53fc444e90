/* Prints a module as source, with a label at each symbol and at each branch target. */
#pragma once

#include "driver/load.h"

/* The job's context is an ifl_writer. */
void amd_source_print(job *owner, module *loaded);
