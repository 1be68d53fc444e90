/* Shared, global and generic addresses, where an instruction takes one for another. */
#include "isa/nvidia/ptx/inline/checks.h"

asm_diagnostic *ptx_asm_judge_address(asm_checker *self, const asm_code *code, const asm_step *step,
                                      const asm_use *use, asm_origin origin)
{
    const asm_statement *statement = code->statement;
    bool takes_offset = use->purpose == ASM_SHARED_ADDRESS;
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
    } else if (takes_offset && origin.value == ASM_SHARED_POINTER) {
        diag = asm_report(self, statement, RULE_GENERIC_AS_SHARED, ASM_WARNING,
                          "%s is a generic pointer, but %s takes an offset in shared memory: the "
                          "compiler does not convert it, so it may reach another place",
                          asm_operand_label(statement, use->operand, self->scratch), step->name);
        diag->fix = "pass __cvta_generic_to_shared(pointer)";
    }
    return diag;
}
