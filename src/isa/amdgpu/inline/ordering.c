/*
 * Waits and hazards of an AMD template, within it and at its two ends. The analyses of assembly
 * find them, once for each target that the statement may be built for.
 */
#include "diag/causes.h"
#include "isa/amdgpu/checks.h"
#include "isa/amdgpu/inline/neighbours.h"
#include "isa/amdgpu/inline/targets.h"
#include "isa/amdgpu/text_lower.h"

/* One place that goes wrong, on some targets. */
typedef struct {
    const asm_template_function *function;
    diagnostic found; /* on the target that needs the most */
    asm_source start, at;
    uint32_t isas;
    bool is_wait;
    bool remedies_differ;
} fault;

typedef struct {
    asm_checker *checker;
    const asm_code *code;
    diagnostic_list results;
    LIST(fault) faults;
    asm_past *pasts; /* one for each operand */
    const char *caveat;
    bool has_unknown_count;
    bool has_open_load;
} review;

/* The wait states that would mend a fault, or 0 if it needs something else. */
static unsigned missing_wait_states(const diagnostic *found)
{
    return found->edit.kind == EDIT_WAIT_STATES ? found->edit.wait_states : 0;
}

/* The lines of assembly that would mend a fault, or NULL if none would. */
static const char *remedy_for(const review *self, const fault *found)
{
    const ir_machine *machine = &found->function->machine.ir;
    const code_edit *edit = &found->found.edit;
    switch (edit->kind) {
    case EDIT_WAIT_STATES:
        return machine->spell_wait_states(edit->wait_states, self->checker->scratch);
    case EDIT_INSERT:
    case EDIT_WAIT:
        return edit->code;
    default:
        return NULL;
    }
}

static bool are_at_one_place(const fault *left, const fault *right)
{
    bool is_other_load = left->is_wait && left->at.operand != right->at.operand;
    return left->at.line == right->at.line && !is_other_load &&
           left->start.side == right->start.side && left->is_wait == right->is_wait &&
           (left->found.severity == IFL_NOTE) == (right->found.severity == IFL_NOTE);
}

/*
 * Targets may have different causes for what goes wrong at one place, and that is still one fault.
 * Two causes on one target are two, unless the compiler's instruction is one of the pair.
 */
static fault *same_fault(const review *self, const fault *added)
{
    bool is_at_edge = added->start.side != ASM_WITHIN || added->at.side != ASM_WITHIN;
    fault *on_other_targets = NULL;
    for (size_t i = 0; i < self->faults.count; i++) {
        fault *known = &self->faults.items[i];
        if (!are_at_one_place(known, added))
            continue;
        if (is_at_edge ||
            g_str_equal(diagnostic_cause(&known->found), diagnostic_cause(&added->found)))
            return known;
        if (!on_other_targets && !(known->isas & added->isas))
            on_other_targets = known;
    }
    return on_other_targets;
}

static void add_fault(review *self, fault added)
{
    fault *known = same_fault(self, &added);
    if (!known) {
        *LIST_ADD(self->checker->scratch, self->faults) = added;
        return;
    }
    unsigned before = missing_wait_states(&known->found), now = missing_wait_states(&added.found);
    bool differs =
        !(before && now) && g_strcmp0(remedy_for(self, known), remedy_for(self, &added)) != 0;
    added.isas |= known->isas;
    added.remedies_differ = known->remedies_differ || differs;
    if (now > before && before)
        *known = added;
    known->isas = added.isas;
    known->remedies_differ = added.remedies_differ;
}

static bool is_unchecked(const diagnostic *found)
{
    return g_str_has_prefix(found->rule, "unchecked/");
}

static bool is_open_hazard(const fault *found)
{
    return found->at.side == ASM_AFTER && !found->is_wait && found->found.severity != IFL_NOTE;
}

static const ir_insn *insn_at(const asm_template_function *function, uint32_t address)
{
    return &function->function->insns[asm_source_at(function, address) - function->sources.items];
}

