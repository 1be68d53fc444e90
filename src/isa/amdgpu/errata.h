/* The quirks of single processors, which the hazard table cannot express. */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/program.h"

/* Comes after check_function. What is not modelled is reported as unchecked where it is met. */
void amd_check_errata(checker *check, const ir_code *code, const amd_routine *routine);
