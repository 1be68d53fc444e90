/* Decides which of a job's modules are linked with each other. */
#pragma once

#include "isa/nvidia/ptx/jobs/input.h"

/* Gives an array of arrays of ptx_input, one for each program. Each input is in one of them. */
GPtrArray *ptx_group_inputs(ptx_input *const *inputs, size_t count);

/* Links such a group. The program has to be freed after a failure too. */
bool ptx_link_inputs(ptx_program *program, const GPtrArray *group, GError **error);
