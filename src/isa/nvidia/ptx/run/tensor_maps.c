/* tensormap, by which a kernel changes a tensor map or copies one. */
#include "isa/nvidia/common/barriers.h"
#include "isa/nvidia/common/fences.h"
#include "isa/nvidia/common/paths.h"
#include "isa/nvidia/common/tensor_map.h"
#include "isa/nvidia/ptx/run/translate.h"

#include <stddef.h>

static void replace_field(ptx_translation *self)
{
    static const struct {
        const char *name;
        uint8_t offset, bytes, total;
    } fields[] = {
#define FIELD(name, member, type)                                                                  \
    {name, offsetof(nv_tensor_map, member), sizeof(type), sizeof((nv_tensor_map){0}.member)}
        FIELD("global_address", address, uint64_t),
        FIELD("global_stride", strides, uint64_t),
        FIELD("global_dim", sizes, uint32_t),
        FIELD("box_dim", box, uint32_t),
        FIELD("element_stride", element_strides, uint32_t),
        FIELD("rank", last_axis, uint32_t),
        FIELD("elemtype", element, uint32_t),
        FIELD("interleave_layout", interleave, uint32_t),
        FIELD("swizzle_mode", swizzle, uint32_t),
        FIELD("fill_mode", fills_with_nan, uint32_t)};

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!HAS(self, fields[i].name))
            continue;

        bool has_axis = fields[i].total > fields[i].bytes;
        uint64_t axis = has_axis ? ptx_immediate(self, ptx_operand_at(self, 1)) : 0;
        nv_address address = ptx_read_address(self, ptx_operand_at(self, 0), ptx_space_at(self, 0));
        address.offset += fields[i].offset + axis * fields[i].bytes;
        if (axis < fields[i].total / fields[i].bytes)
            nv_store(ptx_emitter(self), (run_operation){.bytes = fields[i].bytes}, address,
                     fields[i].bytes == 8 ? READ(self, 1 + has_axis, b64)
                                          : READ(self, 1 + has_axis, b32));
        return;
    }
    ptx_lacking(self);
}

void ptx_run_tensor_map(ptx_translation *self)
{
    run_builder *builder = self->builder;
    if (HAS(self, "replace")) {
        replace_field(self);
        return;
    }

    /* The warp copies the map together, a word in each lane. */
    nv_converge(ptx_emitter(self));
    run_value own = APPLY(builder, shl_32, run_lane_numbers(builder), run_constant(2));
    run_value to = ptx_read_address_value(self, 0, PTX_GLOBAL);
    nv_address source = {.space = NV_SHARED,
                         .value = APPLY(builder, add_32, ptx_read_shared_address(self, 1), own)};
    nv_address destination = {
        .space = NV_GLOBAL,
        .value = APPLY(builder, add_64, to, APPLY(builder, join, own, run_constant(0)))};
    /* The store is the whole warp's, so one lane may have waited for the copies with the old map.
     */
    nv_store(ptx_emitter(self), (run_operation){.bytes = 4, .is_collective = true}, destination,
             nv_load(ptx_emitter(self), (run_operation){.bytes = 4}, source));
    nv_add_warp_barrier(ptx_emitter(self), run_constant(UINT32_MAX));
    nv_add_proxy_fence(ptx_emitter(self), BIT(NV_MAP_RELEASE_MARK));
}
