/* A tensor map as the emulator keeps it in memory. NVIDIA's own layout is not published. */
#pragma once

#include <inflight/inflight.h>

enum { PTX_MAP_BYTES = 128, PTX_MAP_ALIGNMENT = 64, PTX_MOST_AXES = 5 };

/* Each member is what tensormap.replace gives for that field. */
typedef struct {
    uint64_t address;
    uint64_t strides[PTX_MOST_AXES - 1];
    uint32_t sizes[PTX_MOST_AXES], box[PTX_MOST_AXES], steps[PTX_MOST_AXES];
    uint32_t last_axis;
    uint32_t element; /* an ifl_element */
    uint32_t interleave;
    uint32_t swizzle; /* 0 for none, or 1, 2 and 3 for 32, 64 and 128 bytes */
    uint32_t fills_with_nan;
    uint32_t unused[2];
} ptx_tensor_map;

_Static_assert(sizeof(ptx_tensor_map) == PTX_MAP_BYTES, "a tensor map has 128 bytes");

/* Says what is wrong with it, or gives NULL. */
const char *ptx_tensor_map_fault(const ptx_tensor_map *self);

ptx_tensor_map ptx_tensor_map_of(const ifl_tensor_map *given, uint64_t address);
