/*
 * A clock says which accesses are known to be complete: for each wave of a group and each track,
 * those up to some time. Three more parts are there only where they are needed:
 *
 *     rows      A time for each lane, where more is known of some lanes than of the whole wave.
 *     signals   A time for each mbarrier, for the copies that count their bytes on it.
 *     remote    What is known of other groups.
 *
 * Clocks are counted references, and are copied before a change if they are shared. After a barrier
 * all waves hold the same one, so the next barrier costs little. NULL knows nothing.
 */
#pragma once

#include "emu/order/remote.h"
#include "emu/program.h"

/* Where lanes are threads, a wave has at most so many. */
enum { RUN_THREAD_LANES = 32 };
#define RUN_EVERY_LANE UINT32_MAX

typedef struct {
    uint16_t track, wave;
    uint32_t times[RUN_THREAD_LANES];
} run_lane_row;

/* Other groups' clocks cannot be marked, so each mark has a map of all that was known at its fence.
 */
typedef struct {
    run_remote *known, *marked[RUN_MARK_COUNT];
} run_remotes;

struct run_clock {
    _Atomic uint32_t references;
    uint16_t wave_count;
    ir_track_set tracks;             /* that have a plane; RUN_AT_ISSUE always has */
    uint8_t plane_of[IR_MAX_TRACKS]; /* by track */
    uint8_t plane_count;
    uint32_t floor; /* as in knowledge.h, if it has been worked out; or 0 */
    uint32_t row_count, signal_count;
    run_lane_row *rows; /* by track, and then by wave */
    uint32_t *signals;
    run_clock *parent; /* that it is a grown copy of, and so includes; or NULL */
    run_remotes remote;
    uint32_t planes[]; /* each has a time for each wave */
};

static inline run_clock *run_clock_ref(run_clock *self)
{
    if (self)
        atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return self;
}

void run_clock_unref(run_clock *self);

static inline void run_clock_clear(run_clock **self)
{
    if (*self)
        run_clock_unref(g_steal_pointer(self));
}

/* Gives NULL if nothing is known on the track. */
static inline const uint32_t *run_clock_plane(const run_clock *self, unsigned track)
{
    bool has_plane = self && self->tracks >> track & 1;
    return has_plane ? self->planes + (size_t)self->plane_of[track] * self->wave_count : NULL;
}

/* The time up to which all lanes of a wave are known. */
static inline uint32_t run_clock_time(const run_clock *self, unsigned wave, unsigned track)
{
    const uint32_t *plane = run_clock_plane(self, track);
    return plane ? plane[wave] : 0;
}

static inline uint32_t run_clock_signal(const run_clock *self, uint32_t signal)
{
    return self && signal < self->signal_count ? self->signals[signal] : 0;
}

uint32_t run_clock_lanes_in_row(const run_clock *self, unsigned wave, unsigned track,
                                uint32_t time);

/* The lanes of a wave that are known up to this time. */
static inline uint32_t run_clock_lanes(const run_clock *self, unsigned wave, unsigned track,
                                       uint32_t time)
{
    if (time <= run_clock_time(self, wave, track))
        return RUN_EVERY_LANE;
    return self && self->row_count ? run_clock_lanes_in_row(self, wave, track, time) : 0;
}

/* It may say no although the answer is yes, but only because of the remote part. */
bool run_clock_includes(const run_clock *self, const run_clock *other);

/* The functions that add to a clock may replace it. Those with a wave_count make one for NULL. */

/* Some lanes of a wave, on one track, up to a time. */
typedef struct {
    unsigned wave, track;
    uint32_t lanes, time;
} run_progress;

void run_clock_raise(run_clock **self, unsigned wave_count, run_progress progress);
void run_clock_raise_signal(run_clock **self, unsigned wave_count, uint32_t signal, uint32_t time);
void run_clock_join(run_clock **self, run_clock *other);

/* Adds what other knows on one track as knowledge on another. The two clocks may be the same. */
void run_clock_join_track(run_clock **self, unsigned track, run_clock *other, unsigned other_track);
void run_clock_join_signals(run_clock **self, const run_clock *other);

/* Gives the remote part to be changed. */
run_remotes *run_clock_remotes(run_clock **self, unsigned wave_count);

void run_remotes_join(run_remotes *self, const run_remotes *other);
bool run_remotes_surely_include(const run_remotes *self, const run_remotes *other);
void run_remotes_clear(run_remotes *self);

/* A snapshot has no remote part and never changes, so other threads of the host may hold it. */
run_clock *run_clock_snapshot(const run_clock *self);

/* Gives a new reference, which is to one of the two if that includes the other. */
run_clock *run_clock_joined_snapshots(run_clock *a, run_clock *b);

/* Adds a snapshot of the clock's own group. */
void run_clock_join_snapshot(run_clock **self, const run_clock *snapshot);
