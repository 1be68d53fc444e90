/*
 * The text of assembly source as it was written, with every arm of every conditional, and which of
 * its lines depend on how it is built. No condition is evaluated: any of them may go either way.
 */
#pragma once

#include "isa/amdgpu/source/listing.h"

typedef enum {
    OUTLINE_NO_CODE, /* a blank line, or a directive that makes no code */
    OUTLINE_CODE,    /* an instruction, a call of a macro, or data */
    OUTLINE_CONDITION,
    OUTLINE_DEFINITION, /* of a symbol, or of a macro of the preprocessor */
    OUTLINE_MACRO,
    OUTLINE_REPETITION,
    OUTLINE_INCLUDE,
} outline_kind;

typedef struct {
    const char *code; /* without comments */
    const char *name; /* that it defines, or NULL */
    outline_kind kind;
    uint32_t end;       /* of a macro or a repetition: the index of its last line */
    uint32_t macro;     /* 1 + the index of the innermost .macro line round it, or 0 */
    bool is_in_arm;     /* of a conditional */
    bool is_unsettled;  /* other builds may assemble it more or less often, or with other values */
    bool has_more_uses; /* it is unsettled, or in a macro that an uncalled macro calls */
    bool varies;        /* it names a symbol whose value depends on the build */
    bool follows_seam;  /* other builds may have other code just before it, or may jump there */
} outline_line;

typedef struct {
    LIST(outline_line) lines; /* file after file, each with a blank line at its end */
    GHashTable *first_lines;  /* by text_file: the index of its line 1 */
    GHashTable *definitions;  /* by name: a GArray of the lines that define it */
    uint32_t first_included;  /* the index at which the main file ends */
    bool has_several_targets;
    bool has_outer_seam; /* outside every macro */
} outline;

/* From outline.c. */
outline outline_read(const listing *source, arena *memory);
void outline_free(outline *self);

/* The index of a line of the listing. */
uint32_t outline_index(const outline *self, const listing_line *line);

/* Gives the next name and moves past it, or gives NULL. For "1b" and "1f" the name is "1". */
const char *outline_next_name(const char **at, arena *memory);

/* Adds a line to those that a table has for a name. */
GHashTable *outline_table_new(void);
void outline_table_add(GHashTable *table, const char *name, uint32_t line);

/* From spread.c. Follows names from the conditionals and from -D to all that depends on them. */
void outline_spread(outline *self, const char *const *defines, const bool *is_assembled,
                    arena *memory);
