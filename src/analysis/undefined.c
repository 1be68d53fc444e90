/*
 * Finds values that nothing wrote and that reach a store, an address or a branch.
 *
 * Dataflow finds the suspects: sinks whose operand is undefined on some path, or on all. It cannot
 * tell which paths can be taken, so a suspect of the first kind is reported only with a witness.
 * Compilers leave registers undefined on paths that they know cannot matter, so in their code only
 * the second kind counts.
 */
#include "analysis/check.h"
#include "analysis/junk.h"
#include "analysis/taint.h"
#include "analysis/witness.h"
#include "base/bits.h"
#include "diag/causes.h"
#include "ir/dataflow.h"

typedef struct {
    checker *checker;
    size_t words;
    taint_mode first_mode;    /* the sets from this one on are tracked */
    uint64_t *now;            /* one set for each mode */
    witness *witnesses;       /* NULL until there is a suspect */
    uint32_t *certain_copies; /* for each instruction, of those that calls have made of it */
    uint64_t *watched;        /* the registers that are read where they may be undefined */
} analysis;

static uint64_t *set_of(const analysis *self, uint64_t *state, taint_mode mode)
{
    return state + mode * self->words;
}

static void look_for_sink(analysis *self, const ir_insn *insn)
{
    checker *check = self->checker;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ &&
            set_has_any(set_of(self, self->now, self->first_mode), operand->reg, operand->count))
            set_put_range(self->watched, operand->reg, operand->count, true);
    }
    const ir_operand *sink = taint_sink(
        check->machine, insn, set_of(self, self->now, self->first_mode), self->first_mode);
    if (!sink)
        return;
    if (!self->witnesses) {
        self->witnesses = ARENA_ZEROED(check->scratch, witness, check->function->insn_count);
        self->certain_copies = ARENA_ZEROED(check->scratch, uint32_t, check->function->insn_count);
    }
    witness *suspect = &self->witnesses[insn - check->function->insns];
    suspect->suspected = true;
    self->certain_copies[insn - check->function->insns] +=
        taint_sink(check->machine, insn, set_of(self, self->now, TAINT_CERTAIN), TAINT_CERTAIN) !=
        NULL;
    suspect->sink = sink;
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    IR_EACH_INSN (insn, self->checker->function, block) {
        for (taint_mode mode = self->first_mode; mode <= TAINT_CERTAIN; mode++) {
            uint64_t *set = set_of(self, self->now, mode);
            if (taint_step_if_defined(insn, set))
                continue;
            if (report && mode == self->first_mode)
                look_for_sink(self, insn);
            taint_step(self->checker->machine, insn, set, mode);
        }
    }
    if (block->calls_opaque)
        memset(self->now, 0, 2 * self->words * sizeof *self->now);
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    memcpy(self->now, stored, 2 * self->words * sizeof *self->now);
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    analysis *self = data;
    size_t size = 2 * self->words * sizeof *self->now;
    uint64_t *incoming = memcpy(self->now + 2 * self->words, self->now, size), *known = *stored;
    if (taint_edge_skips_lanes(self->checker->function, from, edge))
        taint_put_lanes(self->checker->machine, set_of(self, incoming, TAINT_POSSIBLE), false);
    if (!known) {
        *stored = arena_copy(self->checker->scratch, incoming, size);
        return true;
    }
    bool changed = self->first_mode == TAINT_POSSIBLE && set_unite(known, incoming, self->words);
    for (size_t i = self->words; i < 2 * self->words; i++) {
        changed |= (known[i] & ~incoming[i]) != 0;
        known[i] &= incoming[i];
    }
    return changed;
}

static const char *use_of(const ir_operand *sink)
{
    if (sink->roles & IR_STORED)
        return "is stored";
    if (sink->roles & (IR_ADDRESS | IR_SETTING))
        return "is used as an address";
    return sink->roles & IR_CONDITION ? "decides a branch" : "decides which lanes run";
}

static cause_id cause_of(const checker *check, const witness *found, junk_use junk)
{
    uint32_t reg = found->found ? found->origin : found->sink->reg;
    bool is_uniform = reg < check->machine->uniform_count;
    if (junk != JUNK_UNMEANT)
        return junk == JUNK_FIRST_TURN ? CAUSE_JUNK_IN_FIRST_TURN : CAUSE_JUNK_IN_BUFFER;
    if (found->certain)
        return is_uniform ? CAUSE_NEVER_WRITTEN_SGPR : CAUSE_NEVER_WRITTEN_VGPR;
    return is_uniform ? CAUSE_SKIPPED_WRITE_OF_SGPR : CAUSE_SKIPPED_WRITE_OF_VGPR;
}

