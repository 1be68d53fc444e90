/*
 * Finds registers that are used while an operation on them is in flight.
 *
 * The state lists what is in flight, each with its number of younger operations, from which
 * ir/async.h tells whether a wait completes it. Where paths meet, the lists unite and the smaller
 * number holds.
 *
 * Operations on the same registers stay apart, since one may be excused and another not. Where each
 * is behind a branch of its own, the list then grows with the code, and the time with its square.
 * So once a list is crowded, the check starts again and folds them into the latest. That loses
 * nothing unless the latest is excused, and only then does it start a third time, with all apart.
 *
 * To plan new waits, each conflict is noted and then treated as waited for. To find how much of a
 * wait is needed, what it proves stays in the list, and a later conflict is charged to that wait.
 */
#include "analysis/wait.h"

#include "analysis/indexed.h"
#include "analysis/lanes.h"
#include "analysis/plan.h"
#include "analysis/reach.h"
#include "base/bits.h"
#include "diag/causes.h"
#include "ir/dataflow.h"

#include <glib.h>

/* Past so many operations on the same registers, one entry stands for the rest. */
enum { MOST_ALIKE_COMPILED = 4, MOST_ALIKE_HAND_WRITTEN = 512 };

enum { CROWDED_LIST = 256 };

/* What an attempt does with operations on the same registers that come by different paths. */
typedef enum { APART_UNTIL_CROWDED, FOLDED, APART } alike_policy;

/* What it means when an instruction touches the registers of an operation in flight. */
typedef enum {
    HARMLESS,
    ALREADY_DONE, /* on every path to here that can be taken */
    UNSETTLED,    /* a path that has the fault was neither found nor ruled out */
    FAULT,
} verdict;

typedef LIST(pending) pending_list;

typedef struct {
    checker *checker;
    const ir_queue *queues;
    pending_list now;
    ir_lists stored;
    const ir_block *block;
    bool report;
    reach *reach;
    wait_plan *plan; /* or NULL */
    ir_insn planned; /* the last wait that the plan added, to which entries may point */
    alike_policy policy;
    bool is_abandoned; /* the next policy is needed */
    bool keeps_proved;
    bool has_unsettled; /* one such note is enough for a function */
    bool trusts_arrays; /* the compiler has waited for all that an unbounded index can reach */
} analysis;

static uint8_t counter_of(const analysis *self, proof which)
{
    return self->queues[which.queue].counter;
}

static void drop(analysis *self, size_t index)
{
    self->now.items[index] = self->now.items[--self->now.count];
}

static bool proves(const analysis *self, const ir_insn *wait, proof which)
{
    return which.queue != IR_NO_QUEUE &&
           ir_count_completes(&self->queues[which.queue], wait->waits[counter_of(self, which)],
                              which.younger);
}

/* Lowers the count in waits, if need be, so that it completes the operation. */
static void strengthen(const analysis *self, uint8_t waits[IR_MAX_COUNTERS], proof which)
{
    uint8_t *count = &waits[counter_of(self, which)];
    *count = MIN(*count, ir_count_needed(&self->queues[which.queue], which.younger));
}

/* A token of the plan is tracked as a register past the last that the machine has. */
static uint64_t token_of(const analysis *self, const pending *entry)
{
    uint32_t first = self->checker->machine->register_count;
    return entry->reg >= first ? BIT(entry->reg - first) : 0;
}

static void note_need(const analysis *self, const ir_insn *insn, proof which, const pending *entry)
{
    size_t index = (size_t)(insn - self->checker->function->insns);
    if (!self->report)
        return;
    strengthen(self, self->plan->waits[index], which);
    self->plan->orders[index] |= token_of(self, entry);
    self->plan->latest_issuer[index] =
        MAX(self->plan->latest_issuer[index], entry->insn ? entry->insn->address : 0);
}

/*
 * The entry shows how much of its wait is needed. That much also completes the entries that are at
 * least as old.
 */
