/*
 * An access to global memory finds its region, moves its data, and is cut into pieces of one line
 * for global_races.c. A write takes effect under the lock of the line's shadow.
 */
#include "emu/memory/global.h"

#include "emu/group.h"
#include "emu/memory/backend.h"
#include "emu/memory/global_limits.h"
#include "emu/memory/global_races.h"
#include "emu/memory/variables.h"
#include "emu/observer.h"
#include "emu/taint.h"
#include "emu/turns.h"

/* An access to one region, as it goes from line to line. */
typedef struct {
    run_piece piece;
    const uint32_t *offsets;
    uint64_t shadow_origin; /* the offset in the shadow that those count from */
    bool checks, changed;
} line_walk;

static void stop_for_lack_of_memory(const line_walk *self)
{
    const run_visit *visit = &self->piece.visit;
    const run_shadow *shadow = self->piece.cursor.shadow;
    char message[256];
    g_snprintf(message, sizeof message,
               "there is not enough memory to check %s for races; the checks hold %zu MiB so far",
               visit->region->name, shadow ? run_shadow_memory(shadow) >> 20 : 0);
    run_stop_launch(visit->wave->launch, visit->wave->group->number, visit->access->insn,
                    IFL_STATUS_NO_MEMORY, message);
}

static void open_shadow(line_walk *self, run_shadow *shadow)
{
    const run_wave *wave = self->piece.visit.wave;
    const run_launch *launch = wave->launch;
    run_shadow_open(&self->piece.cursor, shadow,
                    (run_shadow_user){.number = launch->epoch.number,
                                      .lanes = (uint16_t)wave->lanes,
                                      .wave_count = (uint16_t)launch->wave_count,
                                      .has_threads = launch->worker_count > 1});
}

/* Lanes that lie far apart would each wait for the host's memory, one after the other. */
static void open_region(line_walk *self)
{
    enum { FAR_APART = 1 << 16 };
    const run_visit *visit = &self->piece.visit;
    lane_span span = visit->access->shape.span;
    open_shadow(self, visit->region->shadow);
    if (self->checks && span.most - span.least >= FAR_APART)
        run_shadow_prefetch(visit->region->shadow, self->shadow_origin, self->offsets,
                            visit->access->lanes);
}

static bool seek_line(line_walk *self)
{
    return run_shadow_seek(&self->piece.cursor, self->shadow_origin + self->piece.start);
}

static bool read_line(line_walk *self)
{
    if (!seek_line(self))
        return false;
    if (run_shadow_is_widely_read(&self->piece.cursor))
        return true;
    run_shadow_lock(&self->piece.cursor);
    return run_check_line_read(&self->piece);
}

static bool lock_line(line_walk *self)
{
    run_piece *piece = &self->piece;
    run_wave *wave = piece->visit.wave;
    uint8_t *bytes = piece->visit.region->bytes;
    uint64_t offset = self->shadow_origin + piece->start;
    piece->memory = bytes ? bytes + offset : wave->launch->backend->line_at(wave, offset);
    if (!self->checks && wave->launch->worker_count == 1)
        return true;
    if (!seek_line(self))
        return false;
    run_shadow_lock(&piece->cursor);
    return true;
}

/* Takes the piece's bytes out of the launch's hash of memory, or puts them in. */
__attribute__((noinline)) static void toggle_in_hash(const run_piece *piece)
{
    EACH_LANE (at, piece->bytes)
        piece->visit.wave->launch->memory_hash ^=
            run_mix(run_mix(0, (uintptr_t)(piece->memory + at)), piece->memory[at]);
}

static bool write_line(line_walk *self, const uint8_t *data)
{
    run_piece *piece = &self->piece;
    if (!lock_line(self) || (self->checks && !run_check_line_write(piece, data)))
        return false;

    bool hashes = piece->visit.wave->launch->hashes_memory;
    if (hashes)
        toggle_in_hash(piece);
    unsigned words = run_whole_words(piece->bytes);
    if (words == RUN_ALL_WORDS) {
        memcpy(piece->memory, data, RUN_LINE);
    } else if (words) {
        EACH_LANE (word, words)
            memcpy(piece->memory + 4 * word, data + 4 * word, 4);
    } else {
        EACH_LANE (at, piece->bytes)
            piece->memory[at] = data[at];
    }
    if (hashes)
        toggle_in_hash(piece);
    return true;
}

