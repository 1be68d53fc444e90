/* What the translations of memory instructions share. */
#pragma once

#include "emu/memory/transfer.h"
#include "isa/amdgpu/run/translate.h"

typedef struct {
    run_transfer transfer;
    /* These describe a buffer access. Its address is an index and an offset, or has 64 bits. */
    uint32_t resource; /* the descriptor's first register */
    bool has_index, has_offset, is_addr64;
    uint8_t isa;
    /* Only a typed buffer access uses these. */
    int16_t format; /* or -1 to take the descriptor's */
    uint8_t channels, channel_bits;
    /* The first is for a load to LDS, and the others for a transposing load. */
    uint32_t shared_offset;
    uint8_t transposed_bits, transposed_lanes;
} amd_transfer;

static inline const amd_transfer *amd_transfer_of(const run_transfer *transfer)
{
    return (const amd_transfer *)transfer;
}

/* From buffer.c and formats.c. */
run_reach amd_reach_buffer, amd_reach_typed;

/* From scalar_memory.c. */
uint32_t amd_run_scalar_access(amd_translation *self, amd_transfer *made);