static void confirm_wait(analysis *self, pending entry)
{
    note_need(self, entry.proved_by, entry.then, &entry);
    for (size_t i = self->now.count; i-- > 0;) {
        const pending *other = &self->now.items[i];
        if (other->proved_by == entry.proved_by &&
            counter_of(self, other->then) == counter_of(self, entry.then) &&
            other->then.younger >= entry.then.younger)
            drop(self, i);
    }
}

static void mark_proved(analysis *self, const ir_insn *wait)
{
    for (size_t i = self->now.count; i-- > 0;) {
        pending *entry = &self->now.items[i];
        const proof *which = &entry->proofs[!proves(self, wait, entry->proofs[0])];
        if (!proves(self, wait, *which))
            continue;
        entry->proved_by = wait;
        entry->then = *which;
        if (token_of(self, entry) & self->plan->pinned) {
            note_need(self, wait, *which, entry);
            drop(self, i);
        }
    }
}

static void drain(analysis *self, ir_queue_set queues)
{
    for (size_t i = self->now.count; i-- > 0;)
        if (queues >> self->now.items[i].proofs[0].queue & 1)
            drop(self, i);
}

static void apply_wait(analysis *self, const ir_insn *wait)
{
    for (size_t i = self->now.count; i-- > 0;) {
        pending *entry = &self->now.items[i];
        uint8_t counter = counter_of(self, entry->proofs[0]);
        if (proves(self, wait, entry->proofs[0]) || proves(self, wait, entry->proofs[1]))
            drop(self, i);
        else if (!entry->wait || wait->waits[counter] != IR_NO_WAIT ||
                 entry->wait->waits[counter] == IR_NO_WAIT)
            entry->wait = wait;
    }
}

/* Tells whether the counter is now so full that the operation must have finished. */
static inline bool count_younger(const analysis *self, proof *which, const ir_insn *later,
                                 ir_queue_set joined)
{
    if (which->queue == IR_NO_QUEUE || !ir_is_younger(&self->queues[which->queue], later, joined))
        return false;
    const ir_counter *counter = &self->checker->machine->counters[counter_of(self, *which)];
    which->younger += which->younger < UINT8_MAX;
    return which->younger >= ir_younger_when_full(counter);
}

static bool same_registers(const pending *a, const pending *b)
{
    return a->reg == b->reg && a->count == b->count && a->halves == b->halves &&
           a->proofs[0].queue == b->proofs[0].queue && a->proved_by == b->proved_by;
}

static bool stands_for(const pending *known, const pending *like)
{
    return known->stands_for_others || (known->insn == like->insn && known->block == like->block);
}

/* Tells whether its queue and its number say all about when an operation is done. */
static bool is_foldable(const analysis *self, const pending *entry)
{
    return entry->insn && !entry->insn->skip_group && !entry->stands_for_others &&
           !self->queues[entry->proofs[0].queue].holds_sources;
}

static bool folds(const analysis *self, const pending *a, const pending *b)
{
    return self->policy == FOLDED && is_foldable(self, a) && is_foldable(self, b);
}

/* Gives the entry of the list that is to take this one in, or NULL if it needs its own. */
static pending *find(analysis *self, const ir_list *list, const pending *like, size_t likely)
{
    pending *items = list->items;
    if (likely < list->count && same_registers(&items[likely], like) &&
        stands_for(&items[likely], like))
        return &items[likely];
    pending *alike = NULL;
    unsigned count = 0;
    for (pending *known = items; known < items + list->count; known++) {
        if (!same_registers(known, like))
            continue;
        if (stands_for(known, like) || folds(self, known, like))
            return known;
        alike = known;
        count++;
    }
    if (alike && self->policy == APART_UNTIL_CROWDED && list->count >= CROWDED_LIST)
        self->is_abandoned = true;

    bool is_compiled = self->checker->function->entry->compiled;
    unsigned most = is_compiled ? MOST_ALIKE_COMPILED : MOST_ALIKE_HAND_WRITTEN;
    return count < most ? NULL : alike;
}

