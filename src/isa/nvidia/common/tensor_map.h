/* A tensor map as the emulator keeps it in memory. NVIDIA's own layout is not published. */
#pragma once

#include <inflight/inflight.h>

enum { NV_MAP_BYTES = 128, NV_MAP_ALIGNMENT = 64, NV_MOST_DIMENSIONS = 5 };
enum { NV_ELEMENT_TYPES = IFL_TF32_FTZ + 1 };

/* Each member is what tensormap.replace gives for that field. */
typedef struct {
    uint64_t address;
    uint64_t strides[NV_MOST_DIMENSIONS - 1];
    uint32_t sizes[NV_MOST_DIMENSIONS], box[NV_MOST_DIMENSIONS],
        element_strides[NV_MOST_DIMENSIONS];
    uint32_t last_axis;
    uint32_t element; /* an ifl_element */
    uint32_t interleave;
    uint32_t swizzle; /* 0 for none, or 1, 2 and 3 for 32, 64 and 128 bytes */
    uint32_t fills_with_nan;
    uint32_t unused[2];
} nv_tensor_map;

_Static_assert(sizeof(nv_tensor_map) == NV_MAP_BYTES, "a tensor map has 128 bytes");

/* Says what is wrong with it, or gives NULL. */
const char *nv_tensor_map_fault(const nv_tensor_map *self);

nv_tensor_map nv_tensor_map_of(const ifl_tensor_map *given, uint64_t address);

/* Gives 0 if the type is not known. */
unsigned nv_element_bytes(const nv_tensor_map *map);

/* How many elements a copy takes along an axis of the box. */
uint32_t nv_box_extent(const nv_tensor_map *map, uint32_t axis);

/* How far apart the rows of the box lie in shared memory, in bytes. */
uint32_t nv_box_pitch(const nv_tensor_map *map);
