/*
 * Finds values that nothing wrote and that reach a store, an address or a branch.
 *
 * Dataflow finds the suspects: sinks whose operand is undefined on some path, or on all. It cannot
 * tell which paths can be taken, so a suspect of the first kind is reported only with a witness.
 * Compilers leave registers undefined on paths that they know cannot matter, so in their code only
 * the second kind counts.
 *
 * That is of machine code. Virtual registers are the variables of the source, so there both kinds
 * count. Such a function is first reduced to the few registers that matter, with no guards.
 *
 * Where a search cannot settle a suspect, hand-written code is unchecked. In compiled code nearly
 * all suspects are innocent and the user cannot simplify the paths, so that is only a caveat.
 */
#include "analysis/benign_undef.h"
#include "analysis/check.h"
#include "analysis/reduce.h"
#include "analysis/taint.h"
#include "analysis/witness.h"
#include "base/bits.h"
#include "diag/causes.h"
#include "ir/dataflow.h"

/*
 * The work that each search may do in a compiled function with virtual registers, of which a module
 * has thousands. It keeps the searches to a part of the time that reading the code takes.
 */
enum { WORK_ANYWAY = 1 << 18, WORK_FOR_EACH_INSN = 24 };

typedef struct {
    checker *checker;
    checker *reporter; /* of the function as it was given, which differs if it has been reduced */
    reduction reduced;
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

static const char *use_of(const ir_insn *insn, const ir_operand *sink)
{
    if (sink->roles & IR_CONDITION && insn->flags & IR_GUARDED && insn->flow != IR_JUMP)
        return "is a guard";
    if (sink->roles & IR_STORED)
        return "is stored";
    if (sink->roles & (IR_ADDRESS | IR_SETTING))
        return "is used as an address";
    return sink->roles & IR_CONDITION ? "decides a branch" : "decides which lanes run";
}

static const ir_insn *as_given(const analysis *self, const ir_insn *insn)
{
    if (!self->reduced.function)
        return insn;
    return self->reduced.originals[insn - self->reduced.function->insns];
}

static const char *name_of(const analysis *self, const ir_insn *insn, const ir_operand *operand)
{
    if (self->reduced.function)
        operand = reduced_original(insn, operand);
    return check_registers_text(self->reporter, operand->reg, operand->count);
}

static const char *name_of_origin(const analysis *self, const witness *found)
{
    uint32_t reg = self->reduced.function ? self->reduced.origins[found->origin] : found->origin;
    return found->found ? check_registers_text(self->reporter, reg, 1) : "it";
}

static cause_id cause_of(const analysis *self, const witness *found, undef_use intent)
{
    uint32_t reg = found->found ? found->origin : found->sink->reg;
    bool is_uniform = reg < self->checker->machine->uniform_count;
    if (self->reduced.function)
        return found->certain ? CAUSE_NEVER_WRITTEN_VIRTUAL : CAUSE_SKIPPED_WRITE_OF_VIRTUAL;
    if (intent != UNDEF_UNINTENDED)
        return intent == UNDEF_PIPELINE_FILL ? CAUSE_UNDEF_IN_FIRST_TRIP : CAUSE_UNDEF_IN_BUFFER;
    if (found->certain)
        return is_uniform ? CAUSE_NEVER_WRITTEN_SGPR : CAUSE_NEVER_WRITTEN_VGPR;
    return is_uniform ? CAUSE_SKIPPED_WRITE_OF_SGPR : CAUSE_SKIPPED_WRITE_OF_VGPR;
}

static void note_path(const analysis *self, diagnostic *diag, const witness *found,
                      const char *origin)
{
    checker *check = self->reporter;
    if (found->reader) {
        const ir_operand *read = NULL;
        IR_EACH_OPERAND (operand, found->reader) {
            read = operand->access & IR_READ && ir_covers(operand, found->origin) ? operand : read;
        }
        const char *content =
            self->reduced.function ? "an undefined value" : "whatever an earlier wave left in it";
        check_note(diag, as_given(self, found->reader), read, "read before any write",
                   check_text(check, "%s holds %s", origin, content));
    }
    if (!found->branch || found->certain)
        return;
    const ir_insn *branch = as_given(self, found->branch);
    if (branch->flow == IR_NEXT)
        check_note(diag, branch, NULL, "by way of this guard",
                   check_text(check, "%s is unwritten in a thread that skips this", origin));
    else
        check_note(diag, branch, NULL, "by way of this branch",
                   check_text(check, "%s is unwritten on the path that takes this branch", origin));
}

static uint32_t address_of_first_mention(const ir_function *function, uint32_t reg)
{
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        IR_EACH_OPERAND (operand, insn) {
            if (ir_covers(operand, reg))
                return insn->address;
        }
    }
    return 0;
}

