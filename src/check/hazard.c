/*
 * Finds pairs of instructions that the machine's hazard table says must be further apart.
 *
 * The state lists the hazards that are open, each with how far control has gone since. Where paths
 * meet, the lists unite and the shorter distance holds.
 */
#include "base/bits.h"
#include "check/check.h"
#include "check/indexed.h"
#include "ir/dataflow.h"

enum { CACHED_MATCHES = 64 };

typedef struct {
    const ir_insn *insn;
    const ir_operand *operand; /* NULL if the hazard links no operands */
    uint8_t rule;
    uint8_t distance;
    uint8_t betweens;
} open_hazard;

typedef LIST(open_hazard) open_list;

/* The rules that an instruction opens and closes, as sets. */
typedef struct {
    uint64_t classes;
    uint32_t roles;
    uint64_t opens, closes;
} match;

typedef struct {
    checker *checker;
    const ir_hazard *rules[IR_MAX_HAZARDS]; /* those that this function could break */
    size_t rule_count;
    match matches[CACHED_MATCHES];
    open_list now;
    ir_lists stored;
} analysis;

static bool may_select(const ir_selector *selector, uint64_t classes, uint32_t roles)
{
    return (classes & selector->all) == selector->all &&
           (!selector->any || classes & selector->any) &&
           (!selector->roles || roles & selector->roles);
}

static bool selects(const ir_selector *selector, const ir_insn *insn)
{
    return may_select(selector, insn->classes, insn->roles) && !(insn->classes & selector->none);
}

static const match *match_of(analysis *self, const ir_insn *insn)
{
    uint64_t hash = (insn->classes ^ (uint64_t)insn->roles << 21) * UINT64_C(0x9e3779b97f4a7c15);
    match *found = &self->matches[(hash >> 32) % CACHED_MATCHES];
    if (found->classes == insn->classes && found->roles == insn->roles)
        return found;
    *found = (match){insn->classes, insn->roles, 0, 0};
    for (size_t i = 0; i < self->rule_count; i++) {
        found->opens |= (uint64_t)selects(&self->rules[i]->first, insn) << i;
        found->closes |= (uint64_t)selects(&self->rules[i]->second, insn) << i;
    }
    return found;
}

static unsigned needed_by(const analysis *self, const open_hazard *open)
{
    return self->rules[open->rule]->distance[open->insn->weight];
}

/* Tells whether insn breaks the hazard, and through which operand if any. */
static bool breaks(const ir_hazard *rule, const open_hazard *open, const ir_insn *insn,
                   const ir_operand **through)
{
    bool same_opcode = insn->opcode == open->insn->opcode;
    if ((rule->between && rule->between_mode == IR_BETWEEN_ARMS && !open->betweens) ||
        rule->link & (same_opcode ? IR_OTHER_OPCODE : IR_SAME_OPCODE))
        return false;
    *through = NULL;
    if (!open->operand)
        return true;
    IR_EACH_OPERAND (operand, insn) {
        bool same = operand->reg == open->operand->reg && operand->count == open->operand->count;
        bool other_half = rule->link & IR_SAME_HALF && !(operand->halves & open->operand->halves);
        if (operand->roles & rule->second.roles && !other_half &&
            ir_overlaps(operand, open->operand->reg, open->operand->count) &&
            !(rule->link & (same ? IR_OTHER_REGISTERS : IR_SAME_REGISTERS))) {
            *through = operand;
            if (!(operand->roles & IR_UNBOUNDED))
                break;
        }
    }
    return *through;
}

typedef struct {
    open_hazard open;
    const ir_operand *operand;
    unsigned missing; /* 0 for no breach */
    ifl_severity severity;
} breach;

static void report_breach(analysis *self, const ir_insn *insn, const breach *found)
{
    checker *check = self->checker;
    const ir_hazard *rule = self->rules[found->open.rule];
    const ir_operand *first = found->open.operand;
    const char *registers =
        first ? check_text(check, " (%s)",
                           check_overlap_text(check, found->operand, first->reg, first->count))
              : "";
    const char *opener = check_mnemonic(check, found->open.insn);
    check_draft *draft;
    if (rule->remedy) {
        draft = check_report(check, RULE_UNCLEARED, found->severity, insn, found->operand,
                             "not cleared before this",
                             check_text(check, "%s%s", rule->what, registers));
        draft->fix = "clear the hazard before this instruction";
        draft->fix_code = rule->remedy;
    } else {
        unsigned needed = needed_by(self, &found->open);
        bool is_matrix =
            (insn->classes | found->open.insn->classes) & check->machine->matrix_classes;
        draft = check_report(
            check, is_matrix ? RULE_MATRIX : RULE_WAIT_STATES, found->severity, insn,
            found->operand,
            check_text(check, "%s too soon", check_count_text(check, found->missing, "wait state")),
            check_text(check, "%s%s: this needs %s and has %u", rule->what, registers,
                       check_count_text(check, needed, "wait state"), found->open.distance));
        draft->fix = "add wait states, or move other instructions, before this one";
        draft->fix_code = check->machine->spell_pause(found->missing, &check->results->memory);
    }
    check_note(draft, found->open.insn, first, "the hazard starts here",
               check_text(check, "the hardware does not hold back what follows this %s", opener));
}

/* The pair is too close only if an index that we do not know makes their registers meet. */
static void report_doubt(analysis *self, const ir_insn *insn, const breach *found)
{
    checker *check = self->checker;
    const ir_hazard *rule = self->rules[found->open.rule];
    const ir_operand *first = found->open.operand;
    bool is_own = found->operand->roles & IR_UNBOUNDED;
    const char *name = check_overlap_text(check, found->operand, first->reg, first->count);
    check_draft *draft = indexed_report_unknown(
        check, is_own ? insn : found->open.insn, is_own ? found->operand : first,
        check_text(check, "%s, so that %s too soon", name, rule->what));
    check_note(draft, is_own ? found->open.insn : insn, is_own ? first : found->operand,
               "the other of the pair", "this is the other instruction of the hazard");
}

