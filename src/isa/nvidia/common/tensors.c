#include "isa/nvidia/common/tensors.h"

#include "emu/faults.h"
#include "emu/taint.h"
#include "emu/turns.h"

enum { BOX_ALIGNMENT = 128, FILLING_NAN = 0x7ff77ff7 };

/* Returns false if the run has to stop. Where the parameters lie is not known, so only a map in a
 * buffer or a variable has an alignment.
 */
static bool check_map_address(run_wave *wave, const run_step *step, unsigned lane)
{
    uint64_t address = nv_lane_value(wave, step->sources[1], lane), window = address >> 32 << 32;
    bool is_shared = window == run_address_of(RUN_SHARED_REGION);
    if (!wave->launch->checks || window == run_address_of(RUN_ARGUMENT_REGION) ||
        run_taint_of_operand(wave, step->sources[1]).guessed >> lane & 1)
        return true;
    if (!is_shared && window != run_address_of(RUN_PRIVATE_REGION)) {
        nv_check_alignment(wave, step->insn, lane, "tensor map", address, NV_MAP_ALIGNMENT);
        return true;
    }

    diagnostic *diag = nv_report_operand(wave, step->insn, lane, CAUSE_MAP_SPACE);
    if (diag) {
        diag->at.message =
            run_text(wave, "the tensor map is in %s memory, where a copy cannot read it",
                     is_shared ? "shared" : "local");
        diag->fix = is_shared
                        ? "copy it to global memory with tensormap.cp_fenceproxy"
                        : "pass it as a const __grid_constant__ parameter, and do not copy it";
    }
    return false;
}

/* The map is read for as long as the source is. Returns false in a dry run, if it is not known. */
static bool load_map(const nv_bulk_copy *copy, const run_step *step, unsigned lane,
                     nv_tensor_map *map)
{
    run_wave *wave = copy->wave;
    run_operation load = {.kind = RUN_LOAD,
                          .bytes = 4,
                          .global_track =
                              copy->form->to_shared ? NV_SIGNALLED_TRACK : NV_BULK_READ_TRACK,
                          .proxy = IR_ASYNC_PROXY,
                          .is_collective = true,
                          .needs_marks = true,
                          .is_tensor_map = true};
    bool is_guessed = run_taint_of_operand(wave, step->sources[1]).guessed >> lane & 1;
    nv_pieces pieces = {.lanes = lanes_below(NV_MAP_BYTES / 4),
                        .unresolved = is_guessed ? UINT32_MAX : 0,
                        .signal = copy->source_signal,
                        .issuer = lane + 1};
    uint64_t address = nv_warp_of(wave)->map_in_use = nv_lane_value(wave, step->sources[1], lane);
    EACH_LANE (word, pieces.lanes)
        pieces.addresses[word] = address + 4 * word;
    nv_access_pieces(wave, step->insn, &load, &pieces);
    memcpy(map, pieces.rows, sizeof *map);
    return !pieces.is_tainted || !pieces.taints[0].guessed;
}

static uint32_t swizzled(const nv_tensor_map *map, uint32_t address)
{
    return address ^ (address >> 3 & ((NV_PIECE << map->swizzle) - NV_PIECE));
}

/* start is where the row would begin in global memory, or 0 if it is outside the tensor. */
static void copy_row(nv_bulk_copy *copy, const nv_tensor_map *map, uint32_t shared, uint64_t start,
                     int64_t first)
{
    unsigned size = nv_element_bytes(map);
    /* A store fills the last 16 bytes of a row, even past its end. */
    int64_t length = copy->form->to_shared
                         ? map->sizes[0]
                         : ((map->sizes[0] - INT64_C(1)) | (NV_PIECE / size - 1)) + 1;

    uint32_t row_bytes = nv_box_extent(map, 0) * size;
    for (uint32_t at = 0; at < row_bytes; at += copy->bytes) {
        int64_t index = first + at / size * map->element_strides[0];
        uint64_t global =
                     start && index >= 0 && index < length ? start + (uint64_t)index * size : 0,
                 own = nv_generic(swizzled(map, shared + at));
        if (copy->form->to_shared)
            nv_bulk_add(copy, own, global);
        else if (global)
            nv_bulk_add(copy, global, own);
    }
}

/* Returns how many bytes the box has. */
static uint32_t copy_box(nv_bulk_copy *copy, const nv_tensor_map *map, uint32_t shared,
                         const int32_t *corner)
{
    unsigned size = nv_element_bytes(map);
    uint32_t rows = 1;
    if (map->element_strides[0] > 1 ||
        (corner[0] * (int64_t)size | map->sizes[0] * (int64_t)size) % NV_PIECE)
        copy->bytes = size;
    copy->filler = map->fills_with_nan ? FILLING_NAN : 0;
    copy->rounds_to_tf32 = map->element >= IFL_TF32 && copy->form->to_shared;
    for (uint32_t axis = 1; axis <= map->last_axis; axis++)
        rows *= nv_box_extent(map, axis);

    uint32_t pitch = nv_box_pitch(map);
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t start = map->address;
        bool is_inside = true;
        for (uint32_t axis = 1, rest = row; axis <= map->last_axis;
             rest /= nv_box_extent(map, axis++)) {
            int64_t index = (int64_t)corner[axis] +
                            rest % nv_box_extent(map, axis) * map->element_strides[axis];
            is_inside &= index >= 0 && index < map->sizes[axis];
            start += (uint64_t)index * map->strides[axis - 1];
        }
        copy_row(copy, map, shared + row * pitch, is_inside ? MAX(start, 1) : 0, corner[0]);
    }
    return rows * nv_box_extent(map, 0) * size;
}

