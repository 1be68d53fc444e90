/*
 * Dijkstra's search over blocks. A longer way into a block is worth following only if it has fewer
 * younger operations, since a wait may then let it through that stops the shorter one.
 */
#include "analysis/distance.h"

#include <glib.h>

typedef struct {
    const ir_block *block;
    const ir_insn *start;
    uint32_t distance; /* of start */
    unsigned younger;
} arrival;

bool flight_passes(const ir_machine *machine, flight origin, const ir_insn *insn, unsigned *younger)
{
    const ir_queue *queue = &machine->queues[origin.queue];
    if (ir_insn_completes(machine->queues, origin.queue, insn, *younger) ||
        *younger >= ir_younger_when_full(&machine->counters[queue->counter]))
        return false;
    *younger += ir_is_younger(queue, insn, ir_queues_joined_after(insn, origin.insn));
    return true;
}

static int compare_arrivals(const void *left, const void *right, void *unused)
{
    (void)unused;
    const arrival *a = left, *b = right;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

static void add_arrival(GSequence *open, arrival added)
{
    g_sequence_insert_sorted(open, g_memdup2(&added, sizeof added), compare_arrivals, NULL);
}

static arrival take_nearest(GSequence *open)
{
    GSequenceIter *first = g_sequence_get_begin_iter(open);
    arrival nearest = *(const arrival *)g_sequence_get(first);
    g_sequence_remove(first);
    return nearest;
}

/* fewest has, for each block that was entered, 1 more than the fewest younger operations then. */
static bool improves(GHashTable *fewest, const arrival *next)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(fewest, next->block));
    if (known && known <= next->younger + 1)
        return false;
    g_hash_table_insert(fewest, (void *)next->block, GUINT_TO_POINTER(next->younger + 1));
    return true;
}

uint32_t flight_distance(const ir_function *function, flight origin, flight_rule *passes,
                         const ir_block *block, const ir_insn *use)
{
    g_autoptr(GSequence) open = g_sequence_new(g_free);
    g_autoptr(GHashTable) fewest = g_hash_table_new(NULL, NULL);
    add_arrival(open, (arrival){.block = origin.block, .start = origin.insn + 1, .distance = 1});

    for (bool is_first = true; !g_sequence_is_empty(open); is_first = false) {
        arrival at = take_nearest(open);
        if (!is_first && !improves(fewest, &at))
            continue;
        const ir_insn *insn = at.start, *last = ir_last(function, at.block);
        for (; insn <= last && passes(function->machine, origin, insn, &at.younger); insn++)
            if (insn == use && at.block == block)
                return at.distance + (uint32_t)(insn - at.start);

        for (uint32_t e = 0; insn > last && e < at.block->successor_count; e++) {
            const ir_block *next = &function->blocks[at.block->successors[e].block];
            add_arrival(open, (arrival){.block = next,
                                        .start = function->insns + next->first,
                                        .distance = at.distance + (uint32_t)(insn - at.start),
                                        .younger = at.younger});
        }
    }
    return 0;
}
