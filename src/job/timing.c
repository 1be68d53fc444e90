#include "job/timing.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"
#include "report/timing.h"

static const char *read_source(void *context, const source_frame *frame)
{
    timing_job *self = context;
    const text_file *file =
        text_read_once(self->sources, &self->memory, self->job.scope, frame->file);
    if (file)
        return text_line(file, frame->line);
    return scope_hides(self->job.scope, frame->file)
               ? "(outside the project; pass its folder with -I)"
               : NULL;
}

static const timing_gpu *table_for(timing_job *self, const char *usual, GError **error)
{
    const char *name = self->job.options.timing.gpu ? self->job.options.timing.gpu : usual;
    const timing_gpu *gpu = g_hash_table_lookup(self->tables, name);
    gpu = gpu ? gpu : timing_gpu_read(name, &self->memory, error);
    g_hash_table_insert(self->tables, (void *)name, (void *)gpu);
    return gpu;
}

static bool explain_code(timing_job *self, const timing_code *code, const char *table,
                         arena *memory, GError **error)
{
    if (!guest_can_take((uint64_t)code->count * BUDGET_EXPLAINED_INSTRUCTION, error))
        return false;
    const timing_gpu *gpu = table_for(self, table, error);
    const timing_prediction *prediction =
        gpu ? timing_explain(gpu, code, &self->job.options, self->line, memory, error) : NULL;
    if (!prediction)
        return !*error;
    if (self->kernels++ == LIMIT_EXPLAINED_KERNELS)
        return fail(
            error,
            "it has more than %d kernels: choose one with --kernel; `inflight info` lists them",
            LIMIT_EXPLAINED_KERNELS);
    if (self->document) {
        timing_add_json(self->document, prediction,
                        (source_reader){.read = read_source, .context = self});
    } else {
        timing_append_summary(g_string_append(self->text, self->text->len ? "\n" : ""), prediction);
        timing_append_timeline(self->text, prediction,
                               (source_reader){.read = read_source, .context = self});
    }
    findings_count(self->job.found, &(ifl_summary){.kernels = 1, .instructions = code->count});
    return true;
}

void timing_job_explain(timing_job *self, const char *path, findings_order order,
                        const timing_code *code, const char *table, arena *memory)
{
    g_autoptr(GError) error = NULL;
    if (!explain_code(self, code, table, memory, &error)) {
        findings_add_failure(self->job.found, order, path, error->message);
        self->job.is_over = true;
    }
}

void timing_job_init(timing_job *self)
{
    self->job.needs.form = FORM_MACHINE_CODE;
    self->job.needs.keeps_literals = self->job.needs.in_order = true;
    self->text = g_string_new(NULL);
    self->tables = g_hash_table_new(g_str_hash, g_str_equal);
    self->sources = g_hash_table_new(g_str_hash, g_str_equal);
}

void timing_job_free(timing_job *self)
{
    g_string_free(self->text, TRUE);
    g_hash_table_unref(self->tables);
    g_hash_table_unref(self->sources);
    arena_free(&self->memory);
}
