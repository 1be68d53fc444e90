/* Puts a violation of the hazard table into words. */
#include "analysis/hazard.h"
#include "analysis/indexed.h"
#include "diag/causes.h"

#include <glib.h>

static cause_id cause_of(const hazard_violation *violation)
{
    if (violation->excuse == HAZARD_COVERED_BY_PASSES)
        return CAUSE_MFMA_BUSY;
    return violation->excuse == HAZARD_REPLACED ? CAUSE_REPLACED : violation->rule->cause;
}

/* Names the first run of the registers that link the pair. */
static const char *linking_registers(checker *check, const hazard_violation *violation)
{
    const ir_operand *first = violation->open.operand;
    uint32_t replaced = violation->excuse == HAZARD_REPLACED ? 0 : violation->open.replaced;
    if (!replaced)
        return check_overlap_text(check, violation->operand, first->reg, first->count);
    uint32_t start = MAX(first->reg, violation->operand->reg) - first->reg;
    while (start < first->count && replaced >> start & 1)
        start++;
    uint32_t end = start;
    while (end < first->count && !(replaced >> end & 1))
        end++;
    return check_overlap_text(check, violation->operand, first->reg + start, end - start);
}

/* What the count of wait states leaves out. */
static const char *qualification(checker *check, const hazard_violation *violation)
{
    if (violation->excuse == HAZARD_REPLACED)
        return "; the register has been replaced since, but the compiler would still wait";
    if (violation->excuse == HAZARD_COVERED_BY_PASSES)
        return "; it has enough only because each MFMA waits for the passes of the one before";
    if (violation->open.elapsed > violation->open.distance)
        return check_text(check, ", or %u as each MFMA waits for the passes of the one before",
                          violation->open.elapsed);
    return "";
}

static diagnostic *report_too_soon(checker *check, const hazard_violation *violation,
                                   const char *pair, unsigned wait_states)
{
    bool is_matrix = g_str_has_prefix(cause_name(cause_of(violation)), rule_name(RULE_MATRIX));
    unsigned missing = hazard_missing(violation);
    const char *label =
        check_text(check, "%s too soon", check_count_text(check, missing, "wait state"));
    const char *message = check_text(check, "%s: this needs %s and has %u%s", pair,
                                     check_count_text(check, violation->needed, "wait state"),
                                     violation->open.distance, qualification(check, violation));
    diagnostic *diag =
        check_report(check, is_matrix ? RULE_MATRIX : RULE_WAIT_STATES, violation->severity,
                     violation->insn, violation->operand, label, message);
    diag->fix = "add wait states, or move other instructions, before this one";
    diag->fix_code = check->machine->spell_wait_states(wait_states, &check->results->memory);
    diag->edit =
        edit_wait_states(violation->open.insn->address, violation->insn->address, wait_states);
    return diag;
}

unsigned hazard_wait_states(const hazard_violation *violations, size_t count)
{
    unsigned most = 0;
    for (const hazard_violation *violation = violations; violation < violations + count;
         violation++)
        if (!violation->rule->remedy && violation->severity != IFL_NOTE)
            most = MAX(most, hazard_missing(violation));
    return most;
}

static diagnostic *report_violation(checker *check, const hazard_violation *violation,
                                    unsigned wait_states)
{
    const ir_hazard *rule = violation->rule;
    const open_hazard *open = &violation->open;
    const char *pair = open->operand ? check_text(check, "%s (%s)", rule->what,
                                                  linking_registers(check, violation))
                                     : rule->what;
    diagnostic *diag;
    if (rule->remedy) {
        diag = check_report(check, RULE_UNCLEARED, violation->severity, violation->insn,
                            violation->operand, "not cleared before this", pair);
        diag->fix = "clear the hazard before this instruction";
        diag->fix_code = rule->remedy;
        diag->edit = edit_insert(open->insn->address, violation->insn->address, rule->remedy);
    } else {
        diag = report_too_soon(check, violation, pair, wait_states);
    }
    diag->cause = cause_name(cause_of(violation));
    diag->distance = open->instructions + 1U;
    check_note(diag, open->insn, open->operand, "the hazard starts here",
               check_text(check, "the hardware does not hold back what follows this %s",
                          check_mnemonic(check, open->insn)));
    return diag;
}

static bool is_worst_of_its_cause(const hazard_violation *violations, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (cause_of(&violations[i]) == cause_of(&violations[index]))
            return false;
    return true;
}

/*
 * The wait states for the worst violation mend the others too, so those are no findings of their
 * own. Each other cause hangs from the one before it, in case the user accepts that.
 */
void hazard_report(checker *check, const hazard_violation *violations, size_t count)
{
    diagnostic_list *results = check->results;
    const diagnostic *lesser = NULL;
    for (size_t i = count; i-- > 0;) {
        if (!is_worst_of_its_cause(violations, i))
            continue;
        unsigned wait_states =
            MAX(hazard_wait_states(violations + i, count - i), hazard_missing(&violations[i]));
        diagnostic *diag = report_violation(check, &violations[i], wait_states);
        diag->lesser = lesser;
        if (i) {
            lesser = arena_copy(&results->memory, diag, sizeof *diag);
            results->diagnostics.count--;
        }
    }
}

void hazard_report_doubt(checker *check, const hazard_violation *violation)
{
    const open_hazard *open = &violation->open;
    /* The finding goes to whichever of the pair has the index, and a note to the other. */
    const ir_insn *insns[] = {open->insn, violation->insn};
    const ir_operand *operands[] = {open->operand, violation->operand};
    unsigned indexed = violation->operand->roles & IR_UNBOUNDED ? 1 : 0, other = 1 - indexed;

    const char *risk = check_text(check, "%s, so that %s too soon",
                                  linking_registers(check, violation), violation->rule->what);
    diagnostic *diag = indexed_report_unknown(check, insns[indexed], operands[indexed], risk);
    check_note(diag, insns[other], operands[other], "the other of the pair",
               "this is the other instruction of the hazard");
}
