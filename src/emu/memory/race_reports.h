/* Turns a race into a fault that names both accesses, the order that exists, and what is missing.
 */
#pragma once

#include "emu/memory/conflicts.h"

void run_report_race(run_visit *visit, const run_race *race, run_conflict conflict);

/* Two stores race, but leave the same value. */
void run_report_repeat(run_visit *visit, const run_race *race);

/* A read-only load is ordered after a write of its own launch. */
void run_report_read_only(run_visit *visit, const run_race *race);

/* Each earlier place counts once for a visit. kind tells reports of one place apart, up to 63. */
static inline bool run_is_first_report(run_visit *visit, const run_stamp *earlier, unsigned kind)
{
    uint32_t key = (uint32_t)earlier->site << 6 | kind;
    bool is_first = visit->last_reported != key;
    visit->last_reported = key;
    return is_first;
}

/* These are for a front end that reports a missing mark. */

const run_insn *run_earlier_insn(const run_race *race);

/* "byte 8 of argument 0", "shared address 8" */
const char *run_place_text(const run_race *race);

/* "warp 1", "block 2 (warp 1, lane 3)" */
const char *run_earlier_text(const run_race *race);
