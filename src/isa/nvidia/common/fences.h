/* Fences, which order a thread's accesses for other threads or for another proxy. */
#pragma once

#include "emu/order/sync.h"
#include "isa/nvidia/common/steps.h"

/* What the proxy fences put on ordinary accesses. */
enum {
    NV_SHARED_PROXY_MARK = RUN_FIRST_MARK, /* the async proxy follows it, in shared memory */
    NV_GLOBAL_PROXY_MARK,
    NV_MAP_RELEASE_MARK, /* a tensor map needs both of these */
    NV_MAP_ACQUIRE_MARK,
};

void nv_add_fence(nv_emitter out, run_fence_kind kind);

/* marks is a set. */
void nv_add_proxy_fence(nv_emitter out, ir_track_set marks);

/* The address is the generic one of a tensor map. */
void nv_add_map_acquire(nv_emitter out, run_value address, run_scope scope);

/* These two are the machine's. */
ir_track_set nv_marks_needed(const run_visit *visit, const run_stamp *earlier, run_scope distance);
void nv_report_unmarked(const run_race *race, unsigned mark);
