/* Assembly source as one run of lines, with includes in place, each knowing where it came from. */
#pragma once

#include "base/text.h"

#include <inflight/inflight.h>

/* The line of a higher language that a compiler's .loc names. */
typedef struct {
    const char *file;
    uint32_t line, column;
} listing_loc;

typedef enum {
    LINE_STATEMENT, /* an instruction or a macro call */
    LINE_DATA,
    LINE_DIRECTIVE, /* or blank: it makes no code */
    LINE_MACRO,
    LINE_END_MACRO,
    LINE_VERBATIM, /* metadata */
} listing_role;

typedef struct {
    const text_file *file;
    uint32_t number;
    const char *code; /* what the assembler is to see: preprocessed, and without comments */
    listing_role role;
    uint32_t macro;         /* 1 + the index of the .macro line that it is in, or 0 */
    uint32_t flipped_bits;  /* see newer.c */
    const listing_loc *loc; /* or NULL */
} listing_line;

typedef struct {
    arena memory;
    const ifl_options *options;
    GHashTable *files_by_path;
    LIST(const text_file *) files; /* the main one first */
    LIST(listing_line) lines;
    LIST(const char *) targets; /* that it names */
    /* Where reading was given up, and why. */
    listing_line failed_line;
    const char *failure;
} listing;

/* Returns false with error set, or else with failure set. Needs listing_free either way. */
bool listing_read(listing *self, const char *path, const char *bytes, size_t size,
                  const ifl_options *options, GError **error);
void listing_free(listing *self);

/* Reads a file once, however often it is named. */
const text_file *listing_file(listing *self, const char *path, GError **error);

/* Returns the first line whose statement is one of words (see statement_is), or NULL. */
const listing_line *listing_find(const listing *self, const char *words);

/* The place of a line's whole statement. */
ifl_place listing_place(const listing_line *line, arena *memory);

/* The name of the macro that a .macro line defines. */
const char *listing_macro_name(const listing_line *line, arena *memory);

typedef LIST(listing_line) listing_lines;

/* From pasted.c: a file's lines without comments, and without what surrounds a pasted listing. */
listing_lines listing_clean(listing *self, const text_file *file);

/* From preprocess.c: runs the C preprocessor on the lines if they need it. Fails as listing_read.
 */
bool listing_preprocess(listing *self, const text_file *file, listing_lines *lines, GError **error);

/* From runaway.c: sets failure if repetitions and macros are sure to make too much. */
bool listing_check_expansion(listing *self);

/* Tells whether -D gives a number, which the assembler can take as a symbol. */
bool listing_define_is_number(const char *define);
