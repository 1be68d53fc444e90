#include "emu/memory/pieces.h"

#include <stddef.h>

/*
 * Says that the piece's lane starts at this byte of the line, and that the others lie stride bytes
 * apart. start is negative for a lane that begins in an earlier line.
 */
static void space_lanes(run_piece *piece, int start, int stride)
{
    int distance = abs(stride), lanes_before = 0;
    if (start)
        lanes_before = (start > 0 ? start + distance - 1 : start) / distance; /* rounded up */
    piece->lane =
        (piece->lane - (unsigned)(stride < 0 ? -lanes_before : lanes_before)) % MOST_LANES;
    piece->stride = (int8_t)stride;
    piece->phase = (uint8_t)(lanes_before * distance - start);
}

static unsigned cut_range(const run_footprint *self, run_piece *pieces)
{
    unsigned first_of_all = first_lane(self->lanes), size = self->size, count = 0;
    unsigned lane_count = MOST_LANES - (unsigned)__builtin_clzll(self->lanes) - first_of_all;
    unsigned shift = (unsigned)__builtin_ctz(size);
    uint32_t first = self->offsets[first_of_all];
    uint64_t end = first + (uint64_t)lane_count * size;

    for (uint64_t start = first / RUN_LINE * RUN_LINE; start < end; start += RUN_LINE) {
        unsigned from = (unsigned)(MAX(start, first) - start), to = MIN(end - start, RUN_LINE);
        /* The number of the lane that has the line's first byte, or that would have it. */
        int lane = (int)first_of_all + (int)((int64_t)(start - first) >> shift);
        uint64_t lanes = lanes_below((unsigned)(lane + (int)(to >> shift))) &
                         ~lanes_below((unsigned)(lane + (int)(from >> shift)));
        pieces[count++] = (run_piece){.bytes = lanes_below(to) & ~lanes_below(from),
                                      .lanes = lanes,
                                      .start = (uint32_t)start,
                                      .lane = (unsigned)lane % MOST_LANES,
                                      .stride = (int8_t)size};
    }
    return count;
}

static bool store_the_same(const run_footprint *self, unsigned a, unsigned b)
{
    uint32_t stored_bits = (uint32_t)lanes_below(8 * MIN(self->size, 4U)), differences = 0;
    for (unsigned word = 0; self->data && 4 * word < self->size; word++)
        differences |=
            self->data[word * self->wave_lanes + a] ^ self->data[word * self->wave_lanes + b];
    return !(differences & stored_bits);
}

/* A piece as it grows. Its first lane starts at byte start, and the others lie stride apart. */
typedef struct {
    run_piece *piece;
    int start, stride;
} lane_run;

/* Tells whether the piece can name this lane too, and if so makes it do that. */
static bool name_lane(const run_footprint *self, lane_run *run, unsigned lane, int start)
{
    run_piece *piece = run->piece;
    int lanes_on = (int)lane - piece->lane, bytes_on = start - run->start;
    if (run->stride)
        return run->stride * lanes_on == bytes_on;
    if (!bytes_on && self->naming == RUN_NAMES_EVEN_LANES)
        return true;
    if (!bytes_on) {
        bool is_mate = store_the_same(self, piece->lane, lane);
        piece->mates |= (uint32_t)is_mate << lane;
        return is_mate;
    }

    int stride = lanes_on == 1 ? bytes_on : bytes_on / lanes_on;
    if (piece->mates || stride * lanes_on != bytes_on || abs(stride) < self->size)
        return false;
    run->stride = stride;
    return true;
}

static bool take_lane(const run_footprint *self, lane_run *run, unsigned lane, int start)
{
    run_piece *piece = run->piece;
    if (self->naming == RUN_NAMES_ONE_LANE || piece->lane == RUN_NO_LANE ||
        name_lane(self, run, lane, start))
        return true;
    if (self->naming == RUN_NAMES_EACH_LANE)
        return false;
    piece->lane = RUN_NO_LANE;
    run->stride = 0;
    return true;
}