/* All that is sure is that the box has 16 bytes. What else it touches is unresolved. */
static bool copy_unknown_box(nv_bulk_copy *copy, uint32_t shared)
{
    bool to_shared = copy->form->to_shared;
    uint64_t ends[] = {run_address_of(RUN_SHARED_REGION - 1), nv_generic(shared)};
    copy->is_unresolved[!to_shared] = true;
    nv_bulk_add(copy, ends[to_shared], ends[!to_shared]);
    bool goes_on = nv_bulk_end(copy, NV_UNKNOWN_BYTES);
    nv_pieces rest = {.lanes = to_shared, .addresses = {nv_generic(shared)}, .unresolved = 1};
    return goes_on &&
           nv_access_pieces(copy->wave, copy->insn,
                            &(run_operation){.kind = RUN_STORE, .bytes = 4, .is_collective = true},
                            &rest);
}

/* Completes the form of a reduction. Says why the copy cannot use the map, or gives NULL. */
static const char *apply_map(const nv_tensor_copy *self, const nv_tensor_map *map,
                             nv_bulk_form *form)
{
    const char *fault = nv_tensor_map_fault(map);
    if (fault)
        return fault;
    if (!self->reduces)
        return NULL;

    form->formula = self->formulas[map->element];
    form->element_bytes = (uint8_t)nv_element_bytes(map);
    return form->formula ? NULL : "its type does not allow this reduction";
}

/* Returns false if the run has to stop. */
static bool check_dimensions(run_wave *wave, const run_step *step, unsigned lane,
                             const nv_tensor_map *map)
{
    const nv_tensor_copy *self = step->detail;
    if (map->last_axis + 1 == self->dimensions)
        return true;
    diagnostic *diag = nv_report_operand(wave, step->insn, lane, CAUSE_MAP_DIMENSIONS);
    if (diag) {
        diag->at.message = run_text(wave, "this copy is .%ud, but its tensor map has rank %u",
                                    self->dimensions, map->last_axis + 1);
        diag->fix = "give a coordinate for each dimension of the map";
    }
    if (wave->launch->checks)
        run_stop(wave);
    else
        run_fail(wave, step->insn, "the tensor map has another number of dimensions");
    return false;
}

/* A load may start before the tensor, but a store may not. */
static void check_corner(run_wave *wave, const run_step *step, unsigned lane, const int32_t *corner)
{
    const nv_tensor_copy *self = step->detail;
    for (uint32_t axis = 0; axis < self->dimensions; axis++) {
        if (corner[axis] >= 0 || run_taint_of(wave, self->coordinates + axis).guessed >> lane & 1)
            continue;
        diagnostic *diag = nv_report_operand(wave, step->insn, lane, CAUSE_NEGATIVE_CORNER);
        if (diag) {
            diag->at.message =
                run_text(wave, "coordinate %u of this store is %d", axis, corner[axis]);
            diag->fix = "start the box of a store within the tensor";
        }
        return;
    }
}

/* Returns false if the run has to stop. */
static bool copy_for_lane(run_wave *wave, const run_step *step, unsigned lane)
{
    const nv_tensor_copy *self = step->detail;
    nv_bulk_form form = self->form;
    nv_bulk_copy copy;
    if (!check_map_address(wave, step, lane) || !nv_bulk_begin(&copy, wave, step, &form, lane)) {
        run_stop(wave);
        return false;
    }

    nv_tensor_map map;
    bool is_known = load_map(&copy, step, lane, &map);
    const char *fault = is_known ? apply_map(self, &map, &form) : NULL;
    if (fault) {
        run_fail(wave, step->insn,
                 "the tensor map cannot be used: %s; --arg describes one as tensormap{...}", fault);
        return false;
    }
    if (is_known && !check_dimensions(wave, step, lane, &map))
        return false;

    uint32_t shared = run_locate(wave, step->sources[0])[lane];
    bool is_guessed = run_taint_of_operand(wave, step->sources[0]).guessed >> lane & 1;
    int32_t corner[NV_MOST_DIMENSIONS] = {0};
    for (uint32_t axis = 0; axis < self->dimensions; axis++)
        corner[axis] = (int32_t)nv_row_of(wave, self->coordinates + axis)[lane];
    uint64_t row_offset = is_known ? (uint64_t)ABS((int64_t)corner[0]) * nv_element_bytes(&map) : 0;

    if ((!is_guessed && !nv_check_multiple(wave, step->insn, lane, "the shared address of the box",
                                           shared, BOX_ALIGNMENT)) ||
        !nv_check_multiple(wave, step->insn, lane, "the offset of the box within a row", row_offset,
                           NV_PIECE)) {
        run_stop(wave);
        return false;
    }

    if (!form.to_shared)
        check_corner(wave, step, lane, corner);
    copy.bytes = form.formula ? form.element_bytes : NV_PIECE;
    copy.is_unresolved[form.to_shared] = is_guessed;
    if (!is_known)
        return copy_unknown_box(&copy, shared);
    nv_check_box(wave, step, lane, self->box_bounds, form.to_shared, &map);
    return nv_bulk_end(&copy, copy_box(&copy, &map, shared, corner));
}

static const run_step *tensor_step(run_wave *wave, const run_step *step)
{
    if (run_yields_to_cancellation(wave, step))
        return NULL;
    nv_examine(wave, step);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        if (!copy_for_lane(wave, step, (unsigned)lane))
            return NULL;
    }
    return step + 1;
}

void nv_add_tensor_copy(nv_emitter out, const nv_tensor_copy *copy, run_value box, run_value map)
{
    nv_add_step(out, tensor_step, run_keep(out.builder, copy, sizeof *copy), box, map, RUN_NONE);
}
