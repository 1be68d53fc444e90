#include "isa/nvidia/common/operands.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/taint.h"

#include <inttypes.h>

enum { ROW_BYTES = 16, ROWS_IN_TILE = 8 };

static uint32_t known_lanes(const run_wave *wave, const run_step *step, run_operand source)
{
    uint64_t lanes = run_lanes_of(wave, step);
    if (!run_busy(wave, source))
        return (uint32_t)lanes;
    run_taint taint = run_taint_of_operand(wave, source);
    return (uint32_t)(lanes & ~taint.guessed & ~run_undefined(taint));
}

static bool is_uniform(const run_wave *wave, run_operand source, uint32_t lanes)
{
    const uint32_t *rows = run_locate(wave, source);
    unsigned words = source.span == UINT16_MAX ? 1 : 2;
    for (unsigned word = 0; word < words; word++) {
        lane_span span = wave->simd->span(rows + (size_t)word * NV_LANES, lanes, NV_LANES);
        if (span.least != span.most)
            return false;
    }
    return true;
}

bool nv_read_uniform(run_wave *wave, const run_step *step, run_operand source, const char *name,
                     uint64_t *value)
{
    uint32_t lanes = wave->launch->checks ? known_lanes(wave, step, source) : 0;
    if (!lanes)
        return false;
    *value = nv_lane_value(wave, source, first_lane(lanes));
    if (is_uniform(wave, source, lanes))
        return true;

    run_fault *fault = run_count_fault(wave, RULE_UNEQUAL_OPERAND, step->insn, NULL, 0);
    if (!fault)
        return false;
    uint32_t others = lanes;
    while (nv_lane_value(wave, source, first_lane(others)) == *value)
        others &= others - 1;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, first_lane(others), "differs between lanes",
        run_text(wave, "%s has to be the same in all lanes, but lane %u gives another than lane %u",
                 name, first_lane(others), first_lane(lanes)));
    diag->cause = cause_name(CAUSE_OPERAND_BY_LANE);
    diag->fix = "describe the whole tile in every lane; the instruction finds each lane's part";
    return false;
}

/* number is the set of lanes that give a row. */
static const run_step *row_step(run_wave *wave, const run_step *step)
{
    const uint32_t *addresses = run_locate(wave, step->sources[0]);
    uint32_t lanes = known_lanes(wave, step, step->sources[0]) & step->number;
    if (!lanes || wave->simd->span(addresses, lanes, NV_LANES).any % ROW_BYTES == 0)
        return step + 1;

    run_fault *fault = run_count_fault(wave, RULE_MISALIGNED, step->insn, NULL, 0);
    if (!fault)
        return step + 1;
    while (addresses[first_lane(lanes)] % ROW_BYTES == 0)
        lanes &= lanes - 1;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, first_lane(lanes), NULL,
        run_text(wave,
                 "a row of the matrix starts at shared address %u, which is no multiple of %u",
                 addresses[first_lane(lanes)] % RUN_BLOCK_STRIDE, ROW_BYTES));
    diag->cause = cause_name(CAUSE_MISALIGNED_ROW);
    diag->fix = "align the tile to 16 bytes, and pad its rows by a multiple of 16 bytes";
    return step + 1;
}

void nv_add_row_check(nv_emitter out, run_value row_addresses, unsigned tiles)
{
    nv_add_step(out, row_step, NULL, row_addresses, RUN_NONE, RUN_NONE)->number =
        (uint32_t)lanes_below(tiles * ROWS_IN_TILE);
}

/*
 * The manual wants lines aligned to the size of a fragment, often 32 bytes. CUDA's guide asks only
 * 16 of the stride, and no access that ptxas makes of a wmma is wider.
 */
static void check_line_alignment(run_wave *wave, const run_step *step, const char *name,
                                 uint64_t bytes)
{
    const nv_wmma_layout *layout = step->detail;
    uint32_t alignment = MIN(layout->line_bytes, ROW_BYTES);
    run_fault *fault =
        bytes % alignment ? run_count_fault(wave, RULE_MISALIGNED, step->insn, NULL, 0) : NULL;
    if (!fault)
        return;
    diagnostic *diag = run_describe(wave, fault, IFL_WARNING, RUN_NO_LANE, NULL,
                                    run_text(wave, "%s is %" PRIu64 " bytes past a multiple of %u",
                                             name, bytes % alignment, alignment));
    diag->cause = cause_name(CAUSE_MISALIGNED_FRAGMENT);
    diag->fix = "align the matrix to 32 bytes, and make its stride a multiple of 16 bytes";
}

static void check_stride(run_wave *wave, const run_step *step, uint64_t stride)
{
    const nv_wmma_layout *layout = step->detail;
    run_fault *fault = stride < layout->line_bytes
                           ? run_count_fault(wave, RULE_SHORT_STRIDE, step->insn, NULL, 0)
                           : NULL;
    if (!fault)
        return;
    bool broadcasts = !stride && !layout->stores;
    diagnostic *diag = run_describe(
        wave, fault, broadcasts ? IFL_NOTE : IFL_ERROR, RUN_NO_LANE, NULL,
        run_text(wave,
                 "the stride is %" PRIu64 " bytes, but each row or column of the matrix has %u",
                 stride, layout->line_bytes));
    diag->fix = "give the leading dimension of the matrix in memory, in elements";
}

static const run_step *layout_step(run_wave *wave, const run_step *step)
{
    static const char address_name[] = "the address of the matrix",
                      stride_name[] = "the stride of the matrix";
    uint64_t address, stride;
    if (nv_read_uniform(wave, step, step->sources[0], address_name, &address))
        check_line_alignment(wave, step, address_name, address);
    if (nv_read_uniform(wave, step, step->sources[1], stride_name, &stride)) {
        check_line_alignment(wave, step, stride_name, stride);
        check_stride(wave, step, stride);
    }
    return step + 1;
}

void nv_add_layout_check(nv_emitter out, const nv_wmma_layout *layout)
{
    nv_add_step(out, layout_step, run_keep(out.builder, layout, sizeof *layout), layout->address,
                layout->stride_bytes, RUN_NONE);
}
