/* Turns a listing into a code object with the user's llvm-mc. */
#pragma once

#include "container/image.h"
#include "isa/amdgpu/source/listing.h"
#include "isa/amdgpu/target.h"

/* In the object's line table, line is 1 + an index into the listing, and column is one of these. */
enum { MARK_STATEMENT, MARK_ENTER_MACRO, MARK_LEAVE_MACRO };

/* Each line ends in this and its index. The assembler quotes lines, even from inside a macro. */
#define ASSEMBLER_TAG " ;@"

/* The LLVM whose syntax our tables follow. */
enum { ASSEMBLER_KNOWN_VERSION = 22 };

typedef struct {
    amd_target target;
    unsigned wave_size;
    unsigned refused_wave_size; /* the other one, if it was tried first; or 0 */
    unsigned llvm_version;      /* 0 if the program's path does not tell */
    unsigned object_version;    /* to give as an option, or 0 */
    bool keeps_name;            /* this LLVM is too old for the processor's assembled_as */
    GBytes *object;             /* NULL if the assembler refused */
    char *messages;
} assembly;

/* self needs its target. Returns false only if the assembler could not do its work at all. */
bool assembly_run(assembly *self, const listing *source, GError **error);
void assembly_free(assembly *self);

/* Tells whether text that names no target has AMD instructions in it. */
bool assembly_looks_like_amd(const listing *source);
