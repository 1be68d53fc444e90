/*
 * An access to global memory finds its region, and moves its data. It is checked in pieces of one
 * line. A write or a strong read takes effect under the lock of the line's shadow, so that the
 * value of a flag and what it releases go together.
 */
#include "emu/memory/global.h"

#include "emu/group.h"
#include "emu/memory/backend.h"
#include "emu/memory/global_limits.h"
#include "emu/memory/races.h"
#include "emu/memory/shadow.h"
#include "emu/memory/variables.h"
#include "emu/observer.h"
#include "emu/taint.h"
#include "emu/turns.h"

/* An access to one region, as it goes from line to line. */
typedef struct {
    run_visit visit;
    run_shadow_cursor cursor;
    const uint32_t *offsets;
    uint64_t shadow_origin; /* the offset in the shadow that those count from */
    bool checks, changed;
} line_walk;

static void stop_for_lack_of_memory(const line_walk *self)
{
    const run_visit *visit = &self->visit;
    const run_shadow *shadow = self->cursor.shadow;
    size_t held = shadow ? run_shadow_memory(shadow) : 0;
    held += visit->keeping.pool ? run_history_pool_size(visit->keeping.pool) : 0;
    char message[256];
    g_snprintf(message, sizeof message,
               "there is not enough memory to check %s for races; the checks hold %zu MiB so far",
               visit->region->name, held >> 20);
    run_stop_launch(visit->wave->launch, visit->wave->group->number, visit->access->insn,
                    IFL_STATUS_NO_MEMORY, message);
}

static void begin_walk(line_walk *self, run_wave *wave, const run_access *access,
                       const run_region *region, const uint32_t *offsets)
{
    run_begin_visit(&self->visit, wave, access, region);
    self->cursor = (run_shadow_cursor){0};
    self->offsets = offsets;
    self->shadow_origin = 0;
    self->checks = wave->launch->checks;
    self->changed = false;
}

static void open_cursor(run_shadow_cursor *cursor, const run_launch *launch, run_shadow *shadow)
{
    run_shadow_open(cursor, shadow,
                    (run_shadow_user){.number = launch->epoch.number,
                                      .lanes = (uint16_t)launch->program->machine->lanes,
                                      .wave_count = (uint16_t)launch->wave_count,
                                      .has_threads = launch->worker_count > 1});
}

static bool open_shadow(line_walk *self, run_shadow *shadow)
{
    run_worker *worker = self->visit.wave->group->worker;
    open_cursor(&self->cursor, worker->launch, shadow);
    if (self->checks && !worker->histories)
        worker->histories = run_shadow_lend_pool(shadow);
    self->visit.keeping.pool = worker->histories;
    return worker->histories || !self->checks;
}

/* Lanes that lie far apart would each wait for the host's memory, one after the other. */
static bool open_region(line_walk *self)
{
    enum { FAR_APART = 1 << 16 };
    const run_visit *visit = &self->visit;
    lane_span span = visit->access->shape.span;
    uint64_t far_lanes = span.most - span.least >= FAR_APART ? visit->access->lanes : 0;
    EACH_LANE (lane, visit->stamp.writes ? far_lanes : 0)
        __builtin_prefetch(visit->region->bytes + self->shadow_origin + self->offsets[lane], 1);
    if (self->checks && far_lanes)
        run_shadow_prefetch(visit->region->shadow, self->shadow_origin, self->offsets, far_lanes);
    return open_shadow(self, visit->region->shadow);
}

/* Lists */

static void seal_if_covered(run_shadow_cursor *cursor, const run_launch *launch,
                            const run_history *reads)
{
    const run_stamp *only = &reads->only;
    if (reads->bytes == UINT64_MAX && only->time && only->strength == RUN_PLAIN &&
        run_is_final(launch, only))
        run_shadow_seal(cursor);
}

/* A block of the heap may be gone by the time that the group ends. */
static void note_list(const line_walk *self, run_side side, run_stamp_list *list, uint64_t offset)
{
    const run_visit *visit = &self->visit;
    run_group *group = visit->wave->group;
    if (list->last_group == visit->stamp.group || group->worker->launch->group_count == 1 ||
        run_is_in_heap(visit->region->base))
        return;
    list->last_group = visit->stamp.group;
    *LIST_ADD(&group->memory, group->listed_lines) =
        (run_listed_line){.shadow = self->cursor.shadow, .offset_and_side = offset | side};
}

