/*
 * A buffer with members gets an allocation when it is first met, and is filled in from a queue. So
 * a linked list may be as long as it likes, and may lead back to itself.
 */
#include "runtime/values.h"

#include "base/error.h"
#include "runtime/types.h"

enum { LARGEST_SCALAR_ALIGNMENT = 8, SHARED_POINTER_BYTES = 4 };
enum { LONGEST_PATH = 60 }; /* in characters */

#define TOO_LARGE (UINT64_C(1) << 48)

static bool may_be_vector(const ifl_value *value)
{
    for (size_t i = 0; i < value->member_count; i++)
        if (value->members[i].kind != IFL_SCALAR || value->members[i].size != value->members->size)
            return false;
    return value->member_count == 2 || value->member_count == 4;
}

/* A scalar that holds an array is aligned as its elements are. */
static value_shape shape_of_scalar(const ifl_value *value)
{
    uint64_t element = run_size_of_type(value->type);
    uint64_t unit = element && element < value->size ? element : MAX(value->size, 1);
    return (value_shape){.size = MIN(value->size, TOO_LARGE),
                         .alignment = MIN(unit & -unit, LARGEST_SCALAR_ALIGNMENT)};
}

static value_shape shape_of(const ifl_value *value, value_layout rules, unsigned depth);

static value_shape shape_of_members(const ifl_value *value, value_layout rules, unsigned depth)
{
    value_shape all = {.size = depth > VALUE_DEEPEST_STRUCT ? TOO_LARGE : 0, .alignment = 1};
    for (size_t i = 0; i < value->member_count && all.size < TOO_LARGE; i++) {
        value_shape member = shape_of(&value->members[i], rules, depth + 1);
        all.size = round_up(all.size, member.alignment) + member.size;
        all.alignment = MAX(all.alignment, member.alignment);
    }
    if (rules.has_vectors && may_be_vector(value))
        all.alignment = MIN(all.alignment * value->member_count, VALUE_VECTOR_ALIGNMENT);
    all.size = round_up(all.size, all.alignment);
    return all;
}

static value_shape shape_of(const ifl_value *value, value_layout rules, unsigned depth)
{
    switch (value->kind) {
    case IFL_BUFFER:
        return (value_shape){.size = rules.pointer_bytes, .alignment = rules.pointer_bytes};
    case IFL_SHARED:
        return (value_shape){.size = SHARED_POINTER_BYTES, .alignment = SHARED_POINTER_BYTES};
    case IFL_TENSOR_MAP:
        return (value_shape){.size = VALUE_MAP_BYTES, .alignment = rules.map_alignment};
    case IFL_STRUCT:
        return shape_of_members(value, rules, depth);
    default:
        return shape_of_scalar(value);
    }
}

value_shape value_shape_of(const ifl_value *value, value_layout rules)
{
    return shape_of(value, rules, 0);
}

/* The way from an owner to one of its members. It becomes text only where a name is needed. */
typedef struct member_path {
    const struct member_path *outer; /* NULL at the start, which has only the text */
    size_t index;
    const char *text; /* such as "1.0", of the members that led to this allocation; or "" */
} member_path;

/* A buffer with members, and its memory. */
typedef struct {
    const ifl_value *buffer;
    const run_region *region;
    const char *path;
} device_struct;

typedef struct {
    const value_owner *owner;
    arena *memory;
    value_layout rules;
    bool is_writable; /* the kernel can change what is being placed */
    LIST(const device_struct *) unfilled;
    GError **error;
} placer;

static const char *path_text(const placer *self, const member_path *path)
{
    if (!path->outer)
        return path->text;
    const char *outer = path_text(self, path->outer);
    if (strlen(outer) < LONGEST_PATH)
        return arena_printf(self->memory, "%s%s%zu", outer, *outer ? "." : "", path->index);
    return g_str_has_suffix(outer, "...") ? outer : arena_printf(self->memory, "%s...", outer);
}

