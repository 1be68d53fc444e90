#include "isa/nvidia/ptx/run/fragments.h"

#include "emu/lanes/numbers.h"

ptx_shape ptx_shape_of(ptx_translation *self)
{
    for (size_t i = 0; i < self->opcode->modifiers.count; i++) {
        char *at = (char *)self->opcode->modifiers.items[i];
        unsigned sizes[3] = {0};
        for (size_t axis = 0; axis < 3 && *at == "mnk"[axis] && g_ascii_isdigit(at[1]); axis++)
            sizes[axis] = (unsigned)strtoul(at + 1, &at, 10);
        if (sizes[1] && !*at && HAS(self, self->opcode->modifiers.items[i]))
            return (ptx_shape){sizes[0], sizes[1], sizes[2]};
    }
    return (ptx_shape){0};
}

bool ptx_set_element(ptx_translation *self, run_matrix *matrix, const ptx_type *type)
{
    static const struct {
        const char *name;
        uint8_t element, bits, small_format;
    } kinds[] = {{"f16", RUN_F16, 16},
                 {"bf16", RUN_BF16, 16},
                 {"tf32", RUN_TF32, 32},
                 {"f32", RUN_F32, 32},
                 {"f64", RUN_F64, 64},
                 {"e4m3", RUN_SMALL, 8, SMALL_E4M3},
                 {"e5m2", RUN_SMALL, 8, SMALL_E5M2},
                 {"s32", RUN_SIGNED, 32},
                 {"s8", RUN_SIGNED, 8},
                 {"u8", RUN_UNSIGNED, 8},
                 {"s4", RUN_SIGNED, 4},
                 {"u4", RUN_UNSIGNED, 4},
                 {"b1", RUN_UNSIGNED, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].name, type->name) == 0) {
            *matrix = (run_matrix){.element = kinds[i].element,
                                   .bits = kinds[i].bits,
                                   .small_format = kinds[i].small_format,
                                   .lane_and = PTX_LANES - 1};
            return true;
        }
    }
    ptx_lacking(self);
    return false;
}

bool ptx_is_turned(ptx_matrix_role role, unsigned outer, unsigned inner)
{
    return role == PTX_MATRIX_SUM && outer == 8 && inner == 32;
}

unsigned ptx_lay_out(ptx_translation *self, run_matrix *matrix, ptx_matrix_role role,
                     unsigned outer, unsigned inner)
{
    unsigned bits = matrix->bits, together = role == PTX_MATRIX_SUM ? 2 : MAX(32 / bits, 1),
             tile_bits = together * bits;
    uint32_t *by_inner = ARENA_ARRAY(&self->builder->program->memory, uint32_t, inner);
    if (outer % 8 || !outer || outer > RUN_LONGEST_SIDE || inner % (4 * together) || !inner ||
        tile_bits % 32) {
        ptx_lacking(self);
        return 0;
    }
    bool is_turned = ptx_is_turned(role, outer, inner);
    uint32_t *across = is_turned ? by_inner : matrix->by_outer,
             *along = is_turned ? matrix->by_outer : by_inner;
    unsigned width = is_turned ? inner : outer, length = is_turned ? outer : inner;
    /* A wide fragment of wmma is those of several mma, one after another. */
    unsigned band = !ptx_is(self->insn, "wmma")           ? width
                    : role == PTX_MATRIX_B && width == 16 ? 8
                                                          : MIN(width, 16);
    for (unsigned i = 0; i < width; i++)
        across[i] = RUN_PLACE(i % 8 * 4, i % band / 8 * tile_bits +
                                             i / band * band * length * bits / PTX_LANES);
    /* An H100 makes an mma of fp8 from two of f16: for the registers' low halves, and the high. */
    bool is_split = matrix->element == RUN_SMALL && ptx_is(self->insn, "mma");
    for (unsigned i = 0; i < length; i++)
        along[is_split ? i % 2 + i / 4 * 2 + i / 2 % 2 * length / 2 : i] = RUN_PLACE(
            i / together % 4, i % together * bits + i / (4 * together) * (band / 8) * tile_bits);
    matrix->by_inner = by_inner;
    return outer * inner * bits / (32 * PTX_LANES);
}

uint32_t ptx_stage(ptx_translation *self, const ptx_value *registers, unsigned words, unsigned bits)
{
    const ptx_type *type = bits == 64 ? PTX_TYPE(b64) : PTX_TYPE(b32);
    unsigned size = ptx_words_in(type);
    uint32_t first = run_temporary(self->builder, words, false).reg;
    for (unsigned i = 0, mark = ptx_mark(self); registers && i < words / size;
         i++, ptx_rewind(self, mark))
        run_assign(self->builder, run_register(first + i * size, size),
                   ptx_read(self, &registers[i], type), self->builder->program->every_lane);
    return first;
}

void ptx_unstage(ptx_translation *self, const ptx_value *registers, uint32_t first, unsigned words,
                 unsigned bits)
{
    const ptx_type *type = bits == 64 ? PTX_TYPE(b64) : PTX_TYPE(b32);
    unsigned size = ptx_words_in(type);
    for (unsigned i = 0; registers && i < words / size; i++)
        ptx_write(self, &registers[i], run_register(first + i * size, size), type);
}

void ptx_add_wgmma(ptx_translation *self, run_mma *mma)
{
    enum { KEPT_BITS = 25, KEPT_BITS_OF_FP8 = 13 };
    const run_matrix *a = &mma->a;
    bool is_native_fp8 = a->element == RUN_SMALL && ptx_is(self->insn, "wgmma");
    if (a->element >= RUN_TF32 && a->element <= RUN_SMALL) {
        unsigned of_tf32 = ptx_is(self->insn, "wmma") ? 4 : 8;
        mma->aligned_depth = (uint8_t)MIN(mma->depth, is_native_fp8            ? 32
                                                      : a->element == RUN_TF32 ? of_tf32
                                                                               : 16);
        mma->goes_through_f16 = a->element == RUN_SMALL && !is_native_fp8;
        mma->aligned_bits = is_native_fp8 ? KEPT_BITS_OF_FP8 : KEPT_BITS;
    }
    mma->blocks = 1;
    mma->stands_alone = true;
    mma->saturates = HAS(self, "satfinite");
    mma->counts_differences = HAS(self, "xor");
    if (!self->obstacle.insn)
        run_add_mma(self->builder, mma);
}
