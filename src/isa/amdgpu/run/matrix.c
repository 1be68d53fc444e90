/* Where MFMA and WMMA keep each element of their matrices. */
#include "emu/matrix.h"
#include "emu/lanes/numbers.h"
#include "isa/amdgpu/run/translate.h"

enum { WMMA_SIDE = 16 };

static run_matrix matrix_of(amd_translation *self, unsigned operand, amd_element type,
                            unsigned format)
{
    static const struct {
        uint8_t element, bits;
    } types[] = {
        [AMD_OF_f64] = {RUN_F64, 64},     [AMD_OF_f32] = {RUN_F32, 32},
        [AMD_OF_xf32] = {RUN_TF32, 32},   [AMD_OF_f16] = {RUN_F16, 16},
        [AMD_OF_bf16] = {RUN_BF16, 16},   [AMD_OF_fp8] = {RUN_SMALL, 8},
        [AMD_OF_bf8] = {RUN_SMALL, 8},    [AMD_OF_f8f6f4] = {RUN_SMALL, 8},
        [AMD_OF_i32] = {RUN_SIGNED, 32},  [AMD_OF_i8] = {RUN_SIGNED, 8},
        [AMD_OF_iu8] = {RUN_UNSIGNED, 8}, [AMD_OF_iu4] = {RUN_UNSIGNED, 4},
    };

    const amd_operand *named = &self->operands[operand];
    run_matrix matrix = {
        .element = types[type].element, .bits = types[type].bits, .lane_and = MOST_LANES - 1};
    if (type == AMD_OF_f8f6f4) {
        matrix.small_format = (uint8_t)MIN(format, SMALL_E2M1);
        matrix.bits = small_layouts[matrix.small_format].bits;
    } else {
        matrix.small_format =
            (amd_isa_has(self->insn->isa, FEATURE_FNUZ_FP8) ? SMALL_E4M3_FNUZ : SMALL_E4M3) +
            (type == AMD_OF_bf8);
    }

    run_value value = amd_value(self, named, AMD_AS_BITS);
    matrix.reg = value.is_constant ? 0 : value.reg;
    matrix.constant = value.constant;
    self->is_refused |=
        !value.is_constant && (named->kind != AMD_IS_REGISTER || value.reg < AMD_V0);
    return matrix;
}

static run_mma mma_of(amd_translation *self)
{
    const amd_meaning *meaning = self->meaning;
    return (run_mma){.a = matrix_of(self, 1, meaning->mma.a, amd_get(self->insn, F_CBSZ)),
                     .b = matrix_of(self, 2, meaning->mma.b, amd_get(self->insn, F_BLGP)),
                     .c = matrix_of(self, 3, meaning->mma.sum, 0),
                     .d = matrix_of(self, 0, meaning->mma.sum, 0),
                     .blocks = 1,
                     .rows = meaning->mma.side,
                     .columns = meaning->mma.side,
                     .depth = meaning->mma.depth,
                     .result_registers = self->operands->count,
                     .saturates = amd_clamps(self)};
}

/* A lane holds `run` consecutive elements along K, and the next group of lanes holds the next. */
static void lay_out_input(amd_translation *self, const run_mma *mma, run_matrix *matrix,
                          unsigned run)
{
    uint32_t by_depth[RUN_DEEPEST], side = mma->rows;
    unsigned groups = self->insn->wave_size / (side * mma->blocks);
    for (unsigned block = 0; block < mma->blocks; block++)
        matrix->by_block[block] = side * block;
    for (unsigned outer = 0; outer < side; outer++)
        matrix->by_outer[outer] = outer;
    for (unsigned k = 0; k < mma->depth; k++)
        by_depth[k] = RUN_PLACE(k / run % groups * side * mma->blocks,
                                (k % run + k / run / groups * run) * matrix->bits);
    matrix->by_inner = run_keep(self->builder, by_depth, mma->depth * sizeof *by_depth);
}

