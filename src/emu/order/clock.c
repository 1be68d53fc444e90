#include "emu/order/clock.h"

#include "base/bits.h"

/* Other groups */

void run_remotes_join(run_remotes *self, const run_remotes *other)
{
    if (!other->known)
        return;
    run_remote_join(&self->known, other->known);
    for (unsigned mark = 0; mark < RUN_MARK_COUNT; mark++)
        run_remote_join(&self->marked[mark], other->marked[mark]);
}

bool run_remotes_surely_include(const run_remotes *self, const run_remotes *other)
{
    bool includes = run_remote_surely_includes(self->known, other->known);
    for (unsigned mark = 0; other->known && mark < RUN_MARK_COUNT; mark++)
        includes &= run_remote_surely_includes(self->marked[mark], other->marked[mark]);
    return includes;
}

void run_remotes_clear(run_remotes *self)
{
    if (!self->known)
        return;
    run_remote_unref(self->known);
    for (unsigned mark = 0; mark < RUN_MARK_COUNT; mark++)
        run_remote_unref(self->marked[mark]);
    *self = (run_remotes){0};
}

/* Memory */

static size_t size_of(unsigned wave_count, unsigned plane_count)
{
    return sizeof(run_clock) + sizeof(uint32_t) * wave_count * plane_count;
}

void run_clock_unref(run_clock *self)
{
    if (!self || atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) > 1)
        return;
    run_clock_unref(self->parent);
    run_remotes_clear(&self->remote);
    g_free(self->rows);
    g_free(self->signals);
    g_free(self);
}

run_clock *run_clock_snapshot(const run_clock *self)
{
    size_t size = size_of(self->wave_count, self->plane_count);
    run_clock *copy = g_malloc(size);
    *copy = (run_clock){
        .references = 1,
        .wave_count = self->wave_count,
        .tracks = self->tracks,
        .plane_count = self->plane_count,
        .row_count = self->row_count,
        .signal_count = self->signal_count,
        .rows = g_memdup2(self->rows, self->row_count * sizeof *self->rows),
        .signals = g_memdup2(self->signals, self->signal_count * sizeof *self->signals),
    };
    memcpy(copy->plane_of, self->plane_of, sizeof copy->plane_of);
    memcpy(copy->planes, self->planes, size - sizeof *copy);
    return copy;
}

/* Gives a clock that nobody else holds. */
static run_clock *to_change(run_clock **self, unsigned wave_count)
{
    run_clock *old = *self;
    if (!old) {
        run_clock *made = *self = g_malloc(size_of(wave_count, 1));
        memset(made, 0, size_of(wave_count, 1));
        made->references = made->plane_count = 1;
        made->wave_count = (uint16_t)wave_count;
        made->tracks = BIT(RUN_AT_ISSUE);
    } else if (atomic_load_explicit(&old->references, memory_order_relaxed) > 1) {
        /* The copy takes over our reference. Only one generation is kept, or none would be freed.
         */
        *self = run_clock_snapshot(old);
        run_remotes_join(&(*self)->remote, &old->remote);
        (*self)->parent = old;
        run_clock_clear(&old->parent);
    }
    (*self)->floor = 0;
    return *self;
}

/* The clock may move. */
static uint32_t *plane_to_change(run_clock **self, unsigned track)
{
    run_clock *clock = *self;
    size_t waves = clock->wave_count;
    if (!(clock->tracks >> track & 1)) {
        clock = *self = g_realloc(clock, size_of(clock->wave_count, clock->plane_count + 1U));
        clock->tracks |= BIT(track);
        clock->plane_of[track] = clock->plane_count++;
        memset(clock->planes + clock->plane_of[track] * waves, 0, waves * sizeof(uint32_t));
    }
    return clock->planes + clock->plane_of[track] * waves;
}

/* Times stay below 2 to the 31st, and only a signed comparison is in every host's vectors. */
static void raise_all(uint32_t *restrict times, const uint32_t *restrict others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        times[i] = (int32_t)others[i] > (int32_t)times[i] ? others[i] : times[i];
}