/*
 * Where the lanes of a piece lie: the first at byte start of the line, the others stride apart. If
 * they lie in any other way, lane is RUN_NO_LANE.
 */
typedef struct {
    unsigned lane;
    int start, stride;
} lane_run;

static void set_lanes(line_walk *self, lane_run lanes)
{
    if (self->piece.visit.by_lane)
        run_set_lanes(&self->piece.visit.stamp, lanes.lane, lanes.start, lanes.stride);
}

/* data is the line as a store leaves it, or NULL for a load. */
static void finish_piece(line_walk *self, lane_run lanes, const uint8_t *data)
{
    set_lanes(self, lanes);
    if (!(data ? write_line(self, data) : read_line(self)))
        stop_for_lack_of_memory(self);
}

/* For a contiguous or uniform access. data is in the order of memory, or NULL for a load. */
static void visit_range(line_walk *self, const uint8_t *data)
{
    const run_access *access = self->piece.visit.access;
    uint32_t first = access->shape.span.least;
    uint64_t end = (uint64_t)access->shape.span.most + access->operation->bytes;
    lane_run lanes = {.lane = first_lane(access->lanes), .stride = access->shape.stride};
    for (uint64_t start = first / RUN_LINE * RUN_LINE; start < end; start += RUN_LINE) {
        lanes.start = (int)(first - (int64_t)start);
        self->piece.start = start;
        self->piece.bytes = lanes_below((unsigned)MIN(end - start, RUN_LINE)) &
                            ~lanes_below((unsigned)MAX(lanes.start, 0));
        finish_piece(self, lanes, data ? data - lanes.start : NULL);
    }
}

static void extend_run(lane_run *self, unsigned lane, int start, int size)
{
    int lanes_on = (int)lane - (int)self->lane, bytes_on = start - self->start;
    if (self->stride && self->stride * lanes_on == bytes_on)
        return;
    int stride = lanes_on == 1 ? bytes_on : bytes_on / lanes_on;
    bool is_even = !self->stride && stride * lanes_on == bytes_on;
    if (is_even && abs(stride) >= size && abs(stride) < RUN_LINE)
        self->stride = stride;
    else
        *self = (lane_run){.lane = RUN_NO_LANE};
}

/* So many lanes in one line, each right after the last; or with step 0, all at one address. */
typedef struct {
    unsigned count, step;
} stretch;

static stretch stretch_from(const uint32_t *offsets, uint64_t lanes, unsigned size)
{
    unsigned first = first_lane(lanes), count = 1;
    const uint32_t *row = offsets + first;
    uint32_t step = lanes >> first & 2 ? row[1] - row[0] : UINT32_MAX;
    if (step && step != size)
        return (stretch){.count = 1};

    uint64_t gaps = ~(lanes >> first);
    unsigned most = gaps ? first_lane(gaps) : MOST_LANES;
    if (step)
        most = MIN(most, (RUN_LINE - row[0] % RUN_LINE) / size);
    for (uint32_t next = row[0] + step; count < most && row[count] == next; next += step)
        count++;
    return (stretch){.count = count, .step = count > 1 ? step : 0};
}

static inline void copy_data(const run_visit *visit, unsigned lane, uint8_t *to)
{
    const run_access *access = visit->access;
    unsigned size = access->operation->bytes;
    if (size == 4)
        memcpy(to, &access->data[0][lane], 4);
    else if (size < 4)
        memcpy(to, &access->data[0][lane], size);
    else
        run_lane_data(visit->wave, access, lane, to);
}

