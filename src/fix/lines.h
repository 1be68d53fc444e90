/* Edits of whole statements in assembly text, which keep its line ends and its indentation. */
#pragma once

#include "base/arena.h"
#include "fix/text_edits.h"

typedef struct {
    const char *text;
    size_t size;
    LIST(uint32_t) starts; /* of each line, and then the end */
    const char *line_end;
    text_edits made;
    size_t count; /* of edits */
    arena memory;
} line_editor;

/* Lines count from 1, and columns from 0, as text_split cuts them. */
typedef struct {
    uint32_t line, column, length;
} line_span;

void lines_open(line_editor *self, GBytes *text);

/* Gives the edited text, and frees the editor. */
GBytes *lines_close(line_editor *self);

/* Without its end. */
const char *lines_text(line_editor *self, uint32_t line);

/*
 * These do nothing and return false where another edit is in the way. code may have several lines.
 */
bool lines_replace(line_editor *self, line_span span, const char *code);
bool lines_insert(line_editor *self, line_span before, const char *code);

/* Takes the line too, unless a label or a comment is left on it. */
bool lines_remove(line_editor *self, line_span span);
bool lines_move(line_editor *self, uint32_t first, uint32_t last, uint32_t before);

/* Of code that has no line end at its own end. */
uint32_t lines_count(const char *code);
