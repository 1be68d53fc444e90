#include "runtime/arguments.h"

#include "base/error.h"
#include "runtime/parameters.h"
#include "runtime/variables.h"

#include <inttypes.h>

enum { POINTER = 8 };

static value_layout layout_of(const run_signature *signature, size_t index, const ifl_value *value)
{
    if (!signature->arguments || value->kind == IFL_SCALAR || value->kind == IFL_BUFFER)
        return VALUE_PLAIN_LAYOUT;
    value_shape declared = {.size = signature->arguments[index].size,
                            .alignment =
                                signature->parameters ? signature->parameters[index].alignment : 0};
    return value_layout_for(value, VALUE_PLAIN_LAYOUT, declared);
}

static bool fits(const run_signature *signature, size_t index, const ifl_value *value,
                 uint64_t size)
{
    const ifl_argument *argument = &signature->arguments[index];
    uint32_t alignment = signature->parameters ? signature->parameters[index].alignment : 1;
    /* A vector of three has the size of four, and a struct may be aligned beyond its members. */
    if (value->kind == IFL_STRUCT)
        return round_up(size, alignment) == argument->size ||
               round_up(size, VALUE_VECTOR_ALIGNMENT) == argument->size || size == argument->size;
    if (value->kind == IFL_TENSOR_MAP && argument->size == POINTER)
        return true;
    return size == argument->size &&
           (value->kind != IFL_SHARED || !run_is_of_kind(argument, "by_value"));
}

static bool refuse_size(kernel_launch *launch, size_t index, uint64_t size, GError **error)
{
    const ifl_value *value = &launch->asked->arguments[index];
    const char *what = arena_printf(&launch->run.memory, "%" PRIu64 " bytes", size);
    if (value->kind == IFL_BUFFER)
        what = "a buffer";
    else if (value->kind == IFL_SHARED)
        what = "shared memory";
    return fail(error, "%s is %s, which does not fit %s(%s)", parameters_label(launch, index), what,
                launch->signature.name, parameters_text(launch));
}

/* size is that of all the arguments, laid out as one struct. */
static bool check_total_size(const run_signature *signature, uint64_t size, GError **error)
{
    if (MAX(size, signature->bytes) >= RUN_MOST_ARGUMENT_BYTES)
        return fail(error, "the arguments are limited to 1 MiB, and structs to a depth of %d",
                    VALUE_DEEPEST_STRUCT);
    if (signature->arguments || !signature->bytes)
        return true;

    bool are_too_many = size > round_up(signature->bytes, POINTER);
    bool are_too_few = size + POINTER <= signature->bytes && !signature->may_have_more;
    return !(are_too_many || are_too_few) ||
           fail(error,
                "%s takes %" PRIu64 " bytes of arguments, not %" PRIu64
                "; give each with --arg, as in --arg 'f32[64]=0' or --arg i32=5. A buffer counts "
                "as 8",
                signature->name, signature->bytes, size);
}

static bool write_pointers(kernel_launch *launch, GError **error)
{
    if (!launch_map_buffers(launch, error))
        return false;
    for (size_t i = 0; i < launch->pointers.count; i++) {
        const launch_pointer *pointer = &launch->pointers.items[i];
        const char *fault;
        if (!pointer->map)
            memcpy(pointer->at, &pointer->address, sizeof pointer->address);
        else if (!launch->signature.encode_map(pointer->map, pointer->address, pointer->at, &fault))
            return fail(error, "%s is no valid tensor map: %s", pointer->name, fault);
    }
    return true;
}

/* end is that of the argument before, and becomes this one's. */
static bool place_argument(value_owner owner, uint64_t *end, GError **error)
{
    kernel_launch *launch = owner.launch;
    const run_signature *signature = &launch->signature;
    const ifl_value *value = &launch->asked->arguments[owner.position];
    const ifl_argument *declared =
        signature->arguments ? &signature->arguments[owner.position] : NULL;
    owner.rules = layout_of(signature, owner.position, value);
    owner.name = declared ? declared->name : NULL;
    value_shape shape = value_shape_of(value, owner.rules);
    if (declared && !fits(signature, owner.position, value, shape.size))
        return refuse_size(launch, owner.position, shape.size, error);

    uint64_t offset = declared ? declared->offset : round_up(*end, shape.alignment);
    uint8_t *to = launch->arguments.bytes + offset;
    *end = offset + shape.size;
    if (value->kind == IFL_TENSOR_MAP && declared && declared->size == POINTER)
        return value_place_map_pointer(&owner, value, to, error);
    return value_place(&owner, value, to, error);
}

bool run_place_arguments(kernel_launch *launch, GError **error)
{
    const ifl_launch *given = launch->asked;
    const run_signature *signature = &launch->signature;
    ifl_value all = {
        .kind = IFL_STRUCT, .members = given->arguments, .member_count = given->argument_count};
    uint64_t size = value_shape_of(&all, VALUE_PLAIN_LAYOUT).size;
    if (!check_total_size(signature, size, error))
        return false;
    launch->arguments =
        run_inputs_for_arguments((uint32_t)MAX(size, signature->bytes), &launch->run.memory);

    uint64_t next_shared = (uint64_t)signature->first_shared + launch->dynamic_shared_bytes;
    value_owner owner = {.launch = launch, .next_shared = &next_shared};
    for (uint64_t end = 0; owner.position < given->argument_count; owner.position++)
        if (!place_argument(owner, &end, error))
            return false;
    launch->dynamic_shared_bytes = (uint32_t)MIN(next_shared - signature->first_shared, UINT32_MAX);
    return variables_place(launch, VALUE_PLAIN_LAYOUT, error) && write_pointers(launch, error);
}
