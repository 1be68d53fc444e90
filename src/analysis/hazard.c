/*
 * Finds pairs of instructions that the machine's hazard table says must be further apart.
 *
 * The state lists the hazards that are open, each with how far control has gone since. Where paths
 * meet, the lists unite and the shorter distance holds.
 *
 * Two things excuse a pair that is too close by the table's count. The last writer of a register
 * decides, so a hazard ends for the registers that another instruction replaces. And an MFMA cannot
 * issue until the one before it has had its passes, which holds back the whole wave: if it could,
 * the table's distances would not be enough after a run of them.
 */
#include "analysis/hazard.h"

#include "base/bits.h"
#include "ir/dataflow.h"

#include <glib.h>

enum { CACHED_MATCHES = 64 };

typedef LIST(open_hazard) open_list;

typedef unsigned __int128 rule_set;
G_STATIC_ASSERT(IR_MAX_HAZARDS <= 8 * sizeof(rule_set));

/* The rules that an instruction opens and closes. */
typedef struct {
    ir_class_set classes;
    uint32_t roles;
    rule_set opens, closes;
} match;

typedef struct {
    checker *checker;
    const ir_hazard *rules[IR_MAX_HAZARDS]; /* those that this function could break */
    size_t rule_count;
    rule_set brief; /* those that the next two instructions outlast */
    match matches[CACHED_MATCHES];
    open_list now;
    LIST(hazard_violation) violations; /* at the instruction at hand, from the worst */
    ir_lists stored;
    bool is_screening; /* it looks for no excuses, and only notes that there is a violation */
    bool has_violation;
} analysis;

/* The first member of a set of rules or of classes. */
static uint8_t first_of(unsigned __int128 set)
{
    uint64_t low = (uint64_t)set, high = (uint64_t)(set >> 64);
    return (uint8_t)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high));
}

static inline bool may_select(const ir_selector *selector, ir_class_set classes, uint32_t roles)
{
    return (classes & selector->all) == selector->all &&
           (!selector->any || classes & selector->any) &&
           (!selector->roles || roles & selector->roles);
}

static inline bool selects(const ir_selector *selector, const ir_insn *insn)
{
    return may_select(selector, insn->classes, insn->roles) && !(insn->classes & selector->none);
}

static const match *match_of(analysis *self, const ir_insn *insn)
{
    uint64_t folded = (uint64_t)insn->classes ^ (uint64_t)(insn->classes >> 64);
    uint64_t hash = (folded ^ (uint64_t)insn->roles << 21) * UINT64_C(0x9e3779b97f4a7c15);
    match *found = &self->matches[(hash >> 32) % CACHED_MATCHES];
    if (found->classes == insn->classes && found->roles == insn->roles)
        return found;
    *found = (match){.classes = insn->classes, .roles = insn->roles, .opens = 0, .closes = 0};
    for (size_t i = 0; i < self->rule_count; i++) {
        if (selects(&self->rules[i]->first, insn))
            found->opens |= (rule_set)1 << i;
        if (selects(&self->rules[i]->second, insn))
            found->closes |= (rule_set)1 << i;
    }
    return found;
}

static unsigned needed_by(const analysis *self, const open_hazard *open)
{
    return self->rules[open->rule]->distance[open->insn->weight];
}

/* The registers of a range that an operand covers, as a set that starts at the range's first. */
static uint32_t covered_by(const ir_operand *operand, uint32_t reg, uint32_t count)
{
    if (!ir_overlaps(operand, reg, count))
        return 0;
    uint32_t start = MAX(operand->reg, reg) - reg;
    uint32_t end = MIN(operand->reg + operand->count, reg + count) - reg;
    return (uint32_t)(BIT(end) - BIT(start));
}

/* The result whose value the second of the pair depends on, or NULL. */
static const ir_operand *linking_result(const analysis *self, const open_hazard *open)
{
    const ir_hazard *rule = self->rules[open->rule];
    if (rule->link & IR_BY_LANE_MASK) {
        const ir_machine *machine = self->checker->machine;
        const ir_operand *mask = ir_writer(open->insn, machine->lane_mask);
        return mask ? mask : ir_writer(open->insn, machine->lane_mask + 1);
    }
    bool is_result = open->operand && open->operand->access & IR_WRITE &&
                     open->operand->count <= HAZARD_WIDEST_RESULT;
    return is_result && (!rule->remedy || rule->link & IR_BY_VALUE) ? open->operand : NULL;
}

static bool is_all_replaced(const analysis *self, const open_hazard *open)
{
    return open->replaced && open->replaced == BIT(linking_result(self, open)->count) - 1;
}