static void start(analysis *self, pending entry)
{
    for (size_t i = self->now.count; i-- > 0;) {
        if (!same_registers(&self->now.items[i], &entry))
            continue;
        /* If this operation is skipped then the earlier one stays, and nothing may count on it. */
        if (entry.insn && !ir_queues_joined_after(entry.insn, self->now.items[i].insn))
            entry.stands_for_others = entry.may_be_earlier = true;
        entry.may_be_earlier |=
            self->now.items[i].may_be_earlier && entry.insn && entry.insn->skip_group;
        drop(self, i);
    }
    *LIST_ADD(self->checker->scratch, self->now) = entry;
}

/* Starts the effects on memory that the plan says an instruction leaves in flight. */
static void start_tokens(analysis *self, const ir_insn *insn, uint8_t queue)
{
    uint64_t tokens = self->plan->leaves[insn - self->checker->function->insns];
    for (; tokens; tokens &= tokens - 1) {
        uint32_t token = (uint32_t)__builtin_ctzll(tokens);
        start(self, (pending){.reg = self->checker->machine->register_count + token,
                              .count = 1,
                              .halves = IR_BOTH_HALVES,
                              .proofs = {{.queue = queue}, {.queue = IR_NO_QUEUE}},
                              .stands_for_others = true,
                              .insn = insn,
                              .block = self->block});
    }
}

static void start_in_queue(analysis *self, const ir_insn *insn, uint8_t queue)
{
    const ir_queue *kind = &self->queues[queue];
    pending entry = {
        .proofs = {{.queue = queue}, {.queue = IR_NO_QUEUE}}, .insn = insn, .block = self->block};
    /* An operation that has finished in another of its queues has read its sources too. */
    ir_queue_set others = insn->queues & ~BIT(queue);
    if (kind->holds_sources && others)
        entry.proofs[1].queue = (uint8_t)__builtin_ctz(others);

    IR_EACH_OPERAND (operand, insn) {
        if (ir_holds(kind, operand) && !(operand->roles & IR_UNUSED)) {
            entry.reg = operand->reg;
            entry.count = operand->count;
            entry.halves = operand->halves;
            entry.operand = operand;
            start(self, entry);
        }
    }

    if (self->plan && !kind->holds_sources)
        start_tokens(self, insn, queue);
    if (kind->holds_lanes) {
        entry.reg = self->checker->machine->lane_mask;
        entry.count = (uint16_t)self->checker->machine->lane_mask_size;
        entry.halves = IR_BOTH_HALVES;
        entry.operand = NULL;
        start(self, entry);
    }
}

static void issue(analysis *self, const ir_insn *insn)
{
    for (size_t i = self->now.count; i-- > 0;) {
        proof *proofs = self->now.items[i].proofs;
        ir_queue_set joined = insn->queues;
        if (insn->skip_group) {
            pending *entry = &self->now.items[i];
            joined = ir_queues_joined_after(insn, entry->may_be_earlier ? NULL : entry->insn);
            entry->passed_skippable |= !joined;
        }
        if (count_younger(self, &proofs[0], insn, joined) ||
            count_younger(self, &proofs[1], insn, joined))
            drop(self, i);
    }
    IR_EACH_MEMBER (queue, insn->queues)
        start_in_queue(self, insn, (uint8_t)queue);
}

static bool clashes(const analysis *self, const pending *entry, const ir_insn *insn,
                    const ir_operand *operand)
{
    const ir_queue *queue = &self->queues[entry->proofs[0].queue];
    unsigned halves = ir_halves_at_risk(queue, entry->halves, insn, operand);
    if (!(operand->halves & halves) || operand->roles & IR_UNUSED)
        return false;
    bool accumulates = queue->chains && insn->queues >> entry->proofs[0].queue & 1 &&
                       ir_writer(insn, operand->reg);
    if (operand->access & IR_READ && queue->holds_results && !accumulates)
        return true;
    bool lands_after = entry->insn && insn->queues & queue->lands_before;
    return operand->access & IR_WRITE && !lands_after;
}

