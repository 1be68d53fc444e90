/* Compares the two texts of a change, line by line. */
#pragma once

#include "base/text.h"

#include <inflight/inflight.h>

typedef struct {
    const char *text;
    size_t length; /* with its line end */
    char mark;     /* as in a patch: a blank, - or + */
} diff_line;

typedef LIST(diff_line) diff_lines;

/* The lines of both texts, in the order of a patch. Each move is a removal and an insertion. */
diff_lines diff_compare(const ifl_change *change, text_moves moves, arena *memory);
