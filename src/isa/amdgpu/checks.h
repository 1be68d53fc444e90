/* The static checks of AMD code, whether it comes from a file or from an asm statement. */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/program.h"

/* Runs all that need only the function's graph. may_have_lds is false if it is known to have none.
 */
void amd_check_function(checker *check, const amd_routine *routine, bool may_have_lds);