static void drop(analysis *self, size_t index)
{
    self->now.items[index] = self->now.items[--self->now.count];
}

/* Carries the open hazards past an instruction, or past wait states alone if insn is NULL. */
static void advance(analysis *self, const ir_insn *insn, unsigned wait_states)
{
    uint64_t classes = insn ? insn->classes : 0;
    for (size_t i = self->now.count; i-- > 0;) {
        open_hazard *open = &self->now.items[i];
        const ir_hazard *rule = self->rules[open->rule];
        unsigned needed = needed_by(self, open), distance = open->distance;
        bool may_clear = rule->between_mode != IR_BETWEEN_ALLOWS_CLEAR || open->betweens;
        bool second_between =
            rule->between_mode == IR_BETWEEN_TWO_CLEAR && open->betweens && classes & rule->between;
        if (needed != IR_UNTIL_CLEARED)
            distance += rule->counted ? (classes & rule->counted) != 0 : wait_states;
        open->betweens |= (classes & rule->between) != 0;
        open->distance = (uint8_t)distance;
        if (distance >= needed || (may_clear && classes & rule->cleared_by) || second_between)
            drop(self, i);
    }
}

static void check_insn(analysis *self, const ir_insn *insn, uint64_t closes, bool report)
{
    breach worst = {0}, doubt = {0};
    for (size_t i = self->now.count; i-- > 0;) {
        open_hazard open = self->now.items[i];
        const ir_hazard *rule = self->rules[open.rule];
        const ir_operand *operand;
        if (!(closes >> open.rule & 1) || !breaks(rule, &open, insn, &operand))
            continue;
        breach found = {open, operand, needed_by(self, &open) - open.distance,
                        check_severity_for(self->checker, rule->audience)};
        if (operand && (operand->roles | open.operand->roles) & IR_UNBOUNDED) {
            /* A compiler knows which registers its arrays have. */
            if (found.severity != IFL_NOTE && !self->checker->function->entry->compiled)
                doubt = found;
            continue;
        }
        if (found.severity != worst.severity ? found.severity > worst.severity
                                             : found.missing > worst.missing)
            worst = found;
        if (rule->remedy)
            drop(self, i);
    }
    if (report && doubt.missing && !worst.missing)
        report_doubt(self, insn, &doubt);
    if (!worst.missing || !report)
        return;
    report_breach(self, insn, &worst);
    /* Go on as if the wait states were there, so that one fault gives one finding. */
    if (worst.severity != IFL_NOTE && !self->rules[worst.open.rule]->remedy)
        advance(self, NULL, worst.missing);
}

/* Lists that meet are mostly in the same order, so the search starts at the likely place. */
static open_hazard *find(open_hazard *items, size_t count, const open_hazard *like, size_t likely)
{
    for (size_t i = 0, at = likely < count ? likely : 0; i < count;
         i++, at = at + 1 < count ? at + 1 : 0) {
        open_hazard *open = &items[at];
        if (open->rule == like->rule && open->betweens == like->betweens &&
            open->insn->opcode == like->insn->opcode && open->insn->weight == like->insn->weight &&
            (!like->operand || (open->operand->reg == like->operand->reg &&
                                open->operand->count == like->operand->count &&
                                open->operand->halves == like->operand->halves)))
            return open;
    }
    return NULL;
}

static void add(analysis *self, open_hazard open)
{
    /* Those that wait states close cannot pile up, so they need no search. */
    open_hazard *older =
        self->rules[open.rule]->remedy ? find(self->now.items, self->now.count, &open, 0) : NULL;
    *(older ? older : LIST_ADD(self->checker->scratch, self->now)) = open;
}

static void open_hazards(analysis *self, const ir_insn *insn, uint64_t opens)
{
    for (; opens; opens &= opens - 1) {
        uint8_t index = (uint8_t)__builtin_ctzll(opens);
        const ir_hazard *rule = self->rules[index];
        if (!rule->distance[insn->weight])
            continue;
        if (!rule->first.roles || !rule->second.roles) {
            add(self, (open_hazard){insn, NULL, index, 0, 0});
            continue;
        }
        IR_EACH_OPERAND (operand, insn) {
            if (operand->roles & rule->first.roles)
                add(self, (open_hazard){insn, operand, index, 0, 0});
        }
    }
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    IR_EACH_INSN (insn, self->checker->function, block) {
        const match *rules = match_of(self, insn);
        if (self->now.count) {
            if (rules->closes)
                check_insn(self, insn, rules->closes, report);
            advance(self, insn, insn->wait_states);
        }
        open_hazards(self, insn, rules->opens);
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
        if (!known || open->distance < known->distance) {
            *(known ? known : (open_hazard *)ir_list_add(&self->stored, list)) = *open;
            changed = true;
        }
    }
    return changed;
}

void check_hazards(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_function *function = check->function;
    analysis self = {.checker = check, .stored = {.item_size = sizeof(open_hazard)}};
    for (size_t i = 0; i < check->machine->hazard_count; i++) {
        const ir_hazard *rule = check->machine->hazards[i];
        if (may_select(&rule->first, function->classes, function->roles) &&
            may_select(&rule->second, function->classes, function->roles) &&
            (check->pedantic || check_severity_for(check, rule->audience) != IFL_NOTE))
            self.rules[self.rule_count++] = rule;
    }
    const ir_block *stop =
        self.rule_count ? ir_solve_lists(function, &problem, &self, &self.stored) : NULL;
    if (stop)
        check_gave_up(check, stop, "hazards");
}
