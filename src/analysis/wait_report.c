/* Names the operation, the wait that fell short, and the one that would do. */
#include "analysis/distance.h"
#include "analysis/indexed.h"
#include "analysis/wait.h"
#include "diag/causes.h"

static void explain_operation(checker *check, diagnostic *diag, const pending *entry)
{
    proof own = entry->proofs[0];
    const ir_queue *queue = &check->machine->queues[own.queue];
    const char *counter = check->machine->counters[queue->counter].name;
    const char *mnemonic = check_mnemonic(check, entry->insn);

    const char *message;
    if (queue->doubtful)
        message = check_text(check, "%s counts in %s as well, where its address is in LDS",
                             mnemonic, counter);
    else if (queue->completion & IR_BY_COMMIT_GROUP)
        message = check_text(check, "%s is followed by %s", mnemonic,
                             check_count_text(check, own.younger, "commit"));
    else if (!queue->ordered_with)
        message = check_text(
            check, "%s counts in %s and can finish out of order, so only 0 shows that it is done",
            mnemonic, counter);
    else if (entry->passed_skippable)
        message = check_text(
            check, "%s counts in %s, and the operations after it that VSKIP may skip do not count",
            mnemonic, counter);
    else if (!own.younger)
        message = check_text(check,
                             "%s counts in %s, and nothing that keeps order with it comes after it",
                             mnemonic, counter);
    else
        message = check_text(check, "%s counts in %s, in order with %s after it", mnemonic, counter,
                             check_count_text(check, own.younger, "operation"));

    if (diag->distance)
        message = check_text(check, "%s; it issues %s before the use", message,
                             check_count_text(check, diag->distance, "instruction"));
    check_note(diag, entry->insn, entry->operand,
               queue->holds_sources ? "read some time after this issues" : "issued here", message);
}

static void explain_wait(checker *check, diagnostic *diag, const pending *entry)
{
    const ir_queue *queue = &check->machine->queues[entry->proofs[0].queue];
    uint8_t counter = queue->counter;
    const char *name = check->machine->counters[counter].name;
    /* The count that is advised at the use would otherwise seem to say that this wait is enough. */
    if (entry->wait &&
        ir_count_completes(queue, entry->wait->waits[counter], entry->proofs[0].younger))
        check_note(diag, entry->wait, NULL, "falls short",
                   check_text(check,
                              "this wait lets %s stay in flight on %s, and the %s is still one of "
                              "them; more are issued after the wait, so a count of %u is enough "
                              "only at the use",
                              check_count_text(check, entry->wait->waits[counter], "operation"),
                              name, queue->operation,
                              ir_count_needed(queue, entry->proofs[0].younger)));
    else if (entry->wait && entry->wait->waits[counter] != IR_NO_WAIT)
        check_note(diag, entry->wait, NULL, "falls short",
                   check_text(check, "this wait lets %s stay in flight on %s",
                              check_count_text(check, entry->wait->waits[counter], "operation"),
                              name));
    else if (entry->wait)
        check_note(diag, entry->wait, NULL, "falls short",
                   check_text(check, "this wait says nothing of %s", name));

    if (entry->branch)
        check_note(diag, entry->branch, NULL, "by way of this branch",
                   "it is still in flight on the path that takes this branch");
}

/* An instruction that both reads and writes the register goes wrong by the read first. */
static const ir_operand *first_to_go_wrong(const ir_insn *insn, const ir_operand *found,
                                           const pending *entry)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && !(operand->roles & (IR_KEPT | IR_UNUSED | IR_UNBOUNDED)) &&
            operand->halves & entry->halves && ir_overlaps(operand, entry->reg, entry->count))
            return operand;
    }
    return found;
}

static cause_id cause_of(const ir_queue *queue, const pending *entry, const ir_operand *operand,
                         bool reads)
{
    if (!entry->insn)
        return CAUSE_NO_WAIT_ON_ENTRY;
    if (!operand)
        return CAUSE_NO_WAIT_AT_RETURN;
    return reads ? queue->read_cause : queue->write_cause;
}

static rule_id rule_for(const ir_queue *queue, bool reads)
{
    if (queue->holds_sources)
        return RULE_SOURCE_OVERWRITTEN;
    return reads ? RULE_EARLY_READ : RULE_EARLY_WRITE;
}

