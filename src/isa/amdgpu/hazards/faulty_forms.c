/* Instructions that assemble, but that some processors get wrong wherever they stand. */
#include "isa/amdgpu/hazards/errata.h"
#include "isa/amdgpu/hazards/rows.h"
#include "isa/amdgpu/modes.h"

static diagnostic *report_form(checker *check, cause_id cause, ir_audience audience,
                               const ir_insn *insn, const ir_operand *operand, const char *message)
{
    diagnostic *diag = check_report(check, RULE_FAULTY_FORM, check_severity_for(check, audience),
                                    insn, operand, NULL, message);
    diag->cause = cause_name(cause);
    diag->edit = edit_decline("no added instruction helps, and fix does not choose other "
                              "registers or operands for one of yours");
    return diag;
}

static const ir_operand *vector_source_at(const ir_insn *insn, unsigned position)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->position == position && operand->roles & R_VECTOR_SOURCE)
            return operand;
    }
    return NULL;
}

/* gfx11.0 can forward a part of a 64-bit multiply-add's result to the same instruction's sources.
 */
static void check_wide_multiply(checker *check, const ir_insn *insn)
{
    enum { FIRST_FACTOR = 2, ADDEND = 4 };
    const ir_operand *result = ir_with_role(insn, R_VECTOR_RESULT);
    const ir_operand *addend = vector_source_at(insn, ADDEND);
    bool accumulates = addend && addend->reg == result->reg;

    const ir_operand *overlap = NULL;
    cause_id cause = CAUSE_MAD_OVERLAP_TOLERATED;
    for (unsigned position = FIRST_FACTOR; position < ADDEND; position++) {
        const ir_operand *factor = vector_source_at(insn, position);
        if (!factor || !ir_covers(result, factor->reg) || cause == CAUSE_MAD_OVERLAP)
            continue;
        overlap = factor;
        /* MIOpen multiplies the high half of the pair that it accumulates in. */
        if (!accumulates || factor->reg == result->reg)
            cause = CAUSE_MAD_OVERLAP;
    }
    /* LLVM itself lets an addend overlap where the half in question does not matter. */
    if (!overlap && addend && !accumulates && !check->function->entry->compiled &&
        ir_overlaps(addend, result->reg, result->count))
        overlap = addend;
    if (!overlap)
        return;

    const char *message = check_text(
        check,
        "%s is both a source and a part of the result, and on gfx11.0 %s can read its own output",
        check_overlap_text(check, overlap, result->reg, result->count),
        check_mnemonic(check, insn));
    ir_audience audience = cause == CAUSE_MAD_OVERLAP ? IR_WARNING_FOR_ALL : IR_FOR_PEDANTS;
    report_form(check, cause, audience, insn, overlap, message)->fix =
        "copy the source to a free register first, or put the result in other registers";
}

static void check_branch_offset(checker *check, const ir_code *code, const ir_insn *insn)
{
    enum { FAULTY_OFFSET = 0x3f };
    amd_insn decoded = amd_decode_again(check->function, code, insn);
    if (amd_get(&decoded, F_SIMM) == FAULTY_OFFSET)
        report_form(check, CAUSE_BRANCH_OFFSET, IR_WARNING_FOR_ALL, insn, NULL,
                    "on gfx10.1 a branch whose offset is 0x3f goes wrong")
            ->fix = "branch to a label, for which the assembler avoids this offset";
}

static void check_flat_offset(checker *check, const ir_code *code, const ir_insn *insn)
{
    amd_insn decoded = amd_decode_again(check->function, code, insn);
    if (amd_get(&decoded, F_OFFSET))
        report_form(check, CAUSE_FLAT_OFFSET, IR_WARNING_FOR_ALL, insn, NULL,
                    "on gfx10.1 the offset of a flat access must be 0")
            ->fix = "add the offset to the address, or use a global or scratch instruction";
}

static void report_prefetch(checker *check, const ir_insn *insn)
{
    report_form(check, CAUSE_INST_PREFETCH, IR_FOR_PEDANTS, insn, NULL,
                "on gfx10.1 a change to the instruction prefetch can hang the wave")
        ->fix = "leave this instruction out";
}

void amd_check_faulty_forms(checker *check, const ir_code *code)
{
    const ir_function *function = check->function;
    unsigned isa = ((const amd_machine *)check->machine)->isa;
    const bool *has = amd_isas[isa].has;
    if (!has[FEATURE_MAD_FORWARDING_BUG] && !has[FEATURE_BRANCH_OFFSET_BUG] &&
        !has[FEATURE_FLAT_OFFSET_BUG] && !has[FEATURE_PREFETCH_BUG])
        return;

    for (uint32_t i = 0; i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        amd_trait_set traits = insn->flow == IR_NEXT ? amd_rows[insn->opcode].traits : 0;
        bool is_generic_flat = (insn->classes & (C_VMEM | C_SEGMENT_VMEM)) == C_VMEM;
        if (has[FEATURE_MAD_FORWARDING_BUG] && traits & T_WIDE_MULTIPLY)
            check_wide_multiply(check, insn);
        else if (has[FEATURE_BRANCH_OFFSET_BUG] && insn->classes & C_BRANCH)
            check_branch_offset(check, code, insn);
        else if (has[FEATURE_FLAT_OFFSET_BUG] && is_generic_flat)
            check_flat_offset(check, code, insn);
        else if (has[FEATURE_PREFETCH_BUG] && traits & T_SETS_PREFETCH)
            report_prefetch(check, insn);
    }
}
