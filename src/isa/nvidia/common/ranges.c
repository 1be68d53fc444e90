#include "isa/nvidia/common/ranges.h"

#include "emu/memory/variables.h"
#include "emu/taint.h"

static run_operation operation_within(run_access_kind kind, run_bounds bounds)
{
    return (run_operation){.kind = kind, .variable = bounds.variable, .tags = bounds.tags};
}

static void check(run_wave *wave, const run_step *step, const run_operation *operation,
                  uint64_t lanes, uint32_t bytes)
{
    run_access access = {.operation = operation,
                         .insn = step->insn,
                         .lanes = lanes,
                         .unresolved = run_taint_of_operand(wave, step->sources[0]).guessed,
                         .doubtful = run_taint_by_lane(wave, step->mask, 1).guessed};
    if (wave->launch->checks && bytes)
        run_check_shared_range(wave, &access, run_locate(wave, step->sources[0]), bytes);
}

/* The sources are the address and the size, and the number counts the lanes that have them. */
static const run_step *range_step(run_wave *wave, const run_step *step)
{
    static const _Alignas(64) uint32_t zeros[NV_LANES];
    const uint32_t *sizes = run_locate(wave, step->sources[1]);
    uint64_t left = run_lanes_of(wave, step) & lanes_below(step->number) &
                    ~run_taint_of_operand(wave, step->sources[1]).guessed;
    while (left) {
        uint32_t bytes = sizes[first_lane(left)];
        uint64_t alike = left & wave->simd->follows(sizes, zeros, bytes, NV_LANES);
        check(wave, step, step->detail, alike, bytes);
        left &= ~alike;
    }
    return step + 1;
}

void nv_add_range_check(nv_emitter out, run_access_kind kind, nv_address address, run_value bytes,
                        unsigned lane_count)
{
    run_builder *builder = out.builder;
    if (!address.within.variable && !address.within.tags)
        return;
    run_operation operation = operation_within(kind, address.within);
    run_value start = run_rows(builder, run_word(nv_address_value(builder, address), 0), 1);
    nv_add_step(out, range_step, run_keep(builder, &operation, sizeof operation), start,
                run_rows(builder, bytes, 1), RUN_NONE)
        ->number = lane_count;
}

void nv_check_box(run_wave *wave, const run_step *step, unsigned lane, run_bounds bounds,
                  bool to_shared, const nv_tensor_map *map)
{
    uint32_t rows = 1;
    for (uint32_t axis = 1; axis <= map->last_axis; axis++)
        rows *= nv_box_extent(map, axis);
    uint32_t bytes = (rows - 1) * nv_box_pitch(map) + nv_box_extent(map, 0) * nv_element_bytes(map);
    run_operation operation = operation_within(to_shared ? RUN_STORE : RUN_LOAD, bounds);
    if (bounds.variable || bounds.tags)
        check(wave, step, &operation, BIT(lane), bytes);
}
