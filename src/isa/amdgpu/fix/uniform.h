/* Which branches of a routine all waves of a workgroup take alike. */
#pragma once

#include "isa/amdgpu/fix/round.h"

/* Gives an array by instruction, true at each branch that waves may take differently. */
bool *fix_find_divergent_branches(const fix_round *self);
