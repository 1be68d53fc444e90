/*
 * Most reads come after a barrier that follows every write, and most writes after one that follows
 * every access. So an access only compares the times of its words with its wave's floor, and goes
 * in a log, which shared_shadow.c keeps. The others are checked in pieces, as in global memory.
 */
#include "emu/memory/shared.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/backend.h"
#include "emu/memory/banks.h"
#include "emu/memory/objects.h"
#include "emu/memory/shared_limits.h"
#include "emu/memory/shared_shadow.h"
#include "emu/memory/variables.h"
#include "emu/taint.h"
#include "emu/turns.h"

enum { PADDING = LANE_NEAR + 16 };

bool run_shared_init(run_group *group, const run_launch *launch)
{
    size_t in_lines =
        round_up(MAX(launch->shared_allocated, launch->shared_reserved.end), RUN_LINE);
    size_t size = launch->extra_blocks * RUN_BLOCK_STRIDE + in_lines + round_up(PADDING, RUN_LINE);
    group->shared = run_shared_shadow_new(size);
    group->shared_store = (run_store){.bytes = g_try_malloc(size),
                                      .taints = g_try_malloc(size),
                                      .size = launch->shared_allocated,
                                      .used = (uint32_t)size,
                                      .capacity = (uint32_t)size};
    return group->shared && group->shared_store.bytes && group->shared_store.taints;
}

void run_shared_reset(run_group *group)
{
    run_store *store = &group->shared_store;
    size_t used = (store->used + 3) & ~3U;
    memset(store->bytes, 0, used);
    memset(store->taints, RUN_UNWRITTEN, used);
    run_shared_shadow_reset(group->shared, used);
    store->used = 0;
    group->watched_objects = NULL;

    const run_launch *launch = group->worker->launch;
    byte_range reserved = launch->shared_reserved;
    for (size_t block = 0; reserved.end && block <= launch->extra_blocks; block++)
        memset(store->taints + block * RUN_BLOCK_STRIDE + reserved.start, 0,
               reserved.end - reserved.start);
}

void run_shared_forget(run_group *group)
{
    group->shared_forgotten_until = group->time;
}

void run_shared_free(run_group *group)
{
    g_free(group->shared_store.bytes);
    g_free(group->shared_store.taints);
    g_free(group->shared_store.origins);
    run_shared_shadow_free(group->shared);
}

static void stop_for_lack_of_memory(const run_visit *visit)
{
    run_stop_launch(visit->wave->launch, visit->wave->group->number, visit->access->insn,
                    IFL_STATUS_NO_MEMORY, "there is not enough memory to check for races");
}

/* Loads */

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
    EACH_LANE (lane, span.any % MIN(size, 4) ? lanes : 0)
        lanes &= offsets[lane] % MIN(size, 4) ? ~BIT(lane) : UINT64_MAX;
    wave->simd->fill(times, 0, wave->lanes);
    for (unsigned word = 0; 4 * word < size; word++) {
        wave->simd->gather(times, written + word, aligned, lanes, wave->lanes);
        lanes &= wave->simd->below(times, wave->floor + 1, wave->lanes);
    }
    return lanes;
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

/* A write has not landed, so the old value is what the read gets. */
static void give_old_values(const run_visit *visit, run_access *access, const uint32_t *offsets,
                            const run_piece *piece)
{
    run_wave *wave = visit->wave;
    const uint32_t *previous = wave->group->shared->previous;
    unsigned size = access->operation->bytes;
    EACH_LANE (lane, piece->lanes) {
        uint32_t offset = offsets[lane];
        for (unsigned at = 0; at < size; at += 4) {
            uint32_t byte = offset + at - piece->start;
            if (byte >= RUN_LINE || !(visit->stale_bytes >> byte & 1))
                continue;
            const uint8_t *old = (const uint8_t *)&previous[(offset + at) / 4];
            if (size < 4 && offset % 4 + size <= 4)
                run_set_lane_result(wave, access, lane, old + offset % 4);
            else if (offset % 4 == 0)
                access->result[at / 4 * wave->lanes + lane] = read_u32(old);
        }
    }
}

