#include "isa/nvidia/ptx/async.h"

#include "base/bits.h"

/* Each counts commit groups. */
enum { COPY_GROUPS, BULK_READ_GROUPS, BULK_GROUPS, WGMMA_GROUPS, COUNTER_COUNT };

G_STATIC_ASSERT(+COUNTER_COUNT <= +IR_MAX_COUNTERS);
G_STATIC_ASSERT(+PTX_QUEUE_COUNT <= +IR_MAX_QUEUES);
G_STATIC_ASSERT(+PTX_TRACK_COUNT < +IR_MAX_TRACKS); /* the emulator adds one for proxy fences */

#define Q(name) BIT(PTX_##name##_QUEUE)
#define GROUPS(name) BIT(name##_GROUPS)

/* A counter has no name of its own, so it goes by that of its wait. */
static const ir_counter counters[COUNTER_COUNT] = {
    [COPY_GROUPS] = {.name = "cp.async.wait_group"},
    [BULK_READ_GROUPS] = {.name = "cp.async.bulk.wait_group.read"},
    [BULK_GROUPS] = {.name = "cp.async.bulk.wait_group"},
    [WGMMA_GROUPS] = {.name = "wgmma.wait_group.sync.aligned"},
};

#define WAIT_FOR_WGMMA "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"

static const ir_queue queues[PTX_QUEUE_COUNT] = {
    [PTX_COPY_QUEUE] = {.operation = "copy",
                        .completion = IR_BY_COMMIT_GROUP | IR_BY_MBARRIER_ARRIVAL,
                        .counter = COPY_GROUPS,
                        .wait = "cp.async.wait_all;",
                        .track = PTX_COPY_TRACK,
                        .is_copy = true},
    [PTX_BULK_READ_QUEUE] = {.operation = "bulk store",
                             .completion = IR_BY_COMMIT_GROUP,
                             .counter = BULK_READ_GROUPS,
                             .wait =
                                 "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;",
                             .track = PTX_BULK_READ_TRACK,
                             .proxy = IR_ASYNC_PROXY,
                             .is_copy = true},
    [PTX_BULK_WRITE_QUEUE] = {.operation = "bulk store",
                              .completion = IR_BY_COMMIT_GROUP,
                              .counter = BULK_GROUPS,
                              .wait = "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;",
                              .track = PTX_BULK_WRITE_TRACK,
                              .proxy = IR_ASYNC_PROXY,
                              .is_copy = true},
    [PTX_WGMMA_QUEUE] = {.operation = "wgmma",
                         .completion = IR_BY_COMMIT_GROUP,
                         .counter = WGMMA_GROUPS,
                         .wait = WAIT_FOR_WGMMA,
                         .holds_results = true,
                         .chains = true,
                         .lands_before = Q(WGMMA),
                         .track = PTX_WGMMA_TRACK,
                         .proxy = IR_ASYNC_PROXY,
                         .is_copy = true},
    [PTX_WGMMA_SOURCES_QUEUE] = {.operation = "wgmma",
                                 .completion = IR_BY_COMMIT_GROUP,
                                 .counter = WGMMA_GROUPS,
                                 .wait = WAIT_FOR_WGMMA,
                                 .holds_sources = true},
    [PTX_SIGNALLED_QUEUE] = {.operation = "copy",
                             .completion = IR_BY_MBARRIER_BYTES,
                             .track = PTX_SIGNALLED_TRACK,
                             .proxy = IR_ASYNC_PROXY,
                             .is_copy = true},
};

typedef struct {
    const char *base, *modifiers[2]; /* that the opcode must have */
    ir_queue_set joins, drains;
    ir_counter_set commits, waits_on;
} form;

/* The first that matches holds. */
static const form forms[] = {
    {"cp", {"bulk", "commit_group"}, .commits = GROUPS(BULK_READ) | GROUPS(BULK)},
    {"cp", {"wait_group", "read"}, .waits_on = GROUPS(BULK_READ)},
    {"cp", {"bulk", "wait_group"}, .waits_on = GROUPS(BULK_READ) | GROUPS(BULK)},
    {"cp", {"bulk_group"}, .joins = Q(BULK_READ) | Q(BULK_WRITE)},
    {"cp", {"mbarrier::complete_tx::bytes"}, .joins = Q(SIGNALLED)},
    {"cp", {"commit_group"}, .commits = GROUPS(COPY)},
    {"cp", {"wait_group"}, .waits_on = GROUPS(COPY)},
    {"cp", {"wait_all"}, .drains = Q(COPY)},
    {"cp", {"ca|cg"}, .joins = Q(COPY)},
    {"st", {"mbarrier::complete_tx::bytes"}, .joins = Q(SIGNALLED)},
    {"red", {"mbarrier::complete_tx::bytes"}, .joins = Q(SIGNALLED)},
    {"wgmma", {"commit_group"}, .commits = GROUPS(WGMMA)},
    {"wgmma", {"wait_group"}, .waits_on = GROUPS(WGMMA)},
    {"wgmma", {"mma_async"}, .joins = Q(WGMMA) | Q(WGMMA_SOURCES)},
};

static const char *spell_wait(const ir_machine *machine, const uint8_t waits[IR_MAX_COUNTERS],
                              arena *memory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
        if (waits[counter] != IR_NO_WAIT)
            g_string_append_printf(text, "%s%s %u;", text->len ? "\n" : "",
                                   machine->counters[counter].name, waits[counter]);
    }
    return arena_string(memory, text->str);
}

void ptx_add_queues(ir_machine *machine)
{
    ir_set_queues(machine, queues, PTX_QUEUE_COUNT);
    memcpy(machine->counters, counters, sizeof counters);
    machine->spell_wait = spell_wait;
}

static bool matches(const form *row, const ptx_opcode *opcode)
{
    return *row->base == *opcode->base && g_str_equal(row->base, opcode->base) &&
           ptx_has(opcode, row->modifiers[0]) &&
           (!row->modifiers[1] || ptx_has(opcode, row->modifiers[1]));
}

void ptx_lower_async(const ptx_opcode *opcode, uint64_t count, ir_insn *insn)
{
    const form *row = forms, *end = forms + G_N_ELEMENTS(forms);
    while (row < end && !matches(row, opcode))
        row++;
    if (row == end)
        return;

    insn->queues = row->joins;
    insn->drains = row->drains;
    insn->result_counters = row->commits;
    if (!row->waits_on)
        return;
    insn->flags |= IR_WAITS;
    memset(insn->waits, IR_NO_WAIT, sizeof insn->waits);
    IR_EACH_MEMBER (counter, row->waits_on)
        insn->waits[counter] = (uint8_t)MIN(count, IR_NO_WAIT);
}
