/* The DWARF line table of an image. */
#pragma once

#include "container/image.h"

typedef struct {
    uint32_t address;
    uint32_t line, column; /* line is 0 where no source applies */
    const char *file;
} line_row;

/* By address; rows of one address keep the order in which they were written. */
typedef LIST(line_row) line_table;

/* An image with no table, or one that cannot be read, gives an empty one. */
line_table lines_read(const image *from, arena *memory);

/* Returns the index of the last row at or before address, or -1. */
ptrdiff_t lines_find(const line_table *table, uint32_t address);
