#include "runtime/arguments.h"

#include "base/error.h"
#include "emu/schedule.h"

#include <inttypes.h>

enum {
    POINTER = 8,

    VECTOR_ALIGNMENT = 16,
    DEEPEST_STRUCT = 16
};

static uint64_t aligned(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

typedef struct {
    uint64_t size, alignment;
} shape;

/* What the members of a struct do not tell of its layout. The declared parameter decides. */
typedef struct {
    uint32_t map_alignment; /* a CUtensorMap has 128 from CUDA 13 on, and 64 before */
    bool has_vectors;       /* a struct of 2 or 4 like scalars is aligned as a float2 or int4 is */
} layout;

static const layout plain_layout = {.map_alignment = 64};

static bool may_be_vector(const ifl_value *value)
{
    for (size_t i = 0; i < value->member_count; i++)
        if (value->members[i].kind != IFL_SCALAR || value->members[i].size != value->members->size)
            return false;
    return value->member_count == 2 || value->member_count == 4;
}

/* As a C compiler lays it out. */
static shape shape_of(const ifl_value *value, layout rules, unsigned depth)
{
    shape whole = {0, 1};
    if (value->kind == IFL_BUFFER)
        return (shape){POINTER, POINTER};
    if (value->kind == IFL_SHARED)
        return (shape){4, 4};
    if (value->kind == IFL_TENSOR_MAP)
        return (shape){RUN_MAP_BYTES, rules.map_alignment};
    if (value->kind == IFL_SCALAR)
        return (shape){MIN(value->size, RUN_MOST_ARGUMENT_BYTES),
                       value->size ? MIN(value->size & -value->size, POINTER) : 1};
    if (depth > DEEPEST_STRUCT)
        return (shape){RUN_MOST_ARGUMENT_BYTES, 1};
    for (size_t i = 0; i < value->member_count; i++) {
        shape member = shape_of(&value->members[i], rules, depth + 1);
        whole = (shape){aligned(whole.size, member.alignment) + member.size,
                        MAX(whole.alignment, member.alignment)};
    }
    if (rules.has_vectors && may_be_vector(value))
        whole.alignment = MIN(whole.alignment * value->member_count, VECTOR_ALIGNMENT);
    return (shape){aligned(whole.size, whole.alignment), whole.alignment};
}

/* The plainest layout that gives the parameter's size, and its alignment where that is known. */
static layout layout_of(const run_signature *signature, size_t index, const ifl_value *value)
{
    if (!signature->arguments)
        return plain_layout;
    uint32_t alignment = signature->parameters ? signature->parameters[index].alignment : 0;
    const layout candidates[] = {plain_layout,
                                 {.map_alignment = 128},
                                 {.map_alignment = 64, .has_vectors = true},
                                 {.map_alignment = 128, .has_vectors = true}};
    for (const layout *rules = candidates; rules < candidates + G_N_ELEMENTS(candidates); rules++) {
        shape own = shape_of(value, *rules, 0);
        if (own.size == signature->arguments[index].size &&
            (!alignment || own.alignment == alignment))
            return *rules;
    }
    return (layout){.map_alignment = alignment >= 128 ? 128 : 64};
}

typedef struct {
    kernel_launch *launch;
    uint64_t next_shared;
    const run_signature *signature;
    layout rules; /* of the argument that is being placed */
} placer;

static void point_to(placer *self, launch_pointer pointer)
{
    *LIST_ADD(&self->launch->run.memory, self->launch->pointers) = pointer;
}

static bool place_map(placer *self, uint8_t *at, const ifl_value *map, const char *name,
                      GError **error)
{
    if (!self->signature->encode_map)
        return fail(error, "%s is a tensor map, which this kernel's GPU does not have", name);
    if (map->member_count != 1 || map->members->kind != IFL_BUFFER)
        return fail(error, "%s is no valid tensor map: it needs one buffer", name);
    point_to(self,
             (launch_pointer){.at = at, .buffer = map->members, .name = name, .map = map->data});
    return true;
}

static bool point_to_map(placer *self, uint8_t *at, const ifl_value *map, const char *name,
                         GError **error)
{
    arena *memory = &self->launch->run.memory;
    ifl_value *stored = ARENA_ARRAY(memory, ifl_value, 1);
    *stored = (ifl_value){
        .kind = IFL_BUFFER, .data = arena_zeroed(memory, RUN_MAP_BYTES), .size = RUN_MAP_BYTES};
    point_to(self, (launch_pointer){.at = at,
                                    .buffer = stored,
                                    .name = arena_printf(memory, "the map of %s", name)});
    return place_map(self, stored->data, map, name, error);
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
        else if (!launch->kernel->signature.encode_map(pointer->map, pointer->address, pointer->at,
                                                       &fault))
            return fail(error, "%s is no valid tensor map: %s", pointer->name, fault);
    }
    return true;
}

