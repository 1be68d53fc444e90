/*
 * Order at the wave and lane levels of epochs.h. Each access has a time and a track. A wave's clock
 * says, for each wave and track, up to what time it knows the accesses there to be complete.
 */
#pragma once

#include "emu/state.h"

typedef enum {
    RUN_ORDERED,
    RUN_UNAWAITED, /* it is known to have been issued, but not to have finished */
    RUN_UNORDERED,
} run_verdict;

/* How an earlier access by a wave of this group stands to one that this wave makes now. */
run_verdict run_order_of(const run_wave *wave, unsigned track, unsigned other_wave,
                         unsigned other_track, uint32_t other_time);

/* A clock has an entry for each wave and each track that the machine uses, then for each signal. */
static inline uint32_t run_track_entry(const run_wave *wave, unsigned other_wave, unsigned track)
{
    return other_wave * run_machine_of(wave)->track_count + track;
}

static inline uint32_t run_signal_entry(const run_launch *launch, uint32_t signal)
{
    return launch->wave_count * launch->program->machine->track_count + signal;
}

static inline uint32_t *run_seen(const run_wave *wave, unsigned other_wave, unsigned track)
{
    return &wave->clock[run_track_entry(wave, other_wave, track)];
}

/* Tells whether an access by another lane of this wave is ordered before what a lane does now. */
static inline bool run_lanes_have_converged(const run_wave *wave, run_stamp since)
{
    return since.time <= wave->converged_until[since.track];
}

/* For a group that starts, after its memory is reset: makes the clocks that are its own. */
void run_start_clocks(run_group *group);

/* Makes a clock of zeros. It moves when clocks grow, so place must last as long as the group. */
void run_add_clock(run_group *group, uint32_t **place);

/* Gives a new signal, which has an entry to itself in every clock. */
uint32_t run_add_signal(run_group *group);

/* Adds all that the wave has seen and done to a clock. */
void run_publish(run_wave *wave, uint32_t *to);

/* Adds the wave's operations so far in these queues, as if complete, to the clock of an arrival. */
void run_publish_when_complete(run_wave *wave, ir_queue_set queues, uint32_t *to);

/* The time up to which a clock has seen every shared access. */
uint32_t run_floor_of(const run_group *group, const uint32_t *clock, uint32_t size);

/* Takes in what others have published. */
void run_learn(run_wave *wave, const uint32_t *from);

/* The wave's lanes have converged, and know of each other's accesses. */
void run_lanes_converge(run_wave *wave);

/* A split barrier is these two; a plain one has both as steps of one instruction. */
run_function run_arrive_step, run_await_step;

/* A wave that has ended counts as arrived from then on. */
void run_barrier_leave(run_wave *wave);

/* For atomics and flags: passes on what this wave has seen, and takes what others passed on. */
void run_release(run_wave *wave);
void run_acquire(run_wave *wave);

/* The wave has read a flag that another wave of its group wrote at this time. */
void run_acquire_from(run_wave *wave, unsigned other_wave, uint32_t time);

/* Every wave that is still running has seen each shared access up to this time. */
uint32_t run_group_floor(const run_group *group, unsigned wave_count);