/* What messages and findings call it. The numbers are those that --print takes. */
static const char *name_of(const placer *self, const member_path *path)
{
    const value_owner *owner = self->owner;
    const char *members = path_text(self, path), *name;
    if (owner->is_variable)
        name = *members ? owner->name : arena_printf(self->memory, "the buffer of %s", owner->name);
    else if (owner->name)
        name = arena_printf(self->memory, "argument %zu (%s)", owner->position, owner->name);
    else
        name = arena_printf(self->memory, "argument %zu", owner->position);
    return *members ? arena_printf(self->memory, "member %s of %s", members, name) : name;
}

/* A parameter's size may show how its own struct is laid out, but not one that it points to. */
static value_layout layout_in_memory(const placer *self)
{
    value_layout rules = VALUE_PLAIN_LAYOUT;
    rules.pointer_bytes = self->rules.pointer_bytes;
    return rules;
}

static const run_region *region_of_members(placer *self, const ifl_value *buffer,
                                           const member_path *path, const char *name)
{
    kernel_launch *launch = self->owner->launch;
    if (!launch->device_structs)
        launch->device_structs = g_hash_table_new(NULL, NULL);
    const device_struct *known = g_hash_table_lookup(launch->device_structs, buffer->members);
    if (known && known->buffer->member_count == buffer->member_count)
        return known->region;

    uint64_t size = shape_of_members(buffer, layout_in_memory(self), 0).size;
    const char *fault = NULL;
    if (known)
        fault = "has some of another buffer's members, and not all";
    else if (buffer->data || buffer->address)
        fault = "has members, and so can have neither data nor an address";
    else if (size >= TOO_LARGE)
        fault = "is too large, or its structs are nested too deeply";
    if (fault) {
        (void)fail(self->error, "%s %s", name, fault);
        return NULL;
    }

    device_struct *added = ARENA_ARRAY(self->memory, device_struct, 1);
    *added = (device_struct){
        .buffer = buffer,
        .region = launch_allocate(launch, (run_region){.name = name, .size = size}, self->error),
        .path = path_text(self, path)};
    g_hash_table_insert(launch->device_structs, (void *)buffer->members, added);
    *LIST_ADD(self->memory, self->unfilled) = added;
    return added->region;
}

static bool place_pointer(placer *self, launch_pointer pointer, const member_path *path)
{
    if (pointer.buffer->member_count) {
        pointer.region = region_of_members(self, pointer.buffer, path, pointer.name);
        if (!pointer.region)
            return false;
    }
    *LIST_ADD(self->memory, self->owner->launch->pointers) = pointer;
    return true;
}

static bool place_map(placer *self, const ifl_value *map, uint8_t *to, const member_path *path)
{
    const char *name = name_of(self, path);
    if (!self->owner->launch->signature.encode_map)
        return fail(self->error, "%s is a tensor map, which this kernel's GPU does not have", name);
    if (map->member_count != 1 || map->members->kind != IFL_BUFFER || !map->data)
        return fail(self->error, "%s is no valid tensor map: it needs one buffer", name);
    launch_pointer pointer = {.at = to, .buffer = map->members, .name = name, .map = map->data};
    return place_pointer(self, pointer, path);
}

static bool place_scalar(placer *self, const ifl_value *value, uint8_t *to, const member_path *path)
{
    if (!value->size)
        return true;
    if (!value->data)
        return fail(self->error, "%s has a size and no data", name_of(self, path));
    memcpy(to, value->data, value->size);
    if (self->is_writable)
        *LIST_ADD(self->memory, self->owner->launch->copies) =
            (launch_copy){.original = value->data, .copy = to, .size = value->size};
    return true;
}

static bool place_shared(placer *self, const ifl_value *value, uint8_t *to, const member_path *path)
{
    uint64_t *next = self->owner->next_shared;
    if (!next)
        return fail(self->error, "%s cannot be a pointer to shared memory", name_of(self, path));
    *next = round_up(*next, RUN_SHARED_ARGUMENT_ALIGNMENT);
    memcpy(to, next, SHARED_POINTER_BYTES);
    *next += MIN(value->size, UINT32_MAX);
    return true;
}

