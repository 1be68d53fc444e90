/* Tables that are read when they are first needed, and the other files that are built in. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *text;
} embedded_file;

/* Ends with zeros. A name has the file's folder, as in "timing/h100.txt". */
extern const embedded_file embedded_files[];

/* Returns NULL if there is none. */
const char *embedded_text(const char *name);

typedef struct {
    char **words; /* ends with NULL */
    uint32_t count, line;
} table_row;

typedef LIST(table_row) table_rows;

/* # starts a comment, and an indented line continues the row above. */
table_rows table_split(const text_file *file, arena *memory);

/* The pattern has choices between |, with * for any text. Modifiers may follow, after a dot. */
bool table_matches(const char *pattern, const char *opcode);
