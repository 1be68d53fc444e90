/*
 * State spaces. Shared and local addresses are offsets, and have a window among the generic ones.
 * Global, constant and kernel parameter addresses are generic as they are.
 */
#include "isa/nvidia/ptx/run/tags.h"

static uint64_t window_of(const ptx_translation *self, ptx_space space)
{
    switch (space) {
    case PTX_SHARED:
        return run_address_of(RUN_SHARED_REGION);
    case PTX_LOCAL:
        return run_address_of(RUN_PRIVATE_REGION);
    case PTX_PARAM:
        return run_address_of(RUN_ARGUMENT_REGION);
    default:
        return self->kernel->machine.run.image_address;
    }
}

/* What has to be added to a symbol's own value. */
static run_value base_of(const ptx_translation *self, const ptx_value *symbol)
{
    if (symbol->space == PTX_LOCAL && self->insn->routine != self->kernel->code->routines.items[0])
        return run_register(PTX_FRAME, 1);
    if (symbol->space == PTX_SHARED && nv_blocks_in_cluster(&self->kernel->machine) > 1)
        return run_register(NV_SHARED_BASE, 1);
    return RUN_NONE;
}

static bool is_offset(ptx_space space)
{
    return space == PTX_SHARED || space == PTX_LOCAL;
}

/* The index of table[%r1], in bytes. */
static run_value scaled_index(ptx_translation *self, const ptx_value *symbol)
{
    run_builder *builder = self->builder;
    const ptx_value *index = symbol->index;
    run_value stride = run_constant(symbol->stride),
              number = ptx_read(self, index, index->bits == 64 ? PTX_TYPE(b64) : PTX_TYPE(b32));
    if (is_offset(symbol->space))
        return APPLY(builder, mul_32, run_word(number, 0), stride);
    if (index->bits == 64)
        return APPLY(builder, mul_64, number, stride);
    return run_apply(builder, index->type->class == PTX_SIGNED ? LANE_wide_i32 : LANE_wide_u32,
                     number, stride, RUN_NONE);
}

/* Constant and parameter addresses count as global ones. */
static nv_space machine_space_of(ptx_space space)
{
    switch (space) {
    case PTX_GENERIC:
        return NV_GENERIC;
    case PTX_SHARED:
        return NV_SHARED;
    case PTX_LOCAL:
        return NV_LOCAL;
    default:
        return NV_GLOBAL;
    }
}

static nv_address place_of(ptx_translation *self, const ptx_value *symbol)
{
    run_builder *builder = self->builder;
    run_value base = base_of(self, symbol);
    ptx_use(self, symbol, PTX_PART_VALUE);
    if (symbol->index) {
        run_value index = scaled_index(self, symbol);
        base = base.words ? APPLY(builder, add_32, base, index) : index;
    }

    nv_address place = {
        .space = NV_GLOBAL, .offset = symbol->value, .within = ptx_bounds_of(self, symbol)};
    if (is_offset(symbol->space))
        place.space = machine_space_of(symbol->space);
    else
        place.offset += window_of(self, symbol->space);
    if (base.words)
        place.value = run_rows(builder, base, is_offset(symbol->space) ? 1 : 2);
    return place;
}

run_value ptx_address_of_symbol(ptx_translation *self, const ptx_value *symbol)
{
    return nv_address_value(self->builder, place_of(self, symbol));
}

static void check_space(ptx_translation *self, const ptx_value *symbol, ptx_space space)
{
    if (space && space != symbol->space && (space != PTX_PARAM || symbol->space != PTX_LOCAL))
        ptx_malformed(self, symbol, "%s is not in the state space that this instruction names",
                      symbol->written->name);
}

nv_address ptx_read_address(ptx_translation *self, const ptx_value *operand, ptx_space space)
{
    const ptx_value *base = operand->kind == PTX_IS_ADDRESS ? operand->parts : operand;
    if (base->kind == PTX_IS_SYMBOL) {
        check_space(self, base, space);
        return place_of(self, base);
    }

    nv_address address = {.space = machine_space_of(space),
                          .offset = base->value,
                          .within = ptx_bounds_of(self, base)};
    unsigned words = is_offset(space) || space == PTX_PARAM ? 1 : ptx_rows_in(base);
    ptx_use(self, base, PTX_PART_VALUE | PTX_PART_OFFSET);
    if (base->kind == PTX_IS_REGISTER)
        address.value = run_register(ptx_rows_of(base).reg, words);
    else if (base->kind == PTX_IS_SPECIAL)
        address.value = run_rows(self->builder, run_word(ptx_special(self, base), 0), 1);
    /* What lies above a narrow register's bits is undefined. */
    if (base->kind == PTX_IS_REGISTER && base->bits == 16)
        address.value = APPLY(self->builder, low_u16, address.value);
    /* Outside shared and local memory, 32 bits can only be the low half of a variable's address. */
    bool is_short = base->kind == PTX_IS_REGISTER && words == 1 && !is_offset(space);
    if (space == PTX_PARAM || is_short)
        address.offset += window_of(self, space);
    return address;
}

