/*
 * Most reads come after a barrier that follows every write, and most writes after one that follows
 * every read. So a read only compares the times of its words with its wave's floor, and goes in a
 * log. Its stamp is put on each word only if a write nearby is not ordered after it.
 */
#include "emu/memory/shared.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/backend.h"
#include "emu/memory/banks.h"
#include "emu/memory/races.h"
#include "emu/memory/shared_limits.h"
#include "emu/memory/variables.h"
#include "emu/taint.h"

enum { LOG_LENGTH = 1024, PADDING = LANE_NEAR + 16 };

typedef struct {
    run_stamp writer;
    uint32_t previous; /* the value before the last write */
    bool has_others;
} cell;

/* What else a later access may race with. Few words have any, so it lies apart from the cells. */
typedef struct {
    run_stamp writer, readers[2];
} other_stamps;

typedef struct {
    run_stamp stamp;
    lane_span span; /* of bytes */
    uint16_t size;
    bool by_lane;
    uint64_t lanes;
} logged_read;

struct run_shared {
    /* By word. */
    uint32_t *written; /* when, or UINT32_MAX if a byte is unwritten or undefined */
    uint32_t *touched; /* the latest time in its cell, which is stale if this is 0 */
    cell *cells;
    other_stamps *others;     /* valid where the cell says so */
    uint32_t forgotten_until; /* when a write was last skipped, or 0 */
    uint32_t log_length;
    logged_read log[LOG_LENGTH];
    uint32_t logged_offsets[LOG_LENGTH][MOST_LANES];
};

bool run_shared_init(run_group *group, const run_launch *launch)
{
    size_t in_words = ((size_t)launch->shared_allocated + 3) / 4 * 4;
    size_t size = launch->extra_blocks * RUN_BLOCK_STRIDE + in_words + PADDING;
    run_shared *shadow = group->shared = g_try_new(run_shared, 1);
    if (!shadow)
        return false;
    group->shared_store = (run_store){.bytes = g_try_malloc(size),
                                      .taints = g_try_malloc(size),
                                      .size = launch->shared_allocated,
                                      .used = (uint32_t)size,
                                      .capacity = (uint32_t)size};
    shadow->written = g_try_malloc(size);
    shadow->touched = g_try_malloc(size);
    shadow->cells = g_try_new(cell, size / 4);
    shadow->others = g_try_new(other_stamps, size / 4);
    return group->shared_store.bytes && group->shared_store.taints && shadow->written &&
           shadow->touched && shadow->cells && shadow->others;
}

void run_shared_reset(run_group *group)
{
    run_store *store = &group->shared_store;
    size_t used = (store->used + 3) & ~3U;
    memset(store->bytes, 0, used);
    memset(store->taints, RUN_UNWRITTEN, used);
    memset(group->shared->written, 0xff, used);
    memset(group->shared->touched, 0, used);
    store->used = 0;
    group->shared->log_length = 0;
    group->shared->forgotten_until = 0;
}

void run_shared_forget(run_group *group)
{
    group->shared->forgotten_until = MAX(group->time, 1);
}

void run_shared_free(run_group *group)
{
    if (!group->shared)
        return;
    g_free(group->shared_store.bytes);
    g_free(group->shared_store.taints);
    g_free(group->shared_store.origins);
    g_free(group->shared->written);
    g_free(group->shared->touched);
    g_free(group->shared->cells);
    g_free(group->shared->others);
    g_free(group->shared);
}

static unsigned bytes_in_word(uint32_t word, uint32_t offset, uint32_t size)
{
    uint32_t bytes = (uint32_t)(BIT(size) - 1) << offset % 4;
    return bytes >> 4 * (word - offset / 4) & 15;
}

static const other_stamps *others_of(const run_shared *self, uint32_t word)
{
    static const other_stamps none;
    return self->cells[word].has_others ? &self->others[word] : &none;
}

