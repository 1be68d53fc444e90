/*
 * Finds the PTX in text as people keep it: one module, several in a dump of cuobjdump, or blocks of
 * Markdown with prose and prompts round them.
 */
#pragma once

#include "base/text.h"

/* Lines of the file, from 0. */
typedef struct {
    uint32_t first, end;
} ptx_line_range;

typedef struct {
    LIST(ptx_line_range) modules; /* at least one; together they have every line */
    bool *is_code;                /* by line */
} ptx_layout;

ptx_layout ptx_find_modules(const text_file *file, arena *memory);
