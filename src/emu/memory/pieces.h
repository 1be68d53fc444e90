/* Cuts an access into pieces. Each lies in one line, and has lanes that one stamp can name. */
#pragma once

#include "emu/memory/access.h"
#include "emu/memory/stamp.h"

typedef struct {
    uint64_t bytes, lanes; /* sets */
    uint32_t start;        /* the offset of its line */
    /* These are as in a stamp. */
    uint32_t mates;
    uint8_t lane;
    int8_t stride;
    uint8_t phase;
} run_piece;

/* A lane that is not aligned may lie in two lines. */
enum { RUN_MOST_PIECES = 2 * MOST_LANES };

typedef enum {
    RUN_NAMES_EACH_LANE,
    RUN_NAMES_EVEN_LANES, /* lanes that are unevenly spaced get no name, and no further pieces */
    RUN_NAMES_ONE_LANE,   /* all bytes count as one lane's, or as the whole wave's */
} run_naming;

typedef struct {
    const uint32_t *offsets;
    uint64_t lanes;
    const run_shape *shape; /* of all those lanes or of more */
    uint8_t size;
    uint8_t naming, only_lane;
    /* Of a store, whose lanes are mates only if they store the same; or NULL. */
    const uint32_t *data;
    unsigned wave_lanes;
} run_footprint;

/* Gives the number of pieces, which are in the order of the lanes. */
unsigned run_cut(const run_footprint *self, run_piece pieces[RUN_MOST_PIECES]);

static inline void run_stamp_piece(run_stamp *stamp, const run_piece *piece)
{
    stamp->bytes = piece->bytes;
    stamp->mates = piece->mates;
    stamp->lane = piece->lane;
    stamp->stride = piece->stride;
    stamp->phase = piece->phase;
}

/* A line as a store is to leave it, with room for lanes that reach over either end. */
typedef struct {
    uint8_t before[4 * RUN_MOST_ROWS], bytes[RUN_LINE], after[4 * RUN_MOST_ROWS];
} run_line_image;

/* Only the piece's bytes are set. */
void run_draw_piece(const run_footprint *store, const run_piece *piece, run_line_image *image);
void run_store_piece(const run_piece *piece, const run_line_image *image, uint8_t *line);
