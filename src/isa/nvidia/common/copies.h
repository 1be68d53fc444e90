/* cp.async, which copies 4, 8 or 16 bytes for each thread from global to shared memory. */
#pragma once

#include "isa/nvidia/common/access.h"

typedef struct {
    nv_address destination, source;
    uint32_t size;
    run_value source_size; /* so many bytes are read, and the rest are zeros */
} nv_async_copy;

void nv_add_async_copy(nv_emitter out, const nv_async_copy *copy);

/* For lanes that exit: reports the copies that may still be using their block's shared memory. */
void nv_leave_copies(run_wave *wave, const run_insn *exit, uint32_t lanes);
