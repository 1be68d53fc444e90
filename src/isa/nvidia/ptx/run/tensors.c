/* Copies of one box of a tensor, and changes to the maps that describe them. */
#include "emu/faults.h"
#include "emu/taint.h"
#include "emu/turns.h"
#include "isa/nvidia/ptx/run/bulk.h"
#include "isa/nvidia/ptx/run/tensor_map.h"

#include <stddef.h>

enum { LONGEST_BOX = 256, LONGEST_STEP = 8, BOX_ALIGNMENT = 128, FILLING_NAN = 0x7ff77ff7 };

static const struct {
    uint8_t bytes;
    const char *type, *bitwise_type; /* for a reduction */
} elements[] = {[IFL_U8] = {1},
                [IFL_U16] = {2},
                [IFL_U32] = {4, "u32", "b32"},
                [IFL_I32] = {4, "s32", "b32"},
                [IFL_U64] = {8, "u64", "b64"},
                [IFL_I64] = {8, "s64", "b64"},
                [IFL_F16] = {2, "f16"},
                [IFL_F32] = {4, "f32"},
                [IFL_F32_FTZ] = {4, "f32"},
                [IFL_F64] = {8, "f64"},
                [IFL_BF16] = {2, "bf16"},
                [IFL_TF32] = {4, "f32"},
                [IFL_TF32_FTZ] = {4, "f32"}};

ptx_tensor_map ptx_tensor_map_of(const ifl_tensor_map *given, uint64_t address)
{
    ptx_tensor_map map = {address, .last_axis = given->rank - 1, .element = given->element,
                          .fills_with_nan = given->fills_with_nan,
                          .swizzle = given->swizzle == 128 ? 3
                                     : given->swizzle % 32 || given->swizzle > 64
                                         ? UINT32_MAX
                                         : given->swizzle / 32};
    uint64_t dense = given->element < G_N_ELEMENTS(elements) ? elements[given->element].bytes : 0;
    for (uint32_t axis = 0; axis < MIN(given->rank, PTX_MOST_AXES); axis++) {
        if (axis)
            dense = map.strides[axis - 1] =
                given->strides[axis - 1] ? given->strides[axis - 1] : dense;
        dense *= map.sizes[axis] = given->sizes[axis];
        map.box[axis] = given->box[axis];
        map.steps[axis] = MAX(given->steps[axis], 1);
    }
    return map;
}

static uint32_t count_along(const ptx_tensor_map *map, uint32_t axis)
{
    return (map->box[axis] + map->steps[axis] - 1) / map->steps[axis];
}

/* With a swizzle, each row takes the whole of its span. */
static uint32_t pitch_of(const ptx_tensor_map *map)
{
    return MAX(count_along(map, 0) * elements[map->element].bytes,
               map->swizzle ? (uint32_t)PTX_PIECE << map->swizzle : 0);
}

const char *ptx_tensor_map_fault(const ptx_tensor_map *self)
{
    if (self->last_axis >= PTX_MOST_AXES || self->element >= G_N_ELEMENTS(elements))
        return "it needs one to five dimensions, and a known type";
    if (self->swizzle > 3)
        return "the swizzle is 32, 64 or 128 bytes, or none";
    if (self->interleave)
        return "the emulator lacks interleaved layouts";
    uint64_t bytes = 1, row = (uint64_t)self->box[0] * elements[self->element].bytes;
    for (uint32_t axis = 0; axis <= self->last_axis; axis++) {
        if (self->box[axis] - 1 >= LONGEST_BOX || self->steps[axis] - 1 >= LONGEST_STEP)
            return "each side of the box is 1 to 256, and each step 1 to 8";
        if (axis && self->strides[axis - 1] % PTX_PIECE)
            return "each stride is a multiple of 16 bytes";
        bytes *= axis ? count_along(self, axis) : pitch_of(self);
    }
    if (row % PTX_PIECE || (self->swizzle && row > (uint64_t)PTX_PIECE << self->swizzle))
        return "a row of the box is a multiple of 16 bytes, and no longer than the swizzle";
    return bytes > PTX_MOST_SHARED_BYTES ? "the box is larger than shared memory" : NULL;
}

typedef struct {
    ptx_bulk_form form;
    uint32_t axes, coordinates; /* the first of their rows */
    const char *reduction;      /* or NULL */
} tensor_copy;