/* Hand-written code may count on its branches, and on loading the same thing twice. */
static verdict judge_hand_written(analysis *self, const pending *entry, const ir_insn *insn,
                                  const ir_operand *operand)
{
    const ir_function *function = self->checker->function;
    flight origin = {.block = entry->block, .insn = entry->insn, .queue = entry->proofs[0].queue};
    if (operand->access == IR_WRITE && !entry->stands_for_others &&
        function->machine->loads_again(function, self->block, entry->insn, insn))
        return HARMLESS;
    reach_answer answer = reach_ask(&self->reach, function, origin, self->block, insn);
    if (answer == REACH_SHOWN)
        return FAULT;
    return answer == REACH_RULED_OUT && !entry->stands_for_others ? ALREADY_DONE : UNSETTLED;
}

static verdict judge(analysis *self, const pending *entry, const ir_insn *insn,
                     const ir_operand *operand)
{
    const ir_function *function = self->checker->function;
    if (!clashes(self, entry, insn, operand))
        return HARMLESS;
    if (entry->proved_by || !entry->insn || entry->may_be_earlier)
        return FAULT;
    /* A compiler's waits hold on every path, whether it can be taken or not. */
    verdict found =
        function->entry->compiled ? FAULT : judge_hand_written(self, entry, insn, operand);

    uint8_t queue = entry->proofs[0].queue;
    bool lanes_matter =
        !entry->stands_for_others && insn->flags & entry->insn->flags & IR_PER_LANE &&
        !self->queues[queue].ignores_lanes && entry->reg >= function->machine->uniform_count;
    if (found >= UNSETTLED && lanes_matter &&
        lanes_are_disjoint(function, entry->block, entry->insn, queue, insn))
        return HARMLESS;
    return found;
}

/* Tells whether it is a fault. Anything less is dealt with here, which may drop the entry. */
static bool is_fault(analysis *self, size_t index, const ir_insn *insn, const ir_operand *operand)
{
    const pending *entry = &self->now.items[index];
    verdict found = judge(self, entry, insn, operand);
    if (entry->is_folded && found != FAULT && clashes(self, entry, insn, operand)) {
        self->is_abandoned = true;
    } else if (found == ALREADY_DONE) {
        drop(self, index);
    } else if (found == UNSETTLED && self->report && !self->has_unsettled) {
        wait_report_unsettled(self->checker, insn, operand, entry);
        self->has_unsettled = true;
    }
    return found == FAULT;
}

static void add_conflict(analysis *self, conflict *all, size_t index, const ir_operand *operand)
{
    const pending *entry = &self->now.items[index];
    proof own = entry->proofs[0], shown = all->worst.proofs[0];
    if (!all->found)
        memset(all->needed, IR_NO_WAIT, sizeof all->needed);

    /* The one to show is a certain conflict if there is any, and of those the latest. */
    bool doubtful = self->queues[own.queue].doubtful;
    bool shown_doubtful = self->queues[shown.queue].doubtful;
    bool is_worse = doubtful == shown_doubtful ? own.younger < shown.younger : shown_doubtful;
    if (!all->found || is_worse) {
        all->worst = *entry;
        all->operand = operand;
    }
    all->found = true;
    strengthen(self, all->needed, own);
    drop(self, index);
}

/* Tells whether an index that is not known can be taken to reach the operation's registers. */
static bool is_surely_reached(const analysis *self, const pending *entry, const ir_insn *insn,
                              const ir_operand *operand)
{
    const ir_function *function = self->checker->function;
    if (!function->entry->compiled || !entry->operand ||
        self->queues[entry->proofs[0].queue].holds_sources)
        return false;
    uint32_t after_named = operand->reg;
    IR_EACH_OPERAND (other, insn) {
        if (other->position == operand->position)
            after_named = MIN(after_named, other->reg + other->count);
    }
    return indexed_load_is_of_array(function, entry->block, entry->insn, entry->operand,
                                    after_named);
}

