#include "emu/memory/shared_shadow.h"

#include "emu/memory/precedence.h"

/*
 * A log grows while nothing is written near it, since to stamp a scattered access costs far more
 * than to log it. One that writes have to look through stays short.
 */
enum { LEAST_LOG = 256, LONGEST_SIFTED_LOG = 1024, LONGEST_LOG = 1 << 15 };

typedef struct {
    run_stamp stamp;
    run_shape shape; /* its span is of bytes */
    uint64_t lanes;
    uint32_t epoch_start;
    uint16_t row; /* of its offsets, if it is scattered */
    uint8_t size, naming, only_lane;
} logged_access;

/* Entries stay in the order of their times. */
struct run_access_log {
    uint32_t count, capacity;
    uint32_t least, most; /* of the bytes of all entries */
    logged_access *entries;
    uint32_t spare_count, rows_made;
    uint16_t *spare_rows;
    uint32_t *rows; /* each has a word for each lane */
};

static void free_log(run_access_log *log)
{
    if (!log)
        return;
    g_free(log->entries);
    g_free(log->spare_rows);
    g_free(log->rows);
    g_free(log);
}

/* A log that cannot grow stays as it is. */
static bool grow_log(run_access_log *log, unsigned lanes)
{
    uint32_t capacity = MAX(2 * log->capacity, LEAST_LOG);
    logged_access *entries = g_try_renew(logged_access, log->entries, capacity);
    uint16_t *spare_rows = g_try_renew(uint16_t, log->spare_rows, capacity);
    uint32_t *rows = g_try_renew(uint32_t, log->rows, (size_t)capacity * lanes);
    log->entries = entries ? entries : log->entries;
    log->spare_rows = spare_rows ? spare_rows : log->spare_rows;
    log->rows = rows ? rows : log->rows;
    if (entries && spare_rows && rows)
        log->capacity = capacity;
    return log->capacity == capacity;
}

static uint32_t *row_of(const run_wave *wave, const run_access_log *log, const logged_access *entry)
{
    return log->rows + (size_t)entry->row * wave->lanes;
}

static void empty_log(run_access_log *log)
{
    log->count = log->most = log->spare_count = log->rows_made = 0;
    log->least = UINT32_MAX;
}

run_shared *run_shared_shadow_new(size_t size)
{
    run_shared *self = g_try_new(run_shared, 1);
    if (!self)
        return NULL;
    *self = (run_shared){.written = g_try_malloc(size),
                         .touched = g_try_malloc(size),
                         .previous = g_try_malloc(size),
                         .writers = g_try_malloc(size),
                         .lines = g_try_malloc0(size / RUN_LINE * sizeof *self->lines),
                         .pool = run_history_pool_new(),
                         .reads = g_try_new0(run_access_log, 1),
                         .stores = g_try_new0(run_access_log, 1)};
    if (self->written && self->touched && self->previous && self->writers && self->lines &&
        self->pool && self->reads && self->stores)
        return self;
    run_shared_shadow_free(self);
    return NULL;
}

void run_shared_shadow_free(run_shared *self)
{
    if (!self)
        return;
    g_free(self->written);
    g_free(self->touched);
    g_free(self->previous);
    g_free(self->writers);
    g_free(self->lines);
    run_history_pool_free(self->pool);
    free_log(self->reads);
    free_log(self->stores);
    g_free(self);
}

void run_shared_shadow_reset(run_shared *self, size_t used)
{
    memset(self->written, 0xff, used);
    memset(self->touched, 0, used);
    memset(self->lines, 0, self->lines_used * sizeof *self->lines);
    self->lines_used = 0;
    run_history_pool_reset(self->pool);
    empty_log(self->reads);
    empty_log(self->stores);
}

/* Sole writers */

/* What a cohort knows of the stores of recent times, by a hash of the time. */
typedef struct {
    const run_visit *visit;
    const run_cohort *cohort;
    uint32_t times[16];
    run_knowledge known[16];
} writer_memo;

