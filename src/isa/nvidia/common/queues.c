#include "isa/nvidia/common/queues.h"

#include "base/bits.h"

G_STATIC_ASSERT(+NV_COUNTER_COUNT <= +IR_MAX_COUNTERS);
G_STATIC_ASSERT(+NV_QUEUE_COUNT <= +IR_MAX_QUEUES);
G_STATIC_ASSERT(+NV_TRACK_COUNT < +IR_MAX_TRACKS); /* the emulator adds one for proxy fences */

/* A counter has no name of its own, so it goes by that of its wait. */
static const ir_counter counters[NV_COUNTER_COUNT] = {
    [NV_COPY_GROUPS] = {.name = "cp.async.wait_group"},
    [NV_BULK_READ_GROUPS] = {.name = "cp.async.bulk.wait_group.read"},
    [NV_BULK_GROUPS] = {.name = "cp.async.bulk.wait_group"},
    [NV_WGMMA_GROUPS] = {.name = "wgmma.wait_group.sync.aligned"},
};

#define WAIT_FOR_WGMMA "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"

static const ir_queue queues[NV_QUEUE_COUNT] = {
    [NV_COPY_QUEUE] = {.operation = "copy",
                       .completion = IR_BY_COMMIT_GROUP | IR_BY_MBARRIER_ARRIVAL,
                       .counter = NV_COPY_GROUPS,
                       .wait = "cp.async.wait_all;",
                       .track = NV_COPY_TRACK,
                       .is_copy = true},
    [NV_BULK_READ_QUEUE] = {.operation = "bulk store",
                            .completion = IR_BY_COMMIT_GROUP,
                            .counter = NV_BULK_READ_GROUPS,
                            .wait = "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;",
                            .track = NV_BULK_READ_TRACK,
                            .proxy = IR_ASYNC_PROXY,
                            .is_copy = true},
    [NV_BULK_WRITE_QUEUE] = {.operation = "bulk store",
                             .completion = IR_BY_COMMIT_GROUP,
                             .counter = NV_BULK_GROUPS,
                             .wait = "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;",
                             .track = NV_BULK_WRITE_TRACK,
                             .proxy = IR_ASYNC_PROXY,
                             .is_copy = true},
    [NV_WGMMA_QUEUE] = {.operation = "wgmma",
                        .completion = IR_BY_COMMIT_GROUP,
                        .counter = NV_WGMMA_GROUPS,
                        .wait = WAIT_FOR_WGMMA,
                        .holds_results = true,
                        .chains = true,
                        .lands_before = BIT(NV_WGMMA_QUEUE),
                        .track = NV_WGMMA_TRACK,
                        .proxy = IR_ASYNC_PROXY,
                        .is_copy = true},
    [NV_WGMMA_SOURCES_QUEUE] = {.operation = "wgmma",
                                .completion = IR_BY_COMMIT_GROUP,
                                .counter = NV_WGMMA_GROUPS,
                                .wait = WAIT_FOR_WGMMA,
                                .holds_sources = true},
    [NV_SIGNALLED_QUEUE] = {.operation = "copy",
                            .completion = IR_BY_MBARRIER_BYTES,
                            .track = NV_SIGNALLED_TRACK,
                            .proxy = IR_ASYNC_PROXY,
                            .is_copy = true},
};

static const char *spell_wait(const ir_machine *machine, const uint8_t waits[IR_MAX_COUNTERS],
                              arena *memory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned counter = 0; counter < NV_COUNTER_COUNT; counter++) {
        if (waits[counter] != IR_NO_WAIT)
            g_string_append_printf(text, "%s%s %u;", text->len ? "\n" : "",
                                   machine->counters[counter].name, waits[counter]);
    }
    return arena_string(memory, text->str);
}

void nv_add_queues(ir_machine *machine)
{
    ir_set_queues(machine, queues, NV_QUEUE_COUNT);
    memcpy(machine->counters, counters, sizeof counters);
    machine->spell_wait = spell_wait;
}
