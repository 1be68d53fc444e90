/*
 * Finds the GPU code in offload bundles, and in executables, libraries and archives. The formats of
 * the code itself belong to the front ends, which describe them with a part_format.
 */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct part_format part_format;

typedef enum {
    PART_CODE,       /* in one of the formats that were asked for */
    PART_COMPRESSED, /* a bundle for bundle_decompress */
    PART_MEMBER,     /* of a thin archive, which holds only its path; that is the id */
    PART_FOREIGN,    /* an ELF file in a bundle, for a machine that no format knows */
    PART_OTHER,      /* device code that is not machine code, such as bitcode */
} part_kind;

typedef struct {
    part_kind kind;
    const part_format *format; /* of PART_CODE */
    const uint8_t *bytes;
    size_t size;
    const char *id; /* what a bundle calls it, or NULL */
} part;

typedef LIST(part) part_list;

/* How to know one format of GPU code. Any member may be zero. */
struct part_format {
    /* Tells whether a file, or an entry of a bundle, is in this format. */
    bool (*is_at)(const uint8_t *bytes, size_t size);
    bool is_text;       /* so it is looked for only among the entries of bundles */
    bool is_unfinished; /* it is no machine code yet, and gives PART_OTHER */

    /*
     * For code that a program embeds as plain data. embedded_size is asked wherever first_byte
     * stands, and gives 0 if none starts there, or with an error if a damaged one does.
     */
    uint8_t first_byte;
    size_t (*embedded_size)(const uint8_t *bytes, size_t size, GError **error);

    /* For a format that comes in runs: adds a part for each one in the bytes. */
    bool (*split)(const uint8_t *bytes, size_t size, part_list *parts, arena *memory,
                  GError **error);

    /* These end with NULL. */
    const char *const *sections;      /* of a host's ELF file, which hold nothing else */
    const char *const *bitcode_signs; /* such as the triple of the bitcode that it is made from */
};

/* In these two, formats ends with NULL. */

/* Tells by the first bytes whether a file is of a kind that bundle_find_parts reads. */
bool bundle_is_container(const part_format *const *formats, const uint8_t *bytes, size_t size);

/* On failure, parts has those that were found before the damage. */
bool bundle_find_parts(const part_format *const *formats, const uint8_t *bytes, size_t size,
                       part_list *parts, arena *memory, GError **error);

/* The size of the 64-bit ELF file that LLVM has written at the start of the bytes; 0 on failure. */
size_t bundle_embedded_elf_size(const uint8_t *bytes, size_t size, GError **error);

GBytes *bundle_decompress(const part *compressed, GError **error);