static bool place(placer *self, const ifl_value *value, uint64_t offset, const char *name,
                  GError **error)
{
    run_inputs *placed = &self->launch->arguments;
    uint64_t next = 0;
    switch (value->kind) {
    case IFL_SCALAR:
        if (value->size)
            memcpy(placed->bytes + offset, value->data, value->size);
        return true;
    case IFL_SHARED:
        self->next_shared = aligned(self->next_shared, RUN_SHARED_ARGUMENT_ALIGNMENT);
        run_inputs_put(placed, offset, self->next_shared, 4, false);
        self->next_shared += MIN(value->size, UINT32_MAX);
        return true;
    case IFL_BUFFER:
        point_to(self,
                 (launch_pointer){.at = placed->bytes + offset, .buffer = value, .name = name});
        return true;
    case IFL_TENSOR_MAP:
        return place_map(self, placed->bytes + offset, value, name, error);
    default:
        for (size_t i = 0; i < value->member_count; i++) {
            shape member = shape_of(&value->members[i], self->rules, 0);
            next = aligned(next, member.alignment);
            if (!place(self, &value->members[i], offset + next,
                       arena_printf(&self->launch->run.memory, "member %zu of %s", i, name), error))
                return false;
            next += member.size;
        }
        return true;
    }
}

static run_signature without_padding(const run_signature *signature, arena *memory)
{
    run_signature bare = *signature;
    ifl_argument *kept = ARENA_ARRAY(memory, ifl_argument, signature->count + 1);
    bare.count = 0;
    for (size_t i = 0; i < signature->count; i++)
        if (!run_is_padding(&signature->arguments[i]))
            kept[bare.count++] = signature->arguments[i];
    bare.arguments = kept;
    /* A single one is likelier to be a real argument, as of a convolution. */
    return bare.count + 1 < signature->count ? bare : *signature;
}

static char *signature_text(const run_signature *signature)
{
    GString *text = g_string_new(NULL);
    for (const ifl_argument *argument = signature->arguments;
         argument < signature->arguments + signature->count; argument++) {
        g_string_append(text, text->len ? ", " : "");
        g_string_append_printf(text, "%s%s", argument->name ? argument->name : "",
                               argument->name ? ": " : "");
        if (run_is_of_kind(argument, "global_buffer"))
            g_string_append(text, "buffer");
        else if (run_is_of_kind(argument, "dynamic_shared_pointer"))
            g_string_append(text, "shared=BYTES");
        else
            g_string_append_printf(text, "%" PRIu64 " bytes", argument->size);
        if (argument->type)
            g_string_append_printf(text, " of %s", argument->type);
    }
    return g_string_free(text, FALSE);
}

static bool fits(const run_signature *signature, size_t index, const ifl_value *value,
                 uint64_t size)
{
    const ifl_argument *argument = &signature->arguments[index];
    uint32_t alignment = signature->parameters ? signature->parameters[index].alignment : 1;
    /* A vector of three has the size of four, and a struct may be aligned further than its members.
     */
    if (value->kind == IFL_STRUCT)
        return aligned(size, alignment) == argument->size ||
               aligned(size, VECTOR_ALIGNMENT) == argument->size || size == argument->size;
    if (value->kind == IFL_TENSOR_MAP && argument->size == POINTER)
        return true;
    return size == argument->size &&
           (value->kind != IFL_SHARED || !run_is_of_kind(argument, "by_value"));
}

