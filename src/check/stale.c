/*
 * Finds the three-step hazard of scalar registers: the vector unit reads one, something rewrites
 * it, and a later reader can get the old value unless a wait comes between.
 */
#include "base/bits.h"
#include "check/check.h"
#include "check/indexed.h"
#include "ir/dataflow.h"

enum {
    KINDS = G_N_ELEMENTS(((ir_stale_reads *)0)->kinds),
    REGISTERS = 128,
    WORDS = SET_WORDS(REGISTERS)
};

typedef struct {
    uint64_t watched[WORDS];
    uint64_t stale[KINDS][WORDS];
    const ir_insn *writers[KINDS][8]; /* recent ones, by register number, to show in the message */
} state;

typedef struct {
    checker *checker;
    const ir_stale_reads *rule;
    state now;
} analysis;

static bool is_tracked(const analysis *self, const ir_operand *operand)
{
    return operand->count && !(operand->roles & IR_UNBOUNDED) &&
           operand->reg + operand->count <= self->rule->kinds[0].count;
}

static bool is_watched(const analysis *self, const ir_operand *operand)
{
    return set_count_range(self->now.watched, operand->reg,
                           self->rule->in_pairs ? 1 : operand->count);
}

static const ir_insn **writer_of(analysis *self, size_t kind, uint32_t reg)
{
    return &self->now.writers[kind][reg / 2 % G_N_ELEMENTS(self->now.writers[kind])];
}

static void clear(analysis *self, size_t kind)
{
    memset(self->now.stale[kind], 0, sizeof self->now.stale[kind]);
}

/* operand is NULL where control leaves for code that knows nothing of the hazard. */
static void report_stale(analysis *self, const ir_insn *insn, const ir_operand *operand,
                         size_t kind, uint32_t reg)
{
    checker *check = self->checker;
    const char *name = check_registers_text(check, reg, 1);
    check_draft *draft = check_report(
        check, RULE_UNCLEARED, check_severity_for(check, self->rule->kinds[kind].audience), insn,
        operand, "not cleared before this",
        check_text(check,
                   "%s can %s with its old value: the VALU read it, and then it was rewritten",
                   name, operand ? "be read" : "reach the other function"));
    const ir_insn *writer = *writer_of(self, kind, reg);
    if (writer && ir_writer(writer, reg))
        check_note(draft, writer, ir_writer(writer, reg), "rewritten here",
                   "the hardware does not wait for this write");
    draft->fix = "clear the hazard before this instruction";
    draft->fix_code = self->rule->kinds[kind].remedy;
}

static void check_range(analysis *self, const ir_insn *insn, const ir_operand *operand, size_t kind,
                        bool report)
{
    uint32_t first = operand ? operand->reg : 0, end = operand ? first + operand->count : REGISTERS;
    for (uint32_t reg = first; reg < end; reg++) {
        if (set_has(self->now.stale[kind], reg)) {
            if (report)
                report_stale(self, insn, operand, kind, reg);
            clear(self, kind);
        }
    }
}

static void read_operand(analysis *self, const ir_insn *insn, const ir_operand *operand,
                         bool report)
{
    const ir_stale_reads *rule = self->rule;
    for (size_t k = 0; k < KINDS && (!rule->in_pairs || is_watched(self, operand)); k++) {
        const ir_stale_kind *kind = &rule->kinds[k];
        if (insn->classes & kind->cleared_by_reader && operand->reg - kind->first < kind->count)
            clear(self, k);
        if (insn->classes & kind->readers)
            check_range(self, insn, operand, k, report);
    }
    if (!(insn->classes & rule->watcher) || !(operand->roles & rule->watch_roles))
        return;
    if (rule->in_pairs)
        set_put_range(self->now.watched, operand->reg & ~1U, 2, true);
    else
        set_put_range(self->now.watched, operand->reg, operand->count, true);
}

static void write_operand(analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    if (!is_watched(self, operand))
        return;
    for (size_t k = 0; k < KINDS; k++) {
        const ir_stale_kind *kind = &self->rule->kinds[k];
        bool leaves_stale =
            insn->classes & kind->writer && operand->reg - kind->first < kind->count;
        set_put_range(self->now.stale[k], operand->reg, operand->count, leaves_stale);
        if (leaves_stale)
            *writer_of(self, k, operand->reg) = insn;
    }
    if (!self->rule->in_pairs)
        set_put_range(self->now.watched, operand->reg, operand->count, false);
}

static void doubt_operand(analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    checker *check = self->checker;
    if (check->function->entry->compiled || operand->reg + operand->count > REGISTERS)
        return;
    bool is_at_risk = operand->access & IR_WRITE &&
                      set_count_range(self->now.watched, operand->reg, operand->count);
    for (size_t k = 0; k < KINDS; k++)
        is_at_risk |= operand->access & IR_READ && insn->classes & self->rule->kinds[k].readers &&
                      set_count_range(self->now.stale[k], operand->reg, operand->count);
    if (is_at_risk)
        indexed_report_unknown(check, insn, operand,
                               "an SGPR that the VALU has read, and that can be stale");
}

static void step_insn(analysis *self, const ir_insn *insn, bool report)
{
    const ir_stale_reads *rule = self->rule;
    for (size_t k = 0; k < KINDS; k++)
        if (insn->classes & rule->kinds[k].cleared_by)
            clear(self, k);
    if (insn->classes & rule->watcher && insn->roles & rule->forget_roles)
        memset(self->now.watched, 0, sizeof self->now.watched);
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && is_tracked(self, operand))
            read_operand(self, insn, operand, report);
        else if (report && operand->roles & IR_UNBOUNDED)
            doubt_operand(self, insn, operand);
    }
    /* A call writes its return address after the wait that goes before it. */
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE && is_tracked(self, operand) && !ir_is_call(insn))
            write_operand(self, insn, operand);
    }
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    const ir_function *function = self->checker->function;
    IR_EACH_INSN (insn, function, block)
        step_insn(self, insn, report);
    if (block->calls_opaque || (block->returns && function->entry->kind == IR_FUNCTION)) {
        for (size_t k = 0; k < KINDS; k++)
            check_range(self, ir_last(function, block), NULL, k, report && self->rule->in_pairs);
        memset(self->now.watched, self->rule->in_pairs ? 0xff : 0, sizeof self->now.watched);
    }
}

static void restore(void *data, const void *stored)
{
    ((analysis *)data)->now = *(const state *)stored;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    state *known = *stored;
    if (!known) {
        *stored = arena_copy(self->checker->scratch, &self->now, sizeof self->now);
        return true;
    }
    bool changed = set_unite(known->watched, self->now.watched, WORDS);
    for (size_t k = 0; k < KINDS; k++) {
        if (set_unite(known->stale[k], self->now.stale[k], WORDS)) {
            memcpy(known->writers[k], self->now.writers[k], sizeof known->writers[k]);
            changed = true;
        }
    }
    return changed;
}

void check_stale_reads(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    analysis self = {.checker = check, .rule = check->machine->stale_reads};
    if (!self.rule)
        return;
    /* A caller may have read any register. */
    if (self.rule->in_pairs && check->function->entry->kind == IR_FUNCTION &&
        check->function->returns)
        memset(self.now.watched, 0xff, sizeof self.now.watched);
    ir_solve(check->function, &problem, &self, check->scratch);
}
