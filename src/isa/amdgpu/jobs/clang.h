/* Compiles HIP and OpenCL to code objects with the user's clang. */
#pragma once

#include "job/compiler.h"

extern const source_compiler clang_compiler;