static void share_layout(amd_translation *self, run_mma *mma)
{
    uint32_t by_column[RUN_LONGEST_SIDE];
    for (unsigned column = 0; column < mma->columns; column++)
        by_column[column] = column;
    mma->c.by_inner = mma->d.by_inner =
        run_keep(self->builder, by_column, mma->columns * sizeof *by_column);
    memcpy(mma->c.by_block, mma->d.by_block, sizeof mma->d.by_block);
    memcpy(mma->c.by_outer, mma->d.by_outer, sizeof mma->d.by_outer);
}

static void lay_out_mfma_result(run_mma *mma)
{
    run_matrix *d = &mma->d;
    unsigned side = mma->rows, together = d->bits == 64 ? 1 : 4;
    unsigned blocks_abreast = MAX(MOST_LANES * together / (side * side), 1);
    unsigned groups = MOST_LANES / blocks_abreast / side;
    /* The smallest f64 form alone has its blocks inside its rows. */
    bool blocks_inside = d->bits == 64 && side == 4;
    for (unsigned block = 0; block < mma->blocks; block++)
        d->by_block[block] = RUN_PLACE(block % blocks_abreast * side * (blocks_inside ? 1 : groups),
                                       block / blocks_abreast * side / groups * d->bits);
    for (unsigned row = 0; row < side; row++)
        d->by_outer[row] =
            RUN_PLACE(row / together % groups * side * (blocks_inside ? blocks_abreast : 1),
                      (row % together + row / (together * groups) * together) * d->bits);
}

static void add_broadcasts(const amd_insn *insn, run_mma *mma)
{
    static const uint8_t patterns[8][2] = {{63, 0}, {31, 0},  {31, 32}, {63, 16},
                                           {15, 0}, {15, 16}, {15, 32}, {15, 48}};
    uint32_t shared = (1U << amd_get(insn, F_CBSZ)) - 1, pattern = amd_get(insn, F_BLGP);
    if (mma->d.element == RUN_F64) {
        run_matrix *inputs[] = {&mma->a, &mma->b, &mma->c};
        for (unsigned i = 0; i < 3; i++)
            inputs[i]->negated =
                amd_isa_has(insn->isa, FEATURE_DGEMM_NEGATES) && pattern >> i & 1 ? 3 : 0;
        return;
    }
    for (unsigned block = 0; block < mma->blocks; block++)
        mma->a.by_block[block] =
            ((block & ~shared) | (amd_get(insn, F_ABID) & shared)) % mma->blocks * mma->rows;
    mma->b.lane_and = patterns[pattern][0];
    mma->b.lane_add = patterns[pattern][1];
}

static void add_scales(amd_translation *self, run_mma *mma)
{
    const uint32_t *prefix = self->insn->extra;
    mma->is_scaled = true;
    for (unsigned i = 0; i < 2; i++) {
        const amd_operand *named = &self->operands[4 + i];
        run_value exponents = amd_value(self, named, AMD_AS_FLOAT);
        unsigned byte = (amd_extract(prefix[0], SCALE0_OP_SEL) >> i & 1) |
                        (amd_extract(prefix[1], SCALE1_OP_SEL_HI) >> i & 1) << 1;
        bool is_float = named->kind == AMD_IS_CODE && !amd_is_integer_code(named->value);
        mma->scales[i] = (run_scale){
            .exponents = run_operand_of(self->builder, run_rows(self->builder, exponents, 1), 1),
            .shift = (uint8_t)(is_float ? 23 : 8 * byte)};
    }
}

