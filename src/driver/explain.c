#include "driver/ptx/input.h"
#include "inline/survey.h"
#include "report/explanation.h"

typedef struct {
    job job; /* first, so that the job leads back here */
    uint32_t line;
    ifl_format format;
    ifl_writer writer;
    asm_survey survey;
    LIST(asm_explanation) explanations;
    arena memory;
} explain_job;

static uint32_t line_of(explain_job *self, const cxx_source *source, uint32_t offset)
{
    return asm_survey_place(&self->survey, (cxx_spot){source, offset}).line;
}

/* The line may be any of the statement's, or that of a macro call which gives it. */
static bool is_wanted(explain_job *self, const asm_statement *statement)
{
    const cxx_source *file = statement->file;
    cxx_spot spot = cxx_spot_of(&statement->anchor, file);
    if (!self->line || (spot.source == file && line_of(self, file, spot.offset) <= self->line &&
                        self->line <= line_of(self, file, asm_statement_end(statement))))
        return true;
    for (const cxx_expansion *from = statement->keyword.expansion; from && from->call.kind;
         from = from->call.expansion) {
        spot = cxx_spot_of(&from->call, file);
        if (spot.source == file && line_of(self, file, spot.offset) == self->line)
            return true;
    }
    return false;
}

static void add_findings(explain_job *self, asm_explanation *added, const asm_drafts *drafts,
                         const asm_statement *statement)
{
    for (size_t i = 0; i < drafts->count; i++)
        if (drafts->items[i]->statement == statement && drafts->items[i]->level != ASM_NOTE)
            *LIST_ADD(&self->memory, added->findings) =
                arena_printf(&self->memory, "%s [%s]", drafts->items[i]->message,
                             rule_name(drafts->items[i]->rule));
}

static bool is_repeated(const explain_job *self, const asm_explanation *added)
{
    const asm_explanation *last =
        self->explanations.count ? &self->explanations.items[self->explanations.count - 1] : NULL;
    return last && last->spot.source == added->spot.source &&
           last->spot.offset == added->spot.offset && last->is_volatile == added->is_volatile &&
           last->has_memory == added->has_memory &&
           strcmp(last->template_text, added->template_text) == 0;
}

static void explain_statements(void *context, const asm_checker *checked)
{
    explain_job *self = context;
    const asm_code *next = checked->codes;
    for (size_t i = 0; i < checked->file->statements.count; i++) {
        const asm_statement *statement = checked->file->statements.items[i];
        bool is_for_gpu =
            next && next < checked->codes + checked->code_count && next->statement == statement;
        asm_code code = is_for_gpu ? *next++ : (asm_code){statement};
        if (!statement || !is_wanted(self, statement))
            continue;
        asm_explanation added = asm_explain(&code, &self->memory);
        added.place = asm_survey_place(&self->survey, added.spot);
        add_findings(self, &added, checked->drafts, statement);
        if (!is_repeated(self, &added))
            *LIST_ADD(&self->memory, self->explanations) = added;
    }
    /* The statements end with this call, and a later one may have the same address. */
    for (size_t i = 0; i < checked->drafts->count; i++)
        checked->drafts->items[i]->statement = NULL;
}

static void explain_cxx(job *owner, const cxx_files *files)
{
    explain_job *self = (explain_job *)owner;
    const char *path = files->sources[0]->path;
    self->survey =
        (asm_survey){&owner->options, files->isas, &owner->threads, explain_statements, self};
    asm_survey_run(&self->survey, files->sources, files->count);
    if (self->explanations.count)
        explanations_write(self->explanations.items, self->explanations.count, self->format,
                           self->writer);
    else
        findings_add_failure(
            owner->found, *files->orders, path,
            self->line
                ? arena_printf(&self->memory, "there is no asm statement at line %u", self->line)
                : "there is no asm statement in it");
    asm_survey_free(&self->survey);
}

static void refuse_module(job *owner, module *loaded)
{
    findings_add_failure(owner->found, loaded->order, loaded->path,
                         "explain reads the asm statements of C and C++ source");
}

static void refuse_ptx(job *owner, ptx_input *input)
{
    refuse_module(owner, &(module){input->path, input->order});
}

ifl_report *ifl_explain(const ifl_input *input, uint32_t line, const ifl_options *options,
                        ifl_format format, ifl_writer writer)
{
    if (!input->data && g_file_test(input->path, G_FILE_TEST_IS_DIR)) {
        findings *found = findings_new();
        findings_add_failure(found, (findings_order){0}, input->path,
                             "explain reads one file, not a folder");
        return findings_finish(found);
    }
    explain_job self = {{.in_order = true,
                         .leaves_cuda_alone = true,
                         .visit = refuse_module,
                         .visit_ptx = refuse_ptx,
                         .visit_cxx = explain_cxx},
                        line,
                        format,
                        writer};
    ifl_report *report = job_run(&self.job, input, 1, options);
    arena_free(&self.memory);
    return report;
}