/* No count completes an operation that is in no commit group yet, so its row says what does. */
static const char *spell_cure(checker *check, const conflict *all)
{
    const ir_machine *machine = check->machine;
    const ir_queue *queue = &machine->queues[all->worst.proofs[0].queue];
    arena *memory = &check->results->memory;
    const char *waits = machine->spell_wait(machine, all->needed, memory);
    if (ir_count_needed(queue, all->worst.proofs[0].younger) != IR_NO_WAIT)
        return waits;
    return *waits && queue->wait ? arena_printf(memory, "%s\n%s", waits, queue->wait) : queue->wait;
}

void wait_report_conflict(checker *check, const ir_block *block, const ir_insn *insn,
                          const conflict *all)
{
    const pending *entry = &all->worst;
    const ir_queue *queue = &check->machine->queues[entry->proofs[0].queue];
    const ir_operand *operand = all->operand && !queue->holds_sources
                                    ? first_to_go_wrong(insn, all->operand, entry)
                                    : all->operand;
    const char *registers = operand ? check_overlap_text(check, operand, entry->reg, entry->count)
                                    : check_registers_text(check, entry->reg, entry->count);
    bool reads = operand && operand->access & IR_READ && !(operand->roles & IR_KEPT) &&
                 !queue->holds_sources;
    ifl_severity severity = queue->doubtful || !entry->insn || !operand ? IFL_WARNING : IFL_ERROR;
    const char *use_label = reads ? "read here" : "overwritten here";
    const char *label = operand ? use_label : "returns here";
    rule_id rule = operand && entry->insn ? rule_for(queue, reads) : RULE_CONVENTION;

    const char *message;
    if (!entry->insn)
        message = check_text(
            check, "%s is %s before the function has waited for what its caller left in flight",
            registers, reads ? "read" : "overwritten");
    else if (!operand)
        message = check_text(
            check, "the function returns while its %s is still using %s, and callers do not wait",
            queue->operation, registers);
    else if (queue->holds_sources)
        message = check_text(check, "%s is overwritten before the %s has read it", registers,
                             queue->operation);
    else if (operand->roles & IR_INDEXED)
        message = check_text(
            check,
            "the index can select %s, which is then %s while the %s to it is still in flight",
            registers, reads ? "read" : "overwritten", queue->operation);
    else
        message = check_text(check, "%s is %s while the %s to it is still in flight", registers,
                             reads ? "read" : "overwritten", queue->operation);

    diagnostic *diag = check_report(check, rule, severity, insn, operand, label, message);
    diag->cause = cause_name(cause_of(queue, entry, operand, reads));
    if (entry->insn) {
        flight origin = {
            .block = entry->block, .insn = entry->insn, .queue = entry->proofs[0].queue};
        diag->distance = flight_distance(check->function, origin, flight_passes, block, insn);
        explain_operation(check, diag, entry);
    }
    explain_wait(check, diag, entry);
    diag->fix = "wait before this instruction";
    diag->fix_code = spell_cure(check, all);
    uint32_t issuer = entry->insn ? entry->insn->address : EDIT_NO_ADDRESS;
    diag->edit = edit_wait(issuer, insn->address, EDIT_AWAITS_REGISTERS);
    diag->edit.code = diag->fix_code;
}

void wait_report_doubt(checker *check, const ir_insn *insn, const ir_operand *operand,
                       const pending *entry)
{
    const char *operation = check->machine->queues[entry->proofs[0].queue].operation;
    diagnostic *diag = indexed_report_unknown(
        check, insn, operand,
        check_text(check, "%s, which the %s in flight is still using",
                   check_overlap_text(check, operand, entry->reg, entry->count), operation));
    if (entry->insn)
        explain_operation(check, diag, entry);
}

void wait_report_unsettled(checker *check, const ir_insn *insn, const ir_operand *operand,
                           const pending *entry)
{
    diagnostic *diag = check_report(
        check, RULE_UNFOLLOWED, IFL_NOTE, insn, operand, "used here",
        check_text(check,
                   "the %s may still be using %s here; no path on which it is was found, but there "
                   "are too many paths to rule them all out",
                   check->machine->queues[entry->proofs[0].queue].operation,
                   check_overlap_text(check, operand, entry->reg, entry->count)));
    diag->cause = cause_name(CAUSE_UNSETTLED_WAIT);
    explain_operation(check, diag, entry);
    diag->fix = "to be safe on every path, wait before this instruction";
    diag->fix_code = ir_spell_wait_for(check->machine, entry->proofs[0].queue,
                                       entry->proofs[0].younger, &check->results->memory);
}
