/*
 * Stamps are kept by the line of 64 bytes, as long as one reader and one writer describe the line.
 * When they do not, the line is split into a cell for each word. A line has a lock, which also
 * covers writes to its data.
 */
#include "emu/memory/global.h"

#include "base/pages.h"
#include "emu/faults.h"
#include "emu/flight.h"
#include "emu/memory/backend.h"
#include "emu/memory/global_limits.h"
#include "emu/memory/races.h"
#include "emu/memory/variables.h"
#include "emu/observer.h"
#include "emu/taint.h"

enum { LINE = 64, LINE_WORDS = LINE / 4 };

typedef struct run_cell {
    run_stamp writer, reader;
} run_cell;

typedef struct run_line {
    run_cell whole;
    uint16_t written, read, read_by_many; /* sets of words */
    bool is_split;
    atomic_bool taken;
    uint32_t epoch; /* of the launch that left these stamps; those of an earlier one have expired */
} run_line;

/* A line that a back end keeps, with all that a region has for it. */
typedef struct {
    run_line line;
    run_cell cells[LINE_WORDS];
    uint8_t bytes[LINE];
} detached_line;

size_t run_detached_line_size(void)
{
    return sizeof(detached_line);
}

static size_t line_count(const run_region *region)
{
    return region->size / LINE + 1;
}

static size_t shadow_size(const run_region *region)
{
    return line_count(region) * (sizeof(run_line) + LINE_WORDS * sizeof(run_cell));
}

bool run_region_open(run_region *region)
{
    void *shadow = pages_new(shadow_size(region));
    if (!shadow)
        return false;
    region->lines = shadow;
    region->cells = (run_cell *)(void *)(region->lines + line_count(region));
    return true;
}

void run_region_close(run_region *region)
{
    pages_free(region->lines, shadow_size(region));
}

/* The part of an access that falls in one line. */
typedef struct {
    run_visit visit;
    const uint32_t *offsets;
    uint32_t high;
    uint32_t start;
    uint64_t bytes; /* as a set */
    run_line *line;
    run_cell *cells;
    uint8_t *memory;
    bool changed;
} piece;

static void open_line(piece *self)
{
    run_wave *wave = self->visit.wave;
    const run_region *region = self->visit.region;
    if (!region->bytes) {
        uint64_t address = (uint64_t)self->high << 32 | self->start;
        detached_line *found = wave->launch->backend->line_at(wave, address);
        self->line = &found->line;
        self->cells = found->cells;
        self->memory = found->bytes;
        return;
    }
    uint64_t start = self->visit.origin + self->start;
    run_line *line = self->line = &region->lines[start / LINE];
    self->cells = &region->cells[start / 4];
    self->memory = region->bytes + start;
    while (wave->launch->worker_count > 1 &&
           atomic_exchange_explicit(&line->taken, true, memory_order_acquire))
        g_thread_yield();
    if (line->epoch != wave->launch->epoch) {
        line->whole = (run_cell){0};
        line->written = line->read = line->read_by_many = 0;
        line->is_split = false;
        __atomic_store_n(&line->epoch, wave->launch->epoch, __ATOMIC_RELEASE);
    }
}

static void close_line(piece *self)
{
    atomic_store_explicit(&self->line->taken, false, memory_order_release);
}

/* The words of a set of bytes, or 0 if a word is only partly in it. */
static unsigned whole_words(uint64_t bytes)
{
    uint64_t firsts = bytes & 0x1111111111111111;
    if (bytes == UINT64_MAX || firsts * 15 != bytes)
        return bytes == UINT64_MAX ? UINT16_MAX : 0;
    firsts = (firsts | firsts >> 3) & 0x0303030303030303;
    firsts = (firsts | firsts >> 6) & 0x000f000f000f000f;
    firsts = (firsts | firsts >> 12) & 0x000000ff000000ff;
    return (unsigned)(firsts | firsts >> 24) & UINT16_MAX;
}