static run_knowledge knowledge_of_writer(writer_memo *memo, run_sole_writer writer, uint32_t time)
{
    const run_visit *visit = memo->visit;
    unsigned slot = time % G_N_ELEMENTS(memo->times);
    if (memo->times[slot] == time)
        return memo->known[slot];

    run_stamp stamp = {.time = time,
                       .group = visit->stamp.group,
                       .lane = writer.lane,
                       .wave = writer.wave,
                       .track = writer.track,
                       .writes = true,
                       .signal = writer.signal};
    run_question question = {.stamp = &stamp};
    run_find_distance(visit->wave, &stamp, &question.distance);
    memo->times[slot] = time;
    return memo->known[slot] = run_knowledge_of(visit, memo->cohort, &question);
}

static bool follows_sole_writer(writer_memo *memo, unsigned lane, uint32_t word)
{
    const run_visit *visit = memo->visit;
    const run_shared *self = visit->wave->group->shared;
    uint32_t time = self->written[word], latest = visit->stamp.writes ? self->touched[word] : time;
    if (latest <= visit->floor)
        return true;
    run_sole_writer writer = self->writers[word];
    if (latest != time || time == UINT32_MAX || !writer.exists)
        return false;

    run_knowledge known = knowledge_of_writer(memo, writer, time);
    return known.lanes == RUN_EVERY_LANE || (known.has_own && writer.lane == lane) ||
           (writer.lane < RUN_THREAD_LANES && known.lanes >> writer.lane & 1);
}

uint64_t run_lanes_after_sole_writers(const run_visit *visit, const uint32_t *offsets,
                                      uint64_t lanes)
{
    unsigned size = visit->access->operation->bytes;
    uint64_t settled = 0;
    if (visit->access->operation->is_collective)
        return 0;

    RUN_EACH_COHORT (cohort, visit->wave) {
        writer_memo memo;
        memo.visit = visit;
        memo.cohort = cohort;
        memset(memo.times, 0, sizeof memo.times);
        EACH_LANE (lane, visit->keeping.lanes_are_threads ? lanes & cohort->lanes : lanes) {
            uint32_t word = offsets[lane] / 4, last = (offsets[lane] + size - 1) / 4;
            while (word <= last && follows_sole_writer(&memo, (unsigned)lane, word))
                word++;
            settled |= (uint64_t)(word > last) << lane;
        }
    }
    return settled;
}

/* From a log to the histories */

/* Where order alone is not enough, an access is of use until a later one replaces it. */
static uint32_t floor_for_keeping(const run_wave *wave)
{
    return run_machine_of(wave)->marks_shared ? 0 : run_group_floor(wave->group);
}

static void touch_words(run_shared *self, const run_piece *piece, uint32_t time)
{
    uint64_t halves = piece->bytes | piece->bytes >> 1;
    EACH_LANE (byte, (halves | halves >> 2) & 0x1111111111111111) {
        uint32_t *touched = &self->touched[(piece->start + byte) / 4];
        *touched = MAX(*touched, time);
    }
}

static bool stamp_entry(const run_visit *visit, const run_access_log *log,
                        const logged_access *entry, uint32_t floor)
{
    run_shared *self = visit->wave->group->shared;
    uint32_t room[MOST_LANES];
    const uint32_t *offsets =
        entry->shape.kind == RUN_SCATTERED ? row_of(visit->wave, log, entry) : room;
    for (unsigned lane = 0; offsets == room && lane < visit->wave->lanes; lane++)
        room[lane] = entry->shape.base + lane * (uint32_t)entry->shape.stride;

    run_footprint footprint = {.offsets = offsets,
                               .lanes = entry->lanes,
                               .shape = &entry->shape,
                               .size = entry->size,
                               .naming = entry->naming,
                               .only_lane = entry->only_lane};
    run_piece pieces[RUN_MOST_PIECES];
    unsigned count = run_cut(&footprint, pieces);
    run_keeping keeping = visit->keeping;
    keeping.epoch_start = entry->epoch_start;
    keeping.floor = floor;

    run_stamp stamp = entry->stamp;
    bool has_memory = true;
    for (const run_piece *piece = pieces; piece < pieces + count; piece++) {
        run_line line = run_shared_line(self, piece->start);
        run_stamp_piece(&stamp, piece);
        if (stamp.writes)
            run_history_remove(line.sides[RUN_WRITES], stamp.bytes, self->pool);
        else
            touch_words(self, piece, stamp.time);
        has_memory &=
            run_history_add(line.sides[stamp.writes ? RUN_WRITES : RUN_READS], &stamp, &keeping);
    }
    return has_memory;
}

