/* What a code object's MessagePack note says of its kernels. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <inflight/inflight.h>

typedef struct {
    bool from_compiler; /* it has a key that only a compiler writes */
    uint64_t vgprs, agprs, sgprs, argument_bytes, max_workgroup_size;
    uint32_t required_block[3]; /* or zeros */
    const ifl_argument *arguments;
    size_t argument_count;
    uint64_t lds_bytes, scratch_bytes, wave_size;
} amd_kernel_metadata;

/* Adds to a table from a descriptor's symbol ("name.kd") to its amd_kernel_metadata. */
bool amd_metadata_read(GHashTable *kernels, const uint8_t *bytes, size_t size, arena *memory,
                       GError **error);
