/* What arithmetic does to the variable that an address is derived from. */
#include "isa/nvidia/ptx/provenance.h"

enum { FIRST = 1, SECOND = 2, THIRD = 4, ALL = FIRST | SECOND | THIRD };

/* A matrix descriptor holds a shared address in units of 16 bytes. */
enum { DESCRIPTOR_SHIFT = 4 };

/* The result of any other instruction is no address. */
static const struct {
    const char *bases;
    uint8_t operation, source_count, scrambled;
} kinds[] = {
    {"mov|cvta|cvt|mapa", PTX_TAG_SUM, 1},
    {"add|or|xor", PTX_TAG_SUM, 2},
    {"sub", PTX_TAG_DIFFERENCE, 2},
    {"and", PTX_TAG_MASK, 2},
    {"selp", PTX_TAG_CHOICE, 3},
    {"mad|mad24", PTX_TAG_SUM, 3, FIRST | SECOND},
    {"shr|bfe|shl|not|neg|abs|shfl", PTX_TAG_SUM, 1, ALL},
    {"mul|mul24|div|min|max|addc|subc|slct|bfi|prmt|shf", PTX_TAG_SUM, 2, ALL},
    {"lop3|madc", PTX_TAG_SUM, 3, ALL},
};

static bool is_number(const ptx_value *value, uint64_t number)
{
    return value->kind == PTX_IS_NUMBER && value->value == number;
}

static bool is_of_floats(const ptx_opcode *opcode)
{
    for (unsigned i = 0; i < opcode->type_count; i++)
        if (opcode->types[i]->class == PTX_FLOAT || opcode->types[i]->class == PTX_PREDICATE)
            return true;
    return false;
}

ptx_tag_rule ptx_tag_rule_for(const ptx_insn *insn, const ptx_value *result)
{
    const ptx_opcode *opcode = &insn->statement->opcode;
    const ptx_value *operands = insn->operands;
    ptx_tag_rule rule = {.operation = PTX_TAG_NUMBER, .subject = result};

    /* Where a value is split or packed, its tag goes with the lowest part. */
    bool is_lowest = result == (operands->kind == PTX_IS_VECTOR ? operands->parts : operands);
    if (!is_lowest || is_of_floats(opcode))
        return rule;

    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const char *base = kinds[kind].bases;
        while (*base && !ptx_is_choice(opcode->base, base))
            base = ptx_next_choice(base);
        if (!*base || insn->operand_count <= kinds[kind].source_count)
            continue;

        rule.operation = kinds[kind].operation;
        rule.scrambled = kinds[kind].scrambled;
        for (unsigned i = 0; i < kinds[kind].source_count; i++) {
            const ptx_value *source = &operands[i + 1];
            rule.sources[i] =
                source->kind == PTX_IS_VECTOR && source->count ? source->parts : source;
        }
        break;
    }

    if ((ptx_is(insn, "shr") || ptx_is(insn, "bfe")) && insn->operand_count > 2 &&
        is_number(&operands[2], DESCRIPTOR_SHIFT))
        rule.scrambled = 0;
    return rule;
}
