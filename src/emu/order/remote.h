/*
 * What a thread knows of other groups: a map from a group's number to a clock of that group's own
 * waves. A counter that n groups have bumped tells of all n, so a copy for each release would take
 * n squared. A map is therefore immutable, and shares all that it can with those it was made from.
 *
 * NULL is the empty map. Threads of the host may share one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct run_clock run_clock;
typedef struct run_remote run_remote;

run_remote *run_remote_ref(run_remote *self);
void run_remote_unref(run_remote *self);

/* Gives NULL if nothing is known of the group. */
run_clock *run_remote_find(const run_remote *self, uint32_t group);

/* This is quick, and may say no although the answer is yes. */
bool run_remote_surely_includes(const run_remote *self, const run_remote *other);

/* These replace *self. The clock has to come from run_clock_snapshot. */
void run_remote_join(run_remote **self, run_remote *other);
void run_remote_add(run_remote **self, uint32_t group, run_clock *snapshot);