void run_seal_accesses(run_group *group)
{
    run_launch *launch = group->worker->launch;
    run_shadow_cursor cursor = {0};
    if (!launch->checks || group->live_waves)
        return;
    atomic_store_explicit(&launch->final_from[group->number], group->released_until + 1,
                          memory_order_relaxed);

    for (size_t i = 0; i < group->listed_lines.count; i++) {
        run_listed_line line = group->listed_lines.items[i];
        run_side side = line.offset_and_side % RUN_LINE;
        if (cursor.shadow != line.shadow) {
            run_shadow_close(&cursor);
            open_cursor(&cursor, launch, line.shadow);
        }
        /* The group may have come from another worker. To leave a list as it is does no harm. */
        run_worker *worker = group->worker;
        if (!worker->histories && !(worker->histories = run_shadow_lend_pool(line.shadow)))
            break;

        /* The page is there already, so this cannot fail. */
        run_shadow_seek(&cursor, line.offset_and_side - side);
        run_shadow_lock(&cursor);

        run_history room, *history = run_shadow_get(&cursor, side, &room);
        run_history_seal(history, side, launch, worker->histories);
        if (side == RUN_READS)
            seal_if_covered(&cursor, launch, history);
    }
    run_shadow_close(&cursor);
}

/* Pieces. Each of these functions returns false if there is no memory. */

/* The cursor is at the line, with its lock, here and in the next. */
static bool put_history(line_walk *self, run_side side, const run_history *history, uint32_t start)
{
    if (!run_shadow_put(&self->cursor, side, history))
        return false;
    if (run_list_of(history))
        note_list(self, side, run_list_of(history), self->shadow_origin + start);
    return true;
}

static bool check_piece(line_walk *self, const run_piece *piece, const uint8_t *before,
                        const uint8_t *after)
{
    run_shadow_cursor *cursor = &self->cursor;
    run_visit *visit = &self->visit;
    run_history rooms[RUN_SIDES];
    if (!run_shadow_is_touched(cursor) && visit->stamp.writes && !run_is_strong(&visit->stamp) &&
        !visit->may_be_flag) {
        rooms->only = visit->stamp;
        run_stamp_piece(&rooms->only, piece);
        return run_shadow_put(cursor, RUN_WRITES, rooms);
    }

    run_line line = {.sides = {run_shadow_get(cursor, RUN_WRITES, &rooms[RUN_WRITES]),
                               run_shadow_get(cursor, RUN_READS, &rooms[RUN_READS])},
                     .before = before,
                     .after = after};
    unsigned kept = run_check_piece(visit, piece, &line);
    for (run_side side = RUN_WRITES; side < RUN_SIDES; side++)
        if (kept >> side & 1 && !put_history(self, side, line.sides[side], piece->start))
            return false;
    return !(kept & RUN_LACKS_MEMORY);
}

static bool lock_line(line_walk *self, uint32_t start)
{
    if (!self->checks && self->visit.wave->launch->worker_count == 1)
        return true;
    if (!run_shadow_seek(&self->cursor, self->shadow_origin + start))
        return false;
    run_shadow_lock(&self->cursor);
    return true;
}

static uint8_t *memory_of(const line_walk *self, uint32_t start)
{
    run_wave *wave = self->visit.wave;
    uint8_t *bytes = self->visit.region->bytes;
    uint64_t offset = self->shadow_origin + start;
    return bytes ? bytes + offset : wave->launch->backend->line_at(wave, offset);
}

/* Takes the piece's bytes out of the launch's hash of memory, or puts them in. */
__attribute__((noinline)) static void toggle_in_hash(run_launch *launch, const run_piece *piece,
                                                     const uint8_t *memory)
{
    EACH_LANE (at, piece->bytes)
        launch->memory_hash ^= run_mix(run_mix(0, (uintptr_t)(memory + at)), memory[at]);
}

/* The lanes of a piece that start in its line. */
static uint64_t lanes_starting_in(const line_walk *self, const run_piece *piece)
{
    return self->offsets[first_lane(piece->lanes)] < piece->start ? 0 : piece->lanes;
}

static bool read_unwritten_line(line_walk *self, const run_piece *pieces, unsigned count)
{
    run_history room, *reads = run_shadow_get(&self->cursor, RUN_READS, &room);
    unsigned kept = run_keep_reads(&self->visit, pieces, count, reads);
    if (!kept)
        seal_if_covered(&self->cursor, self->visit.wave->launch, reads);
    return !kept ||
           (!(kept & RUN_LACKS_MEMORY) && put_history(self, RUN_READS, reads, pieces->start));
}

