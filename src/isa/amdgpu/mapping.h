/* A code object as a loader would put it in memory, with its addresses starting from 0. */
#pragma once

#include "container/image.h"

typedef struct {
    uint8_t *bytes;
    uint32_t size;
    uint32_t first_valid, first_writable;
} image_mapping;

/* Needs image_unmap either way. */
bool image_map(image_mapping *self, const image *from, GError **error);
void image_unmap(image_mapping *self);