static void check_operands(analysis *self, const ir_insn *insn)
{
    conflict all;
    pending doubtful;
    const ir_operand *doubted = NULL;
    all.found = false;
    all.worst.proofs[0] = (proof){0};
    IR_EACH_OPERAND (operand, insn) {
        for (size_t i = self->now.count; i-- > 0;) {
            const pending *entry = &self->now.items[i];
            if (!ir_overlaps(operand, entry->reg, entry->count) ||
                !is_fault(self, i, insn, operand))
                continue;
            if (!(operand->roles & IR_UNBOUNDED) || is_surely_reached(self, entry, insn, operand)) {
                add_conflict(self, &all, i, operand);
            } else if (!self->checker->function->entry->compiled) {
                doubtful = *entry;
                doubted = operand;
            }
        }
    }

    if (doubted && !all.found && self->report)
        wait_report_doubt(self->checker, insn, doubted, &doubtful);
    /* One finding is enough for a missing wait on entry. */
    for (size_t i = self->now.count; all.found && !all.worst.insn && i-- > 0;)
        if (!self->now.items[i].insn)
            add_conflict(self, &all, i, all.operand);
    if (all.found && self->report)
        wait_report_conflict(self->checker, self->block, insn, &all);
}

/*
 * Tells whether insn has to wait for the entry. all is set where control leaves the function, so
 * that any register may be used next.
 */
static bool is_needed(analysis *self, const pending *entry, const ir_insn *insn, bool all)
{
    if (token_of(self, entry))
        return token_of(self, entry) & self->plan->needs[insn - self->checker->function->insns] ||
               (all && self->keeps_proved);
    IR_EACH_OPERAND (operand, insn) {
        if (ir_overlaps(operand, entry->reg, entry->count) &&
            !(self->trusts_arrays && operand->roles & IR_UNBOUNDED) &&
            judge(self, entry, insn, operand) >= UNSETTLED)
            return true;
    }
    return all;
}

static void plan_for(analysis *self, const ir_insn *insn, bool all)
{
    ir_insn wait;
    memset(wait.waits, IR_NO_WAIT, sizeof wait.waits);
    bool is_wanted = false;
    for (size_t i = self->now.count; i-- > 0;) {
        const pending *entry = &self->now.items[i];
        if (!is_needed(self, entry, insn, all))
            continue;
        if (entry->proved_by) {
            confirm_wait(self, *entry);
            i = self->now.count;
        } else if (!self->keeps_proved) {
            strengthen(self, wait.waits, entry->proofs[0]);
            note_need(self, insn, entry->proofs[0], entry);
            is_wanted = true;
        }
    }
    if (is_wanted) {
        memcpy(self->planned.waits, wait.waits, sizeof wait.waits);
        apply_wait(self, &self->planned);
    }
}

