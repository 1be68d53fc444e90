/* Judges the conflicts of expert scheduling mode, and puts them into words. */
#include "diag/causes.h"
#include "isa/amdgpu/hazards/expert.h"

static cause_id cause_of(const expert_conflict *conflict)
{
    const expert_access *earlier = &conflict->earlier;
    if (earlier->pipes & MEMORY_PIPES)
        return conflict->is_same_pipe ? CAUSE_EXPERT_SAME_PIPE : CAUSE_EXPERT_MEMORY_SOURCE;
    if (earlier->younger >= VA_VDST_NO_WAIT)
        return CAUSE_EXPERT_DISTANT;
    if (!earlier->is_write)
        return CAUSE_EXPERT_ALU_SOURCE;
    return conflict->operand->access & IR_WRITE ? CAUSE_EXPERT_RESULT_OVERWRITTEN
                                                : CAUSE_EXPERT_RESULT_READ;
}

/*
 * LLVM 22 does not wait for the VALU's reads, and takes a wait on any memory counter to stand for
 * one on vm_vsrc. Its main branch has mended both, but builds from before that call themselves 23
 * too.
 */
static bool is_compilers_habit(const ir_entry *entry, const expert_conflict *conflict)
{
    enum { FIRST_SURELY_MENDED = 24 };
    if (!entry->compiled || entry->llvm_version >= FIRST_SURELY_MENDED)
        return false;
    const expert_access *earlier = &conflict->earlier;
    return earlier->pipes & ALU_PIPES ? !earlier->is_write : conflict->follows_memory_wait;
}

ifl_severity expert_severity(const checker *check, const expert_conflict *conflict)
{
    if (is_compilers_habit(check->function->entry, conflict))
        return IFL_NOTE;
    switch (cause_of(conflict)) {
    case CAUSE_EXPERT_SAME_PIPE:
    case CAUSE_EXPERT_DISTANT:
        return check_severity_for(check, IR_FOR_COMPILED);
    case CAUSE_EXPERT_ALU_SOURCE:
        return IFL_WARNING;
    default:
        return IFL_ERROR;
    }
}

bool expert_is_always_shown(const expert_conflict *conflict)
{
    cause_id cause = cause_of(conflict);
    return cause == CAUSE_EXPERT_ALU_SOURCE || cause == CAUSE_EXPERT_MEMORY_SOURCE;
}

static const char *spell_wait(checker *check, expert_wait wait)
{
    const char *alu = "", *memory = "";
    if (wait.va_vdst != VA_VDST_NO_WAIT)
        alu = check_text(check, " depctr_va_vdst(%u)", wait.va_vdst);
    if (wait.vm_vsrc != VM_VSRC_NO_WAIT)
        memory = check_text(check, " depctr_vm_vsrc(%u)", wait.vm_vsrc);
    return check_text(check, "s_wait_alu%s%s", alu, memory);
}

static const ir_operand *operand_of(const expert_access *access)
{
    IR_EACH_OPERAND (operand, access->insn) {
        if (ir_covers(operand, access->reg) &&
            operand->access & (access->is_write ? IR_WRITE : IR_READ))
            return operand;
    }
    return NULL;
}

void expert_report(checker *check, const expert_conflict *conflict, expert_wait needed)
{
    const expert_access *earlier = &conflict->earlier;
    const ir_operand *earlier_operand = operand_of(earlier);
    const char *unit = earlier->pipes & ALU_PIPES ? "the VALU" : "a memory instruction";
    const char *deed = conflict->operand->access & IR_WRITE ? "overwritten" : "read";
    const char *earlier_deed = earlier->is_write ? "written" : "read";
    const char *message = check_text(
        check, "in expert scheduling mode, %s can be %s before %s has %s it",
        check_overlap_text(check, conflict->operand, earlier_operand->reg, earlier_operand->count),
        deed, unit, earlier_deed);

    diagnostic *diag =
        check_report(check, RULE_EXPERT_MODE, expert_severity(check, conflict), conflict->insn,
                     conflict->operand, check_text(check, "%s here", deed), message);
    check_note(diag, earlier->insn, earlier_operand, check_text(check, "%s here", earlier_deed),
               check_text(check, "in this mode the hardware does not wait for this %s",
                          check_mnemonic(check, earlier->insn)));
    diag->cause = cause_name(cause_of(conflict));
    diag->distance = earlier->distance;
    diag->for_everyone = expert_is_always_shown(conflict);
    diag->fix = "wait before this instruction";
    diag->fix_code = spell_wait(check, needed);
    diag->edit = edit_insert(earlier->insn->address, conflict->insn->address, diag->fix_code);
}

void expert_report_left_on(checker *check, const ir_insn *insn)
{
    diagnostic *diag =
        check_report(check, RULE_EXPERT_MODE, IFL_WARNING, insn, NULL, "control leaves here",
                     "expert scheduling mode is still on, but by the calling convention the other "
                     "function relies on the hardware's checks");
    diag->cause = cause_name(CAUSE_EXPERT_LEFT_ON);
    diag->fix = "turn the mode off before this instruction";
    diag->fix_code = "s_setreg_imm32_b32 hwreg(26, 0, 2), 0";
    diag->edit = edit_insert(EDIT_NO_ADDRESS, insn->address, diag->fix_code);
}

void expert_report_pending(checker *check, const ir_insn *insn, const expert_access *access)
{
    ifl_severity severity = check_severity_for(check, IR_FOR_COMPILED);
    if (severity == IFL_NOTE && !check->pedantic)
        return;
    const char *deed = access->is_write ? "written" : "read";
    diagnostic *diag = check_report(
        check, RULE_EXPERT_MODE, severity, insn, NULL, "returns here",
        check_text(check,
                   "this can return before %s has been %s, and a caller in expert scheduling mode "
                   "does not wait for that",
                   check_registers_text(check, access->reg, 1), deed));
    check_note(diag, access->insn, operand_of(access), check_text(check, "%s here", deed),
               "no s_wait_alu covers this instruction");
    diag->cause = cause_name(CAUSE_EXPERT_PENDING_AT_RETURN);
    diag->distance = access->distance - 1U;
    diag->fix = "wait before this instruction";
    diag->fix_code = spell_wait(check, (expert_wait){0});
    diag->edit = edit_insert(access->insn->address, insn->address, diag->fix_code);
}