static void report_witness(const analysis *self, const ir_insn *insn, const witness *found,
                           ifl_severity severity, undef_use intent)
{
    checker *check = self->reporter;
    const char *name = name_of(self, insn, found->sink), *origin = name_of_origin(self, found);
    const char *use = use_of(as_given(self, insn), found->sink);
    /* In reduced code, the path may skip the write by not taking a branch. */
    bool has_no_branch = found->found && !found->branch && !self->reduced.function;
    const char *when = found->certain || has_no_branch ? "nothing has written"
                                                       : "on some path nothing has written";
    const char *subject = g_str_equal(name, origin) ? "it" : origin;
    const char *message =
        found->reader
            ? check_text(check, "%s %s, but comes from %s, which %s", name, use, origin, when)
            : check_text(check, "%s %s, but %s %s", name, use, when, subject);

    diagnostic *diag =
        check_report(check, found->certain ? RULE_NEVER_WRITTEN : RULE_MAYBE_UNWRITTEN, severity,
                     as_given(self, insn), found->sink, "used here", message);
    diag->cause = cause_name(cause_of(self, found, intent));
    if (self->reduced.function && check->function->entry->compiled)
        diag->origin =
            address_of_first_mention(check->function, self->reduced.origins[found->origin]);
    note_path(self, diag, found, origin);
    if (!self->reduced.function)
        diag->fix = check_text(
            check, "give %s a value first, or have the kernel descriptor enable it", origin);
    else if (check->function->entry->compiled)
        diag->fix = "initialize the variable where it is declared";
    else
        diag->fix = check_text(check, "give %s a value first", origin);
}

static bool is_screened(const analysis *self, const witness *suspect)
{
    return self->reduced.is_screened[suspect - self->witnesses] && !suspect->certain;
}

static ifl_severity severity_of(const analysis *self, const ir_insn *insn, const witness *found)
{
    if (!found->found)
        return IFL_NOTE;
    if (!self->reporter->function->entry->compiled)
        return found->certain ? IFL_ERROR : IFL_WARNING;
    bool is_meant = self->reduced.function ? is_screened(self, found)
                                           : !found->certain || insn->flags & IR_SPILLS;
    return is_meant ? IFL_NOTE : IFL_WARNING;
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
            if (self->reduced.function && !found->found)
                continue;
            undef_use intent = found->found && !found->certain ? undef_use_of(function, insn, found)
                                                               : UNDEF_UNINTENDED;
            ifl_severity severity =
                intent == UNDEF_UNINTENDED ? severity_of(self, insn, found) : IFL_NOTE;
            if (severity != IFL_NOTE)
                set_put(reported, found->origin, true);
            if (severity != IFL_NOTE || check->pedantic)
                report_witness(self, insn, found, severity, intent);
            found->suspected = false;
        }
    }
}

