/* Puts a breach of the hazard table into words. */
#include "analysis/hazard.h"
#include "analysis/indexed.h"
#include "diag/causes.h"

#include <glib.h>

static cause_id cause_of(const hazard_breach *breach)
{
    if (breach->excuse == HAZARD_COVERED_BY_PASSES)
        return CAUSE_MFMA_BUSY;
    return breach->excuse == HAZARD_REPLACED ? CAUSE_REPLACED : breach->rule->cause;
}

/* Names the first run of the registers that link the pair. */
static const char *linking_registers(checker *check, const hazard_breach *breach)
{
    const ir_operand *first = breach->open.operand;
    uint32_t replaced = breach->excuse == HAZARD_REPLACED ? 0 : breach->open.replaced;
    if (!replaced)
        return check_overlap_text(check, breach->operand, first->reg, first->count);
    uint32_t start = MAX(first->reg, breach->operand->reg) - first->reg;
    while (start < first->count && replaced >> start & 1)
        start++;
    uint32_t end = start;
    while (end < first->count && !(replaced >> end & 1))
        end++;
    return check_overlap_text(check, breach->operand, first->reg + start, end - start);
}

/* What the count of wait states leaves out. */
static const char *qualification(checker *check, const hazard_breach *breach)
{
    if (breach->excuse == HAZARD_REPLACED)
        return "; the register has been replaced since, but the compiler would still wait";
    if (breach->excuse == HAZARD_COVERED_BY_PASSES)
        return "; it has enough only because each MFMA waits for the passes of the one before";
    if (breach->open.elapsed > breach->open.distance)
        return check_text(check, ", or %u as each MFMA waits for the passes of the one before",
                          breach->open.elapsed);
    return "";
}

static diagnostic *report_too_soon(checker *check, const hazard_breach *breach, const char *pair,
                                   unsigned wait_states)
{
    bool is_matrix = g_str_has_prefix(cause_name(cause_of(breach)), rule_name(RULE_MATRIX));
    unsigned missing = hazard_missing(breach);
    const char *label =
        check_text(check, "%s too soon", check_count_text(check, missing, "wait state"));
    const char *message = check_text(check, "%s: this needs %s and has %u%s", pair,
                                     check_count_text(check, breach->needed, "wait state"),
                                     breach->open.distance, qualification(check, breach));
    diagnostic *diag =
        check_report(check, is_matrix ? RULE_MATRIX : RULE_WAIT_STATES, breach->severity,
                     breach->insn, breach->operand, label, message);
    diag->fix = "add wait states, or move other instructions, before this one";
    diag->fix_code = check->machine->spell_wait_states(wait_states, &check->results->memory);
    diag->edit = edit_wait_states(breach->open.insn->address, breach->insn->address, wait_states);
    return diag;
}

unsigned hazard_wait_states(const hazard_breach *breaches, size_t count)
{
    unsigned most = 0;
    for (const hazard_breach *breach = breaches; breach < breaches + count; breach++)
        if (!breach->rule->remedy && breach->severity != IFL_NOTE)
            most = MAX(most, hazard_missing(breach));
    return most;
}

static diagnostic *report_breach(checker *check, const hazard_breach *breach, unsigned wait_states)
{
    const ir_hazard *rule = breach->rule;
    const open_hazard *open = &breach->open;
    const char *pair =
        open->operand ? check_text(check, "%s (%s)", rule->what, linking_registers(check, breach))
                      : rule->what;
    diagnostic *diag;
    if (rule->remedy) {
        diag = check_report(check, RULE_UNCLEARED, breach->severity, breach->insn, breach->operand,
                            "not cleared before this", pair);
        diag->fix = "clear the hazard before this instruction";
        diag->fix_code = rule->remedy;
        diag->edit = edit_insert(open->insn->address, breach->insn->address, rule->remedy);
    } else {
        diag = report_too_soon(check, breach, pair, wait_states);
    }
    diag->cause = cause_name(cause_of(breach));
    diag->distance = open->instructions + 1U;
    check_note(diag, open->insn, open->operand, "the hazard starts here",
               check_text(check, "the hardware does not hold back what follows this %s",
                          check_mnemonic(check, open->insn)));
    return diag;
}

static bool is_worst_of_its_cause(const hazard_breach *breaches, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (cause_of(&breaches[i]) == cause_of(&breaches[index]))
            return false;
    return true;
}

/*
 * The wait states for the worst breach mend the others too, so those are no findings of their own.
 * Each other cause hangs from the one before it, in case a comment silences that.
 */
void hazard_report(checker *check, const hazard_breach *breaches, size_t count)
{
    diagnostic_list *results = check->results;
    const diagnostic *lesser = NULL;
    for (size_t i = count; i-- > 0;) {
        if (!is_worst_of_its_cause(breaches, i))
            continue;
        unsigned wait_states =
            MAX(hazard_wait_states(breaches + i, count - i), hazard_missing(&breaches[i]));
        diagnostic *diag = report_breach(check, &breaches[i], wait_states);
        diag->lesser = lesser;
        if (i) {
            lesser = arena_copy(&results->memory, diag, sizeof *diag);
            results->diagnostics.count--;
        }
    }
}

void hazard_report_doubt(checker *check, const hazard_breach *breach)
{
    const open_hazard *open = &breach->open;
    bool is_own = breach->operand->roles & IR_UNBOUNDED;
    diagnostic *diag = indexed_report_unknown(
        check, is_own ? breach->insn : open->insn, is_own ? breach->operand : open->operand,
        check_text(check, "%s, so that %s too soon", linking_registers(check, breach),
                   breach->rule->what));
    check_note(diag, is_own ? open->insn : breach->insn, is_own ? open->operand : breach->operand,
               "the other of the pair", "this is the other instruction of the hazard");
}
