/* Assembly source as one run of lines, with includes in place, each knowing where it came from. */
#pragma once

#include "base/text.h"
#include "isa/amdgpu/target.h"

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
    uint32_t shielded; /* from this many macros and repetitions, in which its file is included */
    uint32_t macro;    /* 1 + the index of the .macro line that it is in, or 0 */
    uint32_t flipped_bits;  /* see newer.c */
    const listing_loc *loc; /* or NULL */
} listing_line;

typedef LIST(listing_line) listing_lines;

typedef enum {
    TARGET_CERTAIN,     /* a directive that the assembler is sure to reach */
    TARGET_CONDITIONAL, /* one under an .if, or in a macro */
    TARGET_METADATA,    /* which the assembler does not check */
} listing_target_kind;

typedef struct {
    const char *name;
    size_t line; /* an index */
    listing_target_kind kind;
} listing_target;

/* A line to read in place of the one that a file has. */
typedef struct {
    const char *path;
    uint32_t line;
    const char *text;
} listing_rewrite;

typedef LIST(listing_rewrite) listing_rewrites;

typedef struct {
    const char *path, *bytes;
    size_t size;
    const ifl_options *options;
    amd_target target;                /* whose macros are defined; or zeros */
    GHashTable *include_names;        /* see includes.h */
    const listing_rewrites *rewrites; /* or NULL */
} listing_request;

typedef struct {
    arena memory;
    const ifl_options *options;
    GHashTable *files_by_path;
    LIST(const text_file *) files; /* the main one first */
    const listing_rewrites *rewrites;
    listing_lines lines;
    LIST(listing_target) targets; /* that it names */
    bool is_preprocessed;
    /* Where reading was given up, and why. */
    listing_line failed_line;
    const char *failure;
} listing;

/* Returns false with error set, or else with failure set. Needs listing_free either way. */
bool listing_read(listing *self, const listing_request *request, GError **error);
void listing_free(listing *self);

/* Reads a file once, however often it is named. Fails for one that is outside the project. */
const text_file *listing_file(listing *self, const char *path, GError **error);

/* Gives NULL for a file that has not been read. */
const text_file *listing_known_file(const listing *self, const char *path);

/* Returns the first line whose statement is one of words (see statement_is), or NULL. */
const listing_line *listing_find(const listing *self, const char *words);

/* The place of a line's whole statement. */
ifl_place listing_place(const listing_line *line, arena *memory);

/* The name of the macro that a .macro line defines. */
const char *listing_macro_name(const listing_line *line, arena *memory);

/* From pasted.c. Both may set failure. */

/* The text of each line of a file, with "" for what surrounds a pasted listing. */
const char **listing_unpaste(listing *self, const text_file *file);
void listing_strip_comments(listing *self, listing_lines *lines);

/* From runaway.c: sets failure if repetitions and macros are sure to make too much. */
bool listing_check_expansion(listing *self);
