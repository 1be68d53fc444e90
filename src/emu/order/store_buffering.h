/*
 * Store buffering: each of two threads writes one place and then reads the other's. Unless both
 * have a sequentially consistent fence in between, both may read the old value.
 * Strong accesses never race, so happens-before cannot see this.
 *
 * Graph algorithms and hash tables are full of such cycles, and do not mind. So only a thread's
 * *opening* counts: the strong writes before its first strong load, and the reads that follow them,
 * up to its next write. That is where Dekker's and Peterson's locks announce themselves.
 *
 * All of this is only for a machine with has_announcements.
 */
#pragma once

#include "emu/memory/races.h"
#include "emu/order/sync.h"

/* Before a strong access takes effect or acquires, and after it. Offsets count from address. */
void run_opening_begin_access(const run_visit *visit);
void run_opening_finish_access(const run_visit *visit, uint64_t address, const uint32_t *offsets);

void run_opening_fence(run_wave *wave, uint32_t lanes, run_fence_kind kind);

/* Compares the openings of a group that has ended with each other, and with earlier groups'. */
void run_judge_openings(run_group *group);

void run_clear_group_openings(run_group *group);
void run_clear_launch_openings(run_launch *launch);
