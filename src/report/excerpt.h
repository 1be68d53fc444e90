/* Draws the lines that a finding is about, with a labelled mark under each place. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

/* Terminal codes, or empty strings. */
typedef struct {
    const char *bold, *frame, *help, *reset;
    const char *severity[IFL_ERROR + 1];
} palette;

typedef struct {
    const ifl_place *place;
    const char *label; /* or NULL */
    const char *color;
    char underline;
} excerpt_mark;

/* Tells whether two places can stand in one excerpt. */
bool excerpt_can_join(const ifl_place *a, const ifl_place *b);

/* The marks must have text and be able to join. They are sorted in place. */
void excerpt_draw(GString *out, excerpt_mark *marks, size_t count, const palette *colors);