static bool reach_all(const uint32_t *times, const uint32_t *others, size_t count)
{
    uint32_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= times[i] - others[i];
    return (int32_t)differences >= 0;
}

/* Rows */

/* Gives the place that the row has, or would have. */
static uint32_t place_of_row(const run_clock *self, unsigned wave, unsigned track)
{
    uint32_t low = 0, high = self->row_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const run_lane_row *row = &self->rows[middle];
        if (row->track != track ? row->track < track : row->wave < wave)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static run_lane_row *find_row(const run_clock *self, unsigned wave, unsigned track)
{
    uint32_t place = place_of_row(self, wave, track);
    run_lane_row *row = place < self->row_count ? &self->rows[place] : NULL;
    return row && row->wave == wave && row->track == track ? row : NULL;
}

uint32_t run_clock_lanes_in_row(const run_clock *self, unsigned wave, unsigned track, uint32_t time)
{
    const run_lane_row *row = find_row(self, wave, track);
    if (!row)
        return 0;

        /* With the bits in a table, the loop fits any host's vectors. */
#define FOUR_BITS(from) 1U << (from), 2U << (from), 4U << (from), 8U << (from)
    static const uint32_t bits[RUN_THREAD_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                                    FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                                    FOUR_BITS(24), FOUR_BITS(28)};
    uint32_t behind = 0;
    for (unsigned lane = 0; lane < RUN_THREAD_LANES; lane++)
        behind |= (int32_t)row->times[lane] < (int32_t)time ? bits[lane] : 0;
    return ~behind;
}

static void add_row(run_clock *self, const run_lane_row *added)
{
    run_lane_row *row = find_row(self, added->wave, added->track);
    if (row) {
        raise_all(row->times, added->times, RUN_THREAD_LANES);
        return;
    }
    uint32_t place = place_of_row(self, added->wave, added->track);
    self->rows = g_renew(run_lane_row, self->rows, self->row_count + 1);
    memmove(self->rows + place + 1, self->rows + place,
            (self->row_count++ - place) * sizeof *self->rows);
    self->rows[place] = *added;
}

/* Moves what all lanes of a row have in common to its plane, and drops rows that say no more. */
static void settle_rows(run_clock *self)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->row_count; i++) {
        const run_lane_row *row = &self->rows[i];
        int32_t least = INT32_MAX, most = 0;
        for (unsigned lane = 0; lane < RUN_THREAD_LANES; lane++) {
            least = MIN(least, (int32_t)row->times[lane]);
            most = MAX(most, (int32_t)row->times[lane]);
        }

        uint32_t *common = &self->planes[self->plane_of[row->track] * self->wave_count + row->wave];
        *common = MAX(*common, (uint32_t)least);
        if ((uint32_t)most > *common && kept++ != i)
            self->rows[kept - 1] = *row;
    }
    self->row_count = kept;
}

static bool includes_row(const run_clock *self, const run_lane_row *other)
{
    const run_lane_row *row = find_row(self, other->wave, other->track);
    uint32_t times[RUN_THREAD_LANES], common = run_clock_time(self, other->wave, other->track);
    for (unsigned lane = 0; lane < RUN_THREAD_LANES; lane++)
        times[lane] = common;
    if (row)
        raise_all(times, row->times, RUN_THREAD_LANES);
    return reach_all(times, other->times, RUN_THREAD_LANES);
}

/* Whole clocks */

bool run_clock_includes(const run_clock *self, const run_clock *other)
{
    if (!other || self == other)
        return true;
    if (!self || other->tracks & ~self->tracks || other->signal_count > self->signal_count)
        return false;
    if (self->parent == other)
        return true;

    IR_EACH_MEMBER (track, other->tracks) {
        if (!reach_all(run_clock_plane(self, track), run_clock_plane(other, track),
                       self->wave_count))
            return false;
    }
    for (uint32_t i = 0; i < other->row_count; i++)
        if (!includes_row(self, &other->rows[i]))
            return false;
    return reach_all(self->signals, other->signals, other->signal_count) &&
           run_remotes_surely_include(&self->remote, &other->remote);
}

