/* The matrix instructions of one warp. */
#include "isa/nvidia/common/operands.h"
#include "isa/nvidia/common/paths.h"
#include "isa/nvidia/common/ranges.h"
#include "isa/nvidia/ptx/run/matrices.h"

enum { MOST_WORDS = 16, LARGEST_AREA = 256 };

/* These copy between the registers of an operand and consecutive temporaries. */
static uint32_t stage(ptx_translation *self, const ptx_value *registers, unsigned words,
                      unsigned bits)
{
    const ptx_type *type = bits == 64 ? PTX_TYPE(b64) : PTX_TYPE(b32);
    unsigned size = ptx_words_in(type);
    uint32_t first = run_temporary(self->builder, words, false).reg;
    for (unsigned i = 0, mark = nv_mark(self->builder); registers && i < words / size;
         i++, nv_rewind(self->builder, mark))
        run_assign(self->builder, run_register(first + i * size, size),
                   ptx_read(self, &registers[i], type), self->builder->program->every_lane);
    return first;
}

static void unstage(ptx_translation *self, const ptx_value *registers, uint32_t first,
                    unsigned words, unsigned bits)
{
    const ptx_type *type = bits == 64 ? PTX_TYPE(b64) : PTX_TYPE(b32);
    unsigned size = ptx_words_in(type);
    for (unsigned i = 0; registers && i < words / size; i++)
        ptx_write(self, &registers[i], run_register(first + i * size, size), type);
}

static nv_mma_kind kind_of(const ptx_translation *self)
{
    return ptx_is(self->insn, "wmma") ? NV_WMMA : NV_MMA;
}

/* wmma repeats the f16 factors until they fill 8 registers. */
static unsigned registers_in(const run_matrix *matrix, nv_fragment fragment, unsigned words)
{
    if (fragment.kind == NV_WMMA && matrix->element == RUN_F16 && fragment.role != NV_ACCUMULATOR)
        return 8;
    return matrix->bits == 64 ? words / 2 : words;
}

/* Returns how many words each lane holds, or 0 after an obstacle. */
static unsigned lay_out(ptx_translation *self, run_matrix *matrix, const ptx_type *type,
                        nv_fragment fragment, nv_shape shape)
{
    bool fits = shape.depth <= RUN_DEEPEST && shape.columns <= RUN_LONGEST_SIDE &&
                shape.rows * shape.columns <= LARGEST_AREA;
    unsigned words = 0;
    if (fits && ptx_set_element(self, matrix, type))
        words = nv_lay_out(self->builder, matrix, fragment);
    if (!words || words > MOST_WORDS)
        ptx_lacking(self);
    return self->obstacle.insn ? 0 : words;
}

