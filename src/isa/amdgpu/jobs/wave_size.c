/*
 * The hardware takes the wave size from the descriptor, and the metadata repeats it. The code shows
 * which it was written for in how it writes EXEC, and source also in spelling vcc or vcc_lo.
 */
#include "isa/amdgpu/jobs/settings.h"

#include "diag/causes.h"

#include <inttypes.h>

/* The first instruction of each kind, or NULL. */
typedef struct {
    const ir_insn *saves_low;   /* as s_and_saveexec_b32 does, which wave64 code has no use for */
    const ir_insn *writes_low;  /* and not the high half */
    const ir_insn *writes_high; /* alone or with the low half */
    const ir_insn *masks_both;  /* with a mask that is no constant */
    const ir_insn *vector_mask; /* the VALU writes or reads a lane mask */
} mask_uses;

static void keep_first(const ir_insn **first, const ir_insn *insn, bool applies)
{
    if (applies && (!*first || insn->address < (*first)->address))
        *first = insn;
}

static mask_uses find_mask_uses(const ir_function *function)
{
    mask_uses uses = {0};
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        if (insn->classes & C_VALU) {
            bool has_mask = insn->roles & (R_SELECT_MASK | R_CARRY_IN) ||
                            (insn->classes & C_WRITES_SGPR && !(insn->classes & C_READLANE));
            keep_first(&uses.vector_mask, insn, has_mask);
            continue;
        }

        const ir_operand *result = ir_result(insn);
        bool writes_low = ir_writer(insn, AMD_EXEC), writes_high = ir_writer(insn, AMD_EXEC + 1);
        if (!result || !(writes_low || writes_high))
            continue;
        /* An implicit EXEC has the kernel's width, so the named result tells the instruction's. */
        bool is_wide = result->count == 2;
        keep_first(&uses.saves_low, insn, !is_wide && insn->flags & IR_SAVES_LANES);
        keep_first(&uses.writes_low, insn, !is_wide && writes_low && !writes_high);
        keep_first(&uses.writes_high, insn, writes_high);
        keep_first(&uses.masks_both, insn,
                   is_wide && (insn->flags & IR_SAVES_LANES || !(insn->roles & IR_CONSTANT)));
    }
    return uses;
}

/* With kernels of both sizes in a file, nothing says whose lane masks the assembler refused. */
static bool is_spelled_for_other_size(const amd_input *loaded)
{
    const amd_program *program = &loaded->program;
    for (size_t i = 0; i < program->routines.count; i++) {
        const amd_routine *routine = &program->routines.items[i];
        if (routine->kind == IR_KERNEL && routine->mode.wave_size != loaded->refused_wave_size)
            return false;
    }
    return true;
}

/* Gives an instruction that shows the code to be for the other size, or NULL. */
static const ir_insn *other_size_in(const mask_uses *uses, const amd_input *loaded, unsigned size)
{
    if (size == 64 && uses->saves_low)
        return uses->saves_low;
    if (size == 64 && uses->writes_low && !uses->writes_high)
        return uses->writes_low;
    if (size == 32 && uses->masks_both && !uses->writes_low && !uses->saves_low)
        return uses->masks_both;
    return uses->vector_mask && is_spelled_for_other_size(loaded) ? uses->vector_mask : NULL;
}

static const char *advice_for(checker *check, const amd_input *loaded, const amd_routine *kernel)
{
    const char *setting = amd_setting_name(&kernel->descriptor, AMD_SETS_WAVE32);
    if (kernel->mode.wave_size == 64)
        return check_text(check, "for waves of 32, set %s to 1", setting);
    if (!loaded->source || kernel->descriptor.is_old)
        return check_text(check, "for waves of 64, set %s to 0", setting);
    return check_text(check,
                      "for waves of 64, set %s to 0. Left out, it is 1 unless the assembler is "
                      "given -mwavefrontsize64, which --wave-size 64 stands for",
                      setting);
}

