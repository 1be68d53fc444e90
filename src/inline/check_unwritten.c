/*
 * Registers that may have no value where a template reads them, or hands them back. The analysis
 * that checks whole functions finds them. They are put into the terms of the statement here.
 */
#include "analysis/check.h"
#include "inline/dialect.h"

typedef struct {
    asm_checker *checker;
    const asm_code *code;
    /* One diagnostic of each kind covers all the registers that have that fault. */
    asm_diagnostic *output_read, *output_unset, *local_read;
} reporter;

typedef struct {
    const asm_step *step; /* NULL if there is none */
    asm_span span;
} write_place;

/* The first write of a register in the text, of those before a step. end may be NULL. */
static write_place first_write(const asm_code *code, uint32_t reg, const asm_step *end)
{
    ASM_EACH_STEP (step, code) {
        if (step == end)
            break;
        ASM_EACH_USE (use, code, step)
            if (use->access & ASM_WRITES && use->operand == reg)
                return (write_place){.step = step, .span = use->span};
        ASM_EACH_LOCAL (local, code, step)
            if (local->access & ASM_WRITES && local->reg == reg)
                return (write_place){.step = step, .span = step->span};
    }
    return (write_place){0};
}

static void report_output_read(reporter *self, const asm_part *read)
{
    asm_checker *checker = self->checker;
    const asm_statement *statement = self->code->statement;
    if (!self->output_read) {
        bool may_be_written = first_write(self->code, read->reg, read->step).step;
        asm_level level = may_be_written ? ASM_WARNING : ASM_ERROR;
        self->output_read = asm_report(
            checker, statement, RULE_OUTPUT_READ, level,
            "%s reads %s%s, but \"=\" says that its old value is not needed: the compiler may drop "
            "that value, and the template then reads garbage",
            read->step->name, asm_operand_label(statement, read->reg, checker->scratch),
            may_be_written ? " where it may be unwritten" : "");
        asm_note_operand(checker, self->output_read, self->code, read->reg, read->span, "read");
    }
    asm_advise_modifier((asm_repair){self->output_read, statement, checker->memory}, read->reg,
                        "+");
}

static void report_output_unset(reporter *self, uint32_t number)
{
    asm_checker *checker = self->checker;
    const asm_statement *statement = self->code->statement;
    write_place written = first_write(self->code, number, NULL);
    if (!written.step && (statement->is_partial ||
                          asm_is_dummy(checker, self->code, &statement->operands.items[number])))
        return;

    if (!self->output_unset) {
        self->output_unset =
            asm_report(checker, statement, RULE_OUTPUT_UNSET, ASM_WARNING,
                       written.step ? "%s is written only under a condition, but \"=\" lets the "
                                      "compiler drop its old value: otherwise it holds garbage"
                                    : "%s is never written, and \"=\" lets the compiler drop its "
                                      "old value: it holds garbage afterwards",
                       asm_operand_label(statement, number, checker->scratch));
        if (written.step)
            asm_note_operand(checker, self->output_unset, self->code, number, written.span,
                             "written");
        else
            self->output_unset->fix = "write it in the template, or remove it";
    }
    if (written.step)
        asm_advise_modifier((asm_repair){self->output_unset, statement, checker->memory}, number,
                            "+");
}

static void report_local_read(reporter *self, const asm_part *read)
{
    if (self->local_read)
        return;
    const asm_code *code = self->code;
    write_place written = first_write(code, read->reg, read->step);
    const char *why = "which the template declares and has not written: it holds garbage";
    if (written.step && written.step->guard)
        why = "which is written only under a predicate: where that is false, it holds garbage";
    else if (written.step)
        why = "but a branch can skip its write: on that path it holds garbage";

    asm_diagnostic *diag = self->local_read = asm_report(
        self->checker, code->statement, RULE_UNSET_REGISTER, ASM_WARNING, "%s reads %s, %s",
        read->step->name, asm_variable_of(code, read->reg)->name, why);
    asm_note_at(self->checker, diag, asm_span_range(code, read->span), "read here",
                "it is read here");
    if (written.step)
        asm_note_at(self->checker, diag, asm_span_range(code, written.span), "may be skipped",
                    "it is written here");
    diag->fix = "give it a value at the start of the template";
}

void asm_check_unwritten(asm_checker *self, const asm_graph *graph)
{
    const asm_code *code = graph->code;
    if (!graph->has_unwritten || !code->steps.count)
        return;
    diagnostic_list results = {0};
    check_undefined(&(checker){.function = graph->function,
                               .machine = graph->function->machine,
                               .scratch = self->scratch,
                               .results = &results});

    reporter state = {.checker = self, .code = code};
    bool is_settled = true;
    for (size_t i = 0; i < results.diagnostics.count; i++) {
        const diagnostic *found = &results.diagnostics.items[i];
        const asm_part *part = &graph->parts[found->at.address];
        if (found->rule == rule_name(RULE_UNFOLLOWED))
            is_settled = false;
        else if (part->kind == ASM_HAND_BACK)
            report_output_unset(&state, part->reg);
        else if (part->kind == ASM_PROBE && part->reg < code->statement->operands.count)
            report_output_read(&state, part);
        else if (part->kind == ASM_PROBE)
            report_local_read(&state, part);
    }
    if (!is_settled)
        asm_report(self, code->statement, RULE_UNFOLLOWED, ASM_NOTE,
                   "this asm statement has too many paths to rule out that one of them leaves a "
                   "register or an output unwritten");
    arena_free(&results.memory);
}
