/* Finds the GPU code in offload bundles, and in executables, libraries and archives. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PART_CODE_OBJECT,
    PART_COMPRESSED, /* a bundle for bundle_decompress */
    PART_FATBIN,     /* its entries, for fatbin_entries */
    PART_CUBIN,
    PART_PTX,
    PART_MEMBER, /* of a thin archive, which holds only its path; that is the id */
    PART_OTHER,  /* device code that is not machine code, such as bitcode */
} part_kind;

typedef struct {
    part_kind kind;
    const uint8_t *bytes;
    size_t size;
    const char *id; /* what a bundle calls it, or NULL */
} part;

typedef LIST(part) part_list;

/* Tells by the first bytes whether a file is of a kind that bundle_find_parts reads. */
bool bundle_is_container(const uint8_t *bytes, size_t size);

/* LLVM's bitcode, or NVIDIA's LTO-IR, for any machine. */
bool bundle_is_bitcode(const uint8_t *bytes, size_t size);

/* On failure, parts has those that were found before the damage. */
bool bundle_find_parts(const uint8_t *bytes, size_t size, part_list *parts, arena *memory,
                       GError **error);

GBytes *bundle_decompress(const part *compressed, GError **error);