static void split(piece *self)
{
    run_line *line = self->line;
    for (unsigned word = 0; !line->is_split && word < LINE_WORDS; word++) {
        run_cell *cell = &self->cells[word];
        cell->writer = line->written >> word & 1 ? line->whole.writer : (run_stamp){0};
        cell->reader = line->read >> word & 1 ? line->whole.reader : (run_stamp){0};
        cell->reader.and_other_groups = line->read_by_many >> word & 1;
    }
    line->is_split = true;
}

static unsigned lane_at(const piece *self, uint32_t address)
{
    const run_access *access = self->visit.access;
    EACH_LANE (lane, access->lanes) {
        if (self->offsets[lane] + access->operation->bytes - 1 - address <
            access->operation->bytes + 3U)
            return lane;
    }
    return RUN_NO_LANE;
}

static bool may_race(const piece *self, run_stamp other)
{
    return other.time && (other.and_other_groups || !run_same_wave(other, self->visit.stamp) ||
                          run_machine_of(self->visit.wave)->awaited_tracks >> other.track & 1);
}

static void raise_to(_Atomic uint32_t *time, uint32_t least)
{
    for (uint32_t now = *time; now < least && !atomic_compare_exchange_weak(time, &now, least);)
        continue;
}

/* If the access reads a flag, the wave or its group now knows what the flag's writer had done. */
static void acquire(piece *self, run_stamp writer)
{
    run_wave *wave = self->visit.wave;
    run_group *group = wave->group;
    bool is_own_group = writer.group == self->visit.stamp.group;
    if (!writer.time || !run_is_strong(self->visit.stamp))
        return;
    if (!run_reads_flag(self->visit.access->operation)) {
        group->has_combined |= !is_own_group && run_is_atomic(self->visit.stamp);
        return;
    }
    if (!is_own_group) {
        group->has_acquired = true;
        if (!run_is_strong(writer))
            raise_to(&wave->launch->released[writer.group].finished, writer.time);
    } else if (!run_is_atomic(writer)) {
        run_acquire_from(wave, writer.wave, writer.time);
    } else {
        /* The last group to arrive at a counter reads its own atomic, and through it the others. */
        group->has_acquired |= group->has_combined;
        if (self->visit.stamp.strength == RUN_TESTING)
            run_acquire(wave);
    }
}

/* Data that one group stores and another reads after a flag needs more than we model. Atomics do
 * not. */
static void doubt_order(const piece *self, run_stamp writer)
{
    run_wave *wave = self->visit.wave;
    if (!wave->group->has_acquired || run_is_atomic(writer) ||
        (writer.strength == RUN_COHERENT &&
         run_insn_at_site(wave->program, writer.site)->is_atomic))
        return;
    run_report_unmodelled(
        wave, self->visit.access->insn,
        "this reads what another group stored, and only a flag orders the two. Caches, "
        "and which flag orders which groups, are not modelled, so this is not fully checked");
}

static void check_read(piece *self, run_stamp writer, unsigned word)
{
    uint32_t address = self->start + 4 * word;
    if (may_race(self, writer) && run_order_of_stamp(&self->visit, writer))
        run_check_read(&self->visit, writer, address, lane_at(self, address));
    acquire(self, writer);
    if (writer.time && writer.group != self->visit.stamp.group)
        doubt_order(self, writer);
}

/* The older reader stays if it is unordered: the newer one's own write would not race with it. */
static bool keeps_reader(const piece *self, run_stamp reader)
{
    return reader.time && !run_same_wave(reader, self->visit.stamp) &&
           run_order_of_stamp(&self->visit, reader);
}

static bool read_whole(piece *self, unsigned words)
{
    run_line *line = self->line;
    run_stamp reader = line->whole.reader, own = self->visit.stamp;
    bool kept = keeps_reader(self, reader), stamps = run_leaves_stamp(&self->visit);
    /* Reads of one wave with no barrier between them are alike for every other wave. */
    bool joins = reader.time > self->visit.wave->barrier_time && run_same_wave(reader, own) &&
                 reader.site == own.site;
    if (stamps && !joins && (kept ? words & ~line->read : line->read & ~words))
        return false;
    if (line->written & words)
        check_read(self, line->whole.writer, first_lane(line->written & words));
    if (kept && stamps) {
        line->read_by_many |= reader.group != own.group ? words : 0;
    } else if (stamps) {
        line->whole.reader = own;
        line->read |= words;
    }
    return true;
}

