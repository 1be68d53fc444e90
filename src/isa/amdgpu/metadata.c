#include "isa/amdgpu/metadata.h"

#include "base/error.h"
#include "isa/amdgpu/note.h"

static const msgpack_object *member(const msgpack_object *map, const char *key,
                                    msgpack_object_type type)
{
    const msgpack_object *value = note_member(map, key);
    return value && value->type == type ? value : NULL;
}

static uint64_t number(const msgpack_object *map, const char *key)
{
    const msgpack_object *value = member(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);
    return value ? value->via.u64 : 0;
}

static char *string(const msgpack_object *map, const char *key, arena *memory)
{
    const msgpack_object *value = member(map, key, MSGPACK_OBJECT_STR);
    return value && value->via.str.size
               ? arena_slice(memory, value->via.str.ptr, value->via.str.size)
               : NULL;
}

static amd_kernel_metadata read_kernel(const msgpack_object *map, arena *memory)
{
    const msgpack_object *list = member(map, ".args", MSGPACK_OBJECT_ARRAY);
    size_t count = list ? list->via.array.size : 0;
    ifl_argument *arguments = ARENA_ARRAY(memory, ifl_argument, count);
    for (size_t i = 0; i < count; i++) {
        const msgpack_object *argument = &list->via.array.ptr[i];
        arguments[i] = (ifl_argument){
            .name = string(argument, ".name", memory),
            .type = string(argument, ".type_name", memory),
            .address_space = string(argument, ".address_space", memory),
            .kind = string(argument, ".value_kind", memory),
            .offset = number(argument, ".offset"),
            .size = number(argument, ".size"),
        };
    }

    amd_kernel_metadata kernel = {
        .from_compiler = member(map, ".uses_dynamic_stack", MSGPACK_OBJECT_BOOLEAN) != NULL,
        .vgprs = number(map, ".vgpr_count"),
        .agprs = number(map, ".agpr_count"),
        .sgprs = number(map, ".sgpr_count"),
        .argument_bytes = number(map, ".kernarg_segment_size"),
        .max_workgroup_size = number(map, ".max_flat_workgroup_size"),
        .arguments = arguments,
        .argument_count = count,
        .lds_bytes = number(map, ".group_segment_fixed_size"),
        .scratch_bytes = number(map, ".private_segment_fixed_size"),
        .wave_size = number(map, ".wavefront_size"),
    };

    const msgpack_object *block = member(map, ".reqd_workgroup_size", MSGPACK_OBJECT_ARRAY);
    for (size_t i = 0; block && block->via.array.size == 3 && i < 3; i++)
        if (block->via.array.ptr[i].type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            kernel.required_block[i] = (uint32_t)MIN(block->via.array.ptr[i].via.u64, UINT16_MAX);
    return kernel;
}

bool amd_metadata_read(GHashTable *kernels, const uint8_t *bytes, size_t size, arena *memory,
                       GError **error)
{
    msgpack_unpacked note;
    msgpack_unpacked_init(&note);
    bool whole = msgpack_unpack_next(&note, (const char *)bytes, size, NULL) > 0 &&
                 note.data.type == MSGPACK_OBJECT_MAP;
    const msgpack_object *list =
        whole ? member(&note.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY) : NULL;
    for (uint32_t i = 0; list && i < list->via.array.size; i++) {
        amd_kernel_metadata kernel = read_kernel(&list->via.array.ptr[i], memory);
        char *symbol = string(&list->via.array.ptr[i], ".symbol", memory);
        if (symbol)
            g_hash_table_insert(kernels, symbol, arena_copy(memory, &kernel, sizeof kernel));
    }
    msgpack_unpacked_destroy(&note);
    return whole || fail(error, "the metadata note is corrupt");
}