/* Returns false in a dry run, if the map is not known. */
static bool load_map(run_wave *wave, const run_step *step, unsigned lane, ptx_tensor_map *map)
{
    uint32_t words[PTX_MAP_BYTES / 4];
    ptx_pieces pieces = {
        lanes_below(G_N_ELEMENTS(words)),
        .unresolved =
            run_taint_of_operand(wave, step->sources[1]).guessed >> lane & 1 ? UINT32_MAX : 0};
    EACH_LANE (word, pieces.lanes)
        pieces.addresses[word] = ptx_lane_value(wave, step->sources[1], lane) + 4 * word;
    ptx_access_pieces(wave, step->insn, &(run_operation){RUN_LOAD, 4, .is_collective = true},
                      &pieces);
    memcpy(map, pieces.rows, sizeof words);
    return !pieces.is_tainted || !pieces.taints[0].guessed;
}

static uint32_t swizzled(const ptx_tensor_map *map, uint32_t address)
{
    return address ^ (address >> 3 & ((PTX_PIECE << map->swizzle) - PTX_PIECE));
}

/* start is where the row would begin in global memory, or 0 if it is outside the tensor. */
static void copy_row(ptx_bulk_copy *copy, const ptx_tensor_map *map, uint32_t shared,
                     uint64_t start, int64_t first)
{
    unsigned size = elements[map->element].bytes;
    /* A store fills the last 16 bytes of a row, even past its end. */
    int64_t length = copy->form->to_shared
                         ? map->sizes[0]
                         : ((map->sizes[0] - INT64_C(1)) | (PTX_PIECE / size - 1)) + 1;
    for (uint32_t at = 0; at < count_along(map, 0) * size; at += copy->bytes) {
        int64_t index = first + at / size * map->steps[0];
        uint64_t global =
                     start && index >= 0 && index < length ? start + (uint64_t)index * size : 0,
                 own = ptx_generic(swizzled(map, shared + at));
        if (copy->form->to_shared)
            ptx_bulk_add(copy, own, global);
        else if (global)
            ptx_bulk_add(copy, global, own);
    }
}

/* Returns how many bytes the box has. */
static uint32_t copy_box(ptx_bulk_copy *copy, const ptx_tensor_map *map, uint32_t shared,
                         const int32_t *corner)
{
    unsigned size = elements[map->element].bytes;
    uint32_t rows = 1;
    if (map->steps[0] > 1 ||
        (corner[0] * (int64_t)size | map->sizes[0] * (int64_t)size) % PTX_PIECE)
        copy->bytes = size;
    copy->filler = map->fills_with_nan ? FILLING_NAN : 0;
    copy->rounds_to_tf32 = map->element >= IFL_TF32 && copy->form->to_shared;
    for (uint32_t axis = 1; axis <= map->last_axis; axis++)
        rows *= count_along(map, axis);
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t start = map->address;
        bool is_inside = true;
        for (uint32_t axis = 1, rest = row; axis <= map->last_axis;
             rest /= count_along(map, axis++)) {
            int64_t index =
                (int64_t)corner[axis] + rest % count_along(map, axis) * map->steps[axis];
            is_inside &= index >= 0 && index < map->sizes[axis];
            start += (uint64_t)index * map->strides[axis - 1];
        }
        copy_row(copy, map, shared + row * pitch_of(map), is_inside ? MAX(start, 1) : 0, corner[0]);
    }
    return rows * count_along(map, 0) * size;
}

/* All that is sure is that the box has 16 bytes. What else it touches is unresolved. */
static bool copy_unknown_box(ptx_bulk_copy *copy, uint32_t shared)
{
    bool to_shared = copy->form->to_shared;
    uint64_t ends[] = {run_address_of(RUN_SHARED_REGION - 1), ptx_generic(shared)};
    copy->is_unresolved[!to_shared] = true;
    ptx_bulk_add(copy, ends[to_shared], ends[!to_shared]);
    bool goes_on = ptx_bulk_end(copy, UINT32_MAX);
    ptx_pieces rest = {to_shared, {ptx_generic(shared)}, .unresolved = 1};
    return goes_on &&
           ptx_access_pieces(copy->wave, copy->insn,
                             &(run_operation){RUN_STORE, 4, .is_collective = true}, &rest);
}

static const char *choose_reduction(const tensor_copy *self, const ptx_tensor_map *map,
                                    ptx_bulk_form *form)
{
    const char *names[] = {elements[map->element].type, elements[map->element].bitwise_type};
    for (size_t i = 0; i < 2 && self->reduction && !form->formula; i++) {
        const ptx_type *type = names[i] ? ptx_type_named(names[i]) : NULL;
        const ptx_meaning *meaning =
            type ? ptx_find_meaning("atom", (const char *[]){self->reduction, NULL}, &type, 1)
                 : NULL;
        form->formula = meaning ? meaning->value : NULL;
        form->element_bytes = elements[map->element].bytes;
    }
    return self->reduction && !form->formula ? "its type does not allow this reduction" : NULL;
}