static bool stamp_all(const run_visit *visit, run_access_log *log, uint32_t floor)
{
    bool has_memory = true;
    for (const logged_access *entry = log->entries; entry < log->entries + log->count; entry++)
        if (entry->stamp.time > floor)
            has_memory &= stamp_entry(visit, log, entry, floor);
    empty_log(log);
    return has_memory;
}

bool run_stamp_logged_stores(run_visit *visit)
{
    run_access_log *log = visit->wave->group->shared->stores;
    if (log->count || visit->stamp.writes)
        visit->keeping.floor = floor_for_keeping(visit->wave);
    return !log->count || stamp_all(visit, log, visit->keeping.floor);
}

/* Reads */

/* It may say no although the answer is yes. */
static bool lie_apart(const run_access *access, const uint32_t *offsets, uint64_t lanes)
{
    unsigned size = access->operation->bytes, shift = (unsigned)__builtin_ctz(MAX(size, 4));
    if (access->shape.kind == RUN_AFFINE)
        return abs(access->shape.stride) >= (int)size;

    /* Lanes that have places of their own in an array mostly keep to their own banks. */
    uint64_t banks = 0, twice = access->shape.span.any & (size - 1);
    EACH_LANE (lane, lanes) {
        uint64_t bank = BIT((offsets[lane] >> shift) % 64);
        twice |= banks & bank;
        banks |= bank;
    }
    return !twice;
}

/* Tells whether each lane of a write has the address at which that lane alone made the read. */
static bool is_at_same_places(const run_visit *visit, const run_access_log *log,
                              const logged_access *read, const uint32_t *offsets, uint64_t lanes)
{
    const run_wave *wave = visit->wave;
    if (read->stamp.wave != wave->index || read->naming != RUN_NAMES_EACH_LANE ||
        visit->access->operation->is_collective || read->size != visit->access->operation->bytes ||
        read->lanes & ~lanes)
        return false;
    uint64_t same = read->shape.kind == RUN_SCATTERED
                        ? wave->simd->follows(offsets, row_of(wave, log, read), 0, wave->lanes)
                        : wave->simd->steps_by(offsets, read->shape.base,
                                               (uint32_t)read->shape.stride, wave->lanes);
    return !(read->lanes & ~same) && lie_apart(visit->access, offsets, lanes);
}

typedef enum { KEEP, DROP, STAMP } fate;

/* For a read that lies near a write. */
static fate fate_of_read(const run_visit *visit, const run_access_log *log,
                         const logged_access *read, const uint32_t *offsets, uint64_t lanes)
{
    if (visit->access->operation->needs_marks && read->stamp.track == RUN_AT_ISSUE)
        return STAMP;
    if (read->stamp.time <= visit->floor || run_precedes_wholly(visit, &read->stamp))
        return KEEP;
    if (!is_at_same_places(visit, log, read, offsets, lanes) ||
        !run_follows_own(visit, &read->stamp))
        return STAMP;
    return run_is_strong(&visit->stamp) ? KEEP : DROP;
}

/* What is behind the group's floor is dropped, unless it may still lack a mark. */
static fate fate_behind_floor(const run_visit *visit, const logged_access *read)
{
    bool may_lack_mark = run_machine_of(visit->wave)->marks_shared;
    return may_lack_mark && read->stamp.track == RUN_AT_ISSUE ? STAMP : DROP;
}

static bool overlap(lane_span a, lane_span b)
{
    return a.least <= b.most && b.least <= a.most;
}

