#include "emu/memory/objects.h"

#include "emu/memory/precedence.h"
#include "emu/memory/shared_shadow.h"

enum { BYTES_IN_WORD = 64 * RUN_OBJECT_BYTES }; /* that one word of the set stands for */

void run_watch_object(run_group *group, uint32_t offset, bool is_watched)
{
    size_t words = group->shared_store.capacity / BYTES_IN_WORD + 1;
    if (!group->watched_objects) {
        group->watched_objects = ARENA_ZEROED(&group->memory, uint64_t, words);
        group->worker->launch->has_watched_object = true;
    }
    set_put(group->watched_objects, offset / RUN_OBJECT_BYTES, is_watched);
}

static void visit_object(run_wave *wave, const run_access *access, const uint32_t *offsets,
                         uint64_t lanes, uint32_t object)
{
    EACH_LANE (lane, lanes) {
        if (offsets[lane] < object + RUN_OBJECT_BYTES &&
            object < offsets[lane] + access->operation->bytes) {
            unsigned thread = access->issuer ? access->issuer - 1 : (unsigned)lane;
            run_machine_of(wave)->touch_object(wave, access, thread, object);
            return;
        }
    }
}

void run_find_touched_objects(run_wave *wave, const run_access *access, const uint32_t *offsets,
                              uint64_t lanes, lane_span span)
{
    const run_group *group = wave->group;
    uint32_t last = MIN(span.most, group->shared_store.capacity) / BYTES_IN_WORD;
    for (uint32_t word = span.least / BYTES_IN_WORD; word <= last; word++) {
        EACH_LANE (bit, group->watched_objects[word]) {
            uint32_t object = word * BYTES_IN_WORD + (uint32_t)bit * RUN_OBJECT_BYTES;
            if (object <= span.most && span.least < object + RUN_OBJECT_BYTES)
                visit_object(wave, access, offsets, lanes, object);
        }
    }
}

static run_late_access find_unordered(run_visit *visit, run_history *history, uint64_t bytes,
                                      bool writes)
{
    const run_wave *wave = visit->wave;
    run_stamps stamps = run_stamps_of(history);
    for (const run_stamp *stamp = stamps.first; stamp < stamps.end; stamp++) {
        run_question question = {.stamp = stamp};
        bool is_own = stamp->wave == wave->index && stamp->track == RUN_AT_ISSUE;
        if (stamp->writes != writes || is_own || !(stamp->bytes & bytes) ||
            stamp->time <= visit->floor)
            continue;
        run_find_distance(wave, stamp, &question.distance);
        if (run_unordered_bytes(visit, &question, stamp->bytes & bytes))
            return (run_late_access){.insn = run_insn_at_site(wave->program, stamp->site),
                                     .wave = stamp->wave};
    }
    return (run_late_access){0};
}

run_late_accesses run_find_late_accesses(run_wave *wave, const run_insn *insn, unsigned lane,
                                         uint32_t offset)
{
    static const run_operation making = {.kind = RUN_STORE, .bytes = RUN_OBJECT_BYTES};
    run_shared *shadow = wave->group->shared;
    run_access access = {
        .operation = &making, .insn = insn, .lanes = BIT(lane), .shape.kind = RUN_SCATTERED};
    uint32_t offsets[MOST_LANES] = {0};
    offsets[lane] = offset;
    run_visit visit;
    run_begin_visit(&visit, wave, &access, NULL);
    visit.keeping.pool = shadow->pool;
    visit.stamp.lane = (uint8_t)lane;
    lane_span span = {.least = offset, .most = offset + RUN_OBJECT_BYTES - 1};
    if (!run_stamp_logged_reads(&visit, offsets, access.lanes, span) ||
        !run_stamp_logged_stores(&visit))
        run_fail(wave, insn, "there is not enough memory to check for races");

    uint64_t bytes = lanes_below(RUN_OBJECT_BYTES) << offset % RUN_LINE;
    run_line line = run_shared_line(shadow, offset);
    return (run_late_accesses){
        .write = find_unordered(&visit, line.sides[RUN_WRITES], bytes, true),
        .read = find_unordered(&visit, line.sides[RUN_READS], bytes, false),
    };
}
