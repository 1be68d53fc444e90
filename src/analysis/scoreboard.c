/*
 * Finds registers that are used while an operation on them is in flight, where each instruction
 * names the counters that it raises.
 *
 * An operation is covered by its own counters, and by those of later ones that cannot finish before
 * it. The compiler relies on the latter only where there are none of the former, so we warn of the
 * rest. Where paths meet, only the counters that cover it on both still do.
 */
#include "analysis/check.h"
#include "analysis/distance.h"
#include "base/bits.h"
#include "ir/dataflow.h"

typedef struct {
    const ir_insn *insn;
    const ir_operand *operand;
    const ir_block *block;
    ir_counter_set counters;          /* that cover it */
    uint8_t younger[IR_MAX_COUNTERS]; /* on each, those that must finish after it */
    bool is_done_by_order;            /* but its own counter has not been waited for */
    bool has_guard;                   /* that still has the value which it had then */
} pending;

typedef LIST(pending) pending_list;

typedef struct {
    checker *checker;
    pending_list now;
    ir_lists stored;
    const ir_block *block;
} analysis;

static const ir_queue *queue_of(const analysis *self, const pending *entry)
{
    return &self->checker->machine->queues[__builtin_ctz(entry->insn->queues)];
}

static bool is_source(const pending *entry)
{
    return entry->operand->access == IR_READ;
}

static void drop(analysis *self, size_t index)
{
    self->now.items[index] = self->now.items[--self->now.count];
}

static ir_counter_set own_counters(const pending *entry)
{
    return entry->insn->result_counters |
           (entry->operand->roles & IR_HELD ? entry->insn->source_counters : 0);
}

static void apply_wait(analysis *self, const ir_insn *wait)
{
    for (size_t i = self->now.count; i-- > 0;) {
        pending *entry = &self->now.items[i];
        ir_counter_set proving = 0;
        IR_EACH_MEMBER (counter, entry->counters) {
            if (ir_count_completes(queue_of(self, entry), wait->waits[counter],
                                   entry->younger[counter]))
                proving |= BIT(counter);
        }

        bool has_own =
            is_source(entry) ? entry->insn->source_counters : entry->insn->result_counters;
        entry->is_done_by_order |= proving;
        if (has_own ? proving & own_counters(entry) : proving)
            drop(self, i);
    }
}

static bool conflicts(const analysis *self, const pending *entry, const ir_insn *insn,
                      const ir_operand *operand)
{
    const ir_queue *queue = queue_of(self, entry);
    const ir_operand *guard = ir_with_role(insn, IR_CONDITION);
    if (entry->has_guard && guard && guard->reg == ir_with_role(entry->insn, IR_CONDITION)->reg &&
        (insn->flags ^ entry->insn->flags) & IR_UNLESS)
        return false;
    if (is_source(entry))
        return operand->access == IR_WRITE &&
               !(insn->queues & (queue->lands_before | queue->safe_writers));
    return !(insn->queues & queue->lands_before) || (operand->access == IR_READ && !queue->chains);
}

/* For the distance. A wait for 0 on the counters of its result surely ends an operation. */
static bool passes(const ir_machine *machine, flight origin, const ir_insn *insn, unsigned *younger)
{
    (void)machine, (void)younger;
    IR_EACH_MEMBER (counter, origin.insn->result_counters) {
        if (ir_count_allowed(insn, counter) == 0)
            return false;
    }
    return true;
}

static rule_id rule_for(const pending *entry, bool reads)
{
    if (is_source(entry))
        return RULE_SOURCE_OVERWRITTEN;
    return reads ? RULE_EARLY_READ : RULE_EARLY_WRITE;
}

/* counter names the scoreboard to wait for. */
static const char *describe_use(analysis *self, const pending *entry, const ir_operand *operand,
                                const char *counter)
{
    checker *check = self->checker;
    const char *registers =
        check_overlap_text(check, operand, entry->operand->reg, entry->operand->count);
    const char *operation = queue_of(self, entry)->operation;
    const char *verb = operand->access == IR_READ ? "read" : "overwritten";
    if (entry->is_done_by_order)
        return check_text(
            check, "%s is %s with no wait for %s; only the order of later operations protects it",
            registers, verb, counter);
    if (is_source(entry))
        return check_text(check, "%s is overwritten before the %s has read it", registers,
                          operation);
    return check_text(check, "%s is %s while the %s to it is still in flight", registers, verb,
                      operation);
}