/* Lanes that follow each other in one line make one piece. */
static void visit_lanes(line_walk *self, uint64_t lanes, bool stores)
{
    run_piece *piece = &self->piece;
    const uint32_t *offsets = self->offsets;
    unsigned size = piece->visit.access->operation->bytes;
    uint8_t data[RUN_LINE + 4 * RUN_MOST_ROWS];
    lane_run run = {0};
    uint64_t start = 0;

    /* end is that of the last lane taken. What lies past the line starts the next piece. */
    for (unsigned end = 0; lanes || end > RUN_LINE;) {
        uint64_t bytes;
        if (end > RUN_LINE) {
            memcpy(data, data + RUN_LINE, sizeof data - RUN_LINE);
            start += RUN_LINE;
            end -= RUN_LINE;
            bytes = lanes_below(end);
        } else {
            unsigned first = first_lane(lanes), within = offsets[first] % RUN_LINE;
            stretch taken = stretch_from(offsets, lanes, size);
            lanes &= ~lanes_below(first + taken.count);
            start = offsets[first] - within;
            end = within + (taken.count - 1) * taken.step + size;
            bytes = lanes_below(end - within) << within;
            run = (lane_run){.lane = first, .start = (int)within, .stride = (int)taken.step};
            for (unsigned i = 0; stores && i < taken.count; i++)
                copy_data(&piece->visit, first + i, data + within + i * taken.step);
        }

        unsigned last = run.lane;
        for (; lanes && end <= RUN_LINE; lanes &= lanes - 1) {
            unsigned lane = (unsigned)__builtin_ctzll(lanes);
            uint64_t within = offsets[lane] - start;
            if (within >= RUN_LINE)
                break;
            uint64_t own = (BIT(size) - 1) << within;
            if (run.lane != RUN_NO_LANE && own & ~bytes)
                extend_run(&run, lane, (int)within, (int)size);
            if (stores)
                copy_data(&piece->visit, lane, data + within);
            bytes |= own;
            end = (unsigned)within + size;
            last = lane;
        }

        piece->start = start;
        piece->bytes = bytes;
        finish_piece(self, run, stores ? data : NULL);
        run = (lane_run){.lane = last, .start = (int)(end - size) - RUN_LINE};
    }
}

void run_read_bytes(run_wave *wave, run_access *access, const uint8_t *bytes,
                    const uint32_t *offsets, uint64_t lanes)
{
    uint64_t near = lanes & wave->simd->below(offsets, INT32_MAX, wave->lanes);
    run_gather(wave, access, bytes, offsets, near);
    EACH_LANE (lane, lanes & ~near)
        run_set_lane_result(wave, access, lane, bytes + offsets[lane]);
}

static void load(line_walk *self, run_access *access)
{
    const run_visit *visit = &self->piece.visit;
    run_wave *wave = visit->wave;
    lane_span span = access->shape.span;
    unsigned size = access->operation->bytes;
    bool is_contiguous = run_is_contiguous(&access->shape, access->lanes, size);
    const uint8_t *bytes = visit->region->bytes + visit->origin;
    if (is_contiguous && size == 4)
        memcpy(access->result + first_lane(access->lanes), bytes + span.least,
               span.most - span.least + size);
    else if (span.most <= INT32_MAX)
        run_gather(wave, access, bytes, self->offsets, access->lanes);
    else
        run_read_bytes(wave, access, bytes, self->offsets, access->lanes);
    if (!self->checks || visit->origin + span.most + size <= visit->region->first_writable)
        return;

    atomic_thread_fence(memory_order_acquire);
    open_region(self);
    if (is_contiguous || access->shape.kind == RUN_UNIFORM)
        visit_range(self, NULL);
    else
        visit_lanes(self, access->lanes, false);
}

static void store(line_walk *self, const run_access *access)
{
    const run_visit *visit = &self->piece.visit;
    unsigned size = access->operation->bytes, first = first_lane(access->lanes);
    self->changed = true;
    open_region(self);
    if (!run_is_contiguous(&access->shape, access->lanes, size)) {
        if (self->checks)
            run_check_store_of_lanes(visit, self->offsets, access->lanes,
                                     visit->region->bytes + visit->origin);
        visit_lanes(self, access->lanes, true);
        return;
    }

    /* The first line may start before the data does. */
    uint8_t room[RUN_LINE + RUN_MOST_ROWS * MOST_LANES * 4], *data = room + RUN_LINE;
    if (size == 4)
        memcpy(data, access->data[0] + first, size * (size_t)__builtin_popcountll(access->lanes));
    EACH_LANE (lane, size == 4 ? 0 : access->lanes)
        run_lane_data(visit->wave, access, lane, data + size * (lane - first));
    visit_range(self, data);
}

/* Tells whether that changes them. */
static bool replace(uint8_t *bytes, const uint8_t *updated, unsigned size)
{
    bool changes =
        size == 4 ? read_u32(bytes) != read_u32(updated) : memcmp(bytes, updated, size) != 0;
    if (size == 4)
        memcpy(bytes, updated, 4);
    else
        memcpy(bytes, updated, size);
    return changes;
}