static other_stamps *others_to_change(run_shared *self, uint32_t word)
{
    if (!self->cells[word].has_others)
        self->others[word] = (other_stamps){0};
    self->cells[word].has_others = true;
    return &self->others[word];
}

static run_stamp *readers_to_change(run_shared *self, uint32_t word, uint32_t time)
{
    if (!self->touched[word])
        self->cells[word] = (cell){0};
    self->touched[word] = MAX(self->touched[word], time);
    return others_to_change(self, word)->readers;
}

/* The place of the same wave's reader, or else that of the older one. */
static run_stamp *place_among(run_stamp readers[2], run_stamp reader)
{
    for (unsigned i = 0; i < 2; i++)
        if (readers[i].time && readers[i].wave == reader.wave)
            return &readers[i];
    return &readers[readers[1].time < readers[0].time];
}

/* Two readers from different waves are enough: a writer differs from one of them. */
static void stamp_read(run_shared *self, uint32_t index)
{
    const logged_read *read = &self->log[index];
    run_stamp stamp = read->stamp;
    EACH_LANE (lane, read->lanes) {
        uint32_t offset = self->logged_offsets[index][lane];
        stamp.lane = read->by_lane ? lane : stamp.lane;
        for (uint32_t word = offset / 4; word <= (offset + read->size - 1) / 4; word++) {
            run_stamp *slot = place_among(readers_to_change(self, word, stamp.time), stamp);
            stamp.bytes = bytes_in_word(word, offset, read->size);
            if (slot->time == stamp.time)
                slot->bytes |= stamp.bytes;
            else if (slot->time < stamp.time)
                *slot = stamp;
        }
    }
}

static void drop_read(run_shared *self, uint32_t index, unsigned lanes)
{
    uint32_t last = --self->log_length;
    self->log[index] = self->log[last];
    memmove(self->logged_offsets[index], self->logged_offsets[last], lanes * sizeof(uint32_t));
}

/* Stamps the logged reads that a write to these bytes may race with, or with no visit, all. */
static void settle_log(run_wave *wave, const run_visit *visit, lane_span span)
{
    run_shared *self = wave->group->shared;
    uint32_t floor = self->log_length ? run_group_floor(wave->group, wave->launch->wave_count) : 0;
    for (uint32_t i = self->log_length; i-- > 0;) {
        const logged_read *read = &self->log[i];
        if (read->stamp.time > floor) {
            if (visit && (read->span.most < span.least || read->span.least > span.most ||
                          !run_order_of_stamp(visit, read->stamp)))
                continue;
            stamp_read(self, i);
        }
        if (i + 1 == self->log_length)
            self->log_length--;
        else
            drop_read(self, i, wave->lanes);
    }
}

static void log_read(const run_visit *visit, const uint32_t *offsets, uint64_t lanes,
                     lane_span span)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    if (self->log_length == LOG_LENGTH)
        settle_log(wave, NULL, span);
    self->log[self->log_length] = (logged_read){.stamp = visit->stamp,
                                                .span = span,
                                                .size = visit->access->operation->bytes,
                                                .by_lane = visit->by_lane,
                                                .lanes = lanes};
    wave->simd->offset(self->logged_offsets[self->log_length++], offsets, 0, wave->lanes);
}

/* The lanes whose words are all written, clean and behind the wave's floor. */
static uint64_t settled_lanes(const run_wave *wave, const uint32_t *offsets, uint64_t lanes,
                              lane_span span, unsigned size)
{
    const uint32_t *written = wave->group->shared->written;
    _Alignas(64) uint32_t aligned[MOST_LANES], times[MOST_LANES];
    uint32_t words = span.most / 4 - span.least / 4 + 1;
    if (words <= 8 * wave->lanes &&
        wave->simd->largest(written + span.least / 4, words) <= wave->floor)
        return lanes;
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        aligned[lane] = offsets[lane] & ~3U;
    EACH_LANE (lane, lanes)
        lanes &= offsets[lane] % MIN(size, 4) ? ~BIT(lane) : UINT64_MAX;
    wave->simd->fill(times, 0, wave->lanes);
    for (unsigned word = 0; 4 * word < size; word++) {
        wave->simd->gather(times, written + word, aligned, lanes, wave->lanes);
        lanes &= wave->simd->below(times, wave->floor + 1, wave->lanes);
    }
    return lanes;
}