static const char *describe_issue(checker *check, const char *mnemonic, const char *counter,
                                  bool is_own)
{
    if (!counter)
        return check_text(check, "%s raises no scoreboard", mnemonic);
    if (is_own)
        return check_text(check, "%s raises %s", mnemonic, counter);
    return check_text(check, "%s keeps order with a later instruction that raises %s", mnemonic,
                      counter);
}

static void report(analysis *self, const pending *entry, const ir_insn *insn,
                   const ir_operand *operand)
{
    checker *check = self->checker;
    bool has_source_counter = is_source(entry) && entry->insn->source_counters;
    ir_counter_set own =
        has_source_counter ? entry->insn->source_counters : entry->insn->result_counters;
    ir_counter_set best = own ? own : entry->counters;
    const char *counter = best ? check->machine->counters[__builtin_ctz(best)].name : NULL;

    bool reads = operand->access == IR_READ;
    ifl_severity severity = entry->is_done_by_order ? IFL_WARNING : IFL_ERROR;
    diagnostic *diag = check_report(check, rule_for(entry, reads), severity, insn, operand,
                                    reads ? "read here" : "overwritten here",
                                    describe_use(self, entry, operand, counter));
    flight origin = {.block = entry->block, .insn = entry->insn};
    diag->distance = flight_distance(check->function, origin, passes, self->block, insn);

    const char *mnemonic = check_mnemonic(check, entry->insn);
    check_note(diag, entry->insn, entry->operand,
               is_source(entry) ? "read some time after this issues" : "issued here",
               describe_issue(check, mnemonic, counter, own));
    diag->fix = counter
                    ? check_text(check, "wait for %s at this instruction", counter)
                    : check_text(check, "give %s a scoreboard, and wait for it at this instruction",
                                 mnemonic);
}

/* One missing wait is one finding, so the check goes on as if it were there. */
static void check_operands(analysis *self, const ir_insn *insn, bool reports)
{
    IR_EACH_OPERAND (operand, insn) {
        for (size_t i = self->now.count; i-- > 0;) {
            pending *entry = &self->now.items[i];
            if (!ir_overlaps(operand, entry->operand->reg, entry->operand->count) ||
                !conflicts(self, entry, insn, operand))
                continue;
            if (reports)
                report(self, entry, insn, operand);
            ir_insn wait;
            for (unsigned c = 0; c < IR_MAX_COUNTERS; c++)
                wait.waits[c] = entry->counters >> c & 1 ? 0 : IR_NO_WAIT;
            reports = false;
            drop(self, i);
            apply_wait(self, &wait);
            i = self->now.count;
        }
        for (size_t i = 0;
             operand->access == IR_WRITE && operand->count == 1 && i < self->now.count; i++)
            if (self->now.items[i].has_guard)
                self->now.items[i].has_guard =
                    ir_with_role(self->now.items[i].insn, IR_CONDITION)->reg != operand->reg;
    }
}

static void check_all_done(analysis *self, const ir_insn *insn, bool reports)
{
    checker *check = self->checker;
    for (size_t i = 0; reports && i < self->now.count; i++) {
        const ir_insn *other = self->now.items[i].insn;
        if (!own_counters(&self->now.items[i]))
            continue;
        reports = false;
        diagnostic *diag = check_report(
            check, RULE_CONVENTION, IFL_WARNING, insn, NULL, "does not wait",
            check_text(check,
                       "%s is still in flight at %s, where the compiler waits for everything",
                       check_mnemonic(check, other), check_mnemonic(check, insn)));
        check_note(diag, other, NULL, "issued here", "it is issued here");
    }
}

static void cover(const analysis *self, pending *entry, const ir_insn *later)
{
    ir_counter_set counters =
        ir_counters_covering(queue_of(self, entry), entry->operand->roles & IR_HELD, later);
    IR_EACH_MEMBER (counter, counters & entry->counters)
        entry->younger[counter] += entry->younger[counter] < IR_LARGEST_COUNT;
    entry->counters |= counters;
}