void run_clock_raise(run_clock **self, unsigned wave_count, run_progress progress)
{
    if (!(progress.lanes & ~run_clock_lanes(*self, progress.wave, progress.track, progress.time)))
        return;
    to_change(self, wave_count);
    uint32_t *plane = plane_to_change(self, progress.track);
    if (progress.lanes == RUN_EVERY_LANE) {
        plane[progress.wave] = progress.time;
    } else {
        run_lane_row row = {.track = (uint16_t)progress.track, .wave = (uint16_t)progress.wave};
        EACH_LANE (lane, progress.lanes)
            row.times[lane] = progress.time;
        add_row(*self, &row);
    }
    settle_rows(*self);
}

static void make_room_for_signals(run_clock *self, uint32_t count)
{
    if (count <= self->signal_count)
        return;
    self->signals = g_renew(uint32_t, self->signals, count);
    memset(self->signals + self->signal_count, 0, (count - self->signal_count) * sizeof(uint32_t));
    self->signal_count = count;
}

void run_clock_raise_signal(run_clock **self, unsigned wave_count, uint32_t signal, uint32_t time)
{
    run_clock *clock = to_change(self, wave_count);
    make_room_for_signals(clock, signal + 1);
    g_assert(clock->signals);
    clock->signals[signal] = MAX(clock->signals[signal], time);
}

void run_clock_join_signals(run_clock **self, const run_clock *other)
{
    if (!other || !other->signal_count || *self == other)
        return;
    run_clock *clock = to_change(self, other->wave_count);
    make_room_for_signals(clock, other->signal_count);
    raise_all(clock->signals, other->signals, other->signal_count);
}

/* Adds all but the remote part. */
static void merge(run_clock **self, const run_clock *other)
{
    to_change(self, other->wave_count);
    IR_EACH_MEMBER (track, other->tracks)
        raise_all(plane_to_change(self, track), run_clock_plane(other, track), other->wave_count);
    for (uint32_t i = 0; i < other->row_count; i++)
        add_row(*self, &other->rows[i]);
    settle_rows(*self);
    run_clock_join_signals(self, other);
}

void run_clock_join(run_clock **self, run_clock *other)
{
    if (run_clock_includes(*self, other))
        return;
    if (run_clock_includes(other, *self)) {
        run_clock_ref(other);
        run_clock_unref(*self);
        *self = other;
        return;
    }
    merge(self, other);
    run_remotes_join(&(*self)->remote, &other->remote);
}

void run_clock_join_track(run_clock **self, unsigned track, run_clock *other, unsigned other_track)
{
    if (!run_clock_plane(other, other_track))
        return;

    /* With this reference, other stays as it is even if it is the clock that changes. */
    run_clock_ref(other);
    to_change(self, other->wave_count);
    raise_all(plane_to_change(self, track), run_clock_plane(other, other_track), other->wave_count);
    for (uint32_t i = 0; i < other->row_count; i++) {
        if (other->rows[i].track != other_track)
            continue;
        run_lane_row row = other->rows[i];
        row.track = (uint16_t)track;
        add_row(*self, &row);
    }
    settle_rows(*self);
    run_clock_unref(other);
}

run_remotes *run_clock_remotes(run_clock **self, unsigned wave_count)
{
    return &to_change(self, wave_count)->remote;
}

run_clock *run_clock_joined_snapshots(run_clock *a, run_clock *b)
{
    if (run_clock_includes(a, b))
        return run_clock_ref(a);
    if (run_clock_includes(b, a))
        return run_clock_ref(b);
    run_clock *both = run_clock_snapshot(a);
    merge(&both, b);
    return both;
}

void run_clock_join_snapshot(run_clock **self, const run_clock *snapshot)
{
    if (!run_clock_includes(*self, snapshot))
        merge(self, snapshot);
}
