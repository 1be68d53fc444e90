/*
 * The queues that complete by commit groups. Their accesses are made at issue, and a wait only
 * moves the clock past them. Each lane counts its own groups, and waits only for those.
 */
#pragma once

#include "emu/state.h"

/* Does what the effects of an instruction say: it joins the open group, commits it, or waits. */
void run_follow_commit_groups(run_wave *wave, const run_insn *insn, uint64_t lanes);

/* This step does the same for the lanes of its mask. */
run_function run_commit_groups_step;

/* A wave numbers the groups of each queue from 1. This gives the last that it has committed. */
uint32_t run_last_commit_group(const run_wave *wave, unsigned queue);

/* The last group that this wait would complete, or 0. */
uint32_t run_last_group_completed_by(const run_wave *wave, unsigned queue, const run_insn *wait);

/* The wave learns that the groups of another, up to this one, are complete. */
void run_see_commit_group(run_wave *wave, const run_wave *other, unsigned queue, uint32_t group);

/* The last wait on the queue, if it came after the commit of this group; or else NULL. */
const run_insn *run_wait_after_commit(const run_wave *wave, unsigned queue, uint32_t group);

/* The lanes that have operations in flight in the queue. last is the latest of the wave's. */
uint64_t run_lanes_in_commit_groups(const run_wave *wave, unsigned queue, const run_insn **last);

/* These lanes have ended, so no group need be waited for by them. */
void run_leave_commit_groups(run_wave *wave, uint64_t lanes);
