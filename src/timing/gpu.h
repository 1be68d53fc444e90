/* A GPU's timing table. docs/tables.md describes the file. */
#pragma once

#include "base/text.h"

#include <inflight/inflight.h>

enum { TIMING_MOST_RESOURCES = 32, TIMING_MOST_SCHEDULERS = 8, TIMING_DEEPEST_QUEUE = 64 };

/* Resources are numbered from 1, so 0 stands for none. All times are cycles. */
typedef struct {
    const char *pattern;
    uint8_t pipes[2];       /* of its scheduler; it takes whichever is free */
    uint8_t queue;          /* where it waits for its pipe and unit, while the warp goes on */
    uint8_t unit;           /* that all schedulers share */
    double every, hold;     /* for how long it keeps its pipe, and its unit */
    double pass, unit_pass; /* the same for each pass, if that comes to more */
    double latency, frees;  /* until its result is there, and until it has read its sources */
    double delay, replay;   /* for how long it holds up its warp, and its whole scheduler */
    double turn;            /* the gap that its pipe needs before another kind of instruction */
    double sector;          /* for how long each 32 bytes occupy the path to L2 */
    double meets;           /* a flag: it waits at a lazy barrier, as queued ones do */
    double drains, blocks;  /* flags: it ends after the warp's accesses; the warp waits for it */
} timing_op;

typedef struct {
    const char *name;
    const char *measured_on; /* or NULL */
    double schedulers, interval, taken, taken_spread;
    double bank_window;
    double jitter, code_line, near_cache, icache_miss_interval, code_cache, far_fetch;
    double l2, dram, backlog;
    double warps, registers, register_granule, shared_bytes;
    struct {
        const char *name, *description;
        double depth;
    } resources[TIMING_MOST_RESOURCES];
    unsigned resource_count;
    LIST(timing_op) ops;
} timing_gpu;

/* name is that of a table that is built in, or a path. */
const timing_gpu *timing_gpu_read(const char *name, arena *memory, GError **error);

/* Returns NULL if no row matches. */
const timing_op *timing_op_for(const timing_gpu *gpu, const char *opcode);
