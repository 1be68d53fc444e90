/*
 * What the lanes of a wave know, and how they pass it on. All of happens-before is made of
 * run_publish and run_learn; sync.h and flags.h say when they apply.
 *
 * Sets of lanes have 32 bits here. Where lanes are not threads, any set stands for the whole wave.
 */
#pragma once

#include "emu/state.h"

/* For a group whose memory is about to be reset: drops every clock that it holds. */
void run_order_clear(run_group *group);
void run_order_start_group(run_group *group);
void run_order_start_wave(run_wave *wave);

/* The view is cleared when the group ends, so it has to last that long. */
void run_keep_view(run_group *group, run_view *view);

/* Gives a new signal, which has an entry to itself in every clock. */
uint32_t run_add_signal(run_group *group);

#define RUN_EACH_COHORT(cohort, wave)                                                              \
    for (run_cohort *cohort = (wave)->cohorts; cohort < (wave)->cohorts + (wave)->cohort_count;    \
         cohort++)

static inline uint32_t run_threads_among(const run_wave *wave, uint64_t lanes)
{
    return run_machine_of(wave)->lanes_are_threads || !lanes ? (uint32_t)lanes : RUN_EVERY_LANE;
}

/* Each access has to be noted. Nothing need be known of a lane that has made none. */
static inline void run_note_access(run_wave *wave, uint32_t lanes, unsigned track)
{
    wave->accessors[track] |= lanes;
    wave->last_access = wave->group->time;
}

/* The time up to which each lane of the cohort knows its own accesses on a track or a mark. */
uint32_t run_own_time(const run_wave *wave, const run_cohort *cohort, unsigned track);

/* Adds one layer of what these lanes have to a clock. */
void run_publish_layer(run_wave *wave, uint32_t lanes, unsigned layer, run_clock **to);
void run_publish(run_wave *wave, uint32_t lanes, run_view *to);

void run_learn_layer(run_wave *wave, uint32_t lanes, unsigned layer, run_clock *from);
void run_learn(run_wave *wave, uint32_t lanes, const run_view *from);

/* The lanes learn all that each of them has. This is a barrier among them. */
void run_converge(run_wave *wave, uint32_t lanes);

/* Each of the lanes has waited for its own accesses on a track, up to this time. */
void run_complete_own(run_wave *wave, uint32_t lanes, unsigned track, uint32_t time);

/* Tells a clock that these lanes' accesses so far on a track are complete. */
void run_publish_track(run_wave *wave, uint32_t lanes, unsigned track, run_clock **to);

/* The whole wave learns of another's progress. */
void run_learn_progress(run_wave *wave, run_progress progress);

/* To change some lanes: split them off, change each cohort that is among them, and regroup. */
void run_split_cohorts(run_wave *wave, uint32_t lanes);
void run_regroup(run_wave *wave, uint32_t changed);

/*
 * A floor is a time up to which every access to shared memory is known, so that most checks are
 * one comparison. A barrier that opens works it out for its view, before any wave goes on.
 */
void run_set_floor(const run_group *group, run_view *view);

/* The least floor of the waves that are still running. */
uint32_t run_group_floor(const run_group *group);
