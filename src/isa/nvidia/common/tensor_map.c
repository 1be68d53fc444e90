#include "isa/nvidia/common/tensor_map.h"

#include "isa/nvidia/common/machine.h"

enum { LONGEST_BOX = 256, LONGEST_ELEMENT_STRIDE = 8, GRANULE = 16, WIDEST_SWIZZLE_MODE = 3 };

static const uint8_t element_bytes[NV_ELEMENT_TYPES] = {
    [IFL_U8] = 1,   [IFL_U16] = 2,  [IFL_U32] = 4,      [IFL_I32] = 4,     [IFL_U64] = 8,
    [IFL_I64] = 8,  [IFL_F16] = 2,  [IFL_F32] = 4,      [IFL_F32_FTZ] = 4, [IFL_F64] = 8,
    [IFL_BF16] = 2, [IFL_TF32] = 4, [IFL_TF32_FTZ] = 4,
};

unsigned nv_element_bytes(const nv_tensor_map *map)
{
    return map->element < NV_ELEMENT_TYPES ? element_bytes[map->element] : 0;
}

/* Gives a mode that nv_tensor_map_fault refuses if there is none for this width. */
static uint32_t swizzle_mode_of(uint32_t bytes)
{
    static const uint32_t bytes_by_mode[] = {0, 32, 64, 128};
    for (uint32_t mode = 0; mode <= WIDEST_SWIZZLE_MODE; mode++)
        if (bytes_by_mode[mode] == bytes)
            return mode;
    return UINT32_MAX;
}

nv_tensor_map nv_tensor_map_of(const ifl_tensor_map *given, uint64_t address)
{
    nv_tensor_map map = {.address = address,
                         .last_axis = given->rank - 1,
                         .element = given->element,
                         .swizzle = swizzle_mode_of(given->swizzle),
                         .fills_with_nan = given->fills_with_nan};

    /* A stride that is not given leaves no gap after the dimension before. */
    uint64_t stride = nv_element_bytes(&map);
    for (uint32_t axis = 0; axis < MIN(given->rank, NV_MOST_DIMENSIONS); axis++) {
        if (axis) {
            if (given->strides[axis - 1])
                stride = given->strides[axis - 1];
            map.strides[axis - 1] = stride;
        }
        map.sizes[axis] = given->sizes[axis];
        map.box[axis] = given->box[axis];
        map.element_strides[axis] = MAX(given->steps[axis], 1);
        stride *= map.sizes[axis];
    }
    return map;
}

uint32_t nv_box_extent(const nv_tensor_map *map, uint32_t axis)
{
    return (map->box[axis] + map->element_strides[axis] - 1) / map->element_strides[axis];
}

/* With a swizzle, each row takes the whole of its span. */
uint32_t nv_box_pitch(const nv_tensor_map *map)
{
    return MAX(nv_box_extent(map, 0) * nv_element_bytes(map),
               map->swizzle ? (uint32_t)GRANULE << map->swizzle : 0);
}

const char *nv_tensor_map_fault(const nv_tensor_map *self)
{
    if (self->last_axis >= NV_MOST_DIMENSIONS || self->element >= NV_ELEMENT_TYPES)
        return "it needs one to five dimensions, and a known type";
    if (self->swizzle > WIDEST_SWIZZLE_MODE)
        return "the swizzle is 32, 64 or 128 bytes, or none";
    if (self->interleave)
        return "the emulator lacks interleaved layouts";

    uint64_t bytes = 1, row = (uint64_t)self->box[0] * nv_element_bytes(self);
    for (uint32_t axis = 0; axis <= self->last_axis; axis++) {
        if (self->box[axis] - 1 >= LONGEST_BOX ||
            self->element_strides[axis] - 1 >= LONGEST_ELEMENT_STRIDE)
            return "each side of the box is 1 to 256, and each step 1 to 8";
        if (axis && self->strides[axis - 1] % GRANULE)
            return "each stride is a multiple of 16 bytes";
        bytes *= axis ? nv_box_extent(self, axis) : nv_box_pitch(self);
    }

    if (row % GRANULE || (self->swizzle && row > (uint64_t)GRANULE << self->swizzle))
        return "a row of the box is a multiple of 16 bytes, and no longer than the swizzle";
    return bytes > NV_MOST_SHARED_BYTES ? "the box is larger than shared memory" : NULL;
}
