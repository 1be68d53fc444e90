/* A code object as a loader would put it in memory. */
#pragma once

#include "container/image.h"

typedef struct {
    uint8_t *bytes;
    uint32_t size;
    uint32_t first_valid, first_writable;
} image_mapping;

/* Sets all but the bytes. */
bool image_measure(image_mapping *self, const image *from, GError **error);

/* Fills the bytes, which are zero, for an image that lies at this address. */
void image_write(const image_mapping *self, const image *from, uint64_t base);

/* Does both, for address 0. Needs image_unmap either way. */
bool image_map(image_mapping *self, const image *from, GError **error);
void image_unmap(image_mapping *self);