static bool are_linked(const ir_hazard *rule, const ir_operand *first, const ir_operand *second)
{
    if (!(second->roles & rule->second.roles) || !ir_overlaps(second, first->reg, first->count))
        return false;
    bool same = second->reg == first->reg && second->count == first->count;
    return !(rule->link & (same ? IR_OTHER_REGISTERS : IR_SAME_REGISTERS)) &&
           !(rule->link & IR_SAME_HALF && !(second->halves & first->halves)) &&
           !(rule->link & IR_NOT_KEPT && second->roles & IR_KEPT);
}

/* Tells whether the violation's instruction is the second of its pair, and finds the operand. */
static bool breaks(const analysis *self, hazard_violation *violation)
{
    const ir_hazard *rule = violation->rule;
    const open_hazard *open = &violation->open;
    const ir_insn *insn = violation->insn;
    bool same_opcode = insn->opcode == open->insn->opcode;
    if ((rule->between && rule->between_mode == IR_BETWEEN_ARMS && !open->betweens) ||
        rule->link & (same_opcode ? IR_OTHER_OPCODE : IR_SAME_OPCODE) ||
        (rule->link & IR_SECOND_WAITS && insn->detail <= open->distance) ||
        (rule->link & IR_OTHER_WEIGHT && insn->weight == open->insn->weight))
        return false;
    if (!open->operand) {
        violation->excuse = is_all_replaced(self, open) ? HAZARD_REPLACED : HAZARD_UNEXCUSED;
        return true;
    }

    const ir_operand *replaced = NULL;
    IR_EACH_OPERAND (operand, insn) {
        if (!are_linked(rule, open->operand, operand))
            continue;
        if (open->replaced &&
            !(covered_by(operand, open->operand->reg, open->operand->count) & ~open->replaced)) {
            replaced = operand;
            continue;
        }
        violation->operand = operand;
        if (!(operand->roles & IR_UNBOUNDED))
            break;
    }
    if (!violation->operand && replaced) {
        violation->operand = replaced;
        violation->excuse = HAZARD_REPLACED;
    }
    return violation->operand;
}

/* Gives a number for the pipe that the instruction is sure to enter, or 0 for none. */
static uint8_t pipe_of(const analysis *self, const ir_insn *insn)
{
    ir_class_set pipes = insn->classes & self->checker->machine->matrix_pipes;
    if (!pipes || insn->skip_group || self->is_screening)
        return 0;
    return (uint8_t)(1 + first_of(pipes));
}

/* Lets the time pass for which an MFMA waits for its pipe. */
static void stall(const analysis *self, open_hazard *open, const ir_insn *insn)
{
    if (open->pipe && open->pipe == pipe_of(self, insn))
        open->elapsed = MAX(open->elapsed, open->pipe_free);
}

/* Sets the severity, and tells whether the violation is to be reported. */
static bool judge(const analysis *self, hazard_violation *violation)
{
    const checker *check = self->checker;
    stall(self, &violation->open, violation->insn);
    if (!violation->excuse && !violation->rule->remedy &&
        violation->open.elapsed >= violation->needed)
        violation->excuse = HAZARD_COVERED_BY_PASSES;

    ir_audience audience = violation->rule->audience;
    if (violation->excuse == HAZARD_COVERED_BY_PASSES) {
        audience = IR_FOR_PEDANTS;
    } else if (violation->excuse == HAZARD_REPLACED) {
        /* The compiler looks past the last writer, except among MFMAs, and so pads these. */
        bool is_padded = (audience == IR_FOR_ALL || audience == IR_FOR_COMPILED) &&
                         !(violation->open.insn->classes & check->machine->matrix_pipes);
        if (!is_padded || !check->function->entry->compiled)
            return false;
        audience = IR_FOR_COMPILED;
    }
    violation->severity = check_severity_for(check, audience);
    return check->pedantic || violation->severity != IFL_NOTE;
}

static void drop(analysis *self, size_t index)
{
    self->now.items[index] = self->now.items[--self->now.count];
}

static bool is_full_write(const ir_insn *insn, const ir_operand *operand)
{
    return operand->access & IR_WRITE && operand->halves == IR_BOTH_HALVES &&
           !(operand->roles & (IR_KEPT | IR_INDEXED | IR_UNUSED)) && !insn->skip_group;
}

static void note_replacements(const analysis *self, open_hazard *open, const ir_insn *insn)
{
    const ir_operand *result = linking_result(self, open);
    if (!result)
        return;
    IR_EACH_OPERAND (operand, insn) {
        if (is_full_write(insn, operand))
            open->replaced |= covered_by(operand, result->reg, result->count);
    }
}

/* Keeps an MFMA's pipe busy for its passes. start is the distance at which it issues. */
static void occupy(const analysis *self, open_hazard *open, const ir_insn *insn, int start)
{
    uint8_t pipe = pipe_of(self, insn);
    if (!pipe)
        return;
    open->pipe = pipe;
    open->pipe_free = (uint8_t)(start + (2 << insn->weight));
}

