#include "isa/nvidia/ptx/async.h"

#include "base/bits.h"

#define Q(name) BIT(NV_##name##_QUEUE)
#define GROUPS(name) BIT(NV_##name##_GROUPS)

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