/* Tells whether a diagnostic holds only for the registers that we happened to give the operands. */
static bool is_due_to_stand_ins(const asm_template_function *function, const diagnostic *found)
{
    const ir_insn *insn = insn_at(function, found->at.address);
    uint32_t roles = insn->roles;
    if (found->note_count)
        roles |= insn_at(function, found->notes[0].address)->roles;
    if (roles & IR_INDEXED)
        return function->stand_ins.count != 0;

    if (found->cause != cause_name(CAUSE_UNCHECKED_WIDE_SHIFT))
        return false;
    IR_EACH_OPERAND (operand, insn)
        if (operand->position == found->at.position)
            return asm_stand_in_with(function, operand->reg) != NULL;
    return false;
}

static fault fault_of(const asm_template_function *function, const diagnostic *found)
{
    bool has_start = found->note_count && !is_unchecked(found);
    uint32_t start = has_start ? found->notes[0].address : found->at.address;
    return (fault){.function = function,
                   .found = *found,
                   .start = *asm_source_at(function, start),
                   .at = *asm_source_at(function, found->at.address),
                   .isas = 1U << function->machine.isa,
                   .is_wait = found->edit.kind == EDIT_WAIT};
}

/* With producers, only what starts at one of those is sought: the rest is known by then. */
static void gather_faults(review *self, const asm_template_function *function, bool has_producers)
{
    enum { MOST_FAULTS = 256 };
    fault at_end = {0};
    unsigned missing_at_end = 0;
    for (size_t i = 0; i < self->results.diagnostics.count; i++) {
        const diagnostic *found = &self->results.diagnostics.items[i];
        fault added = fault_of(function, found);
        if ((is_unchecked(found) && !added.at.line) || self->faults.count >= MOST_FAULTS) {
            self->caveat = "it has more paths or faults than are followed";
            continue;
        }

        bool is_sought = has_producers
                             ? added.start.side == ASM_BEFORE && added.at.side == ASM_WITHIN
                             : added.start.side == ASM_WITHIN;
        if (!is_sought || is_due_to_stand_ins(function, found))
            continue;
        if (!is_open_hazard(&added)) {
            add_fault(self, added);
        } else if (missing_wait_states(found)) {
            /* The analysis goes on as if each had been repaired, so the wait states add up. */
            missing_at_end += missing_wait_states(found);
            at_end = added;
        }
    }

    if (missing_at_end) {
        at_end.found.edit.wait_states = missing_at_end;
        add_fault(self, at_end);
    }
}

static void analyse(review *self, asm_build build)
{
    const asm_template_function *function = asm_amd_of(self->code)->first_function;
    if (!function || function->machine.isa != build.isa || build.producers || build.weakens_counts)
        function = asm_build_function(self->code, build, self->checker->scratch);
    if (!function) {
        self->caveat = "it is too long, or its operands do not fit in the registers";
        return;
    }
    self->caveat = function->caveat ? function->caveat : self->caveat;
    self->has_unknown_count |= function->has_unknown_count;

    checker check = {.function = function->function,
                     .machine = &function->machine.ir,
                     .scratch = self->checker->scratch,
                     .results = &self->results,
                     .pedantic = true};
    self->results.diagnostics.count = 0;
    amd_check_function(&check, &function->routine, true);
    gather_faults(self, function, build.producers != NULL);
}

static void analyse_for_all(review *self, asm_build build)
{
    for (uint32_t left = asm_amd_of(self->code)->isas; left; left &= left - 1) {
        build.isa = (unsigned)__builtin_ctz(left);
        analyse(self, build);
    }
}

static const asm_step *step_of(const review *self, const asm_source *source)
{
    return source->line ? &self->code->steps.items[source->line->step] : NULL;
}

static const char *label_of(const review *self, uint32_t operand)
{
    return asm_operand_label(self->code->statement, operand, self->checker->scratch);
}

static void note_step(const review *self, asm_diagnostic *diag, const asm_source *source,
                      const char *label, const char *message)
{
    if (source->line)
        asm_note_at(self->checker, diag, asm_span_range(self->code, step_of(self, source)->span),
                    label ? label : "here", "%s", message);
}

static void note_token(const review *self, asm_diagnostic *diag, const cxx_token *token,
                       const char *label)
{
    if (token)
        asm_note_at(self->checker, diag, cxx_source_range_of(token, self->code->statement->file),
                    label, "the variable is %s", label);
}