static bool place(placer *self, const ifl_value *value, uint8_t *to, const member_path *path);

static bool place_members(placer *self, const ifl_value *value, uint8_t *to,
                          const member_path *path)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < value->member_count; i++) {
        value_shape member = value_shape_of(&value->members[i], self->rules);
        offset = round_up(offset, member.alignment);
        if (!place(self, &value->members[i], to + offset,
                   &(member_path){.outer = path, .index = i}))
            return false;
        offset += member.size;
    }
    return true;
}

static bool place(placer *self, const ifl_value *value, uint8_t *to, const member_path *path)
{
    switch (value->kind) {
    case IFL_SCALAR:
        return place_scalar(self, value, to, path);
    case IFL_BUFFER:
        return place_pointer(
            self, (launch_pointer){.at = to, .buffer = value, .name = name_of(self, path)}, path);
    case IFL_STRUCT:
        return place_members(self, value, to, path);
    case IFL_SHARED:
        return place_shared(self, value, to, path);
    case IFL_TENSOR_MAP:
        return place_map(self, value, to, path);
    default:
        return fail(self->error, "%s is of no kind that a kernel can take", name_of(self, path));
    }
}

value_layout value_layout_for(const ifl_value *value, value_layout plain, value_shape declared)
{
    for (unsigned choice = 0; choice < 4; choice++) {
        value_layout rules = {.pointer_bytes = plain.pointer_bytes,
                              .map_alignment = choice % 2 ? 128 : 64,
                              .has_vectors = choice / 2};
        value_shape own = value_shape_of(value, rules);
        if (own.size == declared.size &&
            (!declared.alignment || own.alignment == declared.alignment))
            return rules;
    }
    plain.map_alignment = declared.alignment >= 128 ? 128 : 64;
    return plain;
}

static placer placer_for(const value_owner *owner, GError **error)
{
    return (placer){.owner = owner,
                    .memory = &owner->launch->run.memory,
                    .rules = owner->rules,
                    .is_writable = owner->is_variable,
                    .error = error};
}

static bool fill_device_structs(placer *self)
{
    self->rules = layout_in_memory(self);
    self->is_writable = true;
    for (size_t i = 0; i < self->unfilled.count; i++) {
        const device_struct *next = self->unfilled.items[i];
        if (!place_members(self, next->buffer, next->region->bytes,
                           &(member_path){.text = next->path}))
            return false;
    }
    return true;
}

bool value_place(const value_owner *owner, const ifl_value *value, uint8_t *to, GError **error)
{
    placer self = placer_for(owner, error);
    return place(&self, value, to, &(member_path){.text = ""}) && fill_device_structs(&self);
}

bool value_place_map_pointer(const value_owner *owner, const ifl_value *map, uint8_t *to,
                             GError **error)
{
    placer self = placer_for(owner, error);
    const member_path start = {.text = ""};
    ifl_value *stored = ARENA_ARRAY(self.memory, ifl_value, 1);
    *stored = (ifl_value){.kind = IFL_BUFFER,
                          .data = arena_zeroed(self.memory, VALUE_MAP_BYTES),
                          .size = VALUE_MAP_BYTES};
    const char *name = arena_printf(self.memory, "the map of %s", name_of(&self, &start));
    return place_pointer(&self, (launch_pointer){.at = to, .buffer = stored, .name = name},
                         &start) &&
           place_map(&self, map, stored->data, &start) && fill_device_structs(&self);
}

void values_copy_back(const kernel_launch *launch)
{
    for (size_t i = 0; i < launch->copies.count; i++) {
        const launch_copy *next = &launch->copies.items[i];
        /* A scalar that the kernel leaves alone may be in memory that cannot be written. */
        if (memcmp(next->original, next->copy, next->size) != 0)
            memcpy(next->original, next->copy, next->size);
    }
}