/* If the access reads a flag, the wave now knows what the flag's writer had done. */
static void acquire(const run_visit *visit, run_stamp writer)
{
    if (!run_reads_flag(visit->access->operation) || !(writer.bytes & visit->stamp.bytes))
        return;
    if (!run_is_atomic(writer))
        run_acquire_from(visit->wave, writer.wave, writer.time);
    else if (visit->stamp.strength == RUN_TESTING)
        run_acquire(visit->wave);
}

static bool load_taints(const run_store *store, run_access *access, unsigned lane, uint32_t offset)
{
    return run_load_taints(access, lane, store->taints + offset,
                           store->origins ? store->origins + offset : NULL);
}

static void store_taints(run_store *store, const run_access *access, unsigned lane, uint32_t offset)
{
    unsigned size = access->operation->bytes;
    run_store_taints(access, lane, store->taints + offset);
    for (unsigned at = 0; access->is_tainted && at < size; at += 4)
        run_store_origin(store, offset + at, MIN(size, 4), &access->taints[at / 4], 0);
}

static void check_lane_read(run_visit *visit, run_access *access, unsigned lane, uint32_t offset)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    const run_store *store = &wave->group->shared_store;
    unsigned size = access->operation->bytes;
    for (uint32_t word = offset / 4; word <= (offset + size - 1) / 4; word++) {
        visit->stamp.bytes = bytes_in_word(word, offset, size);
        for (unsigned i = 0; self->touched[word] && i < 2; i++) {
            run_stamp writer = i ? others_of(self, word)->writer : self->cells[word].writer;
            if (writer.time <= wave->floor)
                continue;
            run_verdict verdict = run_check_read(visit, writer, MAX(4 * word, offset), lane);
            acquire(visit, writer);
            if (verdict != RUN_UNAWAITED || i)
                continue;

            /* The write has not landed, so the old value is what the read gets. */
            const uint8_t *old = (const uint8_t *)&self->cells[word].previous;
            if (size < 4 && offset % 4 + size <= 4)
                run_set_lane_result(wave, access, lane, old + offset % 4);
            else if (offset % 4 == 0)
                access->result[(word - offset / 4) * wave->lanes + lane] = read_u32(old);
        }
    }

    bool clean =
        self->written[offset / 4] != UINT32_MAX &&
        (size <= 4 - offset % 4 || !memcmp(store->taints + offset, (const uint8_t[16]){0}, size));
    if (clean || load_taints(store, access, lane, offset))
        return;

    /* Only the words that are unwritten: a wide read may take padding along. */
    uint8_t origin = run_origin_for(wave, (run_origin){.insn = access->insn,
                                                       .rule = RULE_SHARED_UNWRITTEN,
                                                       .address = offset,
                                                       .wave = wave->index,
                                                       .lane = lane});
    for (unsigned at = 0; at < size; at += 4)
        if (!run_taint_add_bytes(&(run_taint){0}, 0, store->taints + offset + at, NULL,
                                 MIN(size, 4), false))
            access->taints[at / 4] =
                run_taint_union(access->taints[at / 4],
                                (run_taint){.undefined = {BIT(lane), BIT(lane)}, .origin = origin});
}

