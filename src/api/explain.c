#include "api/check.h"
#include "api/load.h"
#include "base/guest.h"
#include "job/compiler.h"
#include "job/timing.h"
#include "report/explanation.h"
#include "report/json.h"
#include "report/timing.h"

typedef struct {
    timing_job timing; /* first, so that the job leads back here */
    bool is_on_disk, is_page;
    asm_survey survey; /* the explanations point into its sources */
    LIST(asm_explanation) explanations;
    arena memory;
} explain_job;

static uint32_t line_of(explain_job *self, const cxx_source *source, uint32_t offset)
{
    return asm_survey_place(&self->survey, (cxx_source_range){.source = source, .offset = offset})
        .line;
}

/* The line may be any of the statement's, or that of a macro call which gives it. */
static bool is_wanted(explain_job *self, const asm_statement *statement)
{
    const cxx_source *file = statement->file;
    cxx_source_range range = cxx_source_range_of(&statement->anchor, file);
    if (!self->timing.line ||
        (range.source == file && line_of(self, file, range.offset) <= self->timing.line &&
         self->timing.line <= line_of(self, file, asm_statement_end(statement))))
        return true;
    for (const cxx_expansion *from = statement->keyword.expansion; from && from->call.kind;
         from = from->call.expansion) {
        range = cxx_source_range_of(&from->call, file);
        if (range.source == file && line_of(self, file, range.offset) == self->timing.line)
            return true;
    }
    return false;
}

static void add_findings(explain_job *self, asm_explanation *added,
                         const asm_diagnostics *diagnostics, const asm_statement *statement)
{
    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i]->statement == statement &&
            diagnostics->items[i]->level != ASM_NOTE)
            *LIST_ADD(&self->memory, added->findings) =
                arena_printf(&self->memory, "%s [%s]", diagnostics->items[i]->message,
                             rule_name(diagnostics->items[i]->rule));
}

static bool is_repeated(const explain_job *self, const asm_explanation *added)
{
    if (!self->explanations.count)
        return false;
    const asm_explanation *last = &self->explanations.items[self->explanations.count - 1];
    return last->range.source == added->range.source && last->range.offset == added->range.offset &&
           last->is_volatile == added->is_volatile && last->has_memory == added->has_memory &&
           strcmp(last->template_text, added->template_text) == 0;
}

static void explain_statements(void *context, const asm_checker *checked)
{
    explain_job *self = context;
    const asm_code *next = checked->codes;
    if (!self->timing.line)
        LIST_RESERVE(&self->memory, self->explanations, checked->file->statements.count);

    for (size_t i = 0; i < checked->file->statements.count; i++) {
        const asm_statement *statement = checked->file->statements.items[i];
        bool is_for_gpu =
            next && next < checked->codes + checked->code_count && next->statement == statement;
        asm_code code = is_for_gpu ? *next++ : (asm_code){.statement = statement};
        if (!statement || !is_wanted(self, statement))
            continue;
        asm_explanation added = asm_explain(&code, &self->memory);
        added.place = asm_survey_place(&self->survey, added.range);
        add_findings(self, &added, checked->diagnostics, statement);
        if (!is_repeated(self, &added))
            *LIST_ADD(&self->memory, self->explanations) = added;
    }
    /* The statements end with this call, and a later one may have the same address. */
    for (size_t i = 0; i < checked->diagnostics->count; i++)
        checked->diagnostics->items[i]->statement = NULL;
}

/* Beside statements, and with no option that asks for it, the timing is an extra that may fail. */
static void time_kernels(explain_job *self, const cxx_source *source, findings_order order)
{
    job *owner = &self->timing.job;
    bool is_required = !self->explanations.count || self->is_page ||
                       owner->options.timing.is_required || owner->options.kernel;
    if (!strstr(source->text, "__global__") ||
        compiler_language_of(owner, source->path, source->text) != LANGUAGE_CUDA ||
        (self->timing.line && !is_required))
        return;
    findings *kept = owner->found;
    owner->found = is_required ? kept : findings_new();
    g_autoptr(GError) error = NULL;
    kernel_source cuda = {
        .path = source->path, .text = source->text, .is_on_disk = self->is_on_disk};
    if (!compiler_load(owner, &cuda, order, &error))
        findings_add_failure(owner->found, order, source->path, error->message);
    if (!is_required)
        ifl_report_free(findings_finish(owner->found));
    owner->found = kept;
}