/* An s_nop on the way to the hazard whose count does not fit in the bits that are read, or NULL. */
static const ir_insn *overlong_nop(const fault *found, uint64_t *count)
{
    const ir_function *function = found->function->function;
    for (uint32_t i = 0; !found->is_wait && i < function->insn_count; i++) {
        const ir_insn *insn = &function->insns[i];
        const asm_amd_line *line = asm_source_at(found->function, insn->address)->line;
        if (!line || line->insn.row->kind != AMD_KIND_NOP || !line->insn.words.count ||
            (found->start.line && line < found->start.line) ||
            (found->at.line && line > found->at.line))
            continue;
        *count = g_ascii_strtoull(line->insn.words.items[0].text, NULL, 0);
        if (*count >= insn->wait_states)
            return insn;
    }
    return NULL;
}

/*
 * A fault on all targets is one. So is a fault on all that lack interlocks, though the code may be
 * meant for the others. For any other the target decides, and the statement is unchecked.
 */
static asm_diagnostic *report(const review *self, const fault *found, rule_id rule, asm_level level,
                              const char *message)
{
    asm_checker *checker = self->checker;
    const asm_statement *statement = self->code->statement;
    uint32_t all = asm_amd_of(self->code)->isas, exposed = all & ~amd_isas_with(FEATURE_INTERLOCKS);
    const char *targets = asm_spell_isas(found->isas, checker->scratch);
    uint64_t count;
    const ir_insn *nop = overlong_nop(found, &count);
    if (nop)
        message = arena_printf(checker->scratch,
                               "%s; s_nop %" G_GUINT64_FORMAT " gives only %u wait state%s, since "
                               "only the low bits of its count are read",
                               message, count, nop->wait_states, nop->wait_states == 1 ? "" : "s");

    asm_diagnostic *diag;
    if (found->isas == all) {
        diag = asm_report(checker, statement, rule, level, "%s", message);
    } else if (level > ASM_WARNING || (exposed && (found->isas & exposed) == exposed)) {
        diag = asm_report(checker, statement, rule, MAX(level, ASM_WARNING), "on %s, %s", targets,
                          message);
    } else {
        diag = asm_report(checker, statement, RULE_UNMODELLED, ASM_NOTE,
                          "this asm statement is unchecked until --target says where it runs: on "
                          "%s, %s",
                          targets, message);
        note_step(self, diag, found->at.line ? &found->at : &found->start, "on some targets",
                  "this is the instruction");
        return NULL;
    }

    diag->subject = found->at.line ? found->at.line->step + 1 : 0;
    /* One instruction may have several faults of one rule. */
    for (const fault *other = self->faults.items; found->at.line && other < found; other++)
        if (other->at.line == found->at.line && other->found.rule == found->found.rule &&
            other->start.side == found->start.side)
            diag->subject += (unsigned)self->code->steps.count;
    return diag;
}

static void add_remedy(const review *self, asm_diagnostic *diag, const fault *found,
                       const char *advice)
{
    const char *remedy = remedy_for(self, found);
    diag->fix = arena_string(self->checker->memory, advice);
    if (!remedy)
        return;
    diag->fix_code = arena_string(self->checker->memory, remedy);
    bool suits_all =
        missing_wait_states(&found->found) || found->isas == asm_amd_of(self->code)->isas;
    asm_decline(diag, found->remedies_differ || !suits_all,
                "the instruction to add depends on the target; give --target");
    asm_amd_insert(self->checker, self->code, diag, step_of(self, &found->at), remedy);
}

static asm_level level_of(const diagnostic *found)
{
    if (found->severity != IFL_NOTE)
        return found->severity == IFL_ERROR ? ASM_ERROR : ASM_WARNING;
    return diagnostic_is_shown(found, false) ? ASM_NOTE : ASM_PEDANTIC_NOTE;
}