static void check_fences(run_visit *visit, const uint32_t *offsets, uint64_t lanes)
{
    const run_wave *wave = visit->wave;
    const run_shared *self = wave->group->shared;
    unsigned fenced = run_machine_of(wave)->fenced_track, size = visit->access->operation->bytes;
    EACH_LANE (lane, lanes) {
        for (uint32_t word = offsets[lane] / 4; word <= (offsets[lane] + size - 1) / 4; word++) {
            const run_stamp *writer = &self->cells[word].writer;
            if (self->touched[word] && writer->track == RUN_AT_ISSUE &&
                writer->time > MAX(*run_seen(wave, writer->wave, fenced), self->forgotten_until))
                run_check_fence(visit, *writer, 4 * word);
        }
    }
}

static void load(run_visit *visit, run_access *access, const uint32_t *offsets, uint64_t lanes,
                 uint64_t checked, lane_span span)
{
    run_wave *wave = visit->wave;
    const uint8_t *bytes = wave->group->shared_store.bytes;
    unsigned size = access->operation->bytes;
    if (size == 4 && run_is_contiguous(&access->shape, lanes, size))
        memcpy(access->result + first_lane(lanes), bytes + span.least, span.most - span.least + 1);
    else if ((span.any | size) % 4 == 0 && span.most - span.least < LANE_NEAR + size - 4)
        for (unsigned at = 0; at < size; at += 4)
            wave->simd->gather_near(access->result + at / 4 * wave->lanes, bytes + at, offsets,
                                    span.least, lanes, wave->lanes);
    else
        run_gather(wave, access, bytes, offsets, lanes);
    if (!checked)
        return;
    if (access->operation->proxy != IR_GENERIC_PROXY)
        check_fences(visit, offsets, checked);
    if (run_leaves_stamp(visit))
        log_read(visit, offsets, checked, span);
    EACH_LANE (lane,
               checked & ~settled_lanes(wave, offsets, checked, span, access->operation->bytes))
        check_lane_read(visit, access, lane, offsets[lane]);
}

static void stamp_write(run_visit *visit, uint32_t word, bool changes, uint32_t offset,
                        unsigned lane)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    const run_stamp stamp = visit->stamp;
    cell *target = &self->cells[word];
    /* Fields are set after the copy, since to copy a stamp that has just changed stalls the host.
     */
    unsigned own_lane = visit->by_lane ? lane : stamp.lane;
    uint32_t previous = read_u32(wave->group->shared_store.bytes + 4 * word);
    if (self->touched[word] <= wave->floor) {
        *target = (cell){.writer = stamp, .previous = previous};
        target->writer.lane = own_lane;
        self->touched[word] = stamp.time;
        return;
    }

    const other_stamps *others = others_of(self, word);
    run_stamp latest = target->writer;
    bool repeats =
        latest.time > wave->floor && run_check_write(visit, latest, changes, offset, lane);
    if (others->writer.time > wave->floor)
        repeats |= run_check_write(visit, others->writer, changes, offset, lane);
    for (unsigned i = 0; i < 2 && !repeats; i++)
        if (others->readers[i].time > wave->floor)
            run_check_write_after_read(visit, others->readers[i], offset, lane);
    acquire(visit, latest);
    acquire(visit, others->writer);
    if (latest.time == stamp.time) {
        target->writer.bytes |= stamp.bytes;
        target->writer.lane = latest.lane == own_lane ? own_lane : RUN_NO_LANE;
        return;
    }

    /*
     * The one before is kept if it wrote other bytes, or if a later access may race with it and not
     * with this one: a reader must follow every wave's atomic, and an atomic every weaker store.
     */
    bool outranks = run_is_atomic(stamp) ? latest.wave != stamp.wave || !run_is_atomic(latest)
                                         : run_is_strong(stamp) && !run_is_strong(latest);
    if (latest.bytes & ~stamp.bytes || outranks)
        others_to_change(self, word)->writer = latest;
    if (!run_is_strong(stamp) && target->has_others)
        self->others[word].writer.bytes &= ~stamp.bytes;
    target->writer = stamp;
    target->writer.lane = own_lane;
    if (repeats && !run_is_strong(stamp))
        target->writer.strength = RUN_REPEAT;
    target->previous = previous;
    self->touched[word] = stamp.time;
}