static bool refuse_size(const run_signature *signature, size_t index, const ifl_value *value,
                        uint64_t bytes, GError **error)
{
    g_autofree char *text = signature_text(signature);
    g_autofree char *size = g_strdup_printf("%" PRIu64 " bytes", bytes);
    const char *what = value->kind == IFL_SHARED ? "shared memory" : size;
    return fail(error, "argument %zu is %s, which does not fit %s(%s)", index,
                value->kind == IFL_BUFFER ? "a buffer" : what, signature->name, text);
}

static bool check_against(const run_signature *signature, const ifl_launch *given, GError **error)
{
    if (given->argument_count > signature->count ||
        given->argument_count + signature->optional < signature->count) {
        g_autofree char *text = signature_text(signature);
        return fail(error, "%s takes %zu argument%s, not %zu: (%s)", signature->name,
                    signature->count, signature->count == 1 ? "" : "s", given->argument_count,
                    text);
    }
    for (size_t i = 0; i < given->argument_count; i++) {
        const ifl_value *value = &given->arguments[i];
        uint64_t bytes = shape_of(value, layout_of(signature, i, value), 0).size;
        if (!fits(signature, i, value, bytes))
            return refuse_size(signature, i, value, bytes, error);
    }
    return true;
}

/* size is that of all the arguments, laid out as one struct. */
static bool check_sizes(const run_signature *signature, const ifl_launch *given, uint64_t size,
                        GError **error)
{
    if (MAX(size, signature->bytes) >= RUN_MOST_ARGUMENT_BYTES)
        return fail(error, "the arguments are limited to 1 MiB, and structs to a depth of %d",
                    DEEPEST_STRUCT);
    if (signature->arguments)
        return check_against(signature, given, error);

    bool are_too_many = size > aligned(signature->bytes, POINTER);
    bool are_too_few = size + POINTER <= signature->bytes && !signature->may_have_more;
    return !signature->bytes || !(are_too_many || are_too_few) ||
           fail(error,
                "%s takes %" PRIu64 " bytes of arguments, not %" PRIu64
                "; give each with --arg, as in --arg 'f32[64]=0' or --arg i32=5. A buffer counts "
                "as 8",
                signature->name, signature->bytes, size);
}

run_signature run_signature_for(kernel_launch *launch)
{
    const run_signature *declared = &launch->kernel->signature;
    bool may_lack_padding = declared->arguments && launch->asked->argument_count != declared->count;
    return may_lack_padding ? without_padding(declared, &launch->run.memory) : *declared;
}

bool run_place_arguments(kernel_launch *launch, GError **error)
{
    const ifl_launch *given = launch->asked;
    arena *memory = &launch->run.memory;
    run_signature signature = run_signature_for(launch);
    ifl_value all = {
        .kind = IFL_STRUCT, .members = given->arguments, .member_count = given->argument_count};
    uint64_t size = shape_of(&all, plain_layout, 0).size, next = 0;
    if (!check_sizes(&signature, given, size, error))
        return false;

    launch->arguments = run_inputs_for_arguments((uint32_t)MAX(size, signature.bytes), memory);
    placer self = {.launch = launch,
                   .next_shared = (uint64_t)signature.first_shared + launch->dynamic_shared_bytes,
                   .signature = &signature};
    for (size_t i = 0; i < given->argument_count; i++) {
        const ifl_value *value = &given->arguments[i];
        const ifl_argument *declared = signature.arguments ? &signature.arguments[i] : NULL;
        self.rules = layout_of(&signature, i, value);
        shape own = shape_of(value, self.rules, 0);
        const char *name = declared && declared->name
                               ? arena_printf(memory, "argument %zu (%s)", i, declared->name)
                               : arena_printf(memory, "argument %zu", i);
        next = declared ? declared->offset : aligned(next, own.alignment);
        bool is_indirect = value->kind == IFL_TENSOR_MAP && declared && declared->size == POINTER;
        if (is_indirect ? !point_to_map(&self, launch->arguments.bytes + next, value, name, error)
                        : !place(&self, value, next, name, error))
            return false;
        next += own.size;
    }
    launch->dynamic_shared_bytes =
        (uint32_t)MIN(self.next_shared - signature.first_shared, UINT32_MAX);
    return write_pointers(launch, error);
}
