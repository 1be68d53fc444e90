/* Lets the installed assembler take what a newer compiler, such as Triton's, writes. */
#pragma once

#include "isa/amdgpu/source/trace.h"
#include "isa/amdgpu/target.h"

/* Rewrites such lines into ones that assemble. */
void newer_adapt(listing *source, amd_target target);

/* Makes the assembled code what the original lines said. */
void newer_restore(const trace *origins, image *object);
