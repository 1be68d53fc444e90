/* PTX's asynchronous operations as rows of ir/async.h, and the instructions that act on them. */
#pragma once

#include "ir/machine.h"
#include "isa/nvidia/ptx/opcode.h"

enum {
    PTX_COPY_QUEUE,       /* cp.async */
    PTX_BULK_READ_QUEUE,  /* a bulk store is in this until it has read shared memory, */
    PTX_BULK_WRITE_QUEUE, /* and in this until it has written global memory */
    PTX_WGMMA_QUEUE,
    PTX_WGMMA_SOURCES_QUEUE,
    PTX_SIGNALLED_QUEUE, /* what counts its bytes on an mbarrier, such as a bulk load */
    PTX_QUEUE_COUNT,
};

enum {
    PTX_COPY_TRACK = 1,
    PTX_BULK_READ_TRACK,
    PTX_BULK_WRITE_TRACK,
    PTX_WGMMA_TRACK,
    PTX_SIGNALLED_TRACK,
    PTX_TRACK_COUNT,
};

/* Gives the machine its queues, its counters and the spelling of its waits. */
void ptx_add_queues(ir_machine *machine);

/*
 * Adds to insn the queues that an instruction joins, the commit groups that it closes, and what it
 * waits for. count is the value of its first operand, which only a wait has use for.
 */
void ptx_lower_async(const ptx_opcode *opcode, uint64_t count, ir_insn *insn);
