/* What a kernel makes of the numbers of its threads and blocks, which hints at its launch. */
#pragma once

#include "isa/nvidia/ptx/code.h"

/* How many of a thread's ids the code may read. */
unsigned ptx_axes_read_by(const ptx_code *code);

/*
 * Tells whether the first element of one of these special registers, given as "%tid|%laneid", may
 * reach an access, a branch or a call.
 */
bool ptx_depends_on(const ptx_code *code, const char *specials);
