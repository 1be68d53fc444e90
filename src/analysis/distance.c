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

/* A binary heap, with the nearest first. */
typedef struct {
    arrival *items;
    size_t count, room;
} arrival_heap;

static void add_arrival(arrival_heap *open, arrival added)
{
    if (open->count == open->room) {
        open->room = 2 * open->room + 16;
        open->items = g_renew(arrival, open->items, open->room);
    }
    size_t hole = open->count++;
    for (; hole && open->items[(hole - 1) / 2].distance > added.distance; hole = (hole - 1) / 2)
        open->items[hole] = open->items[(hole - 1) / 2];
    open->items[hole] = added;
}

static arrival take_nearest(arrival_heap *open)
{
    arrival *items = open->items;
    arrival nearest = items[0], last = items[--open->count];
    size_t hole = 0;
    for (size_t child = 1; child < open->count; hole = child, child = 2 * child + 1) {
        child += child + 1 < open->count && items[child + 1].distance < items[child].distance;
        if (items[child].distance >= last.distance)
            break;
        items[hole] = items[child];
    }
    items[hole] = last;
    return nearest;
}

/*
 * fewest is 0 until a block is entered, and then 1 more than the fewest younger operations at its
 * start. Counts that no wait can tell apart are taken as equal.
 */
static bool improves(uint16_t *fewest, unsigned younger)
{
    uint16_t mark = (uint16_t)(MIN(younger, UINT8_MAX) + 1);
    if (*fewest && *fewest <= mark)
        return false;
    *fewest = mark;
    return true;
}

uint32_t flight_distance(const ir_function *function, flight origin, flight_rule *passes,
                         const ir_block *block, const ir_insn *use)
{
    g_autofree uint16_t *fewest = g_new0(uint16_t, function->block_count);
    arrival_heap open = {0};
    uint32_t found = 0;
    add_arrival(&open, (arrival){.block = origin.block, .start = origin.insn + 1, .distance = 1});

    for (bool is_first = true; open.count && !found; is_first = false) {
        arrival at = take_nearest(&open);
        if (!is_first && !improves(&fewest[at.block - function->blocks], at.younger))
            continue;
        const ir_insn *insn = at.start, *last = ir_last(function, at.block);
        for (; insn <= last && passes(function->machine, origin, insn, &at.younger); insn++) {
            if (insn == use && at.block == block) {
                found = at.distance + (uint32_t)(insn - at.start);
                break;
            }
        }

        for (uint32_t e = 0; insn > last && e < at.block->successor_count; e++) {
            const ir_block *next = &function->blocks[at.block->successors[e].block];
            add_arrival(&open, (arrival){.block = next,
                                         .start = function->insns + next->first,
                                         .distance = at.distance + (uint32_t)(insn - at.start),
                                         .younger = at.younger});
        }
    }
    g_free(open.items);
    return found;
}