static void read_line(piece *self)
{
    unsigned words = whole_words(self->bytes);
    open_line(self);
    self->visit.stamp.bytes = 15;
    if (self->line->is_split || !words || !read_whole(self, words)) {
        split(self);
        for (uint64_t left = self->bytes; left;
             left &= ~(UINT64_C(15) << (first_lane(left) & ~3U))) {
            unsigned word = first_lane(left) / 4;
            run_stamp *reader = &self->cells[word].reader, own = self->visit.stamp;
            own.bytes = self->visit.stamp.bytes = self->bytes >> 4 * word & 15;
            if (reader->is_store && may_race(self, *reader))
                run_check_read(&self->visit, *reader, self->start + 4 * word,
                               lane_at(self, self->start + 4 * word));
            check_read(self, self->cells[word].writer, word);
            if (!run_leaves_stamp(&self->visit))
                continue;
            own.and_other_groups = reader->and_other_groups && !(own.bytes & ~reader->bytes);
            if (!keeps_reader(self, *reader))
                *reader = own;
            else if (!reader->is_store && reader->group != own.group &&
                     !(reader->bytes & ~own.bytes))
                reader->and_other_groups = true;
        }
    }
    close_line(self);
}

static bool differs(const piece *self, const uint8_t *data, uint64_t bytes)
{
    EACH_LANE (at, bytes) {
        if (self->memory[at] != data[at])
            return true;
    }
    return false;
}

static bool repeats_write(piece *self, run_stamp writer, const uint8_t *data, uint64_t bytes)
{
    uint32_t address = self->start + first_lane(bytes);
    run_stamp own = self->visit.stamp;
    if (!may_race(self, writer) || (run_is_atomic(own) && run_is_atomic(writer)))
        return false;
    bool changes = run_is_atomic(own) || differs(self, data, bytes);
    return run_check_write(&self->visit, writer, changes, address, lane_at(self, address));
}

/* Returns the stamp to leave. */
static run_stamp check_write(piece *self, run_cell before, const uint8_t *data, uint64_t bytes)
{
    run_stamp own = self->visit.stamp;
    uint32_t address = self->start + first_lane(bytes);
    bool repeats = repeats_write(self, before.writer, data, bytes);
    if (before.reader.is_store)
        repeats_write(self, before.reader, data, bytes);
    acquire(self, before.writer);
    if (!repeats && !before.reader.is_store && may_race(self, before.reader))
        run_check_write_after_read(&self->visit, before.reader, address, lane_at(self, address));
    own.strength = repeats && !run_is_strong(own) ? RUN_REPEAT : own.strength;
    return own;
}

/*
 * Other waves' atomics race with a plain store, and not with the atomic that follows it. So the
 * store moves to the reader's place, unless a later read of its group is there.
 */
static void keep_plain_store(run_cell *cell, run_stamp next)
{
    run_stamp store = cell->writer;
    bool is_read_since = cell->reader.group == store.group && cell->reader.time > store.time;
    if (!store.time || run_is_strong(store) || !run_is_strong(next) || is_read_since)
        return;
    cell->reader = store;
    cell->reader.is_store = true;
}

static uint64_t bytes_of_word(const piece *self, unsigned word)
{
    return self->bytes & UINT64_C(15) << 4 * word;
}

