/* The same instruction with other semantics or another scope, for advice and for repairs. */
#pragma once

#include "diag/edit.h"
#include "isa/nvidia/ptx/opcode.h"

/* Each gives the text of the new opcode, or NULL if the instruction has no such form. */

const char *ptx_with_scope(const ptx_opcode *opcode, edit_scope scope, arena *memory);

/* Makes a relaxed arrival a release, or a relaxed wait an acquire. */
const char *ptx_with_order(const ptx_opcode *opcode, edit_fence_kind order, arena *memory);

const char *ptx_as_coherent_load(const ptx_opcode *opcode, arena *memory);
