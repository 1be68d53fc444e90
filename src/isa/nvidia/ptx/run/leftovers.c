/* Keeps count of the modifiers that a translation uses, and finds what it has not used. */
#include "isa/nvidia/ptx/run/translate.h"

static bool use_first_choice(ptx_translation *self, const char *words)
{
    uint32_t found = 0;
    for (size_t i = 0; i < MIN(self->opcode->modifiers.count, PTX_MOST_MODIFIERS); i++)
        if (ptx_is_choice(self->opcode->modifiers.items[i], words))
            found |= 1U << i;
    self->used_modifiers |= found;
    return found;
}

bool ptx_use_modifiers(ptx_translation *self, const char *words)
{
    bool has_any = false;
    for (; *words; words = ptx_next_choice(words))
        has_any |= use_first_choice(self, words);
    return has_any;
}

int ptx_choice(ptx_translation *self, const char *words)
{
    for (int i = 0; *words; i++, words = ptx_next_choice(words))
        if (use_first_choice(self, words))
            return i;
    return -1;
}

const ptx_type *ptx_type_at(ptx_translation *self, unsigned index)
{
    if (index >= self->opcode->type_count) {
        ptx_lacking(self);
        return PTX_TYPE(b32);
    }
    HAS(self, self->opcode->types[index]->name);
    return self->opcode->types[index];
}

ptx_space ptx_space_at(ptx_translation *self, unsigned index)
{
    for (size_t i = 0, seen = 0; i < self->opcode->modifiers.count; i++)
        if (ptx_space_named(self->opcode->modifiers.items[i]) && seen++ == index)
            self->used_modifiers |= 1U << i;
    return self->opcode->spaces[index];
}

static const ptx_value *unused_in(const ptx_translation *self, const ptx_value *value)
{
    bool is_list = value->kind == PTX_IS_VECTOR || value->kind == PTX_IS_ADDRESS;
    uint8_t used = self->used_parts[value->serial];
    if (is_list || value->kind == PTX_IS_SINK)
        used |= PTX_PART_VALUE;
    if (value->written_parts & ~used)
        return value;
    const ptx_value *unused = value->index ? unused_in(self, value->index) : NULL;
    for (uint32_t i = 0; is_list && !unused && i < value->count; i++)
        unused = unused_in(self, &value->parts[i]);
    return unused;
}

const char *ptx_find_leftover(const ptx_translation *self, uint32_t inert_operands, arena *memory)
{
    const ptx_opcode *opcode = self->opcode;
    for (size_t i = 0; i < opcode->modifiers.count; i++)
        if (!(self->used_modifiers >> i & 1))
            return arena_printf(memory, "the emulator lacks the .%s of %s",
                                opcode->modifiers.items[i], opcode->text);
    /* A call passes on every operand, and ptx_validate allows those nothing but a value. */
    for (uint32_t i = 0; self->insn->kind == PTX_PLAIN && i < self->insn->operand_count; i++) {
        const ptx_value *unused =
            inert_operands >> i & 1 ? NULL : unused_in(self, &self->insn->operands[i]);
        if (!unused)
            continue;
        ptx_span span = unused->written->span;
        return arena_printf(memory, "the emulator lacks the operand %.*s of %s",
                            (int)MIN(span.end - span.start, 60),
                            ptx_module_of(self->insn)->text + span.start, opcode->text);
    }
    return NULL;
}