/*
 * A wave of 32 ignores the upper half of a mask. MIOpen relies on that, in kernels whose metadata
 * confirms the size and that assemble for it.
 */
static ifl_severity severity_of_masks(const amd_input *loaded, const amd_routine *kernel)
{
    if (kernel->mode.wave_size == 64)
        return IFL_ERROR;
    bool is_confirmed = kernel->metadata && kernel->metadata->wave_size == 32;
    return is_confirmed && !is_spelled_for_other_size(loaded) ? IFL_NOTE : IFL_WARNING;
}

/* A size is set only if two of the code, the descriptor and the metadata agree on it. */
static code_edit edit_of(unsigned size, bool is_confirmed)
{
    if (is_confirmed)
        return edit_setting(EDIT_SETS_WAVE_SIZE, size);
    return edit_decline("the code's lane masks do not show whether the descriptor or the metadata "
                        "is right, so only the author knows the wave size");
}

static void report_masks(checker *check, const amd_input *loaded, const amd_routine *kernel,
                         const ir_insn *insn)
{
    bool is_wave64 = kernel->mode.wave_size == 64;
    unsigned other_size = is_wave64 ? 32 : 64;
    const char *effect =
        is_wave64 ? "the upper 32 lanes are left out of the mask" : "its upper half has no lanes";
    diagnostic *diag = check_report(
        check, RULE_WAVE_SIZE, severity_of_masks(loaded, kernel), insn, NULL,
        check_text(check, "written for waves of %u", other_size),
        check_text(check, "this has a lane mask of %u bits, but by %s a wave has %u lanes: %s",
                   other_size, amd_setting_name(&kernel->descriptor, AMD_SETS_WAVE32),
                   kernel->mode.wave_size, effect));
    diag->cause = cause_name(is_wave64 ? CAUSE_NARROW_MASKS : CAUSE_WIDE_MASKS);
    diag->fix = advice_for(check, loaded, kernel);
    diag->edit = edit_of(other_size, kernel->metadata && kernel->metadata->wave_size == other_size);
}

static void report_metadata(checker *check, const amd_input *loaded, const amd_routine *kernel,
                            bool is_descriptor_right)
{
    unsigned size = kernel->mode.wave_size;
    bool has_choice = amd_processor_has(kernel->mode.target.processor, FEATURE_WAVE32);
    const char *decider =
        has_choice ? amd_setting_name(&kernel->descriptor, AMD_SETS_WAVE32) : "the target";
    diagnostic *diag = amd_report_setting(check, RULE_WAVE_SIZE, IFL_WARNING,
                                          check_text(check,
                                                     "the metadata's .wavefront_size is %" PRIu64
                                                     ", but by %s a wave has %u lanes",
                                                     kernel->metadata->wave_size, decider, size));
    diag->cause = cause_name(CAUSE_WAVE_SIZE_IN_METADATA);
    diag->edit = edit_of(size, is_descriptor_right);
    diag->fix = check_text(check, "set .wavefront_size to %u", size);
    if (!is_descriptor_right)
        diag->fix = check_text(check, "%s; or, %s", diag->fix, advice_for(check, loaded, kernel));
}

void amd_check_wave_size(checker *check, const amd_input *loaded, const amd_routine *kernel)
{
    unsigned size = kernel->mode.wave_size;
    bool has_choice = amd_processor_has(kernel->mode.target.processor, FEATURE_WAVE32);
    mask_uses uses = {0};
    if (has_choice && !loaded->program.compiled)
        uses = find_mask_uses(check->function);
    const ir_insn *for_other_size = other_size_in(&uses, loaded, size);
    bool code_agrees = size == 64 ? uses.masks_both != NULL : uses.saves_low || uses.writes_low;
    if (for_other_size)
        report_masks(check, loaded, kernel, for_other_size);
    else if (kernel->metadata && kernel->metadata->wave_size && kernel->metadata->wave_size != size)
        report_metadata(check, loaded, kernel, !has_choice || code_agrees);
}