static void update(line_walk *self, run_access *access)
{
    run_piece *piece = &self->piece;
    run_wave *wave = piece->visit.wave;
    unsigned size = access->operation->bytes;
    open_region(self);
    EACH_LANE (lane, access->lanes) {
        uint32_t within = self->offsets[lane] % RUN_LINE & ~(size - 1);
        piece->start = self->offsets[lane] / RUN_LINE * RUN_LINE;
        piece->bytes = (BIT(size) - 1) << within;
        set_lanes(self, (lane_run){.lane = lane});
        if (!lock_line(self) || (self->checks && !run_check_line_write(piece, piece->memory))) {
            stop_for_lack_of_memory(self);
            return;
        }

        uint8_t *bytes = piece->memory + within, updated[4 * RUN_MOST_ROWS];
        run_lane_update(wave, access, lane, bytes, updated);
        if (access->result)
            run_set_lane_result(wave, access, lane, bytes);
        if (wave->launch->hashes_memory)
            toggle_in_hash(piece);
        self->changed |= replace(bytes, updated, size);
        if (wave->launch->hashes_memory)
            toggle_in_hash(piece);
    }
}

void run_check_detached(run_wave *wave, const run_access *access, const run_region *region,
                        run_shadow *shadow, uint32_t high, const uint32_t *low, uint64_t lanes)
{
    line_walk self = {.piece.visit = run_begin_visit(wave, access, region),
                      .offsets = low,
                      .shadow_origin = (uint64_t)high << 32,
                      .checks = true};
    if (!shadow) {
        stop_for_lack_of_memory(&self);
        return;
    }
    open_shadow(&self, shadow);
    visit_lanes(&self, lanes, access->operation->kind != RUN_LOAD);
    run_shadow_close(&self.piece.cursor);
}

/* All of the access's lanes lie within the region. Its shape is that of the low words. */
static void access_region(run_wave *wave, run_access *access, const run_region *region,
                          uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    line_walk self = {.piece.visit = run_begin_visit(wave, access, region),
                      .offsets = low,
                      .checks = wave->launch->checks};
    run_visit *visit = &self.piece.visit;
    uint32_t first_address = access->shape.span.least;

    /* Offsets have 32 bits, and count from the region's start or from the last 4 GiB boundary. */
    _Alignas(64) uint32_t offsets[MOST_LANES];
    if ((uint64_t)high << 32 >= region->base) {
        self.shadow_origin = visit->origin = ((uint64_t)high << 32) - region->base;
    } else {
        wave->simd->offset(offsets, low, -(uint32_t)region->base, wave->lanes);
        self.offsets = offsets;
        access->shape = run_shape_of(wave, offsets, access->lanes);
    }

    lane_span span = access->shape.span;
    if (operation->variable && region->base == run_machine_of(wave)->image_address) {
        if (run_may_leave_variable(operation, span, false))
            run_check_variable(wave, access, self.offsets, access->lanes);
    } else if (region->variable_count) {
        run_check_padding(wave, access, region, self.offsets);
    }
    if (span.any & (operation->bytes - 1U) && run_machine_of(wave)->is_strict)
        run_check_alignment(wave, access, self.offsets, region->name);
    if (operation->kind == RUN_ATOMIC && (operation->returns || !operation->commutes))
        run_take_turn(wave);
    if (self.checks && operation->kind != RUN_LOAD && run_is_strong(visit->stamp))
        run_release_to_groups(wave);

    if (operation->kind == RUN_LOAD)
        load(&self, access);
    else if (operation->kind == RUN_STORE)
        store(&self, access);
    else
        update(&self, access);
    run_shadow_close(&self.piece.cursor);
    if (self.checks && run_is_strong(visit->stamp))
        run_finish_visit(visit);
    run_note_global_progress(wave, access, first_address, self.changed);
}

/* This is the slow path, for lanes that go to several regions or to none. */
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
        if (access->lanes) {
            access->shape = run_shape_of(wave, low, access->lanes);
            access_region(wave, access, region, high, low);
        }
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

    /* A loop may poll an address that is in no buffer, and then waits for ever. */
    if (outside == all)
        run_note_global_progress(wave, access, low[first_lane(all)], false);
}

