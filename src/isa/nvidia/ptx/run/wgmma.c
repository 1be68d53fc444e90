/*
 * The products of a warpgroup. Each warp works out its own 16 rows, 32 columns at a time, from
 * tiles that it copies out of shared memory 16 bytes to a lane.
 */
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/fragments.h"

enum { WARP_ROWS = 16, WARPS = 4, SLICE = 32, MOST_COLUMNS = 256, DEPTH_BYTES = 32, CHUNK = 16 };

/* One load from a matrix in shared memory. */
typedef struct {
    uint32_t first, count; /* of its rows or columns; first is 0 for A, where it goes by the warp */
    uint8_t half;          /* of the depth */
    bool is_a, is_transposed;
} tile_load;

/* Core matrices have 8 lines of 16 bytes. With a swizzle, the lines are as long as its span. */
static uint32_t offset_in_tile(uint64_t descriptor, const tile_load *load, uint32_t first,
                               unsigned lane)
{
    uint32_t leading = (descriptor >> 16 & 0x3fff) << 4, stride = (descriptor >> 32 & 0x3fff) << 4;
    uint32_t span = descriptor >> 62 ? 256U >> (descriptor >> 62) : CHUNK;
    if (!load->is_transposed) {
        uint32_t outer = first + lane % load->count;
        return outer / 8 * stride + outer % 8 * span +
               load->half * (span == CHUNK ? leading : CHUNK);
    }
    uint32_t byte = 2 * first + lane / 8 % (load->count / 8) * CHUNK;
    return lane % 8 * span + byte % span +
           (span == CHUNK ? byte / span * stride + load->half * leading
                          : byte / span * leading + load->half * stride);
}

static const run_step *address_step(run_wave *wave, const run_step *step)
{
    const tile_load *load = step->detail;
    uint64_t descriptor =
        ptx_lane_value(wave, step->sources[0], first_lane(run_lanes_of(wave, step)));
    uint32_t *addresses = run_locate(wave, step->result),
             first = load->is_a ? wave->words[PTX_WARPID] % WARPS * WARP_ROWS : load->first;
    uint32_t swizzled = descriptor >> 62 ? (256U >> (descriptor >> 62)) - CHUNK : 0,
             base = (uint32_t)(descriptor >> 49 & 7) << 7;
    for (unsigned lane = 0; lane < PTX_LANES; lane++) {
        uint32_t address =
            ((uint32_t)(descriptor & 0x3fff) << 4) + offset_in_tile(descriptor, load, first, lane);
        addresses[lane] = (address ^ ((address - base) >> 3 & swizzled)) % RUN_BLOCK_STRIDE +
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

/* What follows the two factors. */
typedef struct {
    run_value adds;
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

static void multiply_slice(ptx_translation *self, run_mma *product, const ptx_value *sums,
                           const options *given, tile_load columns)
{
    run_builder *builder = self->builder;
    unsigned words = ptx_lay_out(self, &product->d, PTX_MATRIX_SUM, WARP_ROWS, columns.count);
    product->d.reg = run_temporary(builder, words, false).reg;
    product->c = product->d;
    product->columns = (uint16_t)columns.count;
    product->result_registers = (uint8_t)words;
    for (unsigned i = 0, mark = ptx_mark(self); i < words; i++, ptx_rewind(self, mark))
        run_assign(builder, run_register(product->d.reg + i, 1),
                   APPLY(builder, select_32, given->adds, ptx_read(self, &sums[i], PTX_TYPE(b32)),
                         run_constant(0)),
                   builder->program->every_lane);
    load_tile(self, &product->b, 2, columns);
    ptx_add_wgmma(self, product);
    ptx_unstage(self, sums, product->d.reg, words, 32);
}

static void multiply(ptx_translation *self)
{
    ptx_shape shape = ptx_shape_of(self);
    run_mma product = {.rows = WARP_ROWS, .depth = (uint16_t)shape.depth};
    if (!ptx_set_element(self, &product.d, ptx_type_at(self, 0)) ||
        !ptx_set_element(self, &product.a, ptx_type_at(self, 1)) ||
        !ptx_set_element(self, &product.b, ptx_type_at(self, 2)))
        return;
    if (shape.rows != WARPS * WARP_ROWS || shape.columns % 8 || shape.columns > MOST_COLUMNS ||
        shape.depth > RUN_DEEPEST || shape.depth * product.a.bits != 8 * DEPTH_BYTES ||
        product.a.bits != product.b.bits || (product.d.bits != 16 && product.d.bits != 32)) {
        ptx_lacking(self);
        return;
    }
    const ptx_value *first = ptx_operand_at(self, 1),
                    *factors = first->kind == PTX_IS_VECTOR ? ptx_elements(self, first, 4) : NULL;
    const ptx_value *sums =
        ptx_elements(self, self->insn->operands, shape.columns * product.d.bits / 64);
    options given = read_options(self, &product.a, !factors);
    if (self->obstacle.insn)
        return;
    ptx_mark_in_flight(self, self->insn->operands, factors ? first : NULL);
    if (factors)
        product.a.reg = ptx_stage(
            self, factors, ptx_lay_out(self, &product.a, PTX_MATRIX_A, WARP_ROWS, shape.depth), 32);
    else
        load_tile(self, &product.a, 1,
                  (tile_load){0, WARP_ROWS, .is_a = true, .is_transposed = given.is_transposed[0]});
    product.a.negated = given.is_negated[0] != given.is_negated[1] ? 3 : 0;
    for (uint32_t done = 0, mark = ptx_mark(self); done < shape.columns;
         done += SLICE, ptx_rewind(self, mark))
        multiply_slice(self, &product, sums + done * product.d.bits / 64, &given,
                       (tile_load){done, MIN(shape.columns - done, SLICE),
                                   .is_transposed = given.is_transposed[1]});
}

void ptx_run_wgmma(ptx_translation *self)
{
    ptx_converge(self);
    if (HAS(self, "commit_group"))
        ptx_add_wgmma_commit(self);
    else if (HAS(self, "wait_group"))
        ptx_add_wgmma_wait(self, (uint32_t)ptx_immediate(self, ptx_operand_at(self, 0)));
    else if (!HAS(self, "fence"))
        multiply(self);
}
