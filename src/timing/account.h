/* What a simulation shows: the loads, the clock brackets, the limits, and one warp's timeline. */
#pragma once

#include "timing/engine.h"

typedef struct {
    const timing_insn *insn;
    const timing_step *step;
    uint32_t cycle, stall; /* with the hidden trips cut out; beyond the least time between rows */
    const timing_insn *blamed; /* that it waits for, or NULL */
    /* For a load. */
    uint32_t latency, exposed;
    const timing_insn *use;
} timing_row;

typedef enum { TIMING_BRACKET, TIMING_LOOP, TIMING_KERNEL } timing_stretch_kind;

typedef LIST(const char *) timing_sentences;

typedef struct {
    timing_stretch_kind kind;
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
} timing_stretch;

typedef struct {
    timing_model model;
    unsigned warps, warps_that_fit, blocks_that_fit; /* the last by shared memory, or 0 */
    timing_path *paths;
    const bool *is_goal; /* by instruction */
    LIST(timing_row) rows;
    LIST(timing_stretch) stretches;
    timing_sentences path, caveats;
    arena *memory;
} timing_account;

/* line may be 0. Returns NULL with no error if the code has nothing from that line. */
const timing_account *timing_explain(const timing_gpu *gpu, const timing_code *code,
                                     const ifl_options *options, uint32_t line, arena *memory,
                                     GError **error);

/* The innermost frame that is in the kernel's own file, or NULL. */
const source_frame *timing_frame_of(const timing_insn *insn);

/* As in "0x00f0 (line 15)". */
const char *timing_place_of(const timing_insn *insn, arena *memory);

/* The parts of timing_explain. */
void timing_find_rows(timing_account *self);
void timing_measure_brackets(timing_account *self); /* leaves the times of one run in the paths */
void timing_describe_bracket(timing_account *self, timing_stretch *bracket);
void timing_find_limit(timing_account *self, timing_stretch *stretch, const timing_step *alone);

/* The time between two steps, with the trips that were left out. */
double timing_span(const timing_path *path, uint32_t first, uint32_t last);

#define TIMING_SAY(account, list, ...)                                                             \
    (*LIST_ADD((account)->memory, list) = arena_printf((account)->memory, __VA_ARGS__))
