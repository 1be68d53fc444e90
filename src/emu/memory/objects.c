#include "emu/memory/objects.h"

#include "emu/memory/precedence.h"
#include "emu/memory/shared_shadow.h"

enum { BYTES_IN_WORD = 64 * RUN_OBJECT_BYTES }; /* that one word of the set stands for */

void run_watch_object(run_group *group, uint32_t offset, bool is_watched)
{
    size_t words = group->shared_store.capacity / BYTES_IN_WORD + 1;
    if (!group->watched_objects)
        group->watched_objects = ARENA_ZEROED(&group->memory, uint64_t, words);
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

const run_insn *run_find_late_write(run_wave *wave, const run_insn *insn, unsigned lane,
                                    uint32_t offset, uint32_t *writer)
{
    static const run_operation look = {.kind = RUN_LOAD, .bytes = RUN_OBJECT_BYTES};
    run_shared *shadow = wave->group->shared;
    run_access access = {.operation = &look, .insn = insn, .lanes = BIT(lane)};
    run_visit visit;
    run_begin_visit(&visit, wave, &access, NULL);
    visit.keeping.pool = shadow->pool;
    visit.stamp.lane = (uint8_t)lane;
    if (!run_stamp_logged_stores(&visit))
        run_fail(wave, insn, "there is not enough memory to check for races");

    uint64_t bytes = lanes_below(RUN_OBJECT_BYTES) << offset % RUN_LINE;
    run_stamps stamps = run_stamps_of(run_shared_line(shadow, offset).sides[RUN_WRITES]);
    for (const run_stamp *write = stamps.first; write < stamps.end; write++) {
        run_question question = {.stamp = write};
        bool is_own = write->wave == wave->index && write->track == RUN_AT_ISSUE;
        if (!write->writes || is_own || !(write->bytes & bytes) || write->time <= visit.floor)
            continue;
        run_find_distance(wave, write, &question.distance);
        if (run_unordered_bytes(&visit, &question, write->bytes & bytes)) {
            *writer = write->wave;
            return run_insn_at_site(wave->program, write->site);
        }
    }
    return NULL;
}