static void check_return(analysis *self, const ir_insn *insn)
{
    conflict all = {0};
    for (size_t i = self->now.count; i-- > 0;)
        if (self->now.items[i].insn)
            add_conflict(self, &all, i, NULL);
    /* The caller counts on the callee to have waited for its operations too. */
    if (all.found) {
        wait_report_conflict(self->checker, self->block, insn, &all);
    } else if (self->now.count) {
        while (self->now.count)
            add_conflict(self, &all, 0, NULL);
        diagnostic *diag = check_report(
            self->checker, RULE_CONVENTION, IFL_WARNING, insn, NULL, "returns here",
            "the function returns without having waited for what its caller left in flight");
        diag->cause = cause_name(CAUSE_NO_WAIT_ON_ENTRY);
        diag->fix = "wait at the start of the function";
        diag->edit = edit_wait(EDIT_NO_ADDRESS, insn->address, EDIT_AWAITS_REGISTERS);
        diag->fix_code = self->checker->machine->spell_wait(self->checker->machine, all.needed,
                                                            &self->checker->results->memory);
    }
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    const ir_function *function = self->checker->function;
    self->block = block;
    self->report = report;
    if (self->is_abandoned) {
        self->now.count = 0;
        return;
    }

    IR_EACH_INSN (insn, function, block) {
        if (insn->flags & IR_WAITS && self->keeps_proved)
            mark_proved(self, insn);
        else if (insn->flags & IR_WAITS)
            apply_wait(self, insn);
        if (insn->drains)
            drain(self, insn->drains);
        if (self->plan)
            plan_for(self, insn, false);
        else if (self->now.count)
            check_operands(self, insn);
        if (insn->queues || insn->result_counters)
            issue(self, insn);
    }

    bool returns = block->returns && function->entry->kind == IR_FUNCTION;
    bool is_left = block->calls_opaque ||
                   (!block->successor_count && ir_last(function, block)->flow != IR_END);
    if (self->plan && (returns || (is_left && self->keeps_proved)))
        plan_for(self, ir_last(function, block), true);
    else if (report && returns)
        check_return(self, ir_last(function, block));
    /* By the convention the callee waits. If other callees are followed, they need the state. */
    if (block->calls_opaque && block->successor_count < 2)
        self->now.count = 0;
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    const ir_list *list = stored;
    pending_list *now = &self->now;
    while (now->room < list->count)
        now->items =
            arena_widen(self->checker->scratch, now->items, 0, &now->room, sizeof(pending));
    now->count = list->count;
    if (now->count)
        memcpy(now->items, list->items, now->count * sizeof(pending));
}

/* Counts the blocks back to where the operation was issued. Those ahead come after all behind. */
static size_t age_of(const analysis *self, const pending *entry)
{
    return (size_t)(self->block - entry->block);
}

/* Keeps the one with the fewest younger operations, since a wait for it completes the other too. */
static bool fold(const analysis *self, pending *known, const pending *entry)
{
    unsigned younger = entry->proofs[0].younger, known_younger = known->proofs[0].younger;
    bool changed = younger < known_younger || !known->is_folded;
    if (younger < known_younger ||
        (younger == known_younger && age_of(self, entry) < age_of(self, known)))
        *known = *entry;
    known->is_folded = true;
    return changed;
}

static bool join_entry(analysis *self, ir_list *list, pending entry, size_t index)
{
    pending *known = find(self, list, &entry, index);
    if (!known) {
        *(pending *)ir_list_add(&self->stored, list) = entry;
        return true;
    }
    if (!stands_for(known, &entry) && folds(self, known, &entry))
        return fold(self, known, &entry);

    uint8_t least_other = MIN(entry.proofs[1].younger, known->proofs[1].younger);
    bool changed = entry.proofs[0].younger < known->proofs[0].younger ||
                   least_other < known->proofs[1].younger;
    uint8_t then_before = known->then.younger, least_then = MIN(entry.then.younger, then_before);
    bool several = known->stands_for_others || entry.stands_for_others ||
                   known->insn != entry.insn || known->block != entry.block;
    bool may_be_earlier = known->may_be_earlier || entry.may_be_earlier ||
                          (known->insn != entry.insn && known->insn && entry.insn &&
                           known->insn->skip_group != entry.insn->skip_group);
    bool is_folded = known->is_folded || entry.is_folded;
    changed |= several != known->stands_for_others || may_be_earlier != known->may_be_earlier ||
               is_folded != known->is_folded;

    if (entry.proofs[0].younger < known->proofs[0].younger)
        *known = entry;
    known->stands_for_others = several;
    known->may_be_earlier = may_be_earlier;
    known->is_folded = is_folded;
    known->proofs[1].younger = least_other;
    changed |= least_then < then_before;
    known->then.younger = least_then;
    return changed;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    analysis *self = data;
    const ir_insn *last = from ? ir_last(self->checker->function, from) : NULL;
    const ir_insn *branch = last && edge.kind == IR_TAKEN && ir_is_conditional(last) ? last : NULL;
    bool changed = !*stored;
    if (!*stored) {
        ir_list *list = *stored = ir_list_new(&self->stored, self->now.items, self->now.count);
        for (size_t i = 0; branch && i < list->count; i++)
            ((pending *)list->items)[i].branch = branch;
        return true;
    }
    for (size_t i = 0; i < self->now.count; i++) {
        pending entry = self->now.items[i];
        entry.branch = branch ? branch : entry.branch;
        changed |= join_entry(self, *stored, entry, i);
    }
    return changed;
}