static void check_reads(run_visit *visit, run_access *access, const uint32_t *offsets,
                        uint64_t lanes)
{
    run_shared *shadow = visit->wave->group->shared;
    run_footprint footprint = run_footprint_of(visit, offsets, lanes);
    run_piece pieces[RUN_MOST_PIECES];
    unsigned count = run_cut(&footprint, pieces);
    bool has_memory = run_stamp_logged_stores(visit);
    for (const run_piece *piece = pieces; piece < pieces + count && has_memory; piece++) {
        run_line line = run_shared_line(shadow, piece->start);
        line.is_logged = true;
        has_memory = !(run_check_piece(visit, piece, &line) & RUN_LACKS_MEMORY);
        if (visit->stale_bytes)
            give_old_values(visit, access, offsets, piece);
    }
    if (!has_memory)
        stop_for_lack_of_memory(visit);
}

static void load_lane_taints(run_wave *wave, run_access *access, unsigned lane, uint32_t offset)
{
    const run_shared *self = wave->group->shared;
    const run_store *store = &wave->group->shared_store;
    unsigned size = access->operation->bytes;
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

    uint64_t unsettled = checked & ~settled_lanes(wave, offsets, checked, span, size);
    if (unsettled && !visit->stamp.observes && !access->operation->needs_marks)
        unsettled &= ~run_lanes_after_sole_writers(visit, offsets, unsettled);
    if (unsettled || access->operation->needs_marks)
        check_reads(visit, access, offsets, access->operation->needs_marks ? checked : unsettled);
    EACH_LANE (lane, unsettled)
        load_lane_taints(wave, access, lane, offsets[lane]);
    if (run_leaves_stamp(visit) && !run_log_read(visit, offsets, checked, span))
        stop_for_lack_of_memory(visit);
}

/* Stores and atomics */

/* Before a lane's bytes change. */
static void keep_previous(run_group *group, uint32_t offset, unsigned size, uint32_t time,
                          run_sole_writer writer)
{
    run_shared *shadow = group->shared;
    for (uint32_t word = offset / 4; word <= (offset + size - 1) / 4; word++) {
        bool is_first_lane = shadow->touched[word] != time;
        if (is_first_lane)
            shadow->previous[word] = read_u32(group->shared_store.bytes + 4 * word);
        shadow->writers[word] = is_first_lane ? writer : (run_sole_writer){0};
        shadow->touched[word] = time;
    }
}

/* After its taints have. */
static void note_written(run_group *group, uint32_t offset, unsigned size, uint32_t time)
{
    for (uint32_t word = offset / 4; word <= (offset + size - 1) / 4; word++) {
        bool is_clean = !(read_u32(group->shared_store.taints + 4 * word) & ~RUN_WORD_GUESSED);
        group->shared->written[word] = is_clean ? time : UINT32_MAX;
    }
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

/* Returns false unless whole words in one range are all behind the floor. */
static bool store_settled_range(const run_visit *visit, const run_access *access, lane_span span)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    run_store *store = &wave->group->shared_store;
    uint32_t first = span.least / 4, words = span.most / 4 - first + 1, time = visit->stamp.time;
    if (access->operation->bytes != 4 || access->is_tainted || span.least % 4 ||
        !run_is_contiguous(&access->shape, access->lanes, 4) ||
        wave->simd->largest(self->touched + first, words) > wave->floor)
        return false;

    memcpy(self->previous + first, store->bytes + span.least, 4 * words);
    memcpy(store->bytes + span.least, access->data[0] + first_lane(access->lanes), 4 * words);
    memset(store->taints + span.least, 0, 4 * words);
    run_sole_writer writer = run_sole_writer_of(&visit->stamp);
    unsigned lane = first_lane(access->lanes);
    for (uint32_t word = first; word < first + words; word++) {
        self->touched[word] = self->written[word] = time;
        writer.lane = lane++;
        self->writers[word] = writer;
    }
    return true;
}

/*
 * The usual store: whole words that nothing has touched after the time `since`. Gives the lanes
 * that are left.
 */
