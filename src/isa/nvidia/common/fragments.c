#include "isa/nvidia/common/fragments.h"

nv_fragment nv_fragment_of(nv_mma_kind kind, nv_matrix_role role, nv_shape shape)
{
    nv_fragment fragment = {.kind = kind, .role = role, .outer = shape.rows, .inner = shape.depth};
    if (role == NV_MATRIX_B)
        fragment.outer = shape.columns;
    else if (role == NV_ACCUMULATOR)
        fragment.inner = shape.columns;
    return fragment;
}

bool nv_is_transposed(nv_fragment fragment)
{
    return fragment.role == NV_ACCUMULATOR && fragment.outer == 8 && fragment.inner == 32;
}

/* A wide fragment of wmma is those of several mma, one after another. This is the width of each. */
static unsigned band_of(nv_fragment fragment, unsigned width)
{
    if (fragment.kind != NV_WMMA)
        return width;
    return fragment.role == NV_MATRIX_B && width == 16 ? 8 : MIN(width, 16);
}

unsigned nv_lay_out(run_builder *builder, run_matrix *matrix, nv_fragment fragment)
{
    unsigned outer = fragment.outer, inner = fragment.inner, bits = matrix->bits;
    unsigned together = fragment.role == NV_ACCUMULATOR ? 2 : MAX(32 / bits, 1);
    unsigned tile_bits = together * bits;
    if (outer % 8 || !outer || outer > RUN_LONGEST_SIDE || inner % (4 * together) || !inner ||
        tile_bits % 32)
        return 0;

    uint32_t *by_inner = ARENA_ARRAY(&builder->program->memory, uint32_t, inner);
    uint32_t *across = matrix->by_outer, *along = by_inner;
    unsigned width = outer, length = inner;
    if (nv_is_transposed(fragment)) {
        across = by_inner;
        along = matrix->by_outer;
        width = inner;
        length = outer;
    }

    unsigned band = band_of(fragment, width);
    for (unsigned i = 0; i < width; i++)
        across[i] = RUN_PLACE(i % 8 * 4, i % band / 8 * tile_bits +
                                             i / band * band * length * bits / NV_LANES);

    /* An H100 makes an mma of fp8 from two of f16: for the registers' low halves, and the high. */
    bool is_split = matrix->element == RUN_SMALL && fragment.kind == NV_MMA;
    for (unsigned i = 0; i < length; i++)
        along[is_split ? i % 2 + i / 4 * 2 + i / 2 % 2 * length / 2 : i] = RUN_PLACE(
            i / together % 4, i % together * bits + i / (4 * together) * (band / 8) * tile_bits);
    matrix->by_inner = by_inner;
    return outer * inner * bits / (32 * NV_LANES);
}

/* How many products of floats the tensor core aligns and adds at once. */
static unsigned aligned_depth_of(nv_mma_kind kind, run_element element)
{
    if (element == RUN_TF32)
        return kind == NV_WMMA ? 4 : 8;
    return element == RUN_SMALL && kind == NV_WGMMA ? 32 : 16;
}

void nv_add_mma(run_builder *builder, nv_mma_kind kind, run_mma *mma)
{
    enum { KEPT_BITS = 25, KEPT_BITS_OF_FP8 = 13 };
    run_element element = mma->a.element;
    bool is_native_fp8 = element == RUN_SMALL && kind == NV_WGMMA;
    if (element >= RUN_TF32 && element <= RUN_SMALL) {
        mma->aligned_depth = (uint8_t)MIN(mma->depth, aligned_depth_of(kind, element));
        mma->goes_through_f16 = element == RUN_SMALL && !is_native_fp8;
        mma->aligned_bits = is_native_fp8 ? KEPT_BITS_OF_FP8 : KEPT_BITS;
    }

    mma->blocks = 1;
    mma->stands_alone = true;
    run_add_mma(builder, mma);
}

static run_value by_lane(run_builder *builder, unsigned divisor, unsigned modulus, unsigned factor,
                         unsigned added)
{
    uint32_t values[MOST_LANES];
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        values[lane] = lane / divisor % modulus * factor + added;
    return run_table(builder, values);
}

run_value nv_transpose_tile(run_builder *builder, run_value tile)
{
    run_value from =
        APPLY(builder, add_32, by_lane(builder, 1, 4, 8, 0), by_lane(builder, 8, 4, 1, 0));
    run_value even = run_shuffle(builder, tile, from),
              odd = run_shuffle(builder, tile, APPLY(builder, add_32, from, run_constant(4)));
    run_value highs = APPLY(builder, keep_high, APPLY(builder, high_u16, even), odd);
    return APPLY(builder, select_32, by_lane(builder, 4, 2, 1, 0), highs,
                 APPLY(builder, pack, even, odd));
}

static const run_operation tile_access = {.bytes = 4, .is_matrix = true};

/* Each lane moves one word of a row. */
static nv_address address_in_tile(run_builder *builder, run_value row_addresses, unsigned index)
{
    run_value row = run_shuffle(builder, row_addresses, by_lane(builder, 4, 8, 1, 8 * index));
    return (nv_address){.space = NV_SHARED,
                        .value = APPLY(builder, add_32, row, by_lane(builder, 1, 4, 4, 0))};
}

run_value nv_load_tile(nv_emitter out, run_value row_addresses, unsigned index)
{
    return nv_load(out, tile_access, address_in_tile(out.builder, row_addresses, index));
}

void nv_store_tile(nv_emitter out, run_value row_addresses, unsigned index, run_value tile)
{
    nv_store(out, tile_access, address_in_tile(out.builder, row_addresses, index), tile);
}
