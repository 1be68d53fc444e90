/* Arrays of numbers, as NumPy has them. */
#pragma once

#include "elements.h"

#include <stdio.h>

enum { ARRAY_MOST_AXES = 64 };

typedef struct {
    const element_type *type; /* NULL for raw bytes */
    uint8_t *data;
    size_t size;
    bool is_complex; /* an item is then two elements */
    bool has_shape;  /* only an array from a NumPy file has one */
    bool is_column_major;
    unsigned rank;
    uint64_t shape[ARRAY_MOST_AXES];
} array;

void array_free(array *self);

/* Raw bytes count as u8. */
const element_type *array_type(const array *self);
size_t array_item_size(const array *self);

/* As Python writes it, to be freed. An array with no shape counts as one row. */
char *array_shape_text(const array *self);

void array_print(const array *self, FILE *stream);

typedef struct {
    double absolute, relative;
} tolerance;

/* Returns NULL if they agree, and otherwise how they differ, to be freed. */
char *array_compare(const array *found, const array *expected, tolerance allowed);
