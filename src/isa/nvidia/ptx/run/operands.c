/* Reads and writes operands, and says what is wrong with those that do not fit. */
#include "isa/nvidia/ptx/run/translate.h"

static const ptx_value sink = {PTX_IS_SINK};

bool ptx_expect_operands(ptx_translation *self, uint32_t least, uint32_t most)
{
    uint32_t count = self->insn->operand_count;
    if (count < least || count > most) {
        uint32_t wanted = CLAMP(count, least, most);
        const char *bound = "";
        if (least != most)
            bound = count < least ? "at least " : "at most ";
        const char *plural = wanted == 1 ? "" : "s";
        ptx_malformed(self, NULL, "%s takes %s%u operand%s, not %u", self->opcode->text, bound,
                      wanted, plural, count);
    }
    return !self->obstacle.insn;
}

const ptx_value *ptx_operand_at(ptx_translation *self, uint32_t index)
{
    if (index < self->insn->operand_count)
        return &self->insn->operands[index];
    ptx_expect_operands(self, index + 1, UINT32_MAX);
    return &sink;
}

const ptx_value *ptx_elements(ptx_translation *self, const ptx_value *vector, uint32_t count)
{
    bool is_vector = vector->kind == PTX_IS_VECTOR;
    if (count == (is_vector ? vector->count : 1))
        return is_vector ? vector->parts : vector;
    ptx_malformed(self, vector, "this operand needs %u element%s", count, count == 1 ? "" : "s");
    return NULL;
}

void ptx_split_pair(const ptx_value *pair, const ptx_value *halves[2])
{
    bool is_pair = pair->kind == PTX_IS_VECTOR && pair->count == 2;
    halves[0] = is_pair ? &pair->parts[0] : pair;
    halves[1] = is_pair ? &pair->parts[1] : &sink;
}

uint64_t ptx_immediate(ptx_translation *self, const ptx_value *value)
{
    ptx_use(self, value, PTX_PART_VALUE);
    if (value->kind == PTX_IS_NUMBER)
        return value->value;
    ptx_malformed(self, value, "this operand has to be a number");
    return 0;
}

/* The sizes of a matrix's registers are known only here. ptx_validate has seen to all others. */
static bool fits(ptx_translation *self, const ptx_value *reg, const ptx_type *type, bool is_loose)
{
    if (reg->bits == type->bits || (is_loose && reg->bits > type->bits))
        return true;
    ptx_malformed(self, reg, "%s has %u bits, and %u are wanted here", reg->written->name,
                  reg->bits, type->bits);
    return false;
}

static run_value resized(ptx_translation *self, run_value value, unsigned words, bool is_signed)
{
    if (value.is_constant || value.words == words)
        return value;
    if (value.words > words)
        return run_register(value.reg, words);
    return is_signed ? APPLY(self->builder, i64_of_i32, value)
                     : APPLY(self->builder, join, value, run_constant(0));
}

static run_value with_offset(ptx_translation *self, const ptx_value *reg, run_value value,
                             unsigned words)
{
    value = resized(self, value, words, false);
    if (!(reg->written_parts & PTX_PART_OFFSET))
        return value;
    ptx_use(self, reg, PTX_PART_OFFSET);
    return run_apply(self->builder, words == 2 ? LANE_add_64 : LANE_add_32, value,
                     run_constant(reg->value), RUN_NONE);
}

static run_value read_as(ptx_translation *self, const ptx_value *value, const ptx_type *type,
                         bool is_loose)
{
    unsigned words = ptx_words_in(type);
    if (value->kind == PTX_IS_VECTOR && value->count == 1)
        value = value->parts;
    ptx_use(self, value, PTX_PART_VALUE);
    switch (value->kind) {
    case PTX_IS_REGISTER:
        if (!fits(self, value, type, is_loose))
            break;
        if (!(value->written_parts & PTX_PART_INVERSION))
            return with_offset(self, value, ptx_rows_of(value), words);
        ptx_use(self, value, PTX_PART_INVERSION);
        return APPLY(self->builder, xor_32, ptx_rows_of(value), run_constant(1));
    case PTX_IS_NUMBER:
        return run_constant(ptx_number_as(value->written, type));
    case PTX_IS_SYMBOL:
        return resized(self, ptx_address_of_symbol(self, value), words, false);
    case PTX_IS_SPECIAL:
        return with_offset(self, value, ptx_special(self, value), words);
    case PTX_IS_FUNCTION:
        return run_constant(PTX_FUNCTION_BASE + value->value);
    default:
        ptx_malformed(self, value, "a register or a number is wanted here");
    }
    return run_constant(0);
}

run_value ptx_read(ptx_translation *self, const ptx_value *value, const ptx_type *type)
{
    return read_as(self, value, type, false);
}

run_value ptx_read_loosely(ptx_translation *self, const ptx_value *value, const ptx_type *type)
{
    return read_as(self, value, type, true);
}

static bool is_result_register(ptx_translation *self, const ptx_value *to, const ptx_type *type,
                               bool is_loose)
{
    if (to->kind == PTX_IS_REGISTER && to->bits <= 64)
        return fits(self, to, type, is_loose);
    ptx_malformed(self, to, "a register for the result is wanted here");
    return false;
}

void ptx_expect_result(ptx_translation *self, const ptx_value *to, const ptx_type *type)
{
    ptx_use(self, to, PTX_PART_VALUE);
    is_result_register(self, to, type, false);
}

static void write_as(ptx_translation *self, const ptx_value *to, run_value value,
                     const ptx_type *type, bool is_loose)
{
    if (to->kind == PTX_IS_VECTOR && to->count == 1)
        to = to->parts;
    ptx_use(self, to, PTX_PART_VALUE);
    if (to->kind != PTX_IS_SINK && is_result_register(self, to, type, is_loose))
        run_assign(self->builder, ptx_rows_of(to),
                   resized(self, value, ptx_rows_in(to), type->class == PTX_SIGNED), self->mask);
}

void ptx_write(ptx_translation *self, const ptx_value *to, run_value value, const ptx_type *type)
{
    write_as(self, to, value, type, false);
}

void ptx_write_loosely(ptx_translation *self, const ptx_value *to, run_value value,
                       const ptx_type *type)
{
    write_as(self, to, value, type, true);
}