static void explain_cxx(job *owner, const cxx_files *files)
{
    explain_job *self = (explain_job *)owner;
    timing_job *out = &self->timing;
    const cxx_source *source = files->sources[0];
    self->survey = check_new_survey(owner);
    self->survey.visit = explain_statements;
    self->survey.context = self;
    asm_survey_run(&self->survey, files->sources, files->count);
    time_kernels(self, source, *files->orders);
    for (size_t i = 0; out->document && i < self->explanations.count; i++)
        report_json_append(json_object_get(out->document, "statements"),
                           explanation_in_json(&self->explanations.items[i]));
}

/* The statements' text is many times their source, so it is written piece by piece. */
static void write_text(const explain_job *self, ifl_writer writer)
{
    const timing_job *timing = &self->timing;
    writer.write(writer.context, timing->text->str, timing->text->len);
    /* Whoever names a kernel asks about its times, and the statements may be any kernel's. */
    if (timing->job.options.kernel && timing->kernels && !timing->line)
        return;

    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < self->explanations.count; i++) {
        g_string_assign(out, i || timing->text->len ? "\n" : "");
        explanation_append(out, &self->explanations.items[i]);
        writer.write(writer.context, out->str, out->len);
    }
}

static void explain_unit(job *owner, code_unit *unit)
{
    if (unit->frontend->explain)
        unit->frontend->explain(owner, unit);
}

static void check_something_was_explained(job *owner, const char *path)
{
    explain_job *self = (explain_job *)owner;
    if (self->timing.kernels || (self->explanations.count && !self->is_page))
        return;

    const char *reason =
        "there is no asm statement in it, and no kernel to time; for HIP, give the compiled code";
    if (self->timing.line)
        reason = arena_printf(
            &self->memory, "there is no asm statement at line %u, and no instruction comes from it",
            self->timing.line);
    else if (self->is_page)
        reason = "there is no kernel to time; for HIP, give the compiled code";
    job_fail_idle(owner, path, reason);
}

ifl_report *ifl_explain(const ifl_input *input, uint32_t line, const ifl_options *options,
                        ifl_format format, ifl_writer writer)
{
    GUEST_JOB(options);
    if (!input->data && g_file_test(input->path, G_FILE_TEST_IS_DIR)) {
        findings *found = findings_new();
        findings_add_failure(found, (findings_order){0}, input->path,
                             "explain reads one file, not a folder");
        return findings_finish(found);
    }

    explain_job self = {.timing = {.job = {.needs.compiles_nothing = true,
                                           .visit = explain_unit,
                                           .visit_cxx = explain_cxx,
                                           .conclude = check_something_was_explained},
                                   .line = line},
                        .is_on_disk =
                            !input->data && g_file_test(input->path, G_FILE_TEST_IS_REGULAR),
                        .is_page = format == IFL_HTML};
    if (format != IFL_TEXT)
        self.timing.document =
            report_json_pack("{s[]s[]s[]}", "timed_regions", "kernels", "statements");
    timing_job_init(&self.timing);
    ifl_report *report = job_run(&self.timing.job, input, 1, options);

    if (report->failure_count)
        json_decref(self.timing.document);
    else if (format == IFL_TEXT)
        write_text(&self, writer);
    else
        (format == IFL_HTML ? timing_write_page : report_json_write)(self.timing.document, writer);

    if (self.survey.tree)
        asm_survey_free(&self.survey);
    timing_job_free(&self.timing);
    arena_free(&self.memory);
    return report;
}
