/* The matrix instructions of one warp. */
#include "isa/nvidia/ptx/run/fragments.h"

enum { MOST_WORDS = 16, LARGEST_AREA = 256 };

/* wmma repeats the f16 factors until they fill 8 registers. */
static unsigned registers_in(const ptx_translation *self, const run_matrix *matrix,
                             ptx_matrix_role role, unsigned words)
{
    return ptx_is(self->insn, "wmma") && matrix->element == RUN_F16 && role != PTX_MATRIX_SUM ? 8
           : matrix->bits == 64 ? words / 2
                                : words;
}

static unsigned lay_out(ptx_translation *self, run_matrix *matrix, const ptx_type *type,
                        ptx_matrix_role role, ptx_shape shape)
{
    if (shape.depth > RUN_DEEPEST || shape.columns > RUN_LONGEST_SIDE ||
        shape.rows * shape.columns > LARGEST_AREA || !ptx_set_element(self, matrix, type)) {
        ptx_lacking(self);
        return 0;
    }
    unsigned words =
        ptx_lay_out(self, matrix, role, role == PTX_MATRIX_B ? shape.columns : shape.rows,
                    role == PTX_MATRIX_SUM ? shape.columns : shape.depth);
    if (words > MOST_WORDS)
        ptx_lacking(self);
    return self->obstacle.insn ? 0 : words;
}

static void multiply(ptx_translation *self, const ptx_type *const types[4])
{
    static const ptx_matrix_role roles[] = {PTX_MATRIX_SUM, PTX_MATRIX_A, PTX_MATRIX_B,
                                            PTX_MATRIX_SUM};
    ptx_shape shape = ptx_shape_of(self);
    run_mma mma = {.rows = (uint16_t)shape.rows,
                   .columns = (uint16_t)shape.columns,
                   .depth = (uint16_t)shape.depth};
    run_matrix *matrices[] = {&mma.d, &mma.a, &mma.b, &mma.c};
    const ptx_value *results = NULL;
    ptx_converge(self);
    for (unsigned i = 0; i < 4; i++) {
        unsigned words = lay_out(self, matrices[i], types[i], roles[i], shape);
        const ptx_value *registers =
            words ? ptx_elements(self, &self->insn->operands[i],
                                 registers_in(self, matrices[i], roles[i], words))
                  : NULL;
        if (!registers)
            return;
        /* The repeats in a wmma fragment are not read. */
        for (unsigned n = words; n < registers_in(self, matrices[i], roles[i], words); n++)
            ptx_use(self, &registers[n], PTX_PART_VALUE);
        matrices[i]->reg = ptx_stage(self, i ? registers : NULL, words, matrices[i]->bits);
        results = i ? results : registers;
        mma.result_registers = i ? mma.result_registers : (uint8_t)words;
    }
    ptx_add_wgmma(self, &mma);
    ptx_unstage(self, results, mma.d.reg, mma.result_registers, mma.d.bits);
}

static bool is_lacking(ptx_translation *self)
{
    if (HAS(self, "rz|rm|rp"))
        ptx_lacking(self);
    return self->obstacle.insn;
}

void ptx_run_mma(ptx_translation *self)
{
    if (!is_lacking(self))
        multiply(self, (const ptx_type *[]){ptx_type_at(self, 0), ptx_type_at(self, 1),
                                            ptx_type_at(self, 2), ptx_type_at(self, 3)});
}

/* Where in memory one piece of each lane's fragment lies. */
typedef struct {
    uint32_t lines[MOST_LANES];   /* how many strides along */
    uint32_t offsets[MOST_LANES]; /* in bytes */
} spread;

static spread spread_of(const run_matrix *matrix, const unsigned sizes[2], unsigned bit,
                        bool runs_along_inner)
{
    spread found = {{0}};
    for (unsigned outer = 0; outer < sizes[0]; outer++) {
        for (unsigned inner = 0; inner < sizes[1]; inner++) {
            uint32_t place = matrix->by_outer[outer] + matrix->by_inner[inner];
            if (place >> 8 == bit) {
                found.lines[place % PTX_LANES] = runs_along_inner ? outer : inner;
                found.offsets[place % PTX_LANES] =
                    (runs_along_inner ? inner : outer) * matrix->bits / 8;
            }
        }
    }
    return found;
}

static ptx_address address_of_piece(ptx_translation *self, ptx_address base, run_value stride,
                                    const spread *where)
{
    run_builder *builder = self->builder;
    run_value offset = APPLY(builder, mad_32, run_table(builder, where->lines), stride,
                             run_table(builder, where->offsets));
    if (base.value.words == 2)
        base.value =
            APPLY(builder, add_64, base.value, APPLY(builder, join, offset, run_constant(0)));
    else
        base.value = base.value.words ? APPLY(builder, add_32, base.value, offset) : offset;
    return base;
}

static void move_piece(ptx_translation *self, ptx_address address, run_value word, unsigned bit,
                       unsigned bits)
{
    run_builder *builder = self->builder;
    run_operation operation = {
        .bytes = (uint8_t)(bits / 8), .is_collective = true, .has_no_banks = true};
    if (HAS(self, "store")) {
        ptx_store(self, operation, address,
                  bit ? APPLY(builder, shr_u32, word, run_constant(bit)) : word);
        return;
    }
    run_value piece = ptx_load(self, operation, address);
    if (bit)
        piece = bits == 16 ? APPLY(builder, pack, word, piece)
                           : APPLY(builder, shift_add, piece, run_constant(bit), word);
    run_assign(builder, word, piece, builder->program->every_lane);
}