/* Carries the open hazards past an instruction, or past wait states alone if insn is NULL. */
static void advance(analysis *self, const ir_insn *insn, unsigned wait_states)
{
    ir_class_set classes = insn ? insn->classes : 0;
    for (size_t i = self->now.count; i-- > 0;) {
        open_hazard *open = &self->now.items[i];
        const ir_hazard *rule = self->rules[open->rule];
        unsigned needed = needed_by(self, open), gain = 0;
        bool may_clear = rule->between_mode != IR_BETWEEN_ALLOWS_CLEAR || open->betweens;
        bool second_between =
            rule->between_mode == IR_BETWEEN_TWO_CLEAR && open->betweens && classes & rule->between;
        if (needed != IR_UNTIL_CLEARED)
            gain = rule->counted ? (classes & rule->counted) != 0 : wait_states;
        if (open->distance + gain >= needed || (may_clear && classes & rule->cleared_by) ||
            second_between) {
            drop(self, i);
            continue;
        }

        if (insn && !self->is_screening) {
            open->instructions += open->instructions < UINT16_MAX;
            note_replacements(self, open, insn);
            stall(self, open, insn);
            occupy(self, open, insn, open->elapsed);
        }
        open->betweens |= (classes & rule->between) != 0;
        open->distance += gain;
        open->elapsed = (uint8_t)MIN(open->elapsed + gain, needed);
    }
}

static bool is_worse(const hazard_violation *violation, const hazard_violation *other)
{
    if (violation->severity != other->severity)
        return violation->severity > other->severity;
    if (!violation->excuse != !other->excuse)
        return !violation->excuse;
    return hazard_missing(violation) > hazard_missing(other);
}

static void add_in_order(analysis *self, const hazard_violation *violation)
{
    size_t at = self->violations.count;
    *LIST_ADD(self->checker->scratch, self->violations) = *violation;
    for (; at && is_worse(violation, &self->violations.items[at - 1]); at--)
        self->violations.items[at] = self->violations.items[at - 1];
    self->violations.items[at] = *violation;
}

static void check_insn(analysis *self, const ir_insn *insn, rule_set closes, bool report)
{
    hazard_violation doubt = {0};
    self->violations.count = 0;
    for (size_t i = self->now.count; i-- > 0;) {
        const open_hazard *open = &self->now.items[i];
        if (!(closes >> open->rule & 1))
            continue;
        hazard_violation found = {.rule = self->rules[open->rule],
                                  .open = *open,
                                  .insn = insn,
                                  .needed = needed_by(self, open)};
        if (!breaks(self, &found) || !judge(self, &found))
            continue;
        if (found.operand && (found.operand->roles | open->operand->roles) & IR_UNBOUNDED) {
            /* A compiler knows which registers its arrays have. */
            if (found.severity != IFL_NOTE && !self->checker->function->entry->compiled)
                doubt = found;
            continue;
        }
        add_in_order(self, &found);
        if (found.rule->remedy)
            drop(self, i);
    }
    const hazard_violation *worst = self->violations.items;
    size_t count = self->violations.count;
    self->has_violation |= count != 0;
    if (!report || self->is_screening)
        return;

    if (doubt.rule && (!count || worst->severity == IFL_NOTE))
        hazard_report_doubt(self->checker, &doubt);
    if (!count)
        return;
    hazard_report(self->checker, worst, count);
    /* Go on as if the wait states were there, so that one fault gives one finding. */
    unsigned wait_states = hazard_wait_states(worst, count);
    if (wait_states && !worst->rule->remedy)
        advance(self, NULL, wait_states);
}

/* Lists that meet are mostly in the same order, so the search starts at the likely place. */
static open_hazard *find(open_hazard *items, size_t count, const open_hazard *like, size_t likely)
{
    for (size_t i = 0, at = likely < count ? likely : 0; i < count;
         i++, at = at + 1 < count ? at + 1 : 0) {
        open_hazard *open = &items[at];
        if (open->rule == like->rule && open->betweens == like->betweens &&
            open->replaced == like->replaced && open->pipe == like->pipe &&
            open->insn->opcode == like->insn->opcode && open->insn->weight == like->insn->weight &&
            (!like->operand || (open->operand->reg == like->operand->reg &&
                                open->operand->count == like->operand->count &&
                                open->operand->halves == like->operand->halves)))
            return open;
    }
    return NULL;
}