static void stamp_write(piece *self, const uint8_t *data)
{
    run_line *line = self->line;
    unsigned words = whole_words(self->bytes);
    bool is_quiet = !(line->written && may_race(self, line->whole.writer) &&
                      run_order_of_stamp(&self->visit, line->whole.writer));
    self->visit.stamp.bytes = 15;
    if (!line->is_split && words && !(line->written & ~words) && is_quiet &&
        self->visit.stamp.strength == RUN_PLAIN) {
        run_cell before = {.reader = line->read & words ? line->whole.reader : (run_stamp){0}};
        unsigned word = first_lane(line->read_by_many & words ? line->read_by_many & words
                                                              : line->read & words);
        before.reader.and_other_groups = (line->read_by_many & words) != 0;
        line->whole.writer = check_write(self, before, data, bytes_of_word(self, word));
        line->written = (uint16_t)words;
        return;
    }
    split(self);
    for (uint64_t left = self->bytes; left; left &= ~(UINT64_C(15) << (first_lane(left) & ~3U))) {
        unsigned word = first_lane(left) / 4;
        run_cell *cell = &self->cells[word];
        self->visit.stamp.bytes = self->bytes >> 4 * word & 15;
        run_stamp own = check_write(self, *cell, data, bytes_of_word(self, word));
        keep_plain_store(cell, own);
        if (run_same_wave(own, cell->writer) && cell->writer.time > self->visit.wave->barrier_time)
            own.bytes |= cell->writer.bytes;
        cell->writer = own;
    }
}

static void write_line(piece *self, const uint8_t *data)
{
    open_line(self);
    if (self->visit.wave->launch->checks)
        stamp_write(self, data);
    if (self->bytes == UINT64_MAX) {
        memcpy(self->memory, data, LINE);
    } else if (whole_words(self->bytes)) {
        EACH_LANE (word, whole_words(self->bytes))
            memcpy(self->memory + 4 * word, data + 4 * word, 4);
    } else {
        EACH_LANE (at, self->bytes)
            self->memory[at] = data[at];
    }
    close_line(self);
}

/* A line that several groups have read, and none written, has nothing more to learn. */
static bool is_widely_read(const piece *self)
{
    const run_line *lines = self->visit.region->lines;
    if (!lines)
        return false;
    const run_line *line = &lines[(self->visit.origin + self->start) / LINE];
    return __atomic_load_n(&line->epoch, __ATOMIC_ACQUIRE) == self->visit.wave->launch->epoch &&
           __atomic_load_n(&line->read_by_many, __ATOMIC_RELAXED) == UINT16_MAX &&
           !__atomic_load_n(&line->written, __ATOMIC_RELAXED) &&
           !__atomic_load_n(&line->is_split, __ATOMIC_RELAXED);
}

static void finish_line(piece *self, const uint8_t *data)
{
    if (self->bytes && data)
        write_line(self, data);
    else if (self->bytes && !is_widely_read(self))
        read_line(self);
}

/* For lanes at consecutive addresses. data is in the order of memory, or NULL for a load. */
static void visit_range(piece *self, uint32_t first, uint32_t size, const uint8_t *data)
{
    for (uint64_t start = first / LINE * LINE; start < (uint64_t)first + size; start += LINE) {
        uint32_t skipped = start < first ? first - (uint32_t)start : 0;
        self->start = (uint32_t)start;
        self->bytes = lanes_below((unsigned)MIN((uint64_t)first + size - start, LINE)) &
                      ~lanes_below(skipped);
        finish_line(self, data ? data + start - first : NULL);
    }
}

static void visit_lanes(piece *self, uint64_t lanes, bool stores)
{
    const run_access *access = self->visit.access;
    unsigned size = access->operation->bytes;
    uint8_t data[LINE + 16];
    self->bytes = 0;
    EACH_LANE (lane, lanes) {
        uint32_t offset = self->offsets[lane], within = offset % LINE;
        if (offset - within != self->start) {
            finish_line(self, stores ? data : NULL);
            self->start = offset - within;
            self->bytes = 0;
        }
        if (stores && size < 4)
            memcpy(data + within, &access->data[0][lane], size);
        else if (stores)
            run_lane_data(self->visit.wave, access, lane, data + within);
        self->bytes |= (BIT(size) - 1) << within;
        if (within + size > LINE) {
            finish_line(self, stores ? data : NULL);
            memcpy(data, data + LINE, 16);
            self->start += LINE;
            self->bytes = BIT(within + size - LINE) - 1;
        }
    }
    finish_line(self, stores ? data : NULL);
}

static bool is_consecutive(const run_wave *wave, const run_access *access, const uint32_t *offsets)
{
    unsigned size = access->operation->bytes;
    return size >= 4 && access->lanes & 1 && !(access->lanes & (access->lanes + 1)) &&
           !(access->lanes &
             ~wave->simd->follows(offsets, run_consecutive(size), *offsets, wave->lanes));
}