static inline void access_device(run_wave *wave, run_access *access, uint32_t high,
                                 const uint32_t *low)
{
    const run_operation *operation = access->operation;
    lane_span span = access->shape.span;
    uint64_t least = (uint64_t)high << 32 | span.least, most = (uint64_t)high << 32 | span.most;
    const run_region *region = run_find_region(wave, least);
    if (region && least - region->base >= run_first_allowed(region, operation) &&
        range_fits(most - region->base, operation->bytes, region->size))
        access_region(wave, access, region, high, low);
    else
        access_by_region(wave, access, high, low);
}

void run_access_global(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    for (unsigned word = 0;
         access->is_tainted && operation->kind != RUN_LOAD && word < run_words_in(operation);
         word++) {
        run_taint taint = access->taints[word];
        taint.undefined[1] = operation->bytes < 4 ? 0 : taint.undefined[1];
        if (operation->bytes > 1 || run_undefined_bits(taint, access->lanes) & UINT8_MAX)
            run_taint_use(wave, access->insn, taint, access->lanes, "is stored to memory");
    }
    access->shape = run_shape_of(wave, low, access->lanes);
    RUN_NOTIFY(accesses, wave, access,
               (run_addresses){.memory = RUN_IN_GLOBAL, .high = high, .low = low});
    if (wave->launch->backend) {
        wave->launch->backend->access_global(wave, access, high, low);
        return;
    }

    if (!run_may_be_freed(wave->launch, (uint64_t)high << 32)) {
        access_device(wave, access, high, low);
        return;
    }

    /* Whether an earlier group has freed the block by now must not depend on threads. */
    run_heap *heap = run_space_heap(wave->launch->space);
    run_take_turn(wave);
    run_heap_lock(heap);
    access_device(wave, access, high, low);
    run_heap_unlock(heap);
}

uint64_t run_malloc(run_wave *wave, uint64_t size)
{
    if (wave->launch->backend)
        return wave->launch->backend->allocate(wave, size);
    run_heap *heap = run_space_heap(wave->launch->space);
    run_take_turn(wave);
    run_heap_lock(heap);
    uint64_t address = run_heap_allocate(heap, size);
    run_heap_unlock(heap);
    return address;
}

/* A free races with whatever a store that changed every byte of the block would race with. */
static void check_free(run_wave *wave, const run_insn *insn, unsigned lane, const run_region *block)
{
    static const run_operation release = {.kind = RUN_STORE, .bytes = 4, .frees = true};
    run_access access = {.operation = &release, .insn = insn, .lanes = BIT(lane)};
    line_walk self = {.piece.visit = run_begin_visit(wave, &access, block), .checks = true};
    run_piece *piece = &self.piece;
    open_shadow(&self, block->shadow);

    bool has_memory = true;
    for (; has_memory && piece->start < block->size; piece->start += RUN_LINE) {
        has_memory = lock_line(&self);
        if (!has_memory || !run_shadow_is_touched(&piece->cursor))
            continue;
        uint8_t changed[RUN_LINE] = {0};
        piece->bytes = lanes_below((unsigned)MIN(block->size - piece->start, RUN_LINE));
        EACH_LANE (at, piece->bytes)
            changed[at] = (uint8_t)~piece->memory[at];
        set_lanes(&self, (lane_run){.lane = lane});
        has_memory = run_check_line_write(piece, changed);
    }
    if (!has_memory)
        stop_for_lack_of_memory(&self);
    run_shadow_close(&piece->cursor);
}

void run_free(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address)
{
    run_launch *launch = wave->launch;
    if (!address || launch->backend)
        return;
    run_heap *heap = run_space_heap(launch->space);
    run_take_turn(wave);
    run_heap_lock(heap);
    run_heap_block block = run_heap_block_at(heap, address);
    if (block.region && block.base == address) {
        if (launch->checks && run_start_access(wave, insn))
            check_free(wave, insn, lane, block.region);
        run_heap_release(heap, block.region, insn, launch->epoch.number);
        memset(wave->group->worker->recent_regions, 0, sizeof wave->group->worker->recent_regions);
    } else {
        run_report_bad_free(wave, insn, lane, address);
    }
    run_heap_unlock(heap);
}