/* A suspect with no witness is cleared only by a search that could have found one. */
static void report_unsettled(analysis *self, const ir_insn *insn)
{
    checker *check = self->checker;
    if (!insn)
        return;
    const ir_operand *sink = self->witnesses[insn - check->function->insns].sink;
    const char *name = name_of(self, insn, sink);
    diagnostic *diag = check_report(
        check, RULE_UNFOLLOWED, IFL_NOTE, as_given(self, insn), sink, "used here",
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
                   buffer_descriptor_of(function->machine, &function->insns[i]);
    return found;
}

static void search_machine_code(analysis *self, const suspicion *suspects)
{
    checker *check = self->checker;
    conditions shared;
    conditions_init(&shared, check->function, suspect_buffer_accesses(self));
    if (!find_witnesses(check, &shared, suspects) && !check->function->entry->compiled)
        report_unsettled(self, first_unsettled_suspect(check, &shared, suspects));
    conditions_free(&shared);
}

/* Nearly all suspects in such code lie on infeasible paths, so ruling them out comes first. */
static void search_reduced(analysis *self, const suspicion *suspects)
{
    checker *check = self->checker;
    const ir_function *given = self->reporter->function;
    uint32_t open = 0; /* suspects with no witness */
    for (uint32_t i = 0; i < check->function->insn_count; i++) {
        witness *suspect = &self->witnesses[i];
        if (suspect->suspected && !check->pedantic && is_screened(self, suspect)) {
            suspect->suspected = false;
            self->reporter->may_miss_unwritten = true;
        }
        open += suspect->suspected;
    }
    if (!open)
        return;

    conditions shared;
    conditions_init(&shared, check->function, NULL);
    if (given->entry->compiled)
        conditions_distrust_overflow(&shared);
    uint64_t allowed = WORK_ANYWAY + (uint64_t)WORK_FOR_EACH_INSN * given->insn_count;
    shared.most_work = given->entry->compiled ? allowed : MAX(allowed, shared.most_work);

    bool has_suspects = rule_out_suspects(check, &shared, suspects);
    shared.algebra.work = 0;
    bool is_settled = !has_suspects || find_witnesses(check, &shared, suspects);
    conditions_free(&shared);

    const ir_insn *unsettled = NULL;
    for (uint32_t i = check->function->insn_count; i-- > 0;) {
        open -= self->witnesses[i].found;
        if (!is_settled && self->witnesses[i].suspected && !self->witnesses[i].found)
            unsettled = &check->function->insns[i];
    }
    if (!given->entry->compiled)
        report_unsettled(self, unsettled);
    else if (unsettled)
        self->reporter->may_miss_unwritten = true;
    /* A suspect may have been cleared only for want of the path that convicts it. */
    if (open && self->reduced.lacks_paths)
        self->reporter->may_miss_unwritten = true;
}

static void analyse(checker *check, checker *reporter, reduction reduced)
{
    static const ir_dataflow problem = {restore, step, join};
    const ir_entry *entry = check->function->entry;
    size_t words = SET_WORDS(check->machine->register_count);
    uint64_t *undefined = ARENA_ARRAY(check->scratch, uint64_t, words);
    /* The second half of now is where join prepares what it passes on. */
    analysis self = {.checker = check,
                     .reporter = reporter,
                     .reduced = reduced,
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
    suspicion suspects = {.undefined = undefined,
                          .watched = self.watched,
                          .live = reduced.live,
                          .witnesses = self.witnesses};
    (reduced.function ? search_reduced : search_machine_code)(&self, &suspects);
    report_witnesses(&self);
}

static void check_reduced(checker *check)
{
    reduction reduced = reduce_function(check->function, check->scratch);
    check->may_miss_unwritten = reduced.loses_sight;
    if (reduced.is_too_large && check->function->entry->compiled)
        check->may_miss_unwritten = true;
    else if (reduced.is_too_large)
        check_gave_up(check, check->function->blocks, "unwritten registers");
    if (!reduced.function)
        return;
    checker inner = *check;
    inner.function = reduced.function;
    inner.machine = reduced.function->machine;
    analyse(&inner, check, reduced);
}

void check_undefined(checker *check)
{
    if (check->machine->has_virtual_registers)
        check_reduced(check);
    else if (check->function->entry->defined)
        analyse(check, check, (reduction){0});
}
