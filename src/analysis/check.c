#include "analysis/check.h"

#include "base/guest.h"

#include <glib.h>

static diagnostic_place place_of(const ir_insn *insn, const ir_operand *operand, const char *label,
                                 const char *message)
{
    return (diagnostic_place){.address = insn->address,
                              .position = operand ? operand->position : IR_IMPLICIT,
                              .label = label,
                              .message = message};
}

diagnostic *check_report(checker *self, rule_id rule, ifl_severity severity, const ir_insn *insn,
                         const ir_operand *operand, const char *label, const char *message)
{
    diagnostic *diag = LIST_ADD(&self->results->memory, self->results->diagnostics);
    *diag = (diagnostic){.rule = rule_name(rule),
                         .severity = severity,
                         .at = place_of(insn, operand, label, message)};
    return diag;
}

void check_note(diagnostic *diag, const ir_insn *insn, const ir_operand *operand, const char *label,
                const char *message)
{
    if (diag->note_count < DIAGNOSTIC_MOST_NOTES)
        diag->notes[diag->note_count++] = place_of(insn, operand, label, message);
}

const char *check_mnemonic(checker *self, const ir_insn *insn)
{
    return self->machine->mnemonic(self->machine, insn, &self->results->memory);
}

const char *check_registers_text(checker *self, uint32_t reg, uint32_t count)
{
    return self->machine->spell_registers(self->machine, reg, count, &self->results->memory);
}

const char *check_overlap_text(checker *self, const ir_operand *operand, uint32_t reg,
                               uint32_t count)
{
    uint32_t first = MAX(operand->reg, reg);
    return check_registers_text(self, first,
                                MIN(operand->reg + operand->count, reg + count) - first);
}

const char *check_count_text(checker *self, unsigned count, const char *noun)
{
    return check_text(self, "%u %s%s", count, noun, count == 1 ? "" : "s");
}

ifl_severity check_severity_for(const checker *self, ir_audience audience)
{
    if (audience == IR_FOR_ALL)
        return IFL_ERROR;
    if (audience == IR_WARNING_FOR_ALL)
        return IFL_WARNING;
    if (audience == IR_NEW_IN_LLVM_22) {
        unsigned version = self->function->entry->llvm_version;
        return version && version < 22 ? IFL_NOTE : IFL_WARNING;
    }
    ir_audience own = self->function->entry->compiled ? IR_FOR_COMPILED : IR_FOR_HAND_WRITTEN;
    return audience == own ? IFL_WARNING : IFL_NOTE;
}

static void report_gaps(checker *self, bool with_nested_calls)
{
    static const struct {
        rule_id rule;
        const char *message;
    } texts[] = {
        [IR_GAP_UNDECODED] = {RULE_UNDECODED, "these bytes are no instruction of this target, so "
                                              "the path that reaches them is unchecked from here"},
        [IR_GAP_UNMODELLED] = {RULE_UNMODELLED,
                               "not all the effects of this instruction are modelled"},
        [IR_GAP_JUMP] = {RULE_UNFOLLOWED,
                         "the target of this jump is computed in a way that cannot be followed"},
        [IR_GAP_CALL] =
            {RULE_UNFOLLOWED,
             "this call cannot be followed, and is taken to keep the calling convention"},
        [IR_GAP_NESTED_CALL] =
            {RULE_UNFOLLOWED, "calls are recursive or nest too deeply to follow each by itself, so "
                              "what is in flight across this one is unchecked"},
        [IR_GAP_INDEX] =
            {RULE_UNKNOWN_INDEX,
             "the index leads past the last register, so what this touches is unchecked"},
        [IR_GAP_MODE] = {RULE_UNMODELLED,
                         "this writes an unknown value to the bits of MODE that turn on GPR "
                         "indexing or VSKIP, and what those would do from here is unchecked; write "
                         "a narrower field, or mask bits 27 and 28 off"},
        [IR_GAP_OUTSIDE] = {RULE_UNFOLLOWED, "this leads outside the code"},
        [IR_GAP_RUNS_OFF] = {RULE_UNFOLLOWED,
                             "the kernel runs past its end here, without ending the program"},
    };

    for (size_t i = 0; i < self->function->gaps.count; i++) {
        ir_gap gap = self->function->gaps.items[i];
        if (gap.kind != IR_GAP_NESTED_CALL || with_nested_calls)
            check_report(self, texts[gap.kind].rule, IFL_NOTE, &(ir_insn){.address = gap.address},
                         NULL, NULL, texts[gap.kind].message);
    }
}

void check_gaps(checker *self)
{
    report_gaps(self, true);
}

void check_gave_up(checker *self, const ir_block *block, const char *what)
{
    diagnostic *diag = check_report(
        self, RULE_UNFOLLOWED, IFL_NOTE, &self->function->insns[block->first], NULL, NULL,
        check_text(self, "there are too many paths to follow, so from here on %s are unchecked",
                   what));
    diag->fix = "split the code into smaller functions or loops";
}

static void run_analyses(checker *self)
{
    static void (*const analyses[])(checker *) = {
        check_waits,  check_halves, check_hazards,   check_stale_reads, check_split_forwarding,
        check_replay, check_bound,  check_registers, check_undefined};
    for (size_t i = 0; i < G_N_ELEMENTS(analyses) && !guest_must_stop(); i++)
        analyses[i](self);
}

/*
 * The merged graph has infeasible paths too, so its findings prove nothing. But if it has none,
 * then no feasible path has any.
 */
static bool merged_graph_is_clean(const checker *self)
{
    diagnostic_list results = {0};
    checker trial = {.function = self->function->merged,
                     .machine = self->machine,
                     .scratch = self->scratch,
                     .results = &results};
    run_analyses(&trial);
    bool is_clean = !results.diagnostics.count;
    arena_free(&results.memory);
    return is_clean;
}

void check_function(checker *self)
{
    report_gaps(self, !self->function->merged || !merged_graph_is_clean(self));
    run_analyses(self);
}
