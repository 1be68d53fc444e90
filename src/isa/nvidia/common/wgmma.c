/*
 * Each warp works out its own 16 rows, 32 columns at a time, from tiles that it copies out of
 * shared memory 16 bytes to a lane.
 */
#include "isa/nvidia/common/wgmma.h"

#include "emu/taint.h"
#include "isa/nvidia/common/warpgroups.h"

enum { WARP_ROWS = 16, SLICE = 32, MOST_COLUMNS = 256, DEPTH_BYTES = 32, CHUNK = 16 };
enum { SWIZZLE_ROW_BYTES = 128 };

/* One load from a matrix in shared memory. */
typedef struct {
    uint32_t first, count; /* of its rows or columns; first is 0 for A, where it goes by the warp */
    uint8_t half;          /* of the depth */
    bool is_a, is_transposed;
} tile_load;

/* The fields of a matrix descriptor, in bytes. */
typedef struct {
    uint32_t start_address;
    uint32_t leading_byte_offset, stride_byte_offset;
    uint32_t base_offset;
    uint32_t swizzle_bytes; /* 128, 64 or 32; CHUNK with no swizzle */
} matrix_descriptor;

static matrix_descriptor unpack_descriptor(uint64_t bits)
{
    static const uint32_t bytes_by_swizzle_mode[] = {CHUNK, 128, 64, 32};
    uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 32);
    return (matrix_descriptor){.start_address = bit_field(low, 0, 14) * CHUNK,
                               .leading_byte_offset = bit_field(low, 16, 14) * CHUNK,
                               .stride_byte_offset = bit_field(high, 0, 14) * CHUNK,
                               .base_offset = bit_field(high, 17, 3) * SWIZZLE_ROW_BYTES,
                               .swizzle_bytes = bytes_by_swizzle_mode[bit_field(high, 30, 2)]};
}

/*
 * A core matrix has 8 lines of 16 bytes. With a swizzle, a line is as long as the swizzle is wide.
 * In this layout a line runs along K, and each lane loads from one row of A or one column of B.
 */
static uint32_t k_major_offset(const matrix_descriptor *matrix, const tile_load *load,
                               uint32_t first, unsigned lane)
{
    bool is_swizzled = matrix->swizzle_bytes != CHUNK;
    uint32_t half_step = is_swizzled ? CHUNK : matrix->leading_byte_offset;
    uint32_t line = first + lane % load->count;
    return line / 8 * matrix->stride_byte_offset + line % 8 * matrix->swizzle_bytes +
           load->half * half_step;
}

/* Here a line runs along M or N, and has elements of 2 bytes. A swizzle swaps the two offsets. */
static uint32_t mn_major_offset(const matrix_descriptor *matrix, const tile_load *load,
                                uint32_t first, unsigned lane)
{
    uint32_t line_bytes = matrix->swizzle_bytes;
    bool is_swizzled = line_bytes != CHUNK;
    uint32_t line_step = is_swizzled ? matrix->leading_byte_offset : matrix->stride_byte_offset;
    uint32_t half_step = is_swizzled ? matrix->stride_byte_offset : matrix->leading_byte_offset;
    uint32_t byte = 2 * first + lane / 8 % (load->count / 8) * CHUNK;
    return lane % 8 * line_bytes + byte % line_bytes + byte / line_bytes * line_step +
           load->half * half_step;
}

/* The number of a chunk within its line is XORed with that of its 128-byte row in the pattern. */
static uint32_t swizzle(const matrix_descriptor *matrix, uint32_t address)
{
    uint32_t row = (address - matrix->base_offset) / SWIZZLE_ROW_BYTES;
    return address ^ (row * CHUNK & (matrix->swizzle_bytes - CHUNK));
}

static const run_step *address_step(run_wave *wave, const run_step *step)
{
    const tile_load *load = step->detail;
    matrix_descriptor matrix = unpack_descriptor(
        nv_lane_value(wave, step->sources[0], first_lane(run_lanes_of(wave, step))));
    uint32_t first =
        load->is_a ? wave->words[NV_WARPID] % NV_WARPS_IN_WARPGROUP * WARP_ROWS : load->first;

    uint32_t *addresses = run_locate(wave, step->result);
    for (unsigned lane = 0; lane < NV_LANES; lane++) {
        uint32_t offset = load->is_transposed ? mn_major_offset(&matrix, load, first, lane)
                                              : k_major_offset(&matrix, load, first, lane);
        addresses[lane] = swizzle(&matrix, matrix.start_address + offset) % RUN_BLOCK_STRIDE +
                          wave->words[NV_SHARED_BASE];
    }
    run_taint_set(wave, step->result.reg, run_taint_everywhere(nv_examine(wave, step)), UINT64_MAX);
    return step + 1;
}

