#include "inline/code.h"

asm_step *asm_add_step(asm_code *self, const char *name, asm_span span, arena *memory)
{
    asm_step *step = LIST_ADD(memory, self->steps);
    *step = (asm_step){.name = arena_string(memory, name),
                       .span = span,
                       .target = ASM_NEVER,
                       .first_local = (uint32_t)self->locals.count,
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

uint32_t asm_add_variable(asm_code *self, asm_variable added, arena *memory)
{
    *LIST_ADD(memory, self->variables) = added;
    return (uint32_t)(self->statement->operands.count + self->variables.count - 1);
}

const asm_step *asm_step_with(const asm_code *self, uint32_t effects)
{
    ASM_EACH_STEP (step, self)
        if (step->effects & effects)
            return step;
    return NULL;
}

bool asm_step_feeds(const asm_code *self, const asm_step *writer, const asm_step *reader)
{
    ASM_EACH_USE (written, self, writer) {
        if (!(written->access & ASM_WRITES))
            continue;
        ASM_EACH_USE (read, self, reader)
            if (read->access & ASM_READS && read->operand == written->operand)
                return true;
    }
    ASM_EACH_LOCAL (written, self, writer) {
        if (!(written->access & ASM_WRITES))
            continue;
        ASM_EACH_LOCAL (read, self, reader)
            if (read->access & ASM_READS && read->reg == written->reg)
                return true;
    }
    return false;
}

const asm_name *asm_declaration_of(const asm_code *self, const char *name)
{
    for (size_t i = 0; i < self->names.count; i++) {
        const asm_name *declared = &self->names.items[i];
        if (!g_str_has_prefix(name, declared->name))
            continue;
        const char *index = name + strlen(declared->name);
        bool is_in_range = declared->range && *index && !index[strspn(index, "0123456789")];
        if (is_in_range || (!declared->range && !*index))
            return declared;
    }
    return NULL;
}