static uint64_t store_settled(const run_visit *visit, const run_access *access,
                              const uint32_t *offsets, uint64_t lanes, uint32_t since)
{
    run_wave *wave = visit->wave;
    run_shared *self = wave->group->shared;
    run_store *store = &wave->group->shared_store;
    run_sole_writer writer = run_sole_writer_of(&visit->stamp);
    uint32_t time = visit->stamp.time, words = access->operation->bytes / 4U;
    uint64_t left = 0;

    EACH_LANE (lane, lanes) {
        uint32_t first = offsets[lane] / 4;
        bool settled = offsets[lane] % 4 == 0;
        for (uint32_t word = 0; word < words; word++)
            settled &= self->touched[first + word] <= since;
        left |= settled ? 0 : BIT(lane);

        writer.lane = lane;
        for (uint32_t word = first; settled && word < first + words; word++) {
            self->writers[word] = writer;
            self->previous[word] = read_u32(store->bytes + 4 * word);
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

/* Lanes that share an address would be taken for a race of which one has come first. */
static bool can_log(const run_visit *visit, const run_access *access)
{
    bool shares_address = access->shape.kind == RUN_UNIFORM && access->lanes & (access->lanes - 1);
    return access->operation->bytes >= 4 && !run_is_strong(&visit->stamp) && !visit->may_be_flag &&
           !shares_address && !access->operation->is_collective &&
           !run_machine_of(visit->wave)->marks_shared;
}

static bool store_pieces(run_visit *visit, const uint32_t *offsets, uint64_t lanes, bool checks)
{
    run_group *group = visit->wave->group;
    run_footprint footprint = run_footprint_of(visit, offsets, lanes);
    run_piece pieces[RUN_MOST_PIECES];
    unsigned count = run_cut(&footprint, pieces), kept = 0;
    for (const run_piece *piece = pieces; piece < pieces + count; piece++) {
        uint8_t *memory = group->shared_store.bytes + piece->start;
        run_line_image image;
        run_draw_piece(&footprint, piece, &image);
        if (checks) {
            run_line line = run_shared_line(group->shared, piece->start);
            line.before = memory;
            line.after = image.bytes;
            kept |= run_check_piece(visit, piece, &line);
        }
        run_store_piece(piece, &image, memory);
    }
    return !(kept & RUN_LACKS_MEMORY);
}

/* These two return false if there is no memory. */
static bool store(run_visit *visit, const run_access *access, const uint32_t *offsets,
                  uint64_t lanes, uint64_t checked, lane_span span)
{
    run_group *group = visit->wave->group;
    unsigned size = access->operation->bytes;
    if (checked == lanes && can_log(visit, access)) {
        bool is_done = lanes == access->lanes && store_settled_range(visit, access, span);
        uint64_t left = is_done ? 0 : store_settled(visit, access, offsets, lanes, visit->floor);
        uint64_t ordered = left ? run_lanes_after_sole_writers(visit, offsets, left) : 0;
        left = (left & ~ordered) |
               store_settled(visit, access, offsets, ordered, visit->stamp.time - 1);
        if (left != lanes && !run_log_store(visit, offsets, lanes & ~left, span))
            return false;
        lanes = checked = left;
    }
    if (!lanes)
        return true;

    run_sole_writer writer = run_sole_writer_of(&visit->stamp);
    writer.exists = !run_is_strong(&visit->stamp) && !((size | access->shape.span.any) % 4);
    writer.lane = access->issuer ? access->issuer - 1 : RUN_NO_LANE;
    EACH_LANE (lane, checked) {
        writer.lane = access->operation->is_collective ? writer.lane : lane;
        keep_previous(group, offsets[lane], size, visit->stamp.time, writer);
    }
    bool has_memory = !checked || run_stamp_logged_stores(visit);
    has_memory &= store_pieces(visit, offsets, lanes & ~checked, false);
    has_memory &= store_pieces(visit, offsets, checked, true);
    EACH_LANE (lane, lanes) {
        store_taints(&group->shared_store, access, lane, offsets[lane]);
        note_written(group, offsets[lane], size, visit->stamp.time);
        if (visit->has_repeated || !(checked >> lane & 1))
            keep_previous(group, offsets[lane], size, visit->stamp.time, (run_sole_writer){0});
    }
    return has_memory;
}

static bool check_atomic(run_visit *visit, const uint32_t *offsets, uint64_t lanes)
{
    run_footprint footprint = run_footprint_of(visit, offsets, lanes);
    run_piece pieces[RUN_MOST_PIECES];
    unsigned count = run_cut(&footprint, pieces);
    unsigned kept = run_stamp_logged_stores(visit) ? 0 : RUN_LACKS_MEMORY;
    for (const run_piece *piece = pieces; piece < pieces + count; piece++) {
        run_line line = run_shared_line(visit->wave->group->shared, piece->start);
        kept |= run_check_piece(visit, piece, &line);
    }
    return !(kept & RUN_LACKS_MEMORY);
}

/* Tells whether it changes memory. */
static bool apply_atomic(const run_visit *visit, run_access *access, const uint32_t *offsets,
                         uint64_t lanes)
{
    run_wave *wave = visit->wave;
    unsigned size = access->operation->bytes;
    bool changed = false;
    EACH_LANE (lane, lanes) {
        uint8_t *bytes = wave->group->shared_store.bytes + offsets[lane],
                updated[4 * RUN_MOST_ROWS];
        if (wave->launch->checks)
            mix_atomic_taints(wave, access, lane, offsets[lane]);
        keep_previous(wave->group, offsets[lane], size, visit->stamp.time, (run_sole_writer){0});
        run_lane_update(wave, access, lane, bytes, updated);
        if (access->result)
            run_set_lane_result(wave, access, lane, bytes);
        changed |= run_replace_bytes(bytes, updated, size);
        note_written(wave->group, offsets[lane], size, visit->stamp.time);
    }
    return changed;
}

/* Tells whether it changes memory. */
static bool update(run_visit *visit, run_access *access, const uint32_t *offsets, uint64_t lanes,
                   uint64_t checked, lane_span span)
{
    bool is_store = access->operation->kind == RUN_STORE;
    bool has_memory = !checked || run_stamp_logged_reads(visit, offsets, checked, span);
    if (is_store)
        has_memory &= store(visit, access, offsets, lanes, checked, span);
    else if (checked)
        has_memory &= check_atomic(visit, offsets, checked);
    if (!has_memory)
        stop_for_lack_of_memory(visit);
    return is_store || apply_atomic(visit, access, offsets, lanes);
}

/* Keeps what floors are worked out from. */
static void note_last_access(const run_visit *visit)
{
    const run_wave *wave = visit->wave;
    const run_stamp *stamp = &visit->stamp;
    run_group *group = wave->group;
    unsigned track = stamp->track;
    if (track && track == run_machine_of(wave)->signalled_track) {
        group->last_signalled.items[stamp->signal] = group->time;
        return;
    }
    if (track == RUN_AT_ISSUE && !stamp->writes && wave->launch->extra_blocks)
        track = RUN_LOADS;
    group->last_shared[track * wave->launch->wave_count + wave->index] = group->time;
    group->shared_tracks |= BIT(track);
}

void run_access_shared(run_wave *wave, run_access *access, const uint32_t *offsets, uint32_t bound)
{
    const run_operation *operation = access->operation;
    run_group *group = wave->group;
    const run_launch *launch = wave->launch;
    uint64_t lanes = access->lanes;
    access->shape = run_shape_of(wave, offsets, lanes);
    RUN_NOTIFY(accesses, wave, access, (run_addresses){.memory = RUN_IN_SHARED, .low = offsets});
    if (run_machine_of(wave)->check_peers && lanes)
        lanes = run_check_peers(wave, access, offsets);
    lane_span span = access->shape.span;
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
    run_visit visit;
    run_begin_visit(&visit, wave, access, NULL);
    visit.keeping.pool = group->shared->pool;
    uint64_t checked = launch->checks ? lanes & ~access->unresolved : 0;
    bool changed = operation->kind == RUN_STORE;
    span.most += operation->bytes - 1U;
    if (launch->tells_shared_need && span.most >= group->shared_store.used)
        run_note_shared_need(wave, access->insn, span.most + 1);
    group->shared_store.used = MAX(group->shared_store.used, span.most + 1);

    if (checked) {
        unsigned track = operation->shared_track;
        note_last_access(&visit);
        if (group->watched_objects)
            run_find_touched_objects(wave, access, offsets, checked, span);
        if (checked == lanes && !operation->has_no_banks &&
            !(run_machine_of(wave)->copy_tracks >> track & 1))
            run_check_banks(wave, access, offsets, lanes);
    }

    if (operation->kind == RUN_LOAD)
        load(&visit, access, offsets, lanes, checked, span);
    else if (lanes & ~access->unresolved)
        changed = update(&visit, access, offsets, lanes, checked, span);

    if (checked)
        run_finish_visit(&visit, 0, offsets);
    run_note_progress(wave, access, span.least, changed);
    if (launch->backend)
        launch->backend->after_shared(wave, access, offsets, lanes);
}