/* The pieces are all in one line. */
static bool read_line(line_walk *self, run_access *access, const run_piece *pieces, unsigned count)
{
    const run_visit *visit = &self->visit;
    if (!run_shadow_seek(&self->cursor, self->shadow_origin + pieces->start))
        return false;
    if (run_shadow_is_sealed(&self->cursor))
        return true;
    run_shadow_lock(&self->cursor);
    if (!run_shadow_is_written(&self->cursor))
        return !run_leaves_stamp(visit) || read_unwritten_line(self, pieces, count);

    bool has_memory = true;
    for (const run_piece *piece = pieces; piece < pieces + count && has_memory; piece++) {
        /* Another thread may have changed a flag since the whole access read it. */
        bool may_be_stale = visit->may_be_flag && visit->wave->launch->worker_count > 1;
        EACH_LANE (lane, may_be_stale ? lanes_starting_in(self, piece) : 0)
            run_set_lane_result(visit->wave, access, lane,
                                visit->region->bytes + visit->origin + self->offsets[lane]);
        has_memory = check_piece(self, piece, NULL, NULL);
    }
    return has_memory;
}

static bool store_piece(line_walk *self, const run_footprint *footprint, const run_piece *piece)
{
    run_launch *launch = self->visit.wave->launch;
    uint8_t *memory = memory_of(self, piece->start);
    run_line_image image;
    run_draw_piece(footprint, piece, &image);
    if (!lock_line(self, piece->start) ||
        (self->checks && !check_piece(self, piece, memory, image.bytes)))
        return false;

    if (launch->hashes_memory)
        toggle_in_hash(launch, piece, memory);
    run_store_piece(piece, &image, memory);
    if (launch->hashes_memory)
        toggle_in_hash(launch, piece, memory);
    self->changed = true;
    return true;
}

static bool update_piece(line_walk *self, run_access *access, const run_piece *piece)
{
    run_wave *wave = self->visit.wave;
    unsigned size = access->operation->bytes;
    if (!lock_line(self, piece->start) || (self->checks && !check_piece(self, piece, NULL, NULL)))
        return false;
    if (!self->visit.region->bytes)
        return true;

    uint8_t *memory = memory_of(self, piece->start);
    if (wave->launch->hashes_memory)
        toggle_in_hash(wave->launch, piece, memory);
    EACH_LANE (lane, lanes_starting_in(self, piece)) {
        uint8_t *bytes = memory + (self->offsets[lane] % RUN_LINE & ~(size - 1));
        uint8_t updated[4 * RUN_MOST_ROWS];
        run_lane_update(wave, access, lane, bytes, updated);
        if (access->result)
            run_set_lane_result(wave, access, lane, bytes);
        self->changed |= run_replace_bytes(bytes, updated, size);
    }
    if (wave->launch->hashes_memory)
        toggle_in_hash(wave->launch, piece, memory);
    return true;
}

static bool walk_pieces(line_walk *self, run_access *access, uint64_t lanes)
{
    run_footprint footprint = run_footprint_of(&self->visit, self->offsets, lanes);
    run_piece pieces[RUN_MOST_PIECES];
    unsigned count = run_cut(&footprint, pieces), kind = access->operation->kind;
    bool has_memory = true;
    for (unsigned first = 0, end; first < count && has_memory; first = end) {
        const run_piece *piece = &pieces[first];
        for (end = first + 1; kind == RUN_LOAD && end < count && pieces[end].start == piece->start;)
            end++;
        if (kind == RUN_LOAD)
            has_memory = read_line(self, access, piece, end - first);
        else if (kind == RUN_STORE)
            has_memory = store_piece(self, &footprint, piece);
        else
            has_memory = update_piece(self, access, piece);
    }
    return has_memory;
}

/* Whole accesses */

void run_read_bytes(run_wave *wave, run_access *access, const uint8_t *bytes,
                    const uint32_t *offsets, uint64_t lanes)
{
    uint64_t near = lanes & wave->simd->below(offsets, INT32_MAX, wave->lanes);
    run_gather(wave, access, bytes, offsets, near);
    EACH_LANE (lane, lanes & ~near)
        run_set_lane_result(wave, access, lane, bytes + offsets[lane]);
}

static void load(run_wave *wave, run_access *access, const uint8_t *bytes, const uint32_t *offsets)
{
    lane_span span = access->shape.span;
    unsigned size = access->operation->bytes;
    if (size == 4 && run_is_contiguous(&access->shape, access->lanes, size))
        memcpy(access->result + first_lane(access->lanes), bytes + span.least,
               span.most - span.least + size);
    else if (span.most <= INT32_MAX)
        run_gather(wave, access, bytes, offsets, access->lanes);
    else
        run_read_bytes(wave, access, bytes, offsets, access->lanes);
}

