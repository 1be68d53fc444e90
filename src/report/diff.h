#pragma once

#include "base/arena.h"

#include <inflight/inflight.h>

typedef struct {
    const char *text;
    size_t length; /* with its line end */
    char mark;     /* as in a patch: a blank, - or + */
} diff_line;

typedef LIST(diff_line) diff_lines;

/* The lines of both texts, in the order of a patch. */
diff_lines diff_compare(const ifl_change *change, arena *memory);
