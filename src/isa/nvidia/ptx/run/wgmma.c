/*
 * wgmma, the MMA of a warpgroup. Each warp works out its own 16 rows, 32 columns at a time, from
 * tiles that it copies out of shared memory 16 bytes to a lane.
 */
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/fragments.h"

enum { WARP_ROWS = 16, WARPS = 4, SLICE = 32, MOST_COLUMNS = 256, DEPTH_BYTES = 32, CHUNK = 16 };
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
        ptx_lane_value(wave, step->sources[0], first_lane(run_lanes_of(wave, step))));
    uint32_t first = load->is_a ? wave->words[PTX_WARPID] % WARPS * WARP_ROWS : load->first;

    uint32_t *addresses = run_locate(wave, step->result);
    for (unsigned lane = 0; lane < PTX_LANES; lane++) {
        uint32_t offset = load->is_transposed ? mn_major_offset(&matrix, load, first, lane)
                                              : k_major_offset(&matrix, load, first, lane);
        addresses[lane] = swizzle(&matrix, matrix.start_address + offset) % RUN_BLOCK_STRIDE +
                          wave->words[PTX_SHARED_BASE];
    }
    run_taint_set(wave, step->result.reg, run_taint_everywhere(ptx_examine(wave, step)),
                  UINT64_MAX);
    return step + 1;
}

/* Loads 8 words to a lane, and says where each element then is. */
static void load_tile(ptx_translation *self, run_matrix *matrix, uint32_t descriptor,
                      tile_load load)
{
    run_builder *builder = self->builder;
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
    for (load.half = 0; load.half < 2; load.half++) {
        ptx_address address = {PTX_SHARED, run_temporary(builder, 1, false)};
        ptx_add_step(self, address_step, run_keep(builder, &load, sizeof load),
                     READ(self, descriptor, b64), RUN_NONE, RUN_NONE)
            ->result = run_operand_of(builder, address.value, 1);
        ptx_add_access(self,
                       (run_operation){RUN_LOAD, CHUNK, .shared_track = PTX_WGMMA_TRACK,
                                       .is_collective = true},
                       address, (run_value[2]){{0}},
                       run_register(matrix->reg + load.half * CHUNK / 4, CHUNK / 4));
    }
}

/* The operands that follow A and B. */
typedef struct {
    run_value scale_d; /* if false, the accumulators start from 0 */
    bool is_negated[2], is_transposed[2];
} options;

static options read_options(ptx_translation *self, const run_matrix *a, bool a_is_shared)
{
    bool has_scales = a->element < RUN_SIGNED, has_layouts = a->bits == 16;
    uint32_t count = 4 + 2 * has_scales + has_layouts * (1 + a_is_shared);
    options read = {READ(self, 3, pred)};
    if (!ptx_expect_operands(self, count, count))
        return read;
    for (uint32_t i = 0; i < 2; i++) {
        read.is_negated[i] =
            has_scales && (int32_t)ptx_immediate(self, &self->insn->operands[4 + i]) < 0;
        read.is_transposed[i] = has_layouts && (i || a_is_shared) &&
                                ptx_immediate(self, &self->insn->operands[count - 2 + i]);
    }
    return read;
}

static void multiply_slice(ptx_translation *self, run_mma *mma, const ptx_value *accumulators,
                           const options *given, tile_load columns)
{
    run_builder *builder = self->builder;
    unsigned words = ptx_lay_out(self, &mma->d, PTX_MATRIX_SUM, WARP_ROWS, columns.count);
    mma->d.reg = run_temporary(builder, words, false).reg;
    mma->c = mma->d;
    mma->columns = (uint16_t)columns.count;
    mma->result_registers = (uint8_t)words;
    for (unsigned i = 0, mark = ptx_mark(self); i < words; i++, ptx_rewind(self, mark))
        run_assign(builder, run_register(mma->d.reg + i, 1),
                   APPLY(builder, select_32, given->scale_d,
                         ptx_read(self, &accumulators[i], PTX_TYPE(b32)), run_constant(0)),
                   builder->program->every_lane);
    load_tile(self, &mma->b, 2, columns);
    ptx_add_wgmma(self, mma);
    ptx_unstage(self, accumulators, mma->d.reg, words, 32);
}

static void multiply(ptx_translation *self)
{
    ptx_shape shape = ptx_shape_of(self);
    run_mma mma = {.rows = WARP_ROWS, .depth = (uint16_t)shape.depth};
    if (!ptx_set_element(self, &mma.d, ptx_type_at(self, 0)) ||
        !ptx_set_element(self, &mma.a, ptx_type_at(self, 1)) ||
        !ptx_set_element(self, &mma.b, ptx_type_at(self, 2)))
        return;
    if (shape.rows != WARPS * WARP_ROWS || shape.columns % 8 || shape.columns > MOST_COLUMNS ||
        shape.depth > RUN_DEEPEST || shape.depth * mma.a.bits != 8 * DEPTH_BYTES ||
        mma.a.bits != mma.b.bits || (mma.d.bits != 16 && mma.d.bits != 32)) {
        ptx_lacking(self);
        return;
    }
    const ptx_value *first = ptx_operand_at(self, 1),
                    *a_registers =
                        first->kind == PTX_IS_VECTOR ? ptx_elements(self, first, 4) : NULL;
    const ptx_value *accumulators =
        ptx_elements(self, self->insn->operands, shape.columns * mma.d.bits / 64);
    options given = read_options(self, &mma.a, !a_registers);
    if (self->obstacle.insn)
        return;
    ptx_mark_in_flight(self, self->insn->operands, a_registers ? first : NULL);
    if (a_registers)
        mma.a.reg = ptx_stage(self, a_registers,
                              ptx_lay_out(self, &mma.a, PTX_MATRIX_A, WARP_ROWS, shape.depth), 32);
    else
        load_tile(self, &mma.a, 1,
                  (tile_load){0, WARP_ROWS, .is_a = true, .is_transposed = given.is_transposed[0]});
    mma.a.negated = given.is_negated[0] != given.is_negated[1] ? 3 : 0;
    for (uint32_t done = 0, mark = ptx_mark(self); done < shape.columns;
         done += SLICE, ptx_rewind(self, mark))
        multiply_slice(self, &mma, accumulators + done * mma.d.bits / 64, &given,
                       (tile_load){done, MIN(shape.columns - done, SLICE),
                                   .is_transposed = given.is_transposed[1]});
}

void ptx_run_wgmma(ptx_translation *self)
{
    ptx_converge(self);
    if (HAS(self, "commit_group"))
        ptx_add_wgmma_commit(self);
    else if (HAS(self, "wait_group"))
        ptx_add_wgmma_wait(self);
    else if (!HAS(self, "fence"))
        multiply(self);
}
