/* Edits one kernel of a binary. Nothing is given back that cannot be read again. */
#pragma once

#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/patch.h"
#include "isa/frontend.h"

#define AMD_ASSEMBLES "AMD assembly source"

typedef bool (*kernel_editor)(void *context, const amd_routine *kernel, GByteArray *file,
                              GError **error);

/* Gives the new file. Gives NULL with no error if the unit is not a whole file with a kernel. */
GBytes *amd_edit_kernel(job *owner, const amd_input *loaded, kernel_editor edit, void *context,
                        GError **error);

/* These are members of the front end's table. */
GBytes *amd_patch_unit(job *owner, code_unit *unit, const char *const *settings, GError **error);

/* From assemble.c. */
GBytes *amd_link_unit(code_unit *unit, GError **error);
GBytes *amd_assemble_into(job *owner, code_unit *unit, replacement *source, GError **error);