void run_read_bytes(run_wave *wave, run_access *access, const uint8_t *bytes,
                    const uint32_t *offsets, uint64_t lanes)
{
    uint64_t near = lanes & wave->simd->below(offsets, INT32_MAX, wave->lanes);
    run_gather(wave, access, bytes, offsets, near);
    EACH_LANE (lane, lanes & ~near)
        run_set_lane_result(wave, access, lane, bytes + offsets[lane]);
}

static void load(piece *self, run_access *access, lane_span span)
{
    run_wave *wave = self->visit.wave;
    const run_region *region = self->visit.region;
    unsigned size = access->operation->bytes, count = (unsigned)__builtin_popcountll(access->lanes);
    bool consecutive = is_consecutive(wave, access, self->offsets);
    const uint8_t *bytes = region->bytes + self->visit.origin;
    if (consecutive && size == 4) {
        memcpy(access->result, bytes + span.least, 4 * count);
    } else if (span.most <= INT32_MAX) {
        run_gather(wave, access, bytes, self->offsets, access->lanes);
    } else {
        run_read_bytes(wave, access, bytes, self->offsets, access->lanes);
    }
    if (!wave->launch->checks || self->visit.origin + span.most + size <= region->first_writable)
        return;
    atomic_thread_fence(memory_order_acquire);
    if (consecutive || span.least == span.most)
        visit_range(self, span.least, span.most - span.least + size, NULL);
    else
        visit_lanes(self, access->lanes, false);
}

static void store(piece *self, const run_access *access)
{
    run_wave *wave = self->visit.wave;
    uint8_t data[LINE + RUN_MOST_ROWS * MOST_LANES * 4];
    unsigned size = access->operation->bytes, count = (unsigned)__builtin_popcountll(access->lanes);
    self->changed = true;
    if (!is_consecutive(wave, access, self->offsets)) {
        if (wave->launch->checks)
            run_check_store_of_lanes(&self->visit, self->offsets, access->lanes,
                                     self->visit.region->bytes + self->visit.origin);
        visit_lanes(self, access->lanes, true);
        return;
    }
    if (size == 4)
        memcpy(data + LINE, access->data[0], 4 * count);
    for (unsigned lane = 0; size > 4 && lane < count; lane++)
        run_lane_data(wave, access, lane, data + LINE + size * lane);
    visit_range(self, *self->offsets, size * count, data + LINE);
}

static void update(piece *self, run_access *access)
{
    run_wave *wave = self->visit.wave;
    unsigned size = access->operation->bytes;
    uint8_t updated[16];
    EACH_LANE (lane, access->lanes) {
        uint32_t within = self->offsets[lane] % LINE & ~(size - 1);
        self->start = self->offsets[lane] / LINE * LINE;
        self->bytes = (BIT(size) - 1) << within;
        open_line(self);
        run_lane_update(wave, access, lane, self->memory + within, updated);
        if (wave->launch->checks)
            stamp_write(self, self->memory);
        if (access->result)
            run_set_lane_result(wave, access, lane, self->memory + within);
        self->changed |= memcmp(self->memory + within, updated, size) != 0;
        memcpy(self->memory + within, updated, size);
        close_line(self);
    }
}

static void release(run_wave *wave)
{
    run_release_times *times = &wave->launch->released[wave->group->number];
    run_release(wave);
    raise_to(&times->issued, wave->group->time);
    unsigned queue = run_machine_of(wave)->store_queue;
    raise_to(&times->finished,
             queue == IR_NO_QUEUE ? wave->group->fence_time : run_landed_until(wave, queue));
}

void run_check_detached(run_wave *wave, const run_access *access, const run_region *region,
                        uint32_t high, const uint32_t *low, uint64_t lanes)
{
    piece self = {.visit = run_begin_visit(wave, access, region), .offsets = low, .high = high};
    visit_lanes(&self, lanes, access->operation->kind != RUN_LOAD);
}

