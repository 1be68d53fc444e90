/*
 * Flags, barriers and waits give order in time. An access sees a write that it follows only if no
 * cache lies between them, and invalidates and write-backs are marks on the writes that they cover:
 *
 *     An invalidate marks all that its wave follows. The mark goes through barriers and flags to
 *     the waves that share the cache, and never to another workgroup.
 *     A write-back marks its own workgroup's stores, as it lands. That mark goes wherever they do.
 *
 * No contents are kept, so a finding does not depend on which workgroups would share a CU.
 */
#pragma once

#include "emu/memory/caches.h"
#include "isa/amdgpu/run/kernel.h"

extern const run_caches amd_caches;

/* What a wave has last done about its vector caches, if anything. */
typedef struct {
    const run_insn *insn;
    const run_view *view; /* that it had then */
} amd_invalidate;

amd_invalidate amd_last_invalidate(const run_wave *wave);

/* From cache_reports.c. Each set is of the caches that lie in the way. */
void amd_report_stale(const run_race *race, unsigned caches);
void amd_report_unwritten(const run_race *race, unsigned caches);
void amd_report_scalar_load(const run_race *race, unsigned caches, bool is_in_flight);
run_conflict amd_judge_strong(const run_visit *visit, const run_stamp *earlier, run_scope distance);
bool amd_explain_race(const run_race *race, run_conflict conflict);
void amd_qualify_race(const run_race *race, diagnostic *diag);
