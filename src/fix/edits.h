/* Replacements in a text that do not touch one another. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t offset, length;
    const char *text;
} edit;

/* A zeroed one is empty. */
typedef struct {
    GTree *by_offset;
    GArray *shifts; /* set by edits_apply */
} edits;

/* Tells whether the edit is there already, or is clear of all that are. */
bool edits_admit(const edits *self, edit wanted);
void edits_add(edits *self, edit wanted);

/* Returns the new text, to be freed. Offsets count from start. */
GString *edits_apply(edits *self, const char *text, size_t size, size_t start);

/* Where a character that was not replaced has gone. */
uint32_t edits_moved(const edits *self, uint32_t offset);

void edits_clear(edits *self);