static void add(analysis *self, const ir_insn *insn, const ir_operand *operand, uint8_t rule)
{
    open_hazard open = {.insn = insn, .operand = operand, .rule = rule};
    if (insn->classes & self->checker->machine->matrix_pipes)
        occupy(self, &open, insn, -1); /* distance 0 is that of the next instruction */
    /* Those that wait states close cannot pile up, so they need no search. */
    open_hazard *older =
        self->rules[open.rule]->remedy ? find(self->now.items, self->now.count, &open, 0) : NULL;
    *(older ? older : LIST_ADD(self->checker->scratch, self->now)) = open;
}

static void open_hazards(analysis *self, const ir_insn *insn, rule_set opens)
{
    for (; opens; opens &= opens - 1) {
        uint8_t index = first_of(opens);
        const ir_hazard *rule = self->rules[index];
        if (!rule->distance[insn->weight])
            continue;
        if (!rule->first.roles || !rule->second.roles) {
            add(self, insn, NULL, index);
            continue;
        }
        IR_EACH_OPERAND (operand, insn) {
            if (operand->roles & rule->first.roles)
                add(self, insn, operand, index);
        }
    }
}

/* Most hazards are brief and meet nothing, and it is cheaper to see that than to open them. */
static rule_set worth_opening(analysis *self, const ir_insn *insn, rule_set opens, size_t followers)
{
    if (!(opens & self->brief) || followers < 2)
        return opens;
    rule_set closes = match_of(self, insn + 1)->closes;
    closes |= match_of(self, insn + 2)->closes;
    return opens & (closes | ~self->brief);
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    size_t followers = block->count;
    IR_EACH_INSN (insn, self->checker->function, block) {
        const match *rules = match_of(self, insn);
        if (self->now.count) {
            if (rules->closes)
                check_insn(self, insn, rules->closes, report);
            advance(self, insn, insn->wait_states);
        }
        followers--;
        if (rules->opens)
            open_hazards(self, insn, worth_opening(self, insn, rules->opens, followers));
    }
    if (block->calls_opaque)
        self->now.count = 0;
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    const ir_list *list = stored;
    const open_hazard *items = list->items;
    self->now.count = 0;
    for (size_t i = 0; i < list->count; i++)
        *LIST_ADD(self->checker->scratch, self->now) = items[i];
}

/* Keeps the least progress of two paths, and tells whether that changed what was known. */
static bool keep_nearer(open_hazard *known, const open_hazard *open)
{
    if (open->distance >= known->distance && open->instructions >= known->instructions &&
        open->elapsed >= known->elapsed && open->pipe_free >= known->pipe_free)
        return false;
    bool is_nearer = open->distance != known->distance ? open->distance < known->distance
                                                       : open->instructions < known->instructions;
    open_hazard nearer = is_nearer ? *open : *known;
    nearer.instructions = MIN(open->instructions, known->instructions);
    nearer.elapsed = MIN(open->elapsed, known->elapsed);
    nearer.pipe_free = MIN(open->pipe_free, known->pipe_free);
    *known = nearer;
    return true;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    bool changed = !*stored;
    if (!*stored)
        *stored = ir_list_new(&self->stored, NULL, 0);
    ir_list *list = *stored;
    for (size_t i = 0; i < self->now.count; i++) {
        const open_hazard *open = &self->now.items[i];
        open_hazard *known = find(list->items, list->count, open, i);
        if (!known)
            *(open_hazard *)ir_list_add(&self->stored, list) = *open;
        changed |= !known || keep_nearer(known, open);
    }
    return changed;
}

static bool is_brief(const ir_hazard *rule)
{
    for (size_t i = 0; i < IR_WEIGHTS; i++)
        if (rule->distance[i] > 2)
            return false;
    return !rule->counted;
}

/* Tells whether it met a violation, or gave up. */
static bool search(checker *check, bool is_screening)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_function *function = check->function;
    analysis self = {.checker = check,
                     .stored = {.item_size = sizeof(open_hazard)},
                     .is_screening = is_screening};
    for (size_t i = 0; i < check->machine->hazard_count; i++) {
        const ir_hazard *rule = check->machine->hazards[i];
        if (may_select(&rule->first, function->classes, function->roles) &&
            may_select(&rule->second, function->classes, function->roles) &&
            (check->pedantic || check_severity_for(check, rule->audience) != IFL_NOTE)) {
            self.brief |= (rule_set)is_brief(rule) << self.rule_count;
            self.rules[self.rule_count++] = rule;
        }
    }
    const ir_block *stop =
        self.rule_count ? ir_solve_lists(function, &problem, &self, &self.stored) : NULL;
    if (stop && !is_screening)
        check_gave_up(check, stop, "hazards");
    return self.has_violation || stop;
}

void check_hazards(checker *check)
{
    /* Compiled code seldom has a violation, and need not pay for excuses until it does. */
    if (!check->function->entry->compiled || search(check, true))
        search(check, false);
}