/* Gives NULL if the fault makes the statement unchecked instead. */
static asm_diagnostic *report_within(const review *self, const fault *found)
{
    const diagnostic *from = &found->found;
    arena *scratch = self->checker->scratch;
    const char *mnemonic = found->at.line->insn.mnemonic, *message = from->at.message;
    rule_id rule = 0;
    while (rule < RULE_COUNT - 1 && !g_str_equal(rule_name(rule), from->rule))
        rule++;
    bool has_remedy = remedy_for(self, found) && !is_unchecked(from);
    if (has_remedy)
        message = arena_printf(scratch, "%s; the compiler adds %s within a template", message,
                               found->is_wait ? "no wait" : "nothing");
    asm_diagnostic *diag = report(self, found, rule, level_of(from), message);
    if (!diag)
        return NULL;

    diag->cause = from->cause;
    for (size_t i = 0; i < from->note_count; i++)
        note_step(self, diag, asm_source_at(found->function, from->notes[i].address),
                  from->notes[i].label, from->notes[i].message);
    note_step(self, diag, &found->at, from->at.label,
              has_remedy ? arena_printf(scratch, "this %s comes too soon", mnemonic)
                         : "this is the instruction");
    if (has_remedy) {
        add_remedy(self, diag, found, arena_printf(scratch, "add this before %s", mnemonic));
        return diag;
    }
    diag->fix = arena_string(self->checker->memory, from->fix);
    diag->fix_code = arena_string(self->checker->memory, from->fix_code);
    if (from->edit.kind == EDIT_DECLINE)
        asm_decline(diag, true, arena_string(self->checker->memory, from->edit.reason));
    return diag;
}

/* The instruction's other hazards hang from its worst, in case the user accepts that. */
static void report_with_lesser(review *self, size_t index)
{
    fault worst = self->faults.items[index];
    asm_diagnostic *greater = report_within(self, &self->faults.items[index]);
    for (const diagnostic *next = worst.found.lesser; greater && next; next = next->lesser) {
        fault lesser = fault_of(worst.function, next);
        if (lesser.start.side != ASM_WITHIN || is_due_to_stand_ins(worst.function, next))
            continue;
        lesser.isas = worst.isas;
        lesser.remedies_differ = worst.remedies_differ;
        fault *added = LIST_ADD(self->checker->scratch, self->faults);
        *added = lesser;
        asm_diagnostic *diag = report_within(self, added);
        if (!diag)
            break;
        diag->greater = greater;
        greater->lesser = diag;
        greater = diag;
    }
}

static bool waits_after(const asm_code *code, const asm_amd_line *load)
{
    ASM_EACH_LINE (line, code)
        if (line > load && line->insn.row->kind >= AMD_KIND_WAITCNT &&
            line->insn.row->kind <= AMD_KIND_WAIT_IDLE)
            return true;
    return false;
}