/* Loads 8 words to a lane, and says where each element then is. */
static void load_tile(nv_emitter out, run_matrix *matrix, run_value descriptor, run_bounds bounds,
                      tile_load load)
{
    run_builder *builder = out.builder;
    unsigned bits = matrix->bits, depth = 8 * DEPTH_BYTES / bits;
    uint32_t *by_inner = ARENA_ARRAY(&builder->program->memory, uint32_t, depth);
    matrix->reg = run_temporary(builder, DEPTH_BYTES / 4, false).reg;
    matrix->by_inner = by_inner;

    for (unsigned i = 0; i < load.count; i++)
        matrix->by_outer[i] =
            load.is_transposed ? RUN_PLACE(i / 8 * 8, i % 8 * bits) : RUN_PLACE(i, 0);
    for (unsigned i = 0; i < depth; i++)
        by_inner[i] =
            load.is_transposed ? RUN_PLACE(i % 8, i / 8 * 8 * CHUNK) : RUN_PLACE(0, i * bits);

    run_operation operation = {.kind = RUN_LOAD,
                               .bytes = CHUNK,
                               .shared_track = NV_WGMMA_TRACK,
                               .proxy =
                                   run_proxy_of_track(builder->program->machine, NV_WGMMA_TRACK),
                               .needs_marks = true,
                               .is_collective = true};
    for (load.half = 0; load.half < 2; load.half++) {
        nv_address address = {
            .space = NV_SHARED, .value = run_temporary(builder, 1, false), .within = bounds};
        const tile_load *kept = run_keep(builder, &load, sizeof load);
        run_step *step = nv_add_step(out, address_step, kept, descriptor, RUN_NONE, RUN_NONE);
        step->result = run_operand_of(builder, address.value, 1);

        run_value rows = run_register(matrix->reg + load.half * CHUNK / 4, CHUNK / 4);
        nv_add_access(out, operation, address, (run_value[2]){{0}}, rows);
    }
}

static void load_a(nv_emitter out, const nv_wgmma *self, run_matrix *a)
{
    run_builder *builder = out.builder;
    if (self->a_descriptor.words) {
        load_tile(
            out, a, self->a_descriptor, self->a_bounds,
            (tile_load){.count = WARP_ROWS, .is_a = true, .is_transposed = self->is_a_transposed});
        return;
    }

    nv_lay_out(
        builder, a,
        (nv_fragment){
            .kind = NV_WGMMA, .role = NV_MATRIX_A, .outer = WARP_ROWS, .inner = self->shape.depth});
    a->reg = run_temporary(builder, NV_WGMMA_A_REGISTERS, false).reg;
    for (unsigned i = 0; i < NV_WGMMA_A_REGISTERS; i++)
        run_assign(builder, run_register(a->reg + i, 1), self->a_values[i],
                   builder->program->every_lane);
}

static void multiply_slice(nv_emitter out, const nv_wgmma *self, run_mma *mma, tile_load columns)
{
    run_builder *builder = out.builder;
    const nv_register *accumulators = self->accumulators.items + columns.first * mma->d.bits / 64;
    nv_fragment fragment = {
        .kind = NV_WGMMA, .role = NV_ACCUMULATOR, .outer = WARP_ROWS, .inner = columns.count};
    unsigned words = nv_lay_out(builder, &mma->d, fragment);
    mma->d.reg = run_temporary(builder, words, false).reg;
    mma->c = mma->d;
    mma->columns = (uint16_t)columns.count;
    mma->result_registers = (uint8_t)words;

    uint32_t mark = nv_mark(builder);
    for (unsigned i = 0; i < words; i++) {
        run_value old = run_register(accumulators[i].first_row, 1);
        run_assign(builder, run_register(mma->d.reg + i, 1),
                   APPLY(builder, select_32, self->scale_d, old, run_constant(0)),
                   builder->program->every_lane);
        nv_rewind(builder, mark);
    }

    load_tile(out, &mma->b, self->b_descriptor, self->b_bounds, columns);
    nv_add_mma(builder, NV_WGMMA, mma);
    for (unsigned i = 0; i < words; i++)
        run_assign(builder, run_register(accumulators[i].first_row, 1),
                   run_register(mma->d.reg + i, 1), out.mask);
}

bool nv_wgmma_exists(const nv_wgmma *self)
{
    const run_mma *mma = &self->mma;
    nv_shape shape = self->shape;
    bool has_shape = shape.rows == NV_WARPS_IN_WARPGROUP * WARP_ROWS && shape.columns % 8 == 0 &&
                     shape.columns <= MOST_COLUMNS && shape.depth <= RUN_DEEPEST &&
                     shape.depth * mma->a.bits == 8 * DEPTH_BYTES;
    return has_shape && mma->a.bits == mma->b.bits && (mma->d.bits == 16 || mma->d.bits == 32);
}

void nv_add_wgmma(nv_emitter out, const nv_wgmma *self)
{
    enum { EVEN_AND_ODD = 3 };
    nv_add_descriptor_check(out, self->a_descriptor, self->b_descriptor);
    nv_add_wgmma_issue(out,
                       &(nv_wgmma_issue){.accumulators = self->accumulators,
                                         .sources = self->a_registers,
                                         .shape = self->shape.columns << 16 | self->shape.depth,
                                         .unfenced = self->unfenced});

    run_mma mma = self->mma;
    mma.rows = WARP_ROWS;
    mma.depth = (uint16_t)self->shape.depth;
    mma.a.negated = self->is_negated ? EVEN_AND_ODD : 0;
    load_a(out, self, &mma.a);

    uint32_t mark = nv_mark(out.builder);
    for (uint32_t first = 0; first < self->shape.columns; first += SLICE) {
        tile_load columns = {.first = first,
                             .count = MIN(self->shape.columns - first, SLICE),
                             .is_transposed = self->is_b_transposed};
        multiply_slice(out, self, &mma, columns);
        nv_rewind(out.builder, mark);
    }
}
