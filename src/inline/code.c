#include "inline/code.h"

asm_step *asm_add_step(asm_code *self, const char *name, asm_span span, arena *memory)
{
    asm_step *step = LIST_ADD(memory, self->steps);
    *step = (asm_step){.name = arena_string(memory, name),
                       .span = span,
                       .target = ASM_NEVER,
                       .first_use = (uint32_t)self->uses.count,
                       .first_register = (uint32_t)self->registers.count};
    return step;
}

void asm_add_use(asm_code *self, int number, asm_use use, arena *memory)
{
    if (number < 0 || (size_t)number >= self->statement->operands.count)
        return;
    int tie = self->statement->operands.items[number].tie;
    use.operand = (uint16_t)(tie < 0 ? number : tie);
    *LIST_ADD(memory, self->uses) = use;
    self->steps.items[self->steps.count - 1].use_count++;
}

void asm_add_register(asm_code *self, asm_register used, arena *memory)
{
    *LIST_ADD(memory, self->registers) = used;
    self->steps.items[self->steps.count - 1].register_count++;
}

const asm_step *asm_step_with(const asm_code *self, uint32_t effects)
{
    ASM_EACH_STEP (step, self)
        if (step->effects & effects)
            return step;
    return NULL;
}