run_value ptx_read_address_value(ptx_translation *self, uint32_t index, ptx_space space)
{
    return nv_address_value(self->builder,
                            ptx_read_address(self, ptx_operand_at(self, index), space));
}

run_value ptx_read_shared_address(ptx_translation *self, uint32_t index)
{
    return run_word(ptx_read_address_value(self, index, PTX_SHARED), 0);
}

static run_value convert(ptx_translation *self, run_value address, ptx_space space)
{
    bool is_to_space = HAS(self, "to");
    if (space == PTX_GLOBAL)
        return address;
    uint64_t window = is_to_space && is_offset(space) ? 0 : window_of(self, space);
    return APPLY(self->builder, join, run_word(address, 0), run_constant(window >> 32));
}

static run_value is_in_window(ptx_translation *self, run_value address, ptx_space space)
{
    return APPLY(self->builder, eq_u32, run_word(address, 1),
                 run_constant(window_of(self, space) >> 32));
}

static run_value is_in_space(ptx_translation *self, run_value address, ptx_space space)
{
    run_builder *builder = self->builder;
    uint32_t constants_end = self->kernel->code->program->image.first_writable;
    run_value is_constant =
        APPLY(builder, and_32, is_in_window(self, address, PTX_CONST),
              APPLY(builder, lt_u32, run_word(address, 0), run_constant(constants_end)));
    if (space == PTX_CONST)
        return is_constant;
    if (space == PTX_SHARED && !HAS(self, "shared::cluster")) {
        run_value apart =
            APPLY(builder, xor_32, run_word(address, 0), run_register(NV_SHARED_BASE, 1));
        return APPLY(builder, and_32, is_in_window(self, address, space),
                     APPLY(builder, lt_u32, apart, run_constant(RUN_BLOCK_STRIDE)));
    }
    if (space != PTX_GLOBAL)
        return is_in_window(self, address, space);
    run_value is_other = APPLY(builder, or_32, is_in_window(self, address, PTX_SHARED),
                               is_in_window(self, address, PTX_LOCAL));
    return APPLY(builder, is_zero_32, APPLY(builder, or_32, is_other, is_constant));
}

void ptx_run_address_space(ptx_translation *self)
{
    run_builder *builder = self->builder;
    const ptx_insn *insn = self->insn;
    ptx_space space = ptx_space_at(self, 0);
    if (insn->operands[1].kind == PTX_IS_SYMBOL && !HAS(self, "to"))
        check_space(self, &insn->operands[1], space);
    const ptx_type *type = ptx_is(insn, "isspacep") ? PTX_TYPE(u64) : ptx_type_at(self, 0);
    run_value address = ptx_read(self, &insn->operands[1], type), low = run_word(address, 0);
    if (ptx_is(insn, "isspacep")) {
        ptx_write(self, insn->operands, is_in_space(self, address, space), PTX_TYPE(pred));
    } else if (ptx_is(insn, "getctarank")) {
        ptx_write(self, insn->operands,
                  APPLY(builder, div_u32, low, run_constant(RUN_BLOCK_STRIDE)), PTX_TYPE(u32));
    } else if (ptx_is(insn, "mapa")) {
        /* A rank out of range is a fault only once the address is used, so it must not wrap. */
        run_value rank = APPLY(builder, min_u32, READ(self, 2, u32), run_constant(NV_LAST_RANK));
        low = APPLY(builder, mad_32, rank, run_constant(RUN_BLOCK_STRIDE),
                    APPLY(builder, and_32, low, run_constant(RUN_BLOCK_STRIDE - 1)));
        ptx_write(self, insn->operands,
                  type->bits == 64 ? APPLY(builder, join, low, run_word(address, 1)) : low, type);
    } else {
        ptx_write(self, insn->operands, convert(self, address, space), type);
    }
}
