#include "ir/async.h"

#include "base/bits.h"
#include "ir/machine.h"

void ir_set_queues(ir_machine *machine, const ir_queue *rows, size_t count)
{
    memcpy(machine->queues, rows, count * sizeof *rows);
    machine->queue_count = (uint8_t)count;
}

ir_raised ir_counters_raised(const ir_machine *machine, const ir_insn *insn)
{
    ir_raised raised = {.results = insn->result_counters, .sources = insn->source_counters};
    IR_EACH_MEMBER (number, insn->queues) {
        const ir_queue *queue = &machine->queues[number];
        if (!(queue->completion & IR_BY_COUNTER))
            continue;
        if (queue->holds_sources)
            raised.sources |= BIT(queue->counter);
        else
            raised.results |= BIT(queue->counter);
    }
    return raised;
}

const char *ir_spell_wait_for(const ir_machine *machine, unsigned queue, unsigned younger,
                              arena *memory)
{
    const ir_queue *row = &machine->queues[queue];
    uint8_t count = ir_count_needed(row, younger);
    if (count == IR_NO_WAIT)
        return row->wait;

    uint8_t waits[IR_MAX_COUNTERS];
    memset(waits, IR_NO_WAIT, sizeof waits);
    waits[row->counter] = count;
    return machine->spell_wait(machine, waits, memory);
}
