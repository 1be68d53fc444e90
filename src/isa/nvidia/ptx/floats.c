/*
 * Within a block, ptxas gives a value the type of the instruction that made it, whatever its
 * register is declared as. That decides what it makes of a store that is narrower than the
 * register.
 */
#include "isa/nvidia/ptx/code.h"

typedef struct {
    uint32_t *float_block; /* by register: the block in which a float was last put there, or 0 */
    uint32_t block;
    const ptx_type *result; /* of the present instruction, or NULL */
} survey;

static const ptx_type *result_type(const ptx_insn *insn)
{
    if (insn->kind == PTX_RESUMES) {
        const ptx_statement *callee = insn[-1].signature;
        return callee && callee->result_count ? callee->variables.items[0].type : NULL;
    }
    const ptx_opcode *opcode = &insn->statement->opcode;
    return insn->kind == PTX_PLAIN && opcode->type_count ? opcode->types[0] : NULL;
}

/* Packed floats and tf32 are plain bits to ptxas, and so is a float in a wider register. */
static bool fills_with_float(const ptx_type *type, const ptx_value *reg)
{
    return type && type->class == PTX_FLOAT && type->bits == reg->bits &&
           !strchr(type->name, 'x') && strcmp(type->name, "tf32") != 0;
}

static void see(void *context, ptx_value *reg)
{
    const survey *self = context;
    if (reg->is_written)
        self->float_block[reg->reg] = fills_with_float(self->result, reg) ? self->block : 0;
    else
        reg->holds_float = self->float_block[reg->reg] == self->block;
}

void ptx_mark_floats(ptx_code *self)
{
    g_autofree uint32_t *float_block = g_new0(uint32_t, self->registers.count);
    survey state = {.float_block = float_block, .block = 1};
    for (ptx_insn *insn = self->insns.items; insn < self->insns.items + self->insns.count; insn++) {
        state.block += insn->starts_block;
        state.result = result_type(insn);
        ptx_each_register(insn, see, &state);
    }
}