static void report_witness(checker *check, const ir_insn *insn, const witness *found,
                           ifl_severity severity, junk_use junk)
{
    const char *name = check_registers_text(check, found->sink->reg, found->sink->count);
    const char *origin = found->found ? check_registers_text(check, found->origin, 1) : "it";
    const char *when = found->certain || (found->found && !found->branch)
                           ? "nothing has written"
                           : "on some path nothing has written";
    const char *message = found->reader
                              ? check_text(check, "%s %s, but comes from %s, which %s", name,
                                           use_of(found->sink), origin, when)
                              : check_text(check, "%s %s, but %s %s", name, use_of(found->sink),
                                           when, strcmp(name, origin) ? origin : "it");
    diagnostic *diag =
        check_report(check, found->certain ? RULE_NEVER_WRITTEN : RULE_MAYBE_UNWRITTEN, severity,
                     insn, found->sink, "used here", message);
    diag->cause = cause_name(cause_of(check, found, junk));
    if (found->reader) {
        const ir_operand *read = NULL;
        IR_EACH_OPERAND (operand, found->reader) {
            read = operand->access & IR_READ && ir_covers(operand, found->origin) ? operand : read;
        }
        check_note(diag, found->reader, read, "read before any write",
                   check_text(check, "%s holds whatever an earlier wave left in it", origin));
    }
    if (found->branch && !found->certain)
        check_note(diag, found->branch, NULL, "by way of this branch",
                   check_text(check, "%s is unwritten on the path that takes this branch", origin));
    diag->fix =
        check_text(check, "give %s a value first, or have the kernel descriptor enable it", origin);
}

static ifl_severity severity_of(const checker *check, const ir_insn *insn, const witness *found)
{
    if (check->function->entry->compiled)
        return found->certain && found->found && !(insn->flags & IR_SPILLS) ? IFL_WARNING
                                                                            : IFL_NOTE;
    if (!found->found)
        return IFL_NOTE;
    return found->certain ? IFL_ERROR : IFL_WARNING;
}

static void report_witnesses(analysis *self)
{
    checker *check = self->checker;
    const ir_function *function = check->function;
    uint64_t *reported = ARENA_ZEROED(check->scratch, uint64_t, self->words);
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        IR_EACH_INSN (insn, function, block) {
            witness *found = &self->witnesses[insn - function->insns];
            if (!found->suspected || (found->found && set_has(reported, found->origin)))
                continue;
            junk_use junk =
                found->found && !found->certain ? junk_use_of(function, insn, found) : JUNK_UNMEANT;
            ifl_severity severity =
                junk == JUNK_UNMEANT ? severity_of(check, insn, found) : IFL_NOTE;
            if (severity != IFL_NOTE)
                set_put(reported, found->origin, true);
            if (severity != IFL_NOTE || check->pedantic)
                report_witness(check, insn, found, severity, junk);
            found->suspected = false;
        }
    }
}

/* A suspect with no witness is cleared only by a search that could have found one. */
static void report_unsettled(analysis *self, conditions *shared, const uint64_t *undefined)
{
    checker *check = self->checker;
    const ir_insn *insn =
        find_unacquitted(check, shared, undefined, self->watched, self->witnesses);
    if (!insn)
        return;
    const ir_operand *sink = self->witnesses[insn - check->function->insns].sink;
    const char *name = check_registers_text(check, sink->reg, sink->count);
    diagnostic *diag = check_report(
        check, RULE_UNFOLLOWED, IFL_NOTE, insn, sink, "used here",
        check_text(check,
                   "%s may be unwritten here; no path that leaves it so was found, but "
                   "there are too many paths to rule them all out",
                   name));
    diag->cause = cause_name(CAUSE_UNSETTLED_VALUE);
    diag->fix = check_text(check, "give %s a value at the start", name);
}

static void mark_certain(analysis *self)
{
    const ir_function *function = self->checker->function;
    uint32_t *copies = ARENA_ZEROED(self->checker->scratch, uint32_t, function->insn_count);
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++)
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            copies[i]++;
    for (uint32_t i = 0; i < function->insn_count; i++)
        self->witnesses[i].certain = self->certain_copies[i] == copies[i];
}

static const bool *suspect_buffer_accesses(const analysis *self)
{
    const ir_function *function = self->checker->function;
    bool *found = ARENA_ARRAY(self->checker->scratch, bool, function->insn_count);
    for (uint32_t i = 0; i < function->insn_count; i++)
        found[i] = self->witnesses[i].suspected &&
                   junk_descriptor_of(function->machine, &function->insns[i]);
    return found;
}

void check_undefined(checker *check)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_entry *entry = check->function->entry;
    if (!entry->defined)
        return;
    size_t words = SET_WORDS(check->machine->register_count);
    uint64_t *undefined = ARENA_ARRAY(check->scratch, uint64_t, words);
    /* The second half of now is where join prepares what it passes on. */
    analysis self = {.checker = check,
                     .words = words,
                     .first_mode =
                         entry->compiled && !check->pedantic ? TAINT_CERTAIN : TAINT_POSSIBLE,
                     .now = ARENA_ARRAY(check->scratch, uint64_t, 4 * words),
                     .watched = ARENA_ZEROED(check->scratch, uint64_t, words)};
    for (size_t i = 0; i < words; i++)
        self.now[i] = self.now[words + i] = undefined[i] = ~entry->defined[i];
    ir_solve(check->function, &problem, &self, check->scratch);
    if (!self.witnesses)
        return;
    mark_certain(&self);
    conditions shared;
    conditions_init(&shared, check->function, suspect_buffer_accesses(&self));
    if (!find_witnesses(check, &shared, undefined, self.witnesses) && !entry->compiled)
        report_unsettled(&self, &shared, undefined);
    conditions_free(&shared);
    report_witnesses(&self);
}
