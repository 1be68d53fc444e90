/* Turns a listing into a code object with the user's llvm-mc. */
#pragma once

#include "amdgpu/source/listing.h"
#include "amdgpu/target.h"
#include "container/image.h"

/* In the object's line table, line is 1 + an index into the listing, and column is one of these. */
enum { MARK_STATEMENT, MARK_ENTER_MACRO, MARK_LEAVE_MACRO };

/* Each line ends in this and its index. The assembler quotes lines, even from inside a macro. */
#define ASSEMBLER_TAG " ;@"

typedef struct {
    amd_target target;
    unsigned wave_size;
    GBytes *object; /* NULL if the assembler refused */
    char *messages;
} assembly;

/* Takes the target that the listing names, or else the option. */
bool assembly_choose_target(assembly *self, const listing *source, GError **error);

/* Returns false only if the assembler could not do its work at all. */
bool assembly_run(assembly *self, const listing *source, GError **error);
void assembly_free(assembly *self);

/* Tells whether text that names no target has AMD instructions in it. */
bool assembly_looks_like_amd(const listing *source);
