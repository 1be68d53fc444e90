/* What mma, wmma and wgmma have in common in their qualifiers. */
#pragma once

#include "isa/nvidia/common/fragments.h"
#include "isa/nvidia/ptx/run/translate.h"

/* Reads a qualifier such as m16n8k16. Gives zeros if there is none. */
nv_shape ptx_shape_of(ptx_translation *self);

/* Sets the kind and size of the elements. Returns false for a type that no matrix has. */
bool ptx_set_element(ptx_translation *self, run_matrix *matrix, const ptx_type *type);