static void report_open_load(review *self, const fault *found)
{
    static const struct {
        cause_id cause;
        asm_level level;
        const char *harm;
    } verdicts[] = {
        [ASM_SETTLED] = {CAUSE_ASM_LOAD_AWAITED_LATER, ASM_PEDANTIC_WARNING,
                         "no use comes before a wait, but the compiler may copy or spill the "
                         "register"},
        [ASM_NEVER_USED] = {CAUSE_ASM_LOAD_UNUSED, ASM_WARNING,
                            "nothing uses the result, so the compiler may give the register to "
                            "another value, which the load then overwrites"},
        [ASM_UNTIED] = {CAUSE_ASM_LOAD_UNTIED, ASM_WARNING,
                        "the later wait does not have it as a \"+\" operand, so the compiler may "
                        "move its use ahead of that wait"},
        [ASM_RETURNED] = {CAUSE_ASM_LOAD_RETURNED, ASM_WARNING,
                          "the function returns it with no wait, and the compiler may use or copy "
                          "the register at once"},
        [ASM_USED] = {CAUSE_ASM_LOAD_USED, ASM_WARNING,
                      "the compiler adds no wait for it, and may use or copy the register at once"},
    };
    const asm_amd_line *load = found->start.line;
    const asm_operand *operand = &self->code->statement->operands.items[found->at.operand];
    if (!operand->is_output || self->has_open_load)
        return;

    /* A flat load that has only vmcnt is right for global memory, which is what libraries load. */
    bool needs_lds_address = found->found.severity != IFL_ERROR;
    asm_fate fate = waits_after(self->code, load)
                        ? (asm_fate){ASM_USED}
                        : asm_fate_of(self->checker, self->code, operand, load);
    /* Libraries leave the wait to their callers only for vector loads. */
    if (fate.outcome == ASM_LEFT_TO_CALLER && load->insn.row->classes & C_SMEM)
        fate.outcome = ASM_USED;

    const char *opening =
        arena_printf(self->checker->scratch, "the statement ends with the %s to %s still in flight",
                     load->insn.mnemonic, label_of(self, found->at.operand));
    if (fate.outcome == ASM_LEFT_TO_CALLER) {
        asm_diagnostic *diag =
            asm_report(self->checker, self->code->statement, RULE_UNMODELLED, ASM_NOTE,
                       "%s, and leaves the wait to code that is not followed: "
                       "check the compiled code",
                       opening);
        diag->cause = cause_name(CAUSE_ASM_WAIT_IN_CALLER);
        return;
    }
    if (fate.outcome == ASM_UNCOUNTED && !needs_lds_address) {
        asm_diagnostic *diag =
            asm_report(self->checker, self->code->statement, RULE_UNMODELLED, ASM_NOTE,
                       "%s, and whether a later wait covers it depends on a count, a condition or "
                       "a function that is not followed: check the compiled code",
                       opening);
        diag->cause = cause_name(CAUSE_ASM_WAIT_UNCOUNTED);
        return;
    }

    const char *harm = needs_lds_address ? "if its address is in LDS, it counts in lgkmcnt too"
                                         : verdicts[fate.outcome].harm;
    asm_level level = needs_lds_address ? ASM_PEDANTIC_WARNING : verdicts[fate.outcome].level;
    asm_diagnostic *diag = report(self, found, RULE_NOT_AWAITED, level,
                                  arena_printf(self->checker->scratch, "%s: %s", opening, harm));
    if (!diag)
        return;

    self->has_open_load = level == ASM_WARNING;
    diag->cause =
        cause_name(needs_lds_address ? CAUSE_ASM_LOAD_FLAT : verdicts[fate.outcome].cause);
    note_step(self, diag, &found->start, "issued here", "the load is issued here");
    if (fate.short_wait.source)
        asm_note_at(self->checker, diag, fate.short_wait, "falls short",
                    "this wait's count lets the load stay in flight");
    if (fate.condition)
        asm_note_at(self->checker, diag,
                    cxx_source_range_of(fate.condition, self->code->statement->file),
                    "only one arm waits", "only one arm of this if waits for the load");
    const char *use = fate.is_in_next_pass ? "used here, in the loop's next pass" : "used here";
    note_token(self, diag, fate.use, fate.outcome == ASM_RETURNED ? "returned here" : use);

    asm_decline(diag, fate.outcome == ASM_SETTLED,
                "the load is meant to overlap other work, which a wait here would undo");
    add_remedy(self, diag, found, "wait at the end of the template");
}

/* clang takes a statement for an ordinary VALU instruction, and pads after it as for one. */
static void report_open_hazard(const review *self, const fault *found)
{
    const amd_text_insn *opener = &found->start.line->insn;
    const asm_operand *operand = &self->code->statement->operands.items[found->at.operand];
    bool is_store = opener->row->classes & C_STORE;
    bool is_unpadded = operand->is_output ? opener->row->classes & (C_MFMA | C_DOT) : is_store;
    if (!is_unpadded || found->found.severity == IFL_NOTE)
        return;

    asm_fate fate = asm_fate_of(self->checker, self->code, operand, NULL);
    bool is_shown = fate.outcome >= ASM_RETURNED;
    unsigned missing = missing_wait_states(&found->found);
    const char *next_use = is_store ? "overwritten" : "read";
    const char *message = arena_printf(
        self->checker->scratch,
        "the statement ends %u wait state%s before %s may be %s after %s, and the compiler does "
        "not see that instruction, so it does not add them",
        missing, missing == 1 ? "" : "s", label_of(self, found->at.operand), next_use,
        opener->mnemonic);
    asm_diagnostic *diag = report(self, found, RULE_EDGE_HAZARD,
                                  is_shown ? ASM_WARNING : ASM_PEDANTIC_WARNING, message);
    if (!diag)
        return;

    diag->cause = cause_name(is_store ? CAUSE_ASM_EDGE_STORE : CAUSE_ASM_EDGE_RESULT);
    note_step(self, diag, &found->start, "the hazard starts here", "the hazard starts here");
    note_token(self, diag, fate.use, fate.outcome == ASM_RETURNED ? "returned here" : "used here");
    add_remedy(self, diag, found, "use the builtin, or end the template with this");
}