static bool update_lane(run_visit *visit, run_access *access, unsigned lane, uint32_t offset,
                        bool checked)
{
    run_wave *wave = visit->wave;
    run_store *store = &wave->group->shared_store;
    unsigned size = access->operation->bytes;
    uint32_t last = (offset + size - 1) / 4;
    uint8_t updated[16];
    run_lane_update(wave, access, lane, store->bytes + offset, updated);
    bool changes = memcmp(updated, store->bytes + offset, size) != 0;
    for (uint32_t word = offset / 4; checked && word <= last; word++) {
        visit->stamp.bytes = bytes_in_word(word, offset, size);
        stamp_write(visit, word, changes, MAX(4 * word, offset), lane);
    }
    if (access->result)
        run_set_lane_result(wave, access, lane, store->bytes + offset);
    memcpy(store->bytes + offset, updated, size);
    if (access->operation->kind == RUN_STORE)
        store_taints(store, access, lane, offset);
    for (uint32_t word = offset / 4; word <= last; word++)
        wave->group->shared->written[word] =
            read_u32(store->taints + 4 * word) & ~RUN_WORD_GUESSED ? UINT32_MAX : visit->stamp.time;
    return changes;
}

/* An atomic's result and the new value are as doubtful as the old value and the data together. */
static void mix_atomic_taints(run_wave *wave, run_access *access, unsigned lane, uint32_t offset)
{
    run_store *store = &wave->group->shared_store;
    uint8_t *taints = store->taints + offset;
    unsigned size = access->operation->bytes;
    uint64_t present = 0;
    memcpy(&present, taints, MIN(size, sizeof present));
    if (!access->is_tainted && !present)
        return;
    if (!load_taints(store, access, lane, offset) &&
        (access->result || !access->operation->exchanges))
        run_mark_undefined(wave, access, BIT(lane), RULE_SHARED_UNWRITTEN, offset);
    if (access->operation->exchanges && !access->data[1] && !run_has_guesses(wave->launch))
        memset(taints, 0, size);
    else
        store_taints(store, access, lane, offset);
}

/* The usual store: whole words that nothing has touched since the last barrier. */
static uint64_t store_settled(run_visit *visit, const run_access *access, const uint32_t *offsets,
                              uint64_t lanes)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    run_store *store = &wave->group->shared_store;
    uint32_t floor = wave->floor, time = visit->stamp.time, words = access->operation->bytes / 4U;
    const cell fresh = {.writer = visit->stamp};
    bool by_lane = visit->by_lane;
    uint64_t left = 0;

    EACH_LANE (lane, lanes) {
        uint32_t first = offsets[lane] / 4;
        bool settled = offsets[lane] % 4 == 0;
        for (uint32_t word = 0; word < words; word++)
            settled &= self->touched[first + word] <= floor;
        left |= settled ? 0 : BIT(lane);

        for (uint32_t word = first; settled && word < first + words; word++) {
            /* The lane goes in after the copy: a wide load of a narrow store stalls the host. */
            self->cells[word] = fresh;
            if (by_lane)
                self->cells[word].writer.lane = lane;
            self->cells[word].previous = read_u32(store->bytes + 4 * word);
            self->touched[word] = time;
            memcpy(store->bytes + 4 * word, &access->data[0][(word - first) * wave->lanes + lane],
                   4);
            uint32_t taint =
                access->is_tainted ? run_taint_to_bytes(access->taints[word - first], lane) : 0;
            memcpy(store->taints + 4 * word, &taint, 4);
            if (taint)
                run_store_origin(store, 4 * (size_t)word, 4, &access->taints[word - first], 0);
            self->written[word] = taint & ~RUN_WORD_GUESSED ? UINT32_MAX : time;
        }
    }
    return left;
}

