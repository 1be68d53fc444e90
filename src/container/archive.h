/* The members of an archive as ar writes it. A thin one holds only their paths. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const uint8_t *bytes; /* NULL in a thin archive */
    size_t size;
    const char *path; /* in a thin archive, from the archive's folder */
} archive_member;

typedef LIST(archive_member) archive_members;

bool is_archive(const uint8_t *bytes, size_t size);

/* On failure, members has those that come before the damage. */
bool archive_read(const uint8_t *bytes, size_t size, archive_members *members, arena *memory,
                  GError **error);
