/* Arrays of numbers, and their files: NumPy's if the name ends in .npy, and otherwise raw bytes. */
#pragma once

#include "cli/elements.h"

typedef struct {
    const element_type *type; /* NULL for raw bytes */
    uint8_t *data;
    size_t size;
    char *shape; /* as a NumPy header has it, or NULL for one dimension */
    bool is_column_major;
} array;

/* These complain on failure. */
bool array_load(array *self, const char *path);
bool array_save(const array *self, const char *path);

void array_free(array *self);

/* Raw bytes count as u8. */
const element_type *array_type(const array *self);

void array_print(const array *self, FILE *stream);

typedef struct {
    double absolute, relative;
} tolerance;

/* Returns NULL if they agree, and otherwise how they differ, to be freed. */
char *array_compare(const array *found, const array *expected, tolerance allowed);