static pending *find(const ir_list *list, const ir_operand *operand, size_t likely)
{
    pending *items = list->items;
    for (size_t i = 0; i < list->count; i++)
        if (items[(likely + i) % list->count].operand == operand)
            return &items[(likely + i) % list->count];
    return NULL;
}

/* Tells whether a wait for the new entry shows the old one to be done too. */
static bool replaces(const analysis *self, const pending *added, const pending *old)
{
    const ir_queue *queue = queue_of(self, old);
    return added->operand == old->operand ||
           (added->operand->reg == old->operand->reg &&
            added->operand->count == old->operand->count && is_source(added) == is_source(old) &&
            !added->has_guard && added->insn->queues == old->insn->queues &&
            added->insn->queues & (is_source(old) ? queue->reads_before : queue->ordered_with));
}

static void issue(analysis *self, const ir_insn *insn)
{
    const ir_operand *guard = ir_with_role(insn, IR_CONDITION);
    for (size_t i = 0; (insn->result_counters || insn->source_counters) && i < self->now.count; i++)
        cover(self, &self->now.items[i], insn);
    IR_EACH_OPERAND (operand, insn) {
        if (!ir_holds(&self->checker->machine->queues[__builtin_ctz(insn->queues)], operand))
            continue;
        pending added = {.insn = insn,
                         .operand = operand,
                         .block = self->block,
                         .has_guard = guard && !ir_writer(insn, guard->reg)};
        added.counters = own_counters(&added);
        for (size_t i = self->now.count; i-- > 0;)
            if (replaces(self, &added, &self->now.items[i]))
                drop(self, i);
        *LIST_ADD(self->checker->scratch, self->now) = added;
    }
}

static void step(void *data, const ir_block *block, bool reports)
{
    analysis *self = data;
    self->block = block;
    IR_EACH_INSN (insn, self->checker->function, block) {
        if (insn->flags & IR_WAITS)
            apply_wait(self, insn);
        check_operands(self, insn, reports);
        for (size_t i = insn->flags & IR_BLOCKS ? self->now.count : 0; i-- > 0;)
            if (is_source(&self->now.items[i]) &&
                insn->queues & queue_of(self, &self->now.items[i])->reads_before)
                drop(self, i);
        if (insn->flags & IR_NEEDS_ALL_DONE)
            check_all_done(self, insn, reports);
        if (insn->queues)
            issue(self, insn);
    }
    if (block->calls_opaque)
        self->now.count = 0;
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    const ir_list *list = stored;
    const pending *items = list->items;
    self->now.count = 0;
    for (size_t i = 0; i < list->count; i++)
        *LIST_ADD(self->checker->scratch, self->now) = items[i];
}

static bool join_entry(pending *known, const pending *entry)
{
    bool changed = known->counters & ~entry->counters || known->has_guard > entry->has_guard ||
                   known->is_done_by_order > entry->is_done_by_order;
    known->is_done_by_order &= entry->is_done_by_order;
    known->counters &= entry->counters;
    known->has_guard &= entry->has_guard;
    for (unsigned c = 0; c < IR_MAX_COUNTERS; c++) {
        changed |= entry->younger[c] < known->younger[c];
        known->younger[c] = MIN(known->younger[c], entry->younger[c]);
    }
    return changed;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from, (void)edge;
    analysis *self = data;
    if (!*stored) {
        *stored = ir_list_new(&self->stored, self->now.items, self->now.count);
        return true;
    }
    bool changed = false;
    for (size_t i = 0; i < self->now.count; i++) {
        pending *known = find(*stored, self->now.items[i].operand, i);
        changed |= !known || join_entry(known, &self->now.items[i]);
        if (!known)
            *(pending *)ir_list_add(&self->stored, *stored) = self->now.items[i];
    }
    return changed;
}

void check_scoreboards(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    analysis self = {.checker = check, .stored = {.item_size = sizeof(pending)}};
    const ir_block *stop = ir_solve_lists(check->function, &problem, &self, &self.stored);
    if (stop)
        check_gave_up(check, stop, "scoreboards");
}
