/*
 * Finds the three-step hazard of scalar registers: the vector unit reads one, something rewrites
 * it, and a later reader can get the old value unless a wait comes between.
 */
#include "analysis/check.h"
#include "analysis/indexed.h"
#include "base/bits.h"
#include "diag/causes.h"
#include "ir/dataflow.h"

enum {
    KINDS = G_N_ELEMENTS(((ir_stale_reads *)0)->kinds),
    REGISTERS = 128,
    WORDS = SET_WORDS(REGISTERS)
};

/* The write that left a register stale. Its time counts instructions. */
typedef struct {
    const ir_insn *insn;
    uint32_t time;
} stale_write;

typedef struct {
    uint64_t watched[WORDS];
    uint64_t stale[KINDS][WORDS];
} state;

/* Only the writes of stale registers are kept, in the order of kinds and then of registers. */
typedef struct {
    state sets;
    stale_write *writes; /* their times count back from 0 at the start of the block */
} stored_state;

typedef struct {
    checker *checker;
    const ir_stale_reads *rule;
    state now;
    stale_write writes[KINDS][REGISTERS];
    uint32_t time;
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

static void clear(analysis *self, size_t kind)
{
    memset(self->now.stale[kind], 0, sizeof self->now.stale[kind]);
}

static ifl_severity severity_of(const analysis *self, size_t kind)
{
    return check_severity_for(self->checker, self->rule->kinds[kind].audience);
}

/* operand is NULL where control leaves for code that knows nothing of the hazard. */
static void report_stale(analysis *self, const ir_insn *insn, const ir_operand *operand,
                         size_t kind, uint32_t reg)
{
    checker *check = self->checker;
    const char *name = check_registers_text(check, reg, 1);
    diagnostic *diag = check_report(
        check, RULE_UNCLEARED, severity_of(self, kind), insn, operand, "not cleared before this",
        check_text(check,
                   "%s can %s with its old value: the VALU read it, and then it was rewritten",
                   name, operand ? "be read" : "reach the other function"));
    stale_write write = self->writes[kind][reg];
    check_note(diag, write.insn, ir_writer(write.insn, reg), "rewritten here",
               "the hardware does not wait for this write");
    diag->cause = cause_name(self->rule->kinds[kind].cause);
    diag->distance = self->time - write.time;
    diag->fix = "clear the hazard before this instruction";
    diag->fix_code = self->rule->kinds[kind].remedy;
    diag->edit = edit_insert(write.insn->address, insn->address, self->rule->kinds[kind].remedy);
}

static void check_range(analysis *self, const ir_insn *insn, const ir_operand *operand, size_t kind,
                        bool report)
{
    uint32_t first = operand ? operand->reg : 0;
    uint32_t end = operand ? first + operand->count : REGISTERS;
    for (uint32_t reg = first; reg < end; reg++) {
        if (set_has(self->now.stale[kind], reg)) {
            if (report && (self->checker->pedantic || severity_of(self, kind) != IFL_NOTE))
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

/* The last writer decides: a register is stale no more once another unit has replaced it. */
static void replace_operand(analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    for (size_t k = 0; k < KINDS; k++)
        if (!(insn->classes & self->rule->kinds[k].writer))
            set_put_range(self->now.stale[k], operand->reg, operand->count, false);
}

static void write_operand(analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    if (!is_watched(self, operand)) {
        replace_operand(self, insn, operand);
        return;
    }
    for (size_t k = 0; k < KINDS; k++) {
        const ir_stale_kind *kind = &self->rule->kinds[k];
        bool leaves_stale =
            insn->classes & kind->writer && operand->reg - kind->first < kind->count;
        set_put_range(self->now.stale[k], operand->reg, operand->count, leaves_stale);
        for (uint32_t i = 0; leaves_stale && i < operand->count; i++)
            self->writes[k][operand->reg + i] = (stale_write){.insn = insn, .time = self->time};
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
    unsigned cullers = 0;
    IR_EACH_INSN (insn, function, block) {
        self->time++;
        step_insn(self, insn, report);
        cullers = insn->classes & self->rule->culler ? cullers + 1 : 0;
        if (cullers && cullers >= self->rule->cull_length)
            self->now = (state){0};
    }
    if (block->calls_opaque || (block->returns && function->entry->kind == IR_FUNCTION)) {
        for (size_t k = 0; k < KINDS; k++)
            check_range(self, ir_last(function, block), NULL, k, report && self->rule->in_pairs);
        memset(self->now.watched, self->rule->in_pairs ? 0xff : 0, sizeof self->now.watched);
    }
}

/* Gives the first stale register from this one on, counting through the kinds, or the end. */
static uint32_t next_stale(const state *sets, uint32_t index)
{
    while (index < KINDS * REGISTERS) {
        uint64_t rest = sets->stale[index / REGISTERS][index % REGISTERS / 64] >> index % 64;
        if (rest)
            return index + (uint32_t)__builtin_ctzll(rest);
        index += 64 - index % 64;
    }
    return index;
}

#define EACH_STALE(index, sets)                                                                    \
    for (uint32_t index = next_stale(sets, 0); index < KINDS * REGISTERS;                          \
         index = next_stale(sets, index + 1))

static bool is_stale(const state *sets, uint32_t index)
{
    return set_has(sets->stale[index / REGISTERS], index % REGISTERS);
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    const stored_state *known = stored;
    const stale_write *write = known->writes;
    self->now = known->sets;
    self->time = 0;
    EACH_STALE(index, &self->now)
    self->writes[index / REGISTERS][index % REGISTERS] = *write++;
}

/* Where both have a register stale, the nearer write is kept. */
static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    bool changed = !*stored;
    if (!*stored)
        *stored = ARENA_ZEROED(self->checker->scratch, stored_state, 1);
    stored_state *known = *stored;
    const stored_state before = *known;

    changed |= set_unite(known->sets.watched, self->now.watched, WORDS);
    bool has_more = false;
    size_t count = 0;
    for (size_t k = 0; k < KINDS; k++) {
        has_more |= set_unite(known->sets.stale[k], self->now.stale[k], WORDS);
        for (size_t w = 0; w < WORDS; w++)
            count += (size_t)__builtin_popcountll(known->sets.stale[k][w]);
    }
    if (has_more)
        known->writes = ARENA_ARRAY(self->checker->scratch, stale_write, count);

    size_t old_count = 0, new_count = 0;
    EACH_STALE(index, &known->sets)
    {
        stale_write own = self->writes[index / REGISTERS][index % REGISTERS];
        own.time -= self->time;
        bool was_stale = is_stale(&before.sets, index);
        stale_write older = was_stale ? before.writes[old_count++] : own;
        bool is_nearer = is_stale(&self->now, index) && -own.time < -older.time;
        known->writes[new_count++] = is_nearer ? own : older;
        changed |= is_nearer;
    }
    return changed || has_more;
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
