/* Reads and writes operands. The hardware waits for a load itself, so its result lands at once. */
#include "isa/nvidia/tesla/run/translate.h"

static run_value row(uint32_t first, uint32_t number)
{
    return run_register(first + number, 1);
}

/* Registers past the kernel's allocation read as zero, and keep nothing. */
static bool is_allocated(const tesla_translation *self, uint32_t reg)
{
    uint32_t count = self->machine->kernel->facts.registers;
    return reg < (count ? MIN(count, TESLA_REGISTERS) : TESLA_REGISTERS);
}

static run_value read_register(const tesla_translation *self, uint32_t reg)
{
    return is_allocated(self, reg) ? row(TESLA_FIRST_ROW, reg) : run_constant(0);
}

static run_value word_of(run_value value, unsigned word)
{
    return value.is_constant || word < value.words ? run_word(value, word) : run_constant(0);
}

static run_value in_rows(tesla_translation *self, run_value value, unsigned words)
{
    if (!value.words || (!run_value_is_uniform(self->builder, value) && value.words >= words))
        return value;
    run_value rows = run_temporary(self->builder, words, false);
    for (unsigned word = 0; word < words; word++)
        run_assign(self->builder, run_word(rows, word), word_of(value, word),
                   self->builder->program->every_lane);
    return rows;
}

run_value tesla_address_of(tesla_translation *self, tesla_operand place)
{
    if (place.kind == TESLA_GLOBAL)
        return read_register(self, place.value);
    if (!place.index)
        return run_constant(place.value);
    run_value base = row(TESLA_FIRST_ADDRESS, place.index);
    return place.post_increments ? base : DO(low_u16, DO(add_32, base, run_constant(place.value)));
}

static run_reach *reach_of(tesla_kind space)
{
    switch (space) {
    case TESLA_SHARED:
        return run_reach_shared;
    case TESLA_LOCAL:
        return run_reach_private;
    case TESLA_GLOBAL:
        return tesla_reach_global;
    default:
        return run_reach_anywhere;
    }
}

run_value tesla_access(tesla_translation *self, tesla_operand place, run_operation operation,
                       run_value data, run_value more)
{
    unsigned words = tesla_words_in(place);
    run_value result =
        operation.kind == RUN_STORE ? RUN_NONE : run_temporary(self->builder, words, false);
    operation.bytes = tesla_types[place.type].bytes;
    operation.is_signed = tesla_types[place.type].is_signed && operation.bytes < 4;
    operation.is_global = place.kind == TESLA_GLOBAL || place.kind == TESLA_CONSTANT;
    if (place.kind == TESLA_CONSTANT)
        operation.ordering.semantics = RUN_READ_ONLY;

    run_transfer transfer = {
        .operation = operation,
        .reach = reach_of(place.kind),
        .stands_alone = true,
        .offsets = {place.kind == TESLA_CONSTANT
                        ? run_address_of(TESLA_FIRST_BANK_REGION + place.bank)
                        : 0},
        .data = {in_rows(self, data, words).reg, in_rows(self, more, words).reg},
        .result = result.reg,
        .result_count = result.words,
        .result_bits = UINT32_MAX};
    run_set_address(self->builder, &transfer,
                    run_rows(self->builder, tesla_address_of(self, place), 1), RUN_NONE);
    run_add_transfer(self->builder, &transfer, sizeof transfer, self->mask);

    if (place.post_increments)
        tesla_write(self, tesla_word_operand(TESLA_ADDRESS, place.index),
                    DO(add_32, row(TESLA_FIRST_ADDRESS, place.index), run_constant(place.value)));
    return result;
}

static run_value widened(tesla_translation *self, run_value value, tesla_type type)
{
    bool is_signed = tesla_types[type].is_signed;
    if (tesla_types[type].bytes == 2)
        return is_signed ? DO(low_i16, value) : DO(low_u16, value);
    if (tesla_types[type].bytes != 1)
        return value;
    value = DO(low_u16, value);
    return is_signed ? DO(signed_bits, value, run_constant(8))
                     : DO(and_32, value, run_constant(UINT8_MAX));
}

static run_value read_registers(tesla_translation *self, tesla_operand operand)
{
    unsigned words = tesla_words_in(operand);
    if (words == 1)
        return widened(self, read_register(self, operand.value), operand.type);
    run_value rows = run_temporary(self->builder, words, false);
    for (unsigned word = 0; word < words; word++)
        run_assign(self->builder, run_word(rows, word), read_register(self, operand.value + word),
                   self->builder->program->every_lane);
    return rows;
}

run_value tesla_read(tesla_translation *self, tesla_operand operand)
{
    run_value full = read_register(self, operand.value / 2);
    switch (operand.kind) {
    case TESLA_REGISTER:
        return read_registers(self, operand);
    case TESLA_HALF:
        return widened(self, operand.value % 2 ? DO(high_u16, full) : full, operand.type);
    case TESLA_IMMEDIATE:
        return widened(self, run_constant(operand.value), operand.type);
    case TESLA_ADDRESS:
        return row(TESLA_FIRST_ADDRESS, operand.value);
    case TESLA_FLAGS:
        return row(TESLA_FIRST_FLAGS, operand.value);
    case TESLA_SPECIAL:
        return tesla_read_special(self, operand.value);
    case TESLA_ABSENT:
        return run_constant(0);
    default:
        return tesla_access(self, operand, (run_operation){RUN_LOAD}, RUN_NONE, RUN_NONE);
    }
}

static void write_register(tesla_translation *self, uint32_t reg, run_value value)
{
    if (is_allocated(self, reg))
        run_assign(self->builder, row(TESLA_FIRST_ROW, reg), value, self->mask);
}

void tesla_write(tesla_translation *self, tesla_operand operand, run_value value)
{
    run_value old = read_register(self, operand.value / 2);
    if (operand.kind == TESLA_HALF)
        write_register(self, operand.value / 2,
                       operand.value % 2 ? DO(pack, old, value) : DO(keep_high, value, old));
    else if (operand.kind == TESLA_ADDRESS && operand.value)
        run_assign(self->builder, row(TESLA_FIRST_ADDRESS, operand.value), DO(low_u16, value),
                   self->mask);
    else if (operand.kind == TESLA_FLAGS)
        run_assign(self->builder, row(TESLA_FIRST_FLAGS, operand.value),
                   DO(and_32, value, run_constant(15)), self->mask);
    else if (operand.kind >= TESLA_SHARED)
        tesla_access(self, operand, (run_operation){RUN_STORE}, value, RUN_NONE);
    else if (operand.kind == TESLA_REGISTER && value.words == 2 && tesla_words_in(operand) == 2 &&
             is_allocated(self, operand.value + 1))
        run_assign(self->builder, run_register(TESLA_FIRST_ROW + operand.value, 2), value,
                   self->mask);
    else if (operand.kind == TESLA_REGISTER)
        for (unsigned word = 0; word < tesla_words_in(operand); word++)
            write_register(self, operand.value + word, word_of(value, word));
}