/* The types and the operands are those of D, A, B and C. */
static void multiply(ptx_translation *self, const ptx_type *const types[4])
{
    static const nv_matrix_role roles[] = {NV_ACCUMULATOR, NV_MATRIX_A, NV_MATRIX_B,
                                           NV_ACCUMULATOR};
    nv_shape shape = ptx_shape_of(self);
    run_mma mma = {.rows = (uint16_t)shape.rows,
                   .columns = (uint16_t)shape.columns,
                   .depth = (uint16_t)shape.depth,
                   .saturates = HAS(self, "satfinite"),
                   .counts_differences = HAS(self, "xor")};
    run_matrix *matrices[] = {&mma.d, &mma.a, &mma.b, &mma.c};
    const ptx_value *results = NULL;
    nv_converge(ptx_emitter(self));

    for (unsigned i = 0; i < 4; i++) {
        nv_fragment fragment = nv_fragment_of(kind_of(self), roles[i], shape);
        unsigned words = lay_out(self, matrices[i], types[i], fragment, shape);
        if (!words)
            return;
        unsigned count = registers_in(matrices[i], fragment, words);
        const ptx_value *registers = ptx_elements(self, &self->insn->operands[i], count);
        if (!registers)
            return;

        /* The repeats in a wmma fragment are not read. */
        for (unsigned n = words; n < count; n++)
            ptx_use(self, &registers[n], PTX_PART_VALUE);
        bool is_result = i == 0;
        matrices[i]->reg = stage(self, is_result ? NULL : registers, words, matrices[i]->bits);
        if (is_result) {
            results = registers;
            mma.result_registers = (uint8_t)words;
        }
    }
    if (self->obstacle.insn)
        return;

    nv_add_mma(self->builder, kind_of(self), &mma);
    unstage(self, results, mma.d.reg, mma.result_registers, mma.d.bits);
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

static spread spread_of(const run_matrix *matrix, nv_fragment fragment, unsigned bit,
                        bool runs_along_inner)
{
    spread found = {{0}};
    for (unsigned outer = 0; outer < fragment.outer; outer++) {
        for (unsigned inner = 0; inner < fragment.inner; inner++) {
            uint32_t place = matrix->by_outer[outer] + matrix->by_inner[inner];
            if (place >> 8 == bit) {
                found.lines[place % NV_LANES] = runs_along_inner ? outer : inner;
                found.offsets[place % NV_LANES] =
                    (runs_along_inner ? inner : outer) * matrix->bits / 8;
            }
        }
    }
    return found;
}

static nv_address address_of_piece(ptx_translation *self, nv_address base, run_value stride,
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

static void move_piece(ptx_translation *self, nv_address address, run_value word, unsigned bit,
                       unsigned bits)
{
    run_builder *builder = self->builder;
    run_operation operation = {
        .bytes = (uint8_t)(bits / 8), .is_matrix = true, .has_no_banks = true};
    if (HAS(self, "store")) {
        nv_store(ptx_emitter(self), operation, address,
                 bit ? APPLY(builder, shr_u32, word, run_constant(bit)) : word);
        return;
    }
    run_value piece = nv_load(ptx_emitter(self), operation, address);
    if (bit)
        piece = bits == 16 ? APPLY(builder, pack, word, piece)
                           : APPLY(builder, shift_add, piece, run_constant(bit), word);
    run_assign(builder, word, piece, builder->program->every_lane);
}

static nv_matrix_role role_of(ptx_translation *self)
{
    if (HAS(self, "a"))
        return NV_MATRIX_A;
    return HAS(self, "b") ? NV_MATRIX_B : NV_ACCUMULATOR;
}

/* Gives bytes. If the instruction has no stride, the lines of the matrix follow with no gap. */
static run_value read_stride(ptx_translation *self, unsigned line_length, unsigned element_bits)
{
    run_value elements =
        self->insn->operand_count > 2 ? READ(self, 2, u32) : run_constant(line_length);
    run_value bits = APPLY(self->builder, mul_32, elements, run_constant(element_bits));
    return APPLY(self->builder, shr_u32, bits, run_constant(3));
}

/* wmma.load and wmma.store, of which ptxas makes ordinary loads and stores. */
static void move_fragment(ptx_translation *self)
{
    bool stores = HAS(self, "store");
    nv_shape shape = ptx_shape_of(self);
    nv_fragment fragment = nv_fragment_of(NV_WMMA, role_of(self), shape);
    run_matrix matrix;
    unsigned words = lay_out(self, &matrix, ptx_type_at(self, 0), fragment, shape);
    if (!words || !ptx_expect_operands(self, 2, 3))
        return;
    unsigned count = registers_in(&matrix, fragment, words);
    const ptx_value *registers = ptx_elements(self, &self->insn->operands[stores], count);
    if (!registers)
        return;

    /* Where the elements of a register are neighbours in memory, one access moves them all. */
    bool runs_along_inner = HAS(self, "row") != (fragment.role == NV_MATRIX_B);
    bool is_dense = runs_along_inner != nv_is_transposed(fragment);
    unsigned bits = MAX(matrix.bits, is_dense || matrix.bits < 8 ? 32 : 0);

    nv_converge(ptx_emitter(self));
    nv_address base = ptx_read_address(self, &self->insn->operands[!stores], ptx_space_at(self, 0));
    unsigned line_length = runs_along_inner ? fragment.inner : fragment.outer;
    run_value stride = read_stride(self, line_length, matrix.bits);
    uint32_t first = stage(self, stores ? registers : NULL, words, matrix.bits);

    uint32_t mark = nv_mark(self->builder);
    for (unsigned bit = 0; bit < 32 * words; bit += bits) {
        spread where = spread_of(&matrix, fragment, bit, runs_along_inner);
        move_piece(self, address_of_piece(self, base, stride, &where),
                   run_register(first + bit / 32, (bits + 31) / 32), bit % 32, bits);
        nv_rewind(self->builder, mark);
    }

    /* This comes after the accesses, whose own faults are surer and so take precedence. */
    nv_add_layout_check(ptx_emitter(self),
                        &(nv_wmma_layout){.address = nv_address_value(self->builder, base),
                                          .stride_bytes = stride,
                                          .line_bytes = line_length * matrix.bits / 8,
                                          .stores = stores});
    for (unsigned done = 0; !stores && done < count; done += words)
        unstage(self, registers + done, first, words, matrix.bits);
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

void ptx_run_matrix_move(ptx_translation *self)
{
    enum { TILE_ROWS = 8, TILE_ROW_BYTES = 16 };
    run_builder *builder = self->builder;
    const ptx_type *word = PTX_TYPE(b32);
    bool stores = ptx_is(self->insn, "stmatrix"), transposes = HAS(self, "trans");
    unsigned count = 1U << MAX(ptx_choice(self, "x1|x2|x4"), 0);
    nv_converge(ptx_emitter(self));
    if (ptx_is(self->insn, "movmatrix")) {
        ptx_write(self, self->insn->operands,
                  nv_transpose_tile(builder, run_rows(builder, READ(self, 1, b32), 1)), word);
        return;
    }

    const ptx_value *registers = ptx_elements(self, &self->insn->operands[stores], count);
    nv_address given = ptx_read_address(self, &self->insn->operands[!stores], PTX_SHARED);
    run_value rows = APPLY(builder, add_32, given.value.words ? given.value : run_constant(0),
                           run_constant(given.offset));
    nv_add_range_check(ptx_emitter(self), stores ? RUN_STORE : RUN_LOAD, given,
                       run_constant(TILE_ROW_BYTES), TILE_ROWS * count);
    nv_add_row_check(ptx_emitter(self), rows, count);

    uint32_t mark = nv_mark(builder);
    for (unsigned i = 0; registers && i < count; i++) {
        run_value tile =
            stores ? ptx_read(self, &registers[i], word) : nv_load_tile(ptx_emitter(self), rows, i);
        if (transposes)
            tile = nv_transpose_tile(builder, tile);
        if (stores)
            nv_store_tile(ptx_emitter(self), rows, i, tile);
        else
            ptx_write(self, &registers[i], tile, word);
        nv_rewind(builder, mark);
    }
}
