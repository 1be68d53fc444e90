/* Code that reads an unwritten register just past those that a wave starts with lacks a setting. */
#include "isa/amdgpu/jobs/settings.h"

/* A setting that is left out moves all later SGPRs down, by as many as this in all. */
enum { MOST_INITIAL_SGPRS = 20, AXES = 3 };

static const ir_operand *operand_at(const ir_function *function, const diagnostic_place *place)
{
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        IR_EACH_OPERAND (operand, insn) {
            if (insn->address == place->address && operand->position == place->position &&
                operand->access & IR_READ)
                return operand;
        }
    }
    return NULL;
}

static const char *sgpr_advice(checker *check, const amd_routine *kernel, const ir_operand *read)
{
    amd_initial_sgpr all[AMD_MOST_INITIAL_SETTINGS];
    size_t count = amd_initial_sgprs(&kernel->descriptor, kernel->mode.target.processor->isa, all);
    g_autoptr(GString) enabled = g_string_new(NULL), others = g_string_new(NULL);
    for (const amd_initial_sgpr *setting = all; setting < all + count; setting++) {
        if (setting->is_enabled)
            g_string_append_printf(enabled, "%s%s from %s", enabled->len ? ", " : "",
                                   check_registers_text(check, setting->first, setting->count),
                                   setting->name);
        else if (setting->is_usual)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", setting->name);
    }
    if (!others->len)
        return NULL;
    return check_text(check,
                      "give %s a value first, or enable it in the descriptor. A wave starts with "
                      "%s; these are off: %s",
                      check_registers_text(check, read->reg, read->count),
                      enabled->len ? enabled->str : "no SGPR", others->str);
}

static const char *vgpr_advice(checker *check, const amd_routine *kernel, uint32_t axis)
{
    if (amd_processor_has(kernel->mode.target.processor, FEATURE_PACKED_THREAD_IDS))
        return NULL;
    return check_text(check, "give v%u a value first; for the thread's %c id, set %s to %u", axis,
                      "xyz"[axis], amd_setting_name(&kernel->descriptor, AMD_SETS_THREAD_IDS),
                      axis);
}

/* A pair of which one half is unwritten counts as doubtful, but has no note that names a branch. */
static bool is_unwritten_from_start(const diagnostic *diag)
{
    bool names_branch =
        diag->note_count && diag->notes[diag->note_count - 1].position == IR_IMPLICIT;
    return diag->rule == rule_name(RULE_NEVER_WRITTEN) ||
           (diag->rule == rule_name(RULE_MAYBE_UNWRITTEN) && !names_branch);
}

void amd_advise_initial_registers(checker *check, const amd_routine *kernel)
{
    for (size_t i = 0; i < check->results->diagnostics.count; i++) {
        diagnostic *diag = &check->results->diagnostics.items[i];
        if (!is_unwritten_from_start(diag))
            continue;
        /* The first note, if there is one, is where the unwritten register is read. */
        const ir_operand *read =
            operand_at(check->function, diag->note_count ? diag->notes : &diag->at);
        const char *advice = NULL;
        if (read && read->reg < MOST_INITIAL_SGPRS)
            advice = sgpr_advice(check, kernel, read);
        else if (read && read->count == 1 && read->reg - AMD_V0 < AXES)
            advice = vgpr_advice(check, kernel, read->reg - AMD_V0);
        diag->fix = advice ? advice : diag->fix;
    }
}
