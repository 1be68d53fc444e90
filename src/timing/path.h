/* Chooses the path of a warp through the code. */
#pragma once

#include "timing/code.h"

enum { TIMING_DEFAULT_TRIPS = 4 };

typedef enum {
    TIMING_NO_STALL,
    TIMING_FIXED, /* the stall count, or a result that takes a fixed time */
    TIMING_BRANCH,
    TIMING_WAIT, /* for a counter */
    TIMING_AT_BARRIER,
    TIMING_PIPE,
    TIMING_QUEUE,
    TIMING_BANKS,
    TIMING_OTHER_WARPS,
    TIMING_CAUSE_COUNT,
} timing_cause;

typedef struct {
    uint32_t insn;
    uint8_t passes, sectors;
    bool is_off; /* no lane takes part */
    bool is_taken;
    bool is_hidden; /* in a trip other than the one that stands for its loop */
    /* Set by the engine. It sleeps for the step that it blames. */
    uint8_t cause;
    uint32_t issued, done, freed;
    uint32_t slept_from, slept_until, blamed;
} timing_step;

/* One run of a loop. */
typedef struct {
    uint32_t head, tail;             /* instructions */
    uint32_t first, end;             /* steps */
    uint32_t shown_first, shown_end; /* those of the trip that stands for it */
    uint32_t trips, trips_left_out;  /* the steps lack the latter */
    bool is_guessed;
} timing_loop;

typedef enum { TIMING_KNOWN, TIMING_GUESSED, TIMING_ASKED, TIMING_DIVERGES } timing_reason;

typedef struct {
    uint32_t step;
    timing_reason reason;
    bool is_taken;
} timing_choice;

typedef struct {
    LIST(timing_step) steps;
    LIST(timing_loop) loops; /* in the order of their ends */
    LIST(timing_choice) choices;
    double *left_out; /* by step, if any loop has trips left out: their cycles so far */
    uint32_t lost_at; /* the instruction past which it could not be followed, or TIMING_NOWHERE */
} timing_path;

enum { TIMING_FREE_CHOICE = -1 };

typedef struct {
    const timing_code *code;
    uint32_t block[3];
    unsigned trips;       /* of a loop whose count is not known */
    const int32_t *asked; /* by instruction: how often in a row the branch is taken */
    const bool *is_goal;  /* by instruction */
} timing_route;

/* Gives one path for each warp. */
timing_path *timing_choose_paths(const timing_route *route, unsigned warps, arena *memory);
