/*
 * State spaces. Shared and local addresses are offsets, and have a window among the generic ones.
 * Global, constant and kernel parameter addresses are generic as they are.
 */
#include "ptx/run/translate.h"

static uint64_t window_of(ptx_space space)
{
    return run_address_of(space == PTX_SHARED  ? RUN_SHARED_REGION
                          : space == PTX_LOCAL ? RUN_PRIVATE_REGION
                          : space == PTX_PARAM ? RUN_ARGUMENT_REGION
                                               : RUN_IMAGE_REGION);
}

/* What has to be added to a symbol's own value. */
static run_value base_of(const ptx_translation *self, const ptx_value *symbol)
{
    if (symbol->space == PTX_LOCAL && self->insn->routine != self->kernel->code->routines.items[0])
        return run_register(PTX_FRAME, 1);
    if (symbol->space == PTX_SHARED && ptx_blocks_in_cluster(self->kernel) > 1)
        return run_register(PTX_SHARED_BASE, 1);
    return RUN_NONE;
}

run_value ptx_address_of_symbol(ptx_translation *self, const ptx_value *symbol)
{
    run_value base = base_of(self, symbol);
    return base.words ? APPLY(self->builder, add_32, base, run_constant(symbol->value))
                      : run_constant(symbol->value +
                                     (symbol->space == PTX_PARAM ? window_of(PTX_PARAM) : 0));
}

static bool is_offset(ptx_space space)
{
    return space == PTX_SHARED || space == PTX_LOCAL;
}

static ptx_address address_of_symbol(ptx_translation *self, const ptx_value *symbol,
                                     ptx_space space)
{
    bool matches =
        !space || space == symbol->space || (space == PTX_PARAM && symbol->space == PTX_LOCAL);
    if (!matches)
        ptx_malformed(self, symbol, "%s is not in the state space that this instruction names",
                      symbol->written->name);
    if (!is_offset(symbol->space))
        return (ptx_address){PTX_GLOBAL, RUN_NONE, ptx_address_of_symbol(self, symbol).constant};
    run_value base = base_of(self, symbol);
    return (ptx_address){symbol->space, base.words ? run_rows(self->builder, base, 1) : base,
                         symbol->value};
}

ptx_address ptx_read_address(ptx_translation *self, const ptx_value *operand, ptx_space space)
{
    const ptx_value *base =
        operand->kind == PTX_IS_ADDRESS && operand->count ? operand->parts : NULL;
    ptx_address address = {!space || is_offset(space) ? space : PTX_GLOBAL, RUN_NONE,
                           base ? base->value : 0};
    if (base && base->kind == PTX_IS_SYMBOL)
        return address_of_symbol(self, base, space);
    if (base && base->kind == PTX_IS_REGISTER && base->bits >= 16 && base->bits <= 64)
        address.value = run_register(
            ptx_rows_of(base).reg, is_offset(space) || space == PTX_PARAM ? 1 : ptx_rows_in(base));
    else if (!base || base->kind != PTX_IS_NUMBER)
        ptx_malformed(self, operand, "an address such as [%%rd1+4] is wanted here");
    address.offset += space == PTX_PARAM ? window_of(PTX_PARAM) : 0;
    return address;
}

run_value ptx_whole_address(ptx_translation *self, ptx_address address)
{
    run_builder *builder = self->builder;
    run_value value = address.value, offset = run_constant(address.offset);
    if (!value.words)
        return is_offset(address.space) ? run_word(offset, 0) : offset;
    if (is_offset(address.space))
        return address.offset ? APPLY(builder, add_32, value, offset) : value;
    value = value.words == 1 ? APPLY(builder, join, value, run_constant(0)) : value;
    return address.offset ? APPLY(builder, add_64, value, offset) : value;
}

static run_value convert(ptx_translation *self, run_value address, ptx_space space)
{
    if (space == PTX_GLOBAL)
        return address;
    uint64_t window = HAS(self, "to") && is_offset(space) ? 0 : window_of(space);
    return APPLY(self->builder, join, run_word(address, 0), run_constant(window >> 32));
}

static run_value is_in_window(run_builder *builder, run_value address, ptx_space space)
{
    return APPLY(builder, eq_u32, run_word(address, 1), run_constant(window_of(space) >> 32));
}

static run_value is_in_space(ptx_translation *self, run_value address, ptx_space space)
{
    run_builder *builder = self->builder;
    run_value is_constant =
        APPLY(builder, lt_u64, address, run_constant(self->kernel->code->first_writable));
    if (space == PTX_CONST)
        return is_constant;
    if (space == PTX_SHARED && !HAS(self, "shared::cluster")) {
        run_value apart =
            APPLY(builder, xor_32, run_word(address, 0), run_register(PTX_SHARED_BASE, 1));
        return APPLY(builder, and_32, is_in_window(builder, address, space),
                     APPLY(builder, lt_u32, apart, run_constant(RUN_BLOCK_STRIDE)));
    }
    if (space != PTX_GLOBAL)
        return is_in_window(builder, address, space);
    run_value is_other = APPLY(builder, or_32, is_in_window(builder, address, PTX_SHARED),
                               is_in_window(builder, address, PTX_LOCAL));
    return APPLY(builder, is_zero_32, APPLY(builder, or_32, is_other, is_constant));
}

void ptx_run_address_space(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_insn *insn = self->insn;
    ptx_space space = self->opcode->spaces[0];
    uint32_t count = 2 + ptx_is(insn, "mapa");
    if (!ptx_allow_words(self, "to") || !ptx_expect_operands(self, count, count))
        return;
    const ptx_type *type = ptx_is(insn, "isspacep") ? PTX_TYPE(u64) : ptx_type_at(self, 0);
    run_value address = ptx_read(self, &insn->operands[1], type), low = run_word(address, 0);
    if (ptx_is(insn, "isspacep")) {
        ptx_write(self, insn->operands, is_in_space(self, address, space), PTX_TYPE(pred));
    } else if (ptx_is(insn, "getctarank")) {
        ptx_write(self, insn->operands,
                  APPLY(builder, div_u32, low, run_constant(RUN_BLOCK_STRIDE)), PTX_TYPE(u32));
    } else if (ptx_is(insn, "mapa")) {
        low = APPLY(builder, mad_32, READ(self, 2, u32), run_constant(RUN_BLOCK_STRIDE),
                    APPLY(builder, and_32, low, run_constant(RUN_BLOCK_STRIDE - 1)));
        ptx_write(self, insn->operands,
                  type->bits == 64 ? APPLY(builder, join, low, run_word(address, 1)) : low, type);
    } else if (!space) {
        ptx_malformed(self, NULL, "cvta needs a state space");
    } else {
        ptx_write(self, insn->operands, convert(self, address, space), type);
    }
}
