/*
 * As in a file, every value is taken for an integer of 32 bits. That is enough to see that the
 * guards after setp.eq and setp.ne, or after setp and not, cover all cases between them.
 */
#include "isa/nvidia/ptx/inline/predicates.h"

enum { AND = 8, OR = 14, XOR = 6 };

typedef struct {
    const char *base;
    uint8_t op, detail, source_count;
    bool takes_any_type;
} operation;

/* A predicate is negated by a comparison with 0, which is the second source of "not". */
static const operation operations[] = {
    {.base = "setp", .op = IR_OP_COMPARE, .source_count = 2, .takes_any_type = true},
    {.base = "mov", .op = IR_OP_MOVE, .source_count = 1, .takes_any_type = true},
    {.base = "not", .op = IR_OP_COMPARE, .detail = IR_EQUAL, .source_count = 1},
    {.base = "and", .op = IR_OP_BITWISE, .detail = AND, .source_count = 2},
    {.base = "or", .op = IR_OP_BITWISE, .detail = OR, .source_count = 2},
    {.base = "xor", .op = IR_OP_BITWISE, .detail = XOR, .source_count = 2},
};

static const ir_operand zero = {.roles = IR_CONSTANT};

static const operation *operation_of(const ptx_statement *instruction)
{
    const ptx_opcode *opcode = &instruction->opcode;
    if (opcode->type_count != 1)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const operation *row = &operations[i];
        if (g_str_equal(opcode->base, row->base) &&
            instruction->operands.count == row->source_count + 1U &&
            (row->takes_any_type || opcode->types[0]->class == PTX_PREDICATE))
            return row;
    }
    return NULL;
}

/* A float becomes an integer that compares in the same order. */
static uint32_t model_of(const ptx_operand *number)
{
    if (number->kind == PTX_INTEGER)
        return (uint32_t)number->value;
    uint32_t top = (uint32_t)(number->kind == PTX_SINGLE ? number->value : number->value >> 32);
    return top >> 31 ? -(top & INT32_MAX) : top;
}

/* Returns false for anything but a plain register or a number. */
static bool lower_operand(const asm_code *code, const ptx_operand *written, uint8_t access,
                          ir_operand *operand)
{
    const asm_step *step = &code->steps.items[code->steps.count - 1];
    if (written->kind <= PTX_SINGLE && access == IR_READ) {
        *operand = (ir_operand){.reg = model_of(written), .roles = IR_CONSTANT};
        return true;
    }
    if (written->kind != PTX_NAME || written->selector || written->inverted || written->negated ||
        written->has_offset)
        return false;

    ASM_EACH_USE (use, code, step) {
        *operand = asm_virtual_operand(use->operand, access);
        if (use->span.start == written->span.start)
            return true;
    }
    ASM_EACH_LOCAL (local, code, step) {
        *operand = asm_virtual_operand(local->reg, access);
        if (local->span.start == written->span.start)
            return true;
    }
    return false;
}

static ir_insn insn_of(uint8_t op, uint8_t detail, const ir_operand *operands, arena *memory)
{
    uint8_t count = op == IR_OP_MOVE ? 2 : 3;
    return (ir_insn){.op = op,
                     .detail = detail,
                     .operands = arena_copy(memory, operands, count * sizeof *operands),
                     .operand_count = count};
}

void ptx_asm_lower_predicate(asm_code *code, const ptx_statement *instruction, arena *memory)
{
    asm_step *step = &code->steps.items[code->steps.count - 1];
    const ptx_opcode *opcode = &instruction->opcode;
    const operation *row = operation_of(instruction);
    if (!row || step->effects)
        return;
    uint8_t detail = row->detail;
    if (row->op == IR_OP_COMPARE && !detail) {
        ptx_class class = opcode->types[0]->class;
        detail = ptx_outcomes_of(opcode);
        if (!detail || strchr(opcode->types[0]->name, 'x'))
            return;
        detail |= class == PTX_SIGNED || class == PTX_FLOAT ? IR_SIGNED : 0;
    }

    /* Of setp's p|q, the second is the opposite of the first. */
    const ptx_operand *written = instruction->operands.items;
    bool is_pair = written->kind == PTX_PAIR && written->count == 2;
    ir_operand operands[3] = {[2] = zero}, opposite[3] = {[2] = zero};
    bool is_plain = lower_operand(code, is_pair ? written->parts : written, IR_WRITE, operands);
    for (unsigned i = 1; i <= row->source_count; i++)
        is_plain = is_plain && lower_operand(code, &written[i], IR_READ, &operands[i]);
    if (!is_plain || (is_pair && !lower_operand(code, &written->parts[1], IR_WRITE, opposite)))
        return;
    opposite[1] = asm_virtual_operand(operands->reg, IR_READ);

    ir_insn *lowered = ARENA_ARRAY(memory, ir_insn, 1U + is_pair);
    lowered[0] = insn_of(row->op, detail, operands, memory);
    if (is_pair)
        lowered[1] = insn_of(IR_OP_COMPARE, IR_EQUAL, opposite, memory);
    step->lowered = lowered;
    step->lowered_count = 1 + is_pair;
}