static unsigned cut_lanes(const run_footprint *self, run_piece *pieces)
{
    const uint32_t *offsets = self->offsets;
    uint64_t lane_bytes = lanes_below(self->size);
    unsigned count = 0, last_start = RUN_LINE - self->size;

    for (uint64_t left = self->lanes; left;) {
        unsigned first = first_lane(left), within = offsets[first] % RUN_LINE;
        uint32_t line = offsets[first] - within;
        lane_run run = {.piece = &pieces[count++], .start = (int)within};
        uint64_t bytes = lane_bytes << within, before = left;
        *run.piece = (run_piece){.start = line, .lane = (uint8_t)first};

        for (left &= left - 1; left && within <= last_start; left &= left - 1) {
            unsigned lane = (unsigned)__builtin_ctzll(left);
            uint32_t start = offsets[lane] - line;
            if (start > last_start || !take_lane(self, &run, lane, (int)start))
                break;
            bytes |= lane_bytes << start;
        }
        run.piece->bytes = bytes;
        run.piece->lanes = before & ~left;
        if (run.stride)
            space_lanes(run.piece, run.start, run.stride);

        if (within > last_start)
            pieces[count++] = (run_piece){.bytes = lane_bytes >> (RUN_LINE - within),
                                          .lanes = BIT(first),
                                          .start = line + RUN_LINE,
                                          .lane = (uint8_t)first};
    }
    return count;
}

static unsigned cut_uniform(const run_footprint *self, run_piece *piece)
{
    unsigned first = first_lane(self->lanes), within = self->offsets[first] % RUN_LINE;
    uint64_t mates = self->naming == RUN_NAMES_EACH_LANE ? self->lanes & ~BIT(first) : 0;
    *piece = (run_piece){.bytes = lanes_below(self->size) << within,
                         .lanes = self->lanes,
                         .start = self->offsets[first] - within,
                         .mates = (uint32_t)mates,
                         .lane = (uint8_t)first};
    return 1;
}

unsigned run_cut(const run_footprint *self, run_piece pieces[RUN_MOST_PIECES])
{
    const run_shape *shape = self->shape;
    unsigned size = self->size, count;
    bool is_aligned = !(size & (size - 1)) && !(shape->span.any & (size - 1));
    if (!self->lanes)
        return 0;

    if (is_aligned && shape->kind == RUN_UNIFORM && !self->data)
        count = cut_uniform(self, pieces);
    else if (is_aligned && run_is_contiguous(shape, self->lanes, size))
        count = cut_range(self, pieces);
    else
        count = cut_lanes(self, pieces);

    for (unsigned i = 0; self->naming == RUN_NAMES_ONE_LANE && i < count; i++) {
        pieces[i].lane = self->only_lane;
        pieces[i].stride = 0;
        pieces[i].phase = 0;
    }
    return count;
}

void run_draw_piece(const run_footprint *store, const run_piece *piece, run_line_image *image)
{
    uint8_t *line = (uint8_t *)image + offsetof(run_line_image, bytes);
    unsigned size = store->size, first = first_lane(piece->lanes);
    if (size == 4 && piece->stride == 4 && piece->bytes == UINT64_MAX) {
        uint64_t lanes = piece->lanes >> first;
        if (lanes == lanes_below(RUN_LINE / 4)) {
            memcpy(line, store->data + first, RUN_LINE);
            return;
        }
    }

    EACH_LANE (lane, piece->lanes) {
        uint8_t *to = line + (int32_t)(store->offsets[lane] - piece->start);
        const uint32_t *from = store->data + lane;
        if (size == 1)
            *to = (uint8_t)*from;
        else if (size == 2)
            memcpy(to, from, 2);
        for (unsigned word = 0; word < size / 4; word++)
            memcpy(to + 4 * word, from + word * store->wave_lanes, 4);
    }
}

void run_store_piece(const run_piece *piece, const run_line_image *image, uint8_t *line)
{
    const uint64_t word_starts = 0x1111111111111111, whole_word = 15;
    uint64_t bytes = piece->bytes;
    if (bytes == UINT64_MAX) {
        memcpy(line, image->bytes, RUN_LINE);
    } else if ((bytes & word_starts) * whole_word == bytes) {
        EACH_LANE (at, bytes & word_starts)
            memcpy(line + at, image->bytes + at, 4);
    } else {
        EACH_LANE (at, bytes)
            line[at] = image->bytes[at];
    }
}