/* All of the access's lanes lie within the region. span is of the low words of their addresses. */
static void access_region(run_wave *wave, run_access *access, const run_region *region,
                          uint32_t high, const uint32_t *low, lane_span span)
{
    const run_operation *operation = access->operation;
    piece self = {.visit = run_begin_visit(wave, access, region), .offsets = low, .high = high};
    uint32_t first_address = span.least;

    /* Offsets have 32 bits, and count from the region's start or from the last 4 GiB boundary. */
    _Alignas(64) uint32_t offsets[MOST_LANES];
    if ((uint64_t)high << 32 >= region->base) {
        self.visit.origin = ((uint64_t)high << 32) - region->base;
    } else {
        wave->simd->offset(offsets, low, -(uint32_t)region->base, wave->lanes);
        self.offsets = offsets;
        span = wave->simd->span(offsets, access->lanes, wave->lanes);
    }

    if (region->base == run_machine_of(wave)->image_address &&
        run_may_leave_variable(operation, span, false))
        run_check_variable(wave, access, self.offsets, access->lanes);
    if (span.any & (operation->bytes - 1U) && run_machine_of(wave)->is_strict)
        run_check_alignment(wave, access, self.offsets, region->name);
    if (operation->kind == RUN_ATOMIC && (operation->returns || !operation->commutes))
        run_take_turn(wave);
    if (wave->launch->checks &&
        (operation->kind == RUN_ATOMIC || (operation->kind == RUN_STORE && operation->coherent)))
        release(wave);

    if (operation->kind == RUN_LOAD)
        load(&self, access, span);
    else if (operation->kind == RUN_STORE)
        store(&self, access);
    else
        update(&self, access);
    if (wave->launch->checks && run_is_strong(self.visit.stamp))
        run_finish_visit(&self.visit);
    run_note_global_progress(wave, access, first_address, self.changed);
}

/* For lanes that go to several regions, or to none. */
static void access_by_region(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    uint64_t all = access->lanes, outside = 0;
    for (uint64_t left = all; left;) {
        unsigned lane = first_lane(left);
        const run_region *region = run_find_region(wave, (uint64_t)high << 32 | low[lane]);
        access->lanes = left;
        access->lanes = region ? run_lanes_within(wave, access, region, high, low) : 0;
        outside |= BIT(lane) & ~access->lanes;
        left &= ~(access->lanes | BIT(lane));
        if (access->lanes)
            access_region(wave, access, region, high, low,
                          wave->simd->span(low, access->lanes, wave->lanes));
    }
    access->lanes = all;
    if (!outside)
        return;

    /* An overrun of the last variable leaves the image, and is still told by the variable's name.
     */
    const run_variable *variable = access->operation->variable;
    bool is_past_variable = variable && !variable->is_shared &&
                            high == run_machine_of(wave)->image_address >> 32 &&
                            low[first_lane(outside)] >= variable->end;
    if (is_past_variable)
        run_check_variable(wave, access, low, outside);
    else
        run_report_outside(wave, access, high, low, outside);
    run_clear_results(wave, access, outside);
}

void run_access_global(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    for (unsigned word = 0;
         access->is_tainted && operation->kind != RUN_LOAD && word < run_words_in(operation);
         word++) {
        run_taint taint = access->taints[word];
        taint.undefined[1] = operation->bytes < 4 ? 0 : taint.undefined[1];
        run_taint_use(wave, access->insn, taint, access->lanes, "is stored to memory");
    }
    RUN_NOTIFY(accesses, wave, access,
               (run_addresses){.memory = RUN_IN_GLOBAL, .high = high, .low = low});
    if (wave->launch->backend) {
        wave->launch->backend->access_global(wave, access, high, low);
        return;
    }

    lane_span span = wave->simd->span(low, access->lanes, wave->lanes);
    uint64_t least = (uint64_t)high << 32 | span.least, most = (uint64_t)high << 32 | span.most;
    const run_region *region = run_find_region(wave, least);
    if (region && least - region->base >= run_first_allowed(region, operation) &&
        range_fits(most - region->base, operation->bytes, region->size))
        access_region(wave, access, region, high, low, span);
    else
        access_by_region(wave, access, high, low);
}
