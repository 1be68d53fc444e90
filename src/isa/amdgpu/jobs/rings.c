#include "isa/amdgpu/jobs/rings.h"

#include "ir/dataflow.h"
#include "isa/amdgpu/ordering.h"

enum { MOST_BLOCKS_FOLLOWED = 64 }; /* for each write */

/* A place on a path along which one write is still in flight. */
typedef struct {
    uint32_t block, insn;
    uint32_t later_accesses; /* to LDS */
    bool has_passed_wait;
    const ir_insn *barrier; /* the last that it has passed, or NULL */
} flight;

/* Gives false if a wait in the block covers the write. */
static bool follow_block(const ir_function *function, flight *write, bool *is_in_ring)
{
    const ir_block *block = &function->blocks[write->block];
    for (uint32_t i = write->insn; i < block->first + block->count; i++) {
        const ir_insn *insn = &function->insns[i];
        if (ir_insn_completes(function->machine->queues, Q_LDS, insn, write->later_accesses))
            return false;
        write->has_passed_wait |= ir_count_allowed(insn, AMD_DS_COUNTER) != IR_NO_WAIT;
        write->later_accesses += (insn->queues & BIT(Q_LDS)) != 0;
        write->barrier = amd_is_barrier(insn) ? insn : write->barrier;
        if (write->barrier && write->has_passed_wait)
            is_in_ring[write->barrier - function->insns] = true;
    }
    return true;
}

static void follow_write(const ir_function *function, flight start, bool *is_in_ring)
{
    flight open[MOST_BLOCKS_FOLLOWED] = {start};
    for (size_t next = 0, count = 1; next < count; next++) {
        flight write = open[next];
        const ir_block *block = &function->blocks[write.block];
        uint32_t ways = follow_block(function, &write, is_in_ring) ? block->successor_count : 0;
        for (uint32_t i = 0; i < ways && count < MOST_BLOCKS_FOLLOWED; i++) {
            write.block = block->successors[i].block;
            write.insn = function->blocks[write.block].first;
            open[count++] = write;
        }
    }
}

static void spread_over_loop(const ir_function *function, uint32_t first, uint32_t end,
                             bool *is_in_ring)
{
    bool has_ring = false;
    for (uint32_t number = first; number < end; number++)
        IR_EACH_INSN (insn, function, &function->blocks[number])
            has_ring |= is_in_ring[insn - function->insns];
    for (uint32_t number = first; has_ring && number < end; number++)
        IR_EACH_INSN (insn, function, &function->blocks[number])
            is_in_ring[insn - function->insns] = amd_is_barrier(insn);
}

const bool *rings_find_barriers(const ir_function *function, arena *memory)
{
    bool *is_in_ring = ARENA_ZEROED(memory, bool, function->insn_count);
    if (function->entry->compiled)
        return is_in_ring;
    for (uint32_t number = 0; number < function->block_count; number++) {
        IR_EACH_INSN (insn, function, &function->blocks[number]) {
            flight start = {.block = number, .insn = (uint32_t)(insn - function->insns) + 1};
            if (insn->queues & BIT(Q_LDS) && insn->roles & IR_STORED)
                follow_write(function, start, is_in_ring);
        }
    }
    for (uint32_t first = 0; first < function->block_count;) {
        uint32_t end = ir_end_of_loops(function, first);
        spread_over_loop(function, first, end, is_in_ring);
        first = MAX(end, first + 1);
    }
    return is_in_ring;
}
