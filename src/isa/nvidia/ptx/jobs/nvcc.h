/* Compiles CUDA to PTX with the user's nvcc. */
#pragma once

#include "job/compiler.h"

extern const source_compiler nvcc_compiler;

GBytes *nvcc_make_ptx(const job *owner, const kernel_source *source, GError **error);
