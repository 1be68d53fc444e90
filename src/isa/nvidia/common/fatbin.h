/* NVIDIA's fat binaries, which hold one program's PTX and machine code for several targets. */
#pragma once

#include "container/bundle.h"

#define FATBIN_MAGIC 0xba55ed50U

/* Among the options for ptxas that come with an entry of PTX, it marks a unit built with -rdc. */
#define FATBIN_RELOCATABLE_OPTION "--compile-only"

bool fatbin_is_at(const uint8_t *bytes, size_t size);

/* 0 unless a whole one starts here. */
size_t fatbin_size_at(const uint8_t *bytes, size_t size);

/* Adds a part for each one in a run of them, with zeros between. */
bool fatbin_find_all(const uint8_t *bytes, size_t size, part_list *parts, arena *memory,
                     GError **error);

typedef enum { FATBIN_CUBIN, FATBIN_PTX, FATBIN_LTO, FATBIN_OTHER } fatbin_kind;

typedef struct {
    fatbin_kind kind;
    unsigned target;    /* the 90 of sm_90 */
    const char *suffix; /* "a", "f" or "" */
    bool is_relocatable;
    const uint8_t *header;
} fatbin_entry;

/* Takes the bytes of such a part. Gives an array of fatbin_entry, or NULL. */
GArray *fatbin_entries(const uint8_t *bytes, size_t size, GError **error);

GBytes *fatbin_contents(const fatbin_entry *entry, GError **error);