static void report_early_input(const review *self, const fault *found)
{
    static const char *const producers[] = {[ASM_BY_STATEMENT] = "the statement before",
                                            [ASM_BY_VALU] = "the VALU",
                                            [ASM_BY_TRANSCENDENTAL] =
                                                "a transcendental instruction",
                                            [ASM_BY_MFMA] = "a matrix instruction"};
    const amd_text_insn *reader = &found->at.line->insn;
    const asm_past *past = &self->pasts[found->start.operand];
    bool crosses_lanes = amd_text_is_dpp(reader) || reader->row->classes & C_PERMLANE;
    if (found->found.severity == IFL_NOTE || (past->is_parameter && !crosses_lanes))
        return;

    const char *message = arena_printf(
        self->checker->scratch,
        "%s needs wait states after %s has written %s, and the compiler does not see that "
        "instruction, so it may put the two side by side",
        reader->mnemonic, producers[past->producer], label_of(self, found->start.operand));
    asm_diagnostic *diag = report(self, found, RULE_EDGE_HAZARD, ASM_WARNING, message);
    if (!diag)
        return;

    diag->cause = cause_name(CAUSE_ASM_EDGE_INPUT);
    note_step(self, diag, &found->at, "read here", "it is read here");
    note_token(self, diag, past->place,
               past->is_parameter ? "computed by callers" : "computed here");

    asm_decline(diag, past->producer == ASM_BY_MFMA,
                "the wait states to add depend on the compiler's matrix instruction");
    if (past->producer == ASM_BY_MFMA)
        diag->fix = "use a builtin in place of the statement: the wait states that it needs "
                    "depend on the matrix instruction";
    else
        add_remedy(self, diag, found,
                   arena_printf(self->checker->scratch, "use the builtin, or add this before %s",
                                reader->mnemonic));
}

static void analyse_inputs(review *self)
{
    const asm_statement *statement = self->code->statement;
    size_t count = statement->operands.count;
    asm_producer *producers = ARENA_ZEROED(self->checker->scratch, asm_producer, count);
    self->pasts = ARENA_ZEROED(self->checker->scratch, asm_past, count);
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        self->pasts[i] = asm_past_of(self->checker, self->code, &statement->operands.items[i]);
        producers[i] = self->pasts[i].producer;
        if (producers[i] == ASM_BY_MFMA &&
            asm_amd_of(self->code)->isas & ~amd_isas_with(FEATURE_AGPRS))
            producers[i] = ASM_NO_PRODUCER;
        has_any |= producers[i] != ASM_NO_PRODUCER;
    }
    if (has_any)
        analyse_for_all(self, (asm_build){.producers = producers});
}

/* Faults that only show if an unknown count does nothing leave the statement unchecked. */
static void try_weak_counts(review *self)
{
    size_t count = self->faults.count;
    analyse_for_all(self, (asm_build){.weakens_counts = true});
    for (size_t i = count; i < self->faults.count; i++)
        if (self->faults.items[i].found.severity != IFL_NOTE)
            self->caveat = "they depend on a count that the source does not show";
    self->faults.count = count;
}

/* The commonest templates, which would otherwise be analysed for every target. */
static bool is_lone_wait_or_barrier(const asm_code *code)
{
    const asm_amd_code *amd = asm_amd_of(code);
    if (amd->lines.count != 1 || code->uses.count)
        return false;
    return code->effects == EFFECT_ORDERS || amd->lines.items->insn.row->kind == AMD_KIND_NOP;
}

void asm_check_amd_ordering(asm_checker *checker, const asm_code *code)
{
    review self = {.checker = checker, .code = code};
    if (!asm_amd_of(code)->lines.count || is_lone_wait_or_barrier(code))
        return;
    analyse_for_all(&self, (asm_build){0});
    if (self.has_unknown_count)
        try_weak_counts(&self);
    if (asm_amd_of(code)->first_function)
        analyse_inputs(&self);

    for (size_t i = 0, count = self.faults.count; i < count; i++) {
        const fault *found = &self.faults.items[i];
        if (found->start.side == ASM_BEFORE)
            report_early_input(&self, found);
        else if (found->at.side == ASM_WITHIN)
            report_with_lesser(&self, i);
        else if (found->is_wait)
            report_open_load(&self, found);
        else
            report_open_hazard(&self, found);
    }
    if (self.caveat)
        asm_report(checker, code->statement, RULE_UNMODELLED, ASM_NOTE,
                   "the waits and hazards of this asm statement are only partly checked, since %s; "
                   "check the compiled code",
                   self.caveat);
    arena_free(&self.results.memory);
}
