/* A source file as lines. */
#pragma once

#include "base/arena.h"
#include "base/scope.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *path;
    char **lines; /* without line ends; line n is lines[n - 1] */
    uint32_t line_count;
} text_file;

/* A line that is known to have moved. Two texts alone cannot tell which of two alike it was. */
typedef struct {
    uint32_t line, new_line; /* from 1 */
} text_move;

typedef LIST(text_move) text_moves;

/* A line of source, and the call that it is inlined at. */
typedef struct source_frame {
    const char *file;
    uint32_t line;
    const struct source_frame *caller;
} source_frame;

bool text_is_utf16(const char *bytes, size_t size);

/* Drops a byte-order mark and takes LF, CRLF or CR as the line end. Fails on what is not text. */
text_file *text_split(arena *memory, const char *path, const char *bytes, size_t size,
                      GError **error);
text_file *text_read(arena *memory, const char *path, GError **error);

/*
 * For a file that the input names, to quote from. known leads from each path that was tried to its
 * file, or to NULL if it cannot be read or is out of scope.
 */
const text_file *text_read_once(GHashTable *known, arena *memory, const read_scope *scope,
                                const char *path);

/* Gives message, and after it what to pass if path is not quoted because it is out of scope. */
const char *text_with_refusal(arena *memory, const read_scope *scope, const char *path,
                              const char *message);

/* These give the text as it was saved, with a NUL after it, to be freed. */
char *text_load(const char *path, size_t *size, GError **error);
char *text_copy(const char *bytes, size_t size, GError **error);

/* Returns NULL for a line that the file does not have. */
const char *text_line(const text_file *file, uint32_t number);

/* The first decimal number in a name, such as that of a target, or 0. */
unsigned text_first_number(const char *name);

/* The length of a no-break space from a web page, or of a colour code from a terminal; or 0. */
static inline size_t text_clutter_at(const char *at)
{
    if (at[0] == '\xc2' && at[1] == '\xa0')
        return 2;
    size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
    return length && at[length] == 'm' ? length + 1 : 0;
}

/* In place, turns the first into a blank and drops the second. Returns the text. */
char *text_drop_clutter(char *text);

/* Tells whether a line is a shell's prompt, with or without a command. */
bool text_is_prompt(const char *line);

/* Appends text so that a terminal shows it and does not act on it. */
void text_append_visible(GString *out, const char *text);

/* Asks guest_can_take for what a parser keeps of each line. */
bool text_can_parse_lines(const char *bytes, size_t size, GError **error);

/* How often the byte occurs. */
size_t text_count(const char *bytes, size_t size, char wanted);
