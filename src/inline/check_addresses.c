/* Whether each address is in the form that its instruction takes. */
#include "inline/diagnostic.h"
#include "inline/origin.h"

static asm_diagnostic *judge(asm_checker *self, const asm_code *code, const asm_step *step,
                             const asm_use *use, asm_origin origin)
{
    const asm_statement *statement = code->statement;
    bool takes_offset = use->purpose == ASM_SHARED_ADDRESS;
    bool is_pointer = origin.value == ASM_SOME_POINTER || origin.value == ASM_SHARED_POINTER;
    asm_diagnostic *diag = NULL;
    if (use->purpose == ASM_GLOBAL_ADDRESS) {
        if (origin.value != ASM_SHARED_POINTER && origin.value != ASM_SHARED_OFFSET)
            return NULL;
        diag = asm_report(self, statement, RULE_SHARED_AS_GLOBAL, ASM_ERROR,
                          "%s is an address in shared memory, but %s takes one in global memory "
                          "there",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "use .shared with __cvta_generic_to_shared(pointer), or a generic instruction "
                    "with the pointer";
    } else if (!takes_offset && origin.value == ASM_SHARED_OFFSET &&
               step->effects & EFFECT_TRUNCATES) {
        diag = asm_report(self, statement, RULE_SHARED_AS_GENERIC, ASM_PEDANTIC_NOTE,
                          "%s is an offset in shared memory, but %s names no state space: this "
                          "works only because ptxas uses the low half of the address as it is",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "add .shared to the instruction";
    } else if (!takes_offset && origin.value == ASM_SHARED_OFFSET) {
        diag = asm_report(self, statement, RULE_SHARED_AS_GENERIC, ASM_ERROR,
                          "%s is an offset in shared memory, but %s names no state space and takes "
                          "it for a generic address, which points elsewhere",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "add .shared to the instruction, or pass the pointer unconverted";
    } else if (takes_offset && code->dialect == ASM_AMDGPU && is_pointer && !origin.is_cast) {
        diag = asm_report(self, statement, RULE_GENERIC_AS_SHARED, ASM_ERROR,
                          "%s is a 64-bit flat pointer, but %s takes a 32-bit offset in LDS",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "cast it to a pointer with __attribute__((address_space(3)))";
    } else if (takes_offset && code->dialect == ASM_PTX && origin.value == ASM_SHARED_POINTER) {
        diag = asm_report(self, statement, RULE_GENERIC_AS_SHARED, ASM_WARNING,
                          "%s is a generic pointer, but %s takes an offset in shared memory: the "
                          "compiler does not convert it, so it may reach another place",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "pass __cvta_generic_to_shared(pointer)";
    }
    return diag;
}

void asm_check_addresses(asm_checker *self, const asm_code *code)
{
    const asm_statement *statement = code->statement;
    if (!(code->effects & (EFFECT_READS | EFFECT_WRITES)))
        return;
    bool *is_done = ARENA_ZEROED(self->scratch, bool, statement->operands.count);
    ASM_EACH_STEP (step, code) {
        ASM_EACH_USE (use, code, step) {
            const asm_operand *operand = &statement->operands.items[use->operand];
            /* After the template has written it, it is no longer what C++ gave. */
            is_done[use->operand] |= (use->access & ASM_WRITES) && !operand->is_read;
            if (is_done[use->operand] || operand->class != ASM_REGISTER ||
                use->purpose == ASM_VALUE || use->purpose == ASM_OTHER_ADDRESS)
                continue;
            is_done[use->operand] = true;
            asm_origin origin = asm_origin_of(self->file, statement, operand);
            asm_diagnostic *diag = judge(self, code, step, use, origin);
            /* A pointer that is cast to an offset is right only if it is to shared memory. */
            bool is_open = origin.value == ASM_SOME_POINTER && use->purpose == ASM_SHARED_ADDRESS;
            bool is_unknown =
                origin.value == ASM_UNKNOWN_VALUE && use->purpose != ASM_GLOBAL_ADDRESS;
            self->met_unknown_type |= !diag && (is_open || is_unknown);
            if (!diag)
                continue;
            asm_note_at(self, diag, asm_span_spot(code, use->span), "used as an address",
                        "it is used here");
            asm_note_at(self, diag, cxx_spot_of(origin.evidence, statement->file), "from here",
                        "it comes from here");
            return;
        }
        ASM_EACH_USE (use, code, step)
            is_done[use->operand] |= (use->access & ASM_WRITES) != 0;
    }
}
