/* Checks that each address is in the form that its instruction takes. */
#include "inline/dialect.h"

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
            asm_diagnostic *diag = code->dialect->judge_address(self, code, step, use, origin);
            /* A pointer that is cast to an offset is right only if it is to shared memory. */
            bool is_open = origin.value == ASM_SOME_POINTER && use->purpose == ASM_SHARED_ADDRESS;
            bool is_unknown =
                origin.value == ASM_UNKNOWN_VALUE && use->purpose != ASM_GLOBAL_ADDRESS;
            self->met_unknown_type |= !diag && (is_open || is_unknown);
            if (!diag)
                continue;

            asm_note_at(self, diag, asm_span_range(code, use->span), "used as an address",
                        "it is used here");
            asm_note_at(self, diag, cxx_source_range_of(origin.evidence, statement->file),
                        "from here", "it comes from here");
            return;
        }
        ASM_EACH_USE (use, code, step)
            is_done[use->operand] |= (use->access & ASM_WRITES) != 0;
    }
}