void run_check_detached(run_wave *wave, run_access *access, const run_region *region,
                        run_shadow *shadow, uint32_t high, const uint32_t *low, uint64_t lanes)
{
    line_walk self;
    begin_walk(&self, wave, access, region, low);
    self.shadow_origin = (uint64_t)high << 32;
    self.checks = true;
    if (!shadow || !open_shadow(&self, shadow) || !walk_pieces(&self, access, lanes))
        stop_for_lack_of_memory(&self);
    run_shadow_close(&self.cursor);
    run_finish_visit(&self.visit, region->base, low);
}

/* The offsets count from origin, which counts from the region's start. */
static bool visit_region(run_wave *wave, run_access *access, const run_region *region,
                         uint64_t origin, const uint32_t *offsets)
{
    if (access->operation->kind == RUN_LOAD) {
        uint64_t end = origin + access->shape.span.most + access->operation->bytes;
        load(wave, access, region->bytes + origin, offsets);
        if (!wave->launch->checks || end <= region->first_writable)
            return false;
        atomic_thread_fence(memory_order_acquire);
    }

    line_walk self;
    begin_walk(&self, wave, access, region, offsets);
    self.shadow_origin = self.visit.origin = origin;
    if (!open_region(&self) || !walk_pieces(&self, access, access->lanes))
        stop_for_lack_of_memory(&self);
    run_shadow_close(&self.cursor);
    run_finish_visit(&self.visit, region->base + origin, offsets);
    return self.changed;
}

/*
 * Tells whether the outcome would depend on the host's threads. So do the races of a kernel that
 * waits for flags: what a poll finds set decides what it acquires.
 */
static bool needs_turn(const run_wave *wave, const run_operation *operation)
{
    const run_machine *machine = run_machine_of(wave);
    if (operation->kind == RUN_ATOMIC)
        return operation->returns || !operation->commutes;
    return wave->launch->checks && run_reads_flag(operation) &&
           (machine->has_acquire_loads || machine->may_poll || operation->purpose == RUN_SPINS);
}

/* All of the access's lanes lie within the region. Its shape is that of the low words. */
static void access_region(run_wave *wave, run_access *access, const run_region *region,
                          uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    uint32_t first_address = access->shape.span.least;

    /* Offsets have 32 bits, and count from the region's start or from the last 4 GiB boundary. */
    _Alignas(64) uint32_t room[MOST_LANES];
    const uint32_t *offsets = low;
    uint64_t origin = 0;
    if ((uint64_t)high << 32 >= region->base) {
        origin = ((uint64_t)high << 32) - region->base;
    } else {
        wave->simd->offset(room, low, -(uint32_t)region->base, wave->lanes);
        offsets = room;
        access->shape = run_shape_of(wave, offsets, access->lanes);
    }

    lane_span span = access->shape.span;
    if (operation->variable && region->base == run_machine_of(wave)->image_address) {
        if (run_may_leave_variable(operation, span, false))
            run_check_variable(wave, access, offsets, access->lanes);
    } else if (region->variable_count) {
        run_check_padding(wave, access, region, offsets);
    }
    if (span.any & (operation->bytes - 1U) && run_machine_of(wave)->is_strict)
        run_check_alignment(wave, access, offsets, region->name);
    if (needs_turn(wave, operation))
        run_take_turn(wave);

    bool changed = visit_region(wave, access, region, origin, offsets);
    run_note_global_progress(wave, access, first_address, changed);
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
    run_access access = {
        .operation = &release, .insn = insn, .lanes = BIT(lane), .shape.kind = RUN_SCATTERED};
    line_walk self;
    begin_walk(&self, wave, &access, block, NULL);

    bool has_memory = open_shadow(&self, block->shadow);
    for (uint32_t start = 0; has_memory && start < block->size; start += RUN_LINE) {
        run_piece piece = {.bytes = lanes_below((unsigned)MIN(block->size - start, RUN_LINE)),
                           .lanes = access.lanes,
                           .start = start,
                           .lane = (uint8_t)lane};
        has_memory = lock_line(&self, start) && (!run_shadow_is_touched(&self.cursor) ||
                                                 check_piece(&self, &piece, NULL, NULL));
    }
    if (!has_memory)
        stop_for_lack_of_memory(&self);
    run_shadow_close(&self.cursor);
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
