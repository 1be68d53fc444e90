/* Compares an access to global memory with the stamps of one line, and leaves its own there. */
#pragma once

#include "emu/memory/races.h"
#include "emu/memory/shadow.h"

/* The part of an access that falls in one line. The visit's stamp has the lanes of this part. */
typedef struct {
    run_visit visit;
    run_shadow_cursor cursor; /* at the line, with its lock */
    uint64_t start;           /* of the line, from the visit's origin */
    uint64_t bytes;           /* as a set */
    uint8_t *memory;          /* of the line; only a write needs it */
} run_piece;

/* The words of a set of bytes, or 0 if a word is only partly in it. */
static inline unsigned run_whole_words(uint64_t bytes)
{
    if (bytes == UINT64_MAX)
        return RUN_ALL_WORDS;
    uint64_t firsts = bytes & 0x1111111111111111;
    if (firsts * RUN_WHOLE_WORD != bytes)
        return 0;
    firsts = (firsts | firsts >> 3) & 0x0303030303030303;
    firsts = (firsts | firsts >> 6) & 0x000f000f000f000f;
    firsts = (firsts | firsts >> 12) & 0x000000ff000000ff;
    return (unsigned)(firsts | firsts >> 24) & RUN_ALL_WORDS;
}

/* These return false if there is no memory for the shadow. data is the line as it is to be. */
bool run_check_line_read(run_piece *self);
bool run_check_line_write(run_piece *self, const uint8_t *data);

/* Before an atomic or a flag: passes on to other groups what this one has done. */
void run_release_to_groups(run_wave *wave);