/* With no offsets, only the floor decides. */
static bool sift_reads(run_visit *visit, const uint32_t *offsets, uint64_t lanes, lane_span span)
{
    run_access_log *log = visit->wave->group->shared->reads;
    uint32_t floor = run_group_floor(visit->wave->group), kept = 0;
    uint32_t kept_floor = run_machine_of(visit->wave)->marks_shared ? 0 : floor;
    bool has_memory = true;
    log->least = UINT32_MAX;
    log->most = 0;

    for (uint32_t i = 0; i < log->count; i++) {
        const logged_access *read = &log->entries[i];
        fate verdict = KEEP;
        if (read->stamp.time <= floor)
            verdict = fate_behind_floor(visit, read);
        else if (offsets && overlap(read->shape.span, span))
            verdict = fate_of_read(visit, log, read, offsets, lanes);

        if (verdict == STAMP)
            has_memory &= stamp_entry(visit, log, read, kept_floor);
        if (verdict == KEEP) {
            log->least = MIN(log->least, read->shape.span.least);
            log->most = MAX(log->most, read->shape.span.most);
            if (kept++ != i)
                log->entries[kept - 1] = *read;
        } else if (read->shape.kind == RUN_SCATTERED) {
            log->spare_rows[log->spare_count++] = read->row;
        }
    }
    log->count = kept;
    return has_memory;
}

bool run_stamp_logged_reads(run_visit *visit, const uint32_t *offsets, uint64_t lanes,
                            lane_span span)
{
    run_wave *wave = visit->wave;
    run_access_log *log = wave->group->shared->reads;
    if (!log->count || !overlap((lane_span){.least = log->least, .most = log->most}, span))
        return true;

    uint32_t latest = log->entries[log->count - 1].stamp.time;
    if (latest <= visit->floor && !run_machine_of(wave)->marks_shared) {
        if (latest <= run_group_floor(wave->group))
            empty_log(log);
        return true;
    }
    return sift_reads(visit, offsets, lanes, span) &&
           (log->count <= LONGEST_SIFTED_LOG || stamp_all(visit, log, floor_for_keeping(wave)));
}

/* Logging */

static void add_entry(const run_visit *visit, run_access_log *log, const uint32_t *offsets,
                      uint64_t lanes, lane_span span)
{
    const run_wave *wave = visit->wave;
    run_footprint footprint = run_footprint_of(visit, offsets, lanes);
    logged_access *entry = &log->entries[log->count++];
    *entry = (logged_access){.stamp = visit->stamp,
                             .shape = visit->access->shape,
                             .lanes = lanes,
                             .epoch_start = visit->keeping.epoch_start,
                             .size = footprint.size,
                             .naming = footprint.naming,
                             .only_lane = footprint.only_lane};
    entry->shape.span = span;
    log->least = MIN(log->least, span.least);
    log->most = MAX(log->most, span.most);
    if (entry->shape.kind != RUN_SCATTERED)
        return;
    entry->row =
        log->spare_count ? log->spare_rows[--log->spare_count] : (uint16_t)log->rows_made++;
    wave->simd->offset(row_of(wave, log, entry), offsets, 0, wave->lanes);
}

static void drop_older_half(run_access_log *log)
{
    uint32_t half = log->count / 2;
    for (uint32_t i = 0; i < half; i++)
        if (log->entries[i].shape.kind == RUN_SCATTERED)
            log->spare_rows[log->spare_count++] = log->entries[i].row;
    log->count -= half;
    memmove(log->entries, log->entries + half, log->count * sizeof *log->entries);
}

/* For a log that is full. */
static bool make_room(run_visit *visit, run_access_log *log, uint32_t most)
{
    if (log->capacity < most && grow_log(log, visit->wave->lanes))
        return true;
    return log->capacity && stamp_all(visit, log, floor_for_keeping(visit->wave));
}

bool run_log_read(run_visit *visit, const uint32_t *offsets, uint64_t lanes, lane_span span)
{
    run_access_log *log = visit->wave->group->shared->reads;
    if (log->count == log->capacity) {
        if (!sift_reads(visit, NULL, 0, span) ||
            (2 * log->count >= log->capacity && !make_room(visit, log, LONGEST_LOG)))
            return false;
    }
    add_entry(visit, log, offsets, lanes, span);
    return true;
}

bool run_log_store(run_visit *visit, const uint32_t *offsets, uint64_t lanes, lane_span span)
{
    run_access_log *log = visit->wave->group->shared->stores;
    if (log->count == log->capacity) {
        bool is_half_old = log->count && log->entries[log->count / 2].stamp.time <=
                                             run_group_floor(visit->wave->group);
        if (is_half_old)
            drop_older_half(log);
        else if (!make_room(visit, log, LONGEST_SIFTED_LOG))
            return false;
    }
    add_entry(visit, log, offsets, lanes, span);
    return true;
}
