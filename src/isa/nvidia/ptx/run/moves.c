/* mov, which also packs and unpacks vectors. */
#include "isa/nvidia/ptx/run/translate.h"

static const ptx_type *bits_type(unsigned bits)
{
    switch (bits) {
    case 64:
        return PTX_TYPE(b64);
    case 32:
        return PTX_TYPE(b32);
    case 16:
        return PTX_TYPE(b16);
    default:
        return PTX_TYPE(b8);
    }
}

static bool check_register(ptx_translation *self, const ptx_value *reg, unsigned bits)
{
    ptx_use(self, reg, PTX_PART_VALUE);
    if (reg->kind != PTX_IS_REGISTER || reg->bits != bits)
        ptx_lacking(self);
    return !self->obstacle.insn;
}

static void pack(ptx_translation *self, const ptx_value *to, const ptx_value *parts, unsigned count,
                 unsigned bits)
{
    run_builder *builder = self->builder;
    run_value word = RUN_NONE;
    for (unsigned at = 0; at < count * bits && check_register(self, to, count * bits); at += bits) {
        run_value part = ptx_read(self, &parts[at / bits], bits_type(bits));
        if (bits >= 32 || at % 32 == 0)
            word = part;
        else if (bits == 16)
            word = APPLY(builder, pack, word, part);
        else
            word = APPLY(builder, insert, run_constant(0xffU << at % 32),
                         APPLY(builder, shl_32, part, run_constant(at % 32)), word);
        if ((at + bits) % 32 == 0 || at + bits == to->bits)
            run_assign(builder, run_register(ptx_rows_of(to).reg + at / 32, bits == 64 ? 2 : 1),
                       word, self->mask);
    }
}

static void unpack(ptx_translation *self, const ptx_value *parts, const ptx_value *from,
                   unsigned count, unsigned bits)
{
    bool is_register =
        (from->kind == PTX_IS_REGISTER && !from->written->has_offset) || count * bits > 64;
    if (is_register && !check_register(self, from, count * bits))
        return;
    run_value packed =
        is_register ? ptx_rows_of(from) : ptx_read(self, from, bits_type(count * bits));
    for (unsigned at = 0; at < count * bits; at += bits) {
        run_value part =
            bits == 64 ? run_register(packed.reg + at / 32, 2) : run_word(packed, at / 32);
        /* A copy, since the word that is taken apart may be a temporary. */
        part = at % 32 || !is_register ? APPLY(self->builder, shr_u32, part, run_constant(at % 32))
                                       : part;
        ptx_write(self, &parts[at / bits], part, bits_type(bits));
    }
}

static void move_pieces(ptx_translation *self, const ptx_value *to, const ptx_value *from,
                        unsigned bits)
{
    if (to->kind == PTX_IS_VECTOR)
        unpack(self, to->parts, from, to->count, bits / to->count);
    else
        pack(self, to, from->parts, from->count, bits / from->count);
}

static const ptx_value *unwrapped(const ptx_value *value)
{
    return value->kind == PTX_IS_VECTOR && value->count == 1 ? value->parts : value;
}

void ptx_run_move(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_value *to = unwrapped(&self->insn->operands[0]),
                    *from = unwrapped(&self->insn->operands[1]);

    if (ptx_choice(self, "v2|v4") >= 0) {
        unsigned count = HAS(self, "v2") ? 2 : 4;
        const ptx_value *results = ptx_elements(self, to, count),
                        *sources = ptx_elements(self, from, count);
        run_value values[4];
        for (unsigned i = 0; sources && i < count; i++)
            values[i] = run_copy(self->builder, ptx_read(self, &sources[i], type));
        for (unsigned i = 0; sources && results && i < count; i++)
            ptx_write(self, &results[i], values[i], type);
    } else if (to->kind == PTX_IS_VECTOR || from->kind == PTX_IS_VECTOR) {
        move_pieces(self, to, from, type->bits);
    } else if (type->bits > 64) {
        for (unsigned word = 0; word < 4 && check_register(self, to, type->bits) &&
                                check_register(self, from, type->bits);
             word++)
            run_assign(self->builder, run_word(ptx_rows_of(to), word),
                       run_word(ptx_rows_of(from), word), self->mask);
    } else {
        ptx_write(self, to, ptx_read(self, from, type), type);
    }

    if (self->kernel->machine.has_wgmma && !self->obstacle.insn)
        nv_add_move_in_flight(ptx_emitter(self), ptx_list_registers(self, to),
                              ptx_list_registers(self, from));
}
