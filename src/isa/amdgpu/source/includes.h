/* The files that .include and .incbin name. */
#pragma once

#include "isa/amdgpu/source/listing.h"

/* Looks as llvm-mc does: in the working folder, then in the -I folders. Gives NULL or a new path.
 */
char *includes_find(const listing *source, const text_file *from, const char *name);

/* Fails for a file outside the project, and for one that reading could hang on. */
bool includes_may_read(const listing *source, const char *path, GError **error);

typedef struct {
    const char *spelling; /* of the name, as the line has it */
    const char *name;     /* NULL if it takes the assembler to work it out, as in "\name.inc" */
    const char *range;    /* "SKIP, COUNT" of an .incbin, or NULL */
} include_operands;

include_operands includes_read_operands(const char *code, arena *memory);

/* The directives, a line each, that make the bytes of an .incbin. */
char *includes_spell_binary(listing *source, const char *path, const char *range, GError **error);

/*
 * A name that macros compute is learnt when the assembler fails to open it. For each such line the
 * table has a tree, from the spellings that the line has expanded to, to the names that they mean.
 */
GHashTable *includes_new_names(void);
GTree *includes_names_at(GHashTable *names, const listing_line *line);

/* expanded is the line as the assembler saw it. Tells whether this is news. */
bool includes_learn_name(GHashTable *names, const listing_line *line, const char *expanded,
                         const char *name);
