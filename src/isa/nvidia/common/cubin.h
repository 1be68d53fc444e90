/* The functions of one of NVIDIA's ELF files, from its symbols and sections. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t symbol; /* its index */
    uint32_t bytes, registers, shared_bytes, argument_bytes;
    bool is_kernel;
    const uint8_t *code; /* NULL if the file does not hold it */
    uint32_t local_bytes;
} cubin_function;

/* A part of a constant bank. */
typedef struct {
    const char *owner; /* the very name of the function that has it, or NULL for all */
    uint32_t bank, offset, size;
    const uint8_t *bytes; /* NULL for zeros */
    const char *variable; /* in global memory, whose address it is; or NULL */
    uint32_t variable_bytes;
} cubin_segment;

typedef struct {
    unsigned target; /* the 90 of sm_90 */
    LIST(cubin_function) functions;
    LIST(cubin_segment) segments;
    unsigned virtual_target; /* of the PTX that it was made from, or 0 */
    bool is_specific;        /* the "a" of sm_90a */
} cubin;

static inline bool cubin_segment_serves(const cubin_segment *self, const cubin_function *function)
{
    return !self->owner || self->owner == function->name;
}

bool is_cubin(const uint8_t *bytes, size_t size);
bool cubin_read(cubin *self, const uint8_t *bytes, size_t size, arena *memory, GError **error);