uint32_t amd_run_mfma(amd_translation *self)
{
    run_mma mma = mma_of(self);
    run_matrix *inputs[] = {&mma.a, &mma.b};
    mma.blocks =
        (uint16_t)(mma.result_registers * 32 * MOST_LANES / (mma.d.bits * mma.rows * mma.columns));
    unsigned each = (unsigned)mma.depth * mma.rows * mma.blocks / MOST_LANES;
    /* A run is at most 16 bytes of 8-bit elements. */
    for (size_t i = 0; i < 2; i++)
        lay_out_input(self, &mma, inputs[i], inputs[i]->bits == 8 ? MIN(each, 16) : each);
    lay_out_mfma_result(&mma);
    share_layout(self, &mma);
    if (!(self->row->traits & T_MATRIX_FORMATS))
        add_broadcasts(self->insn, &mma);
    if (self->insn->extension == AMD_SCALED)
        add_scales(self, &mma);
    run_add_mma(self->builder, &mma);
    return self->next;
}

uint32_t amd_run_sparse_mfma(amd_translation *self)
{
    enum { B_RUN_BITS = 128, INDEX_BITS = 2 };
    run_mma mma = mma_of(self);
    /* The operand in C's place is the indices, and the result accumulates. */
    mma.is_sparse = true;
    mma.indices = mma.c.reg;
    mma.c = mma.d;

    run_mma stored = mma;
    stored.depth /= 2;
    unsigned each = (unsigned)stored.depth * stored.rows / MOST_LANES;
    lay_out_input(self, &stored, &mma.a, each);
    lay_out_input(self, &mma, &mma.b, B_RUN_BITS / mma.b.bits);
    lay_out_mfma_result(&mma);
    share_layout(self, &mma);
    /* The register has room for several sets of indices, of which abid selects one if cbsz is 0. */
    if (!(amd_get(self->insn, F_CBSZ) & 3))
        mma.index_shift = (uint8_t)(amd_get(self->insn, F_ABID) * each * INDEX_BITS % 32);
    run_add_mma(self->builder, &mma);
    return self->next;
}

static uint32_t place_of_wmma_row(const amd_insn *insn, unsigned row, unsigned bits)
{
    unsigned groups = insn->wave_size / WMMA_SIDE, each = WMMA_SIDE / groups;
    if (amd_isa_has(insn->isa, FEATURE_WMMA_REPEATS_INPUTS))
        return RUN_PLACE(row % groups * WMMA_SIDE,
                         row / groups * 32 + (bits == 16 && amd_op_sel(insn) & 4 ? 16 : 0));
    return RUN_PLACE(row / 8 * WMMA_SIDE + row % 8 / each * 32, row % each * bits);
}

uint32_t amd_run_wmma(amd_translation *self)
{
    const amd_insn *insn = self->insn;
    run_mma mma = mma_of(self);
    run_matrix *inputs[] = {&mma.a, &mma.b};
    uint32_t low = amd_get(insn, F_NEG), high = amd_get(insn, F_ABS);

    for (unsigned i = 0; i < 2; i++) {
        run_matrix *input = inputs[i];
        /* On gfx11 a lane has a whole row, and the other groups of lanes repeat the first. */
        unsigned each = self->operands[1 + i].count * 32U / input->bits;
        bool has_short_runs =
            !amd_isa_has(insn->isa, FEATURE_WMMA_REPEATS_INPUTS) && input->bits == 16;
        lay_out_input(self, &mma, input, has_short_runs ? 4 : each);
        if (input->element == RUN_UNSIGNED)
            input->element = low >> i & 1 ? RUN_SIGNED : RUN_UNSIGNED;
        else
            input->negated = (uint8_t)((low >> i & 1) | (high >> i & 1) << 1);
    }

    for (unsigned row = 0; row < WMMA_SIDE; row++)
        mma.d.by_outer[row] = place_of_wmma_row(insn, row, mma.d.bits);
    share_layout(self, &mma);
    mma.c.negated = mma.c.element != RUN_SIGNED && low & 4 ? 3 : 0;
    mma.c.is_absolute = mma.c.element != RUN_SIGNED && high & 4;
    run_add_mma(self->builder, &mma);
    return self->next;
}
