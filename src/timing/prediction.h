/* What a simulation predicts: each load's latency, the cycles of each region, and a timeline. */
#pragma once

#include "timing/engine.h"

typedef struct {
    const timing_insn *insn;
    const timing_step *step;
    uint32_t cycle;            /* counted without the trips that the timeline hides */
    uint32_t stall;            /* cycles beyond the least time between two rows */
    const timing_insn *blamed; /* that it waits for, or NULL */
    /* For a load. */
    uint32_t latency, exposed;
    const timing_insn *use;
} timing_row;

/* A timed region is the code between two reads of the clock. */
typedef enum { TIMING_TIMED_REGION, TIMING_LOOP, TIMING_KERNEL } timing_region_kind;

typedef LIST(const char *) timing_sentences;

typedef struct {
    timing_region_kind kind;
    const timing_insn *from, *to;
    uint32_t first, end; /* steps of the first warp; both 0 if it is not on the path */
    uint32_t first_row, end_row;
    double cycles; /* of a loop, for one trip; negative if no warp comes by */
    const timing_loop *loop;
    bool is_in_focus;
    const char *limit;
    unsigned limit_percent;
    unsigned warps_to_hide; /* 0 if there is nothing left to hide */
    const char *contents;
    timing_sentences remarks;
} timing_region;

typedef struct {
    timing_model model;
    unsigned warps, warps_that_fit, blocks_that_fit; /* the last by shared memory, or 0 */
    timing_path *paths;
    const bool *is_goal; /* by instruction */
    LIST(timing_row) rows;
    LIST(timing_region) regions;
    timing_sentences path, caveats;
    arena *memory;
} timing_prediction;

/* line may be 0. Returns NULL with no error if the code has nothing from that line. */
const timing_prediction *timing_explain(const timing_gpu *gpu, const timing_code *code,
                                        const ifl_options *options, uint32_t line, arena *memory,
                                        GError **error);

/* The innermost frame that is in the kernel's own file, or NULL. */
const source_frame *timing_frame_of(const timing_insn *insn);

/* As in "0x00f0 (line 15)". */
const char *timing_place_of(const timing_insn *insn, arena *memory);

/* The parts of timing_explain. */
void timing_find_rows(timing_prediction *self);
void timing_measure_timed_regions(
    timing_prediction *self); /* leaves the times of one run in the paths */
void timing_describe_timed_region(timing_prediction *self, timing_region *region);
void timing_find_bottleneck(timing_prediction *self, timing_region *region,
                            const timing_step *alone);

/* The time between two steps, with the trips that were left out. */
double timing_span(const timing_path *path, uint32_t first, uint32_t last);

#define TIMING_SAY(prediction, list, ...)                                                          \
    (*LIST_ADD((prediction)->memory, list) = arena_printf((prediction)->memory, __VA_ARGS__))