static const run_step *tensor_step(run_wave *wave, const run_step *step)
{
    const tensor_copy *self = step->detail;
    if (run_yields_to_cancellation(wave, step))
        return NULL;
    ptx_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        ptx_tensor_map map;
        ptx_bulk_form form = self->form;
        ptx_bulk_copy copy;
        int32_t corner[PTX_MOST_AXES] = {0};
        uint32_t shared = run_locate(wave, step->sources[0])[lane];
        bool is_known = load_map(wave, step, (unsigned)lane, &map),
             is_guessed = run_taint_of_operand(wave, step->sources[0]).guessed >> lane & 1;
        const char *fault = is_known ? ptx_tensor_map_fault(&map) : NULL;
        if (is_known && !fault)
            fault = map.last_axis + 1 != self->axes ? "it has another number of dimensions"
                                                    : choose_reduction(self, &map, &form);
        if (fault)
            return run_fail(
                wave, step->insn,
                "the tensor map cannot be used: %s; --arg describes one as tensormap{...}", fault);
        for (uint32_t axis = 0; axis < self->axes; axis++)
            corner[axis] = (int32_t)ptx_row_of(wave, self->coordinates + axis)[lane];
        if (!ptx_bulk_begin(&copy, wave, step, &form, (unsigned)lane) ||
            (!is_guessed &&
             !ptx_check_multiple(wave, step->insn, (unsigned)lane, "the shared address of the box",
                                 shared, BOX_ALIGNMENT)) ||
            (is_known &&
             !ptx_check_multiple(
                 wave, step->insn, (unsigned)lane, "the offset of the box within a row",
                 (uint64_t)ABS((int64_t)corner[0]) * elements[map.element].bytes, PTX_PIECE)))
            return run_stop(wave);
        copy.is_unresolved[form.to_shared] = is_guessed;
        if (!(is_known ? ptx_bulk_end(&copy, copy_box(&copy, &map, shared, corner))
                       : copy_unknown_box(&copy, shared)))
            return NULL;
    }
    return step + 1;
}

void ptx_run_tensor_copy(ptx_translation *self)
{
    static const char *const reductions[] = {NULL,  "add", "min", "max", "inc",
                                             "dec", "and", "or",  "xor"};
    tensor_copy made = {ptx_read_bulk_form(self, 2),
                        (uint32_t)(ptx_choice(self, "1d|2d|3d|4d|5d") + 1),
                        run_temporary(self->builder, PTX_MOST_AXES, false).reg,
                        reductions[ptx_choice(self, "add|min|max|inc|dec|and|or|xor") + 1]};
    const ptx_value *tensor = ptx_operand_at(self, made.form.to_shared);
    const ptx_value *coordinates = ptx_elements(self, &tensor->parts[1], made.axes);
    for (uint32_t axis = 0; coordinates && axis < made.axes; axis++)
        run_assign(self->builder, run_register(made.coordinates + axis, 1),
                   ptx_read(self, &coordinates[axis], PTX_TYPE(s32)), self->mask);
    ptx_add_step(self, tensor_step, run_keep(self->builder, &made, sizeof made),
                 ptx_read_shared_address(self, !made.form.to_shared),
                 ptx_whole_address(self, ptx_read_address(self, tensor, PTX_GENERIC)), RUN_NONE);
}

static void replace_field(ptx_translation *self)
{
    static const struct {
        const char *name;
        uint8_t offset, bytes, total;
    } fields[] = {
#define FIELD(name, member, type)                                                                  \
    {name, offsetof(ptx_tensor_map, member), sizeof(type), sizeof((ptx_tensor_map){0}.member)}
        FIELD("global_address", address, uint64_t),
        FIELD("global_stride", strides, uint64_t),
        FIELD("global_dim", sizes, uint32_t),
        FIELD("box_dim", box, uint32_t),
        FIELD("element_stride", steps, uint32_t),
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
        ptx_address address =
            ptx_read_address(self, ptx_operand_at(self, 0), ptx_space_at(self, 0));
        address.offset += fields[i].offset + axis * fields[i].bytes;
        if (axis < fields[i].total / fields[i].bytes)
            ptx_store(self, (run_operation){.bytes = fields[i].bytes, .is_collective = true},
                      address,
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
    run_operation operation = {.bytes = 4, .is_collective = true};
    run_value own = APPLY(builder, shl_32, run_lane_numbers(builder), run_constant(2));
    run_value to =
        ptx_whole_address(self, ptx_read_address(self, ptx_operand_at(self, 0), PTX_GLOBAL));
    ptx_address source = {PTX_SHARED,
                          APPLY(builder, add_32, ptx_read_shared_address(self, 1), own)};
    ptx_address destination = {
        PTX_GLOBAL, APPLY(builder, add_64, to, APPLY(builder, join, own, run_constant(0)))};
    ptx_store(self, operation, destination, ptx_load(self, operation, source));
}