static bool update(run_visit *visit, run_access *access, const uint32_t *offsets, uint64_t lanes,
                   uint64_t checked, lane_span span)
{
    const run_operation *operation = access->operation;
    run_wave *wave = visit->wave;
    bool changed = operation->kind == RUN_STORE;
    if (checked)
        settle_log(wave, visit, span);
    /* Different values show in the stamps. After a guessed branch, too many lanes may be here. */
    if (operation->modifies && !run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        run_check_store_of_lanes(visit, offsets, checked & ~access->doubtful,
                                 wave->group->shared_store.bytes);
    if (changed && checked == lanes && operation->bytes >= 4)
        lanes = store_settled(visit, access, offsets, lanes);
    EACH_LANE (lane, lanes) {
        if (operation->kind == RUN_ATOMIC && wave->launch->checks)
            mix_atomic_taints(wave, access, lane, offsets[lane]);
        changed |= update_lane(visit, access, lane, offsets[lane], checked >> lane & 1);
    }
    if (operation->kind == RUN_ATOMIC && checked)
        run_release(wave);
    return changed;
}

void run_access_shared(run_wave *wave, run_access *access, const uint32_t *offsets, uint32_t bound)
{
    const run_operation *operation = access->operation;
    run_group *group = wave->group;
    const run_launch *launch = wave->launch;
    uint64_t lanes = access->lanes;
    access->shape = run_shape_of(wave, offsets, lanes);
    lane_span span = access->shape.span;
    RUN_NOTIFY(accesses, wave, access, (run_addresses){.memory = RUN_IN_SHARED, .low = offsets});
    if (launch->backend)
        launch->backend->before_shared(wave, access, offsets);

    uint32_t start = MIN(span.least / RUN_BLOCK_STRIDE, launch->extra_blocks) * RUN_BLOCK_STRIDE;
    if (span.any & (operation->bytes - 1U) && run_machine_of(wave)->is_strict)
        run_check_alignment(wave, access, offsets, "shared memory");
    if (lanes &&
        !range_fits(span.most - start, operation->bytes, MIN(launch->shared_declared, bound))) {
        lanes = run_check_shared_limits(wave, access, offsets, bound);
        access->shape = run_shape_of(wave, offsets, lanes);
        span = access->shape.span;
    }
    if (!lanes)
        return;

    if (launch->checks && run_may_leave_variable(operation, span, true))
        run_check_variable(wave, access, offsets, lanes & run_lanes_sure_to_overrun(wave, access));
    run_visit visit = run_begin_visit(wave, access, NULL);
    uint64_t checked = launch->checks ? lanes & ~access->unresolved : 0;
    bool changed = operation->kind == RUN_STORE;
    span.most += operation->bytes - 1U;
    if (launch->tells_shared_need && span.most >= group->shared_store.used)
        run_note_shared_need(wave, access->insn, span.most + 1);
    group->shared_store.used = MAX(group->shared_store.used, span.most + 1);

    if (checked) {
        unsigned track = operation->shared_track;
        group->last_shared[track && track == run_machine_of(wave)->signalled_track
                               ? run_signal_entry(launch, access->signal)
                               : run_track_entry(wave, wave->index, track)] = group->time;
        if (checked == lanes && !operation->has_no_banks &&
            !(run_machine_of(wave)->copy_tracks >> track & 1))
            run_check_banks(wave, access, offsets, lanes);
    }

    if (operation->kind == RUN_LOAD)
        load(&visit, access, offsets, lanes, checked, span);
    else if (lanes & ~access->unresolved)
        changed = update(&visit, access, offsets, lanes, checked, span);

    if (checked && run_is_strong(visit.stamp))
        run_finish_visit(&visit);
    run_note_progress(wave, access, span.least, changed);
    if (launch->backend)
        launch->backend->after_shared(wave, access, offsets, lanes);
}
