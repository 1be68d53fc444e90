/*
 * Objects of 8 bytes in shared memory, such as mbarriers, whose state a front end keeps. It is told
 * of each ordinary access to one that it watches.
 */
#pragma once

#include "emu/memory/access.h"

enum { RUN_OBJECT_BYTES = 8 };

void run_watch_object(run_group *group, uint32_t offset, bool is_watched);

/* For a group that has watched any. The span is of the bytes that the lanes access. */
void run_find_touched_objects(run_wave *wave, const run_access *access, const uint32_t *offsets,
                              uint64_t lanes, lane_span span);

typedef struct {
    const run_insn *insn; /* or NULL, if there is none */
    uint32_t wave;
} run_late_access;

typedef struct {
    run_late_access write, read;
} run_late_accesses;

/*
 * For a lane that makes an object: gives earlier accesses to its bytes, by another wave or by a
 * copy, that could as well come later.
 */
run_late_accesses run_find_late_accesses(run_wave *wave, const run_insn *insn, unsigned lane,
                                         uint32_t offset);
