/* How the addresses of an access's lanes lie. It is worked out once, for all who need to know. */
#pragma once

#include "emu/state.h"

typedef enum {
    RUN_UNIFORM, /* all lanes have one address */
    RUN_AFFINE,  /* lane i has base + i * stride, which does not wrap */
    RUN_SCATTERED,
} run_shape_kind;

typedef struct {
    run_shape_kind kind;
    uint32_t base; /* that lane 0 has or would have */
    int32_t stride;
    lane_span span; /* of the lanes' first bytes; any may have more bits than they have */
} run_shape;

static inline run_shape run_scattered_shape(const run_wave *wave, const uint32_t *offsets,
                                            uint64_t lanes)
{
    return (run_shape){.kind = RUN_SCATTERED,
                       .span = wave->simd->span(offsets, lanes, wave->lanes)};
}

static inline run_shape run_shape_of(const run_wave *wave, const uint32_t *offsets, uint64_t lanes)
{
    if (!lanes)
        return run_scattered_shape(wave, offsets, lanes);
    unsigned first = first_lane(lanes), last = MOST_LANES - 1 - (unsigned)__builtin_clzll(lanes);
    unsigned second = first == last ? first : first_lane(lanes & (lanes - 1));
    int32_t stride = (int32_t)(offsets[second] - offsets[first]);
    if (second > first + 1)
        stride /= (int32_t)(second - first);

    /* The last lane alone rules out most that are scattered, and all that wrap. */
    uint32_t from = offsets[first], to = offsets[last], base = from - first * (uint32_t)stride;
    if (from + (int64_t)(last - first) * stride != to ||
        lanes & ~wave->simd->steps_by(offsets, base, (uint32_t)stride, wave->lanes))
        return run_scattered_shape(wave, offsets, lanes);
    return (run_shape){
        .kind = stride ? RUN_AFFINE : RUN_UNIFORM,
        .base = base,
        .stride = stride,
        .span = {.least = MIN(from, to), .most = MAX(from, to), .any = from | (uint32_t)stride}};
}

/* Tells whether lanes of this size cover one range of bytes, in their order and with no gap. */
static inline bool run_is_contiguous(const run_shape *shape, uint64_t lanes, unsigned bytes)
{
    uint64_t from_first = lanes >> first_lane(lanes);
    return shape->kind == RUN_AFFINE && shape->stride == (int32_t)bytes &&
           !(from_first & (from_first + 1));
}
