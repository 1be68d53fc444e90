/* The asynchronous operations of an NVIDIA GPU, as rows of ir/async.h. */
#pragma once

#include "ir/machine.h"

enum {
    NV_COPY_QUEUE,       /* cp.async */
    NV_BULK_READ_QUEUE,  /* a bulk store is in this until it has read shared memory, */
    NV_BULK_WRITE_QUEUE, /* and in this until it has written global memory */
    NV_WGMMA_QUEUE,
    NV_WGMMA_SOURCES_QUEUE,
    NV_SIGNALLED_QUEUE, /* what counts its bytes on an mbarrier, such as a bulk load */
    NV_QUEUE_COUNT,
};

enum {
    NV_COPY_TRACK = 1,
    NV_BULK_READ_TRACK,
    NV_BULK_WRITE_TRACK,
    NV_WGMMA_TRACK,
    NV_SIGNALLED_TRACK,
    NV_TRACK_COUNT,
};

/* Each of these counters counts commit groups. */
enum { NV_COPY_GROUPS, NV_BULK_READ_GROUPS, NV_BULK_GROUPS, NV_WGMMA_GROUPS, NV_COUNTER_COUNT };

/* Gives the machine its queues and counters. Waits are spelt in PTX, which is what users write. */
void nv_add_queues(ir_machine *machine);