/* Once one wait of compiled code is missing, those for its arrays may be too. */
static bool has_compilers_waits(const checker *check)
{
    diagnostic_list results = {0};
    checker trial = *check;
    trial.results = &results;
    check_waits(&trial);
    bool is_clean = !results.diagnostics.count;
    arena_free(&results.memory);
    return is_clean;
}

/* Returns false, and reports nothing, if the policy does not suit the function. */
static bool solve(checker *check, alike_policy policy, wait_plan *plan, bool keeps_proved)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_function *function = check->function;
    analysis self = {.checker = check,
                     .queues = check->machine->queues,
                     .stored = {.item_size = sizeof(pending)},
                     .plan = plan,
                     .policy = policy,
                     .keeps_proved = keeps_proved};
    if (plan && !keeps_proved && function->entry->compiled && function->roles & IR_INDEXED)
        self.trusts_arrays = has_compilers_waits(check);

    bool is_called = function->entry->kind == IR_FUNCTION && function->returns;
    for (size_t i = 0; is_called && i < check->machine->inherited_count; i++) {
        const ir_inherited *left = &check->machine->inherited[i];
        start(&self, (pending){.reg = left->reg,
                               .count = (uint16_t)left->count,
                               .halves = IR_BOTH_HALVES,
                               .proofs = {{.queue = left->queue}, {.queue = IR_NO_QUEUE}}});
    }

    size_t reported = check->results->diagnostics.count;
    const ir_block *stop = ir_solve_lists(function, &problem, &self, &self.stored);
    reach_free(self.reach);
    if (self.is_abandoned) {
        check->results->diagnostics.count = reported;
        return false;
    }

    if (stop && !plan)
        check_gave_up(check, stop, "waits");
    /* What was not followed may need any wait. */
    for (uint32_t i = 0; stop && plan && keeps_proved && i < function->insn_count; i++) {
        memcpy(plan->waits[i], function->insns[i].waits, sizeof plan->waits[i]);
        plan->orders[i] = UINT64_MAX;
    }
    return true;
}

void check_waits(checker *check)
{
    /* The lists of compiled code stay short anyway, since nothing in it is excused by its path. */
    alike_policy policy = check->function->entry->compiled ? APART : APART_UNTIL_CROWDED;
    while (!solve(check, policy, NULL, false))
        policy++;
}

wait_plan plan_new(const ir_function *function, arena *memory)
{
    size_t count = function->insn_count;
    size_t wait_bytes = count * IR_MAX_COUNTERS;
    return (wait_plan){.leaves = ARENA_ZEROED(memory, uint64_t, count),
                       .needs = ARENA_ZEROED(memory, uint64_t, count),
                       .waits = memset(arena_take(memory, wait_bytes), IR_NO_WAIT, wait_bytes),
                       .orders = ARENA_ZEROED(memory, uint64_t, count),
                       .latest_issuer = ARENA_ZEROED(memory, uint32_t, count)};
}

void plan_missing_waits(checker *check, wait_plan *plan)
{
    solve(check, APART, plan, false);
}

void plan_needed_waits(checker *check, wait_plan *plan)
{
    solve(check, APART, plan, true);
}