static void move_fragment(ptx_translation *self)
{
    bool stores = HAS(self, "store");
    ptx_matrix_role role = HAS(self, "a")   ? PTX_MATRIX_A
                           : HAS(self, "b") ? PTX_MATRIX_B
                                            : PTX_MATRIX_SUM;
    ptx_shape shape = ptx_shape_of(self);
    run_matrix matrix;
    unsigned words = lay_out(self, &matrix, ptx_type_at(self, 0), role, shape),
             count = words ? registers_in(self, &matrix, role, words) : 0;
    const ptx_value *registers = words && ptx_expect_operands(self, 2, 3)
                                     ? ptx_elements(self, &self->insn->operands[stores], count)
                                     : NULL;
    if (!registers)
        return;
    const unsigned sizes[] = {role == PTX_MATRIX_B ? shape.columns : shape.rows,
                              role == PTX_MATRIX_SUM ? shape.columns : shape.depth};
    bool runs_along_inner = HAS(self, "row") != (role == PTX_MATRIX_B);
    bool is_dense = runs_along_inner != ptx_is_turned(role, sizes[0], sizes[1]);
    unsigned bits = MAX(matrix.bits, is_dense || matrix.bits < 8 ? 32 : 0);
    ptx_converge(self);
    ptx_address base =
        ptx_read_address(self, &self->insn->operands[!stores], ptx_space_at(self, 0));
    run_value stride =
        self->insn->operand_count > 2 ? READ(self, 2, u32) : run_constant(sizes[runs_along_inner]);
    stride =
        APPLY(self->builder, shr_u32,
              APPLY(self->builder, mul_32, stride, run_constant(matrix.bits)), run_constant(3));
    uint32_t first = ptx_stage(self, stores ? registers : NULL, words, matrix.bits);
    for (unsigned bit = 0, mark = ptx_mark(self); bit < 32 * words;
         bit += bits, ptx_rewind(self, mark)) {
        spread where = spread_of(&matrix, sizes, bit, runs_along_inner);
        move_piece(self, address_of_piece(self, base, stride, &where),
                   run_register(first + bit / 32, (bits + 31) / 32), bit % 32, bits);
    }
    for (unsigned done = 0; !stores && done < count; done += words)
        ptx_unstage(self, registers + done, first, words, matrix.bits);
}

void ptx_run_wmma(ptx_translation *self)
{
    const ptx_type *half = PTX_TYPE(f16);
    if (is_lacking(self))
        return;
    if (!HAS(self, "mma"))
        move_fragment(self);
    else if (self->opcode->type_count == 2)
        multiply(self,
                 (const ptx_type *[]){ptx_type_at(self, 0), half, half, ptx_type_at(self, 1)});
    else
        ptx_run_mma(self);
}

static run_value by_lane(run_builder *builder, unsigned divisor, unsigned modulus, unsigned factor,
                         unsigned added)
{
    uint32_t values[MOST_LANES];
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        values[lane] = lane / divisor % modulus * factor + added;
    return run_table(builder, values);
}

/* Of an 8 by 8 matrix of halves, of which each lane has two. */
static run_value transposed(run_builder *builder, run_value tile)
{
    run_value from =
        APPLY(builder, add_32, by_lane(builder, 1, 4, 8, 0), by_lane(builder, 8, 4, 1, 0));
    run_value even = run_shuffle(builder, tile, from),
              odd = run_shuffle(builder, tile, APPLY(builder, add_32, from, run_constant(4)));
    run_value highs = APPLY(builder, keep_high, APPLY(builder, high_u16, even), odd);
    return APPLY(builder, select_32, by_lane(builder, 4, 2, 1, 0), highs,
                 APPLY(builder, pack, even, odd));
}

/* Eight lanes give the addresses of a tile's rows, and each lane moves one word of a row. */
void ptx_run_matrix_move(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_type *word = PTX_TYPE(b32);
    bool stores = ptx_is(self->insn, "stmatrix"), transposes = HAS(self, "trans");
    unsigned count = 1U << MAX(ptx_choice(self, "x1|x2|x4"), 0);
    ptx_converge(self);
    if (ptx_is(self->insn, "movmatrix")) {
        ptx_write(self, self->insn->operands,
                  transposed(builder, run_rows(builder, READ(self, 1, b32), 1)), word);
        return;
    }
    const ptx_value *registers = ptx_elements(self, &self->insn->operands[stores], count);
    ptx_address given = ptx_read_address(self, &self->insn->operands[!stores], PTX_SHARED);
    run_value rows = APPLY(builder, add_32, given.value.words ? given.value : run_constant(0),
                           run_constant(given.offset));
    for (unsigned i = 0, mark = ptx_mark(self); registers && i < count;
         i++, ptx_rewind(self, mark)) {
        run_operation operation = {.bytes = 4, .is_collective = true};
        ptx_address address = {PTX_SHARED,
                               APPLY(builder, add_32,
                                     run_shuffle(builder, rows, by_lane(builder, 4, 8, 1, 8 * i)),
                                     by_lane(builder, 1, 4, 4, 0))};
        run_value tile =
            stores ? ptx_read(self, &registers[i], word) : ptx_load(self, operation, address);
        tile = transposes ? transposed(builder, tile) : tile;
        if (stores)
            ptx_store(self, operation, address, tile);
        else
            ptx_write(self, &registers[i], tile, word);
    }
}
