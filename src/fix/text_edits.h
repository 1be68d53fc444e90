/* Replacements in a text that do not touch one another. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t offset, length;
    const char *text;
} text_edit;

/* A zeroed one is empty. */
typedef struct {
    GTree *by_offset;
    GArray *shifts; /* set by text_edits_apply */
} text_edits;

/* Tells whether the edit is there already, or is clear of all that are. */
bool text_edits_admit(const text_edits *self, text_edit wanted);
void text_edits_add(text_edits *self, text_edit wanted);

/* Returns the new text, to be freed. Offsets count from start. */
GString *text_edits_apply(text_edits *self, const char *text, size_t size, size_t start);

/* Where a character that was not replaced has gone. */
uint32_t text_edits_moved(const text_edits *self, uint32_t offset);

void text_edits_clear(text_edits *self);
