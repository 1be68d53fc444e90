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
} cubin_function;

typedef struct {
    unsigned target; /* the 90 of sm_90 */
    LIST(cubin_function) functions;
} cubin;

bool is_cubin(const uint8_t *bytes, size_t size);
bool cubin_read(cubin *self, const uint8_t *bytes, size_t size, arena *memory, GError **error);
