#include "api/check.h"
#include "api/fix_launch.h"
#include "api/load.h"
#include "base/guest.h"
#include "fix/inline.h"
#include "fix/log.h"
#include "fix/rounds.h"
#include "isa/frontend.h"
#include "job/sources.h"

typedef struct {
    job job; /* first, so that the job leads back here */
    void (*visit)(void *context, const ifl_change *change);
    void *context;
    GTree *changes; /* of assembly, by the number of the file */
    fix_log log;
    ifl_report *launched; /* of the repaired text, if the options have a launch */
} fix_job;

typedef struct {
    ifl_change change;
    GBytes *before, *after;
    fix_reasons reasons;
} kept_change;

static GBytes *fix_assembly(job *owner, const frontend *language, const code_part *text)
{
    fix_job *self = (fix_job *)owner;
    bool has_launch = owner->options.launch;
    if (!language->repairer || (has_launch && !language->repairer->takes_launch))
        return NULL;
    kept_change *made = g_new(kept_change, 1);
    /* The file may be mapped, and is about to be replaced. */
    *made = (kept_change){.change = {.path = text->path},
                          .before = g_bytes_new(text->bytes, text->size)};
    made->after = fix_repair(language->repairer, has_launch ? fix_run_launch : check_run,
                             made->before, &owner->options, &made->change, &made->reasons);
    g_mutex_lock(&owner->lock);
    if (has_launch && !self->launched) {
        ifl_input after = {
            .path = text->path, .data = made->change.after, .size = made->change.after_size};
        self->launched = fix_run_launch(&(job){0}, &after, 1, &owner->options);
    }
    g_tree_insert(self->changes, GUINT_TO_POINTER(text->order.file), made);
    g_mutex_unlock(&owner->lock);
    return g_bytes_ref(made->after);
}

/* After a stop, a repair may be partial or may never have been checked. */
static void hand_over_change(fix_job *self, const ifl_change *change, fix_reasons *reasons)
{
    if (guest_must_stop()) {
        reasons_free(reasons);
        return;
    }
    fix_log_add(&self->log, change, reasons);
    self->visit(self->context, change);
}

static gboolean hand_over(void *file, void *data, void *context)
{
    (void)file;
    fix_job *self = context;
    kept_change *made = data;
    if (g_bytes_equal(made->before, made->after))
        made->change.repairs = made->change.tunings = 0;
    hand_over_change(self, &made->change, &made->reasons);
    made->reasons = (fix_reasons){0};
    return FALSE;
}

static gboolean free_change(void *file, void *data, void *context)
{
    (void)file, (void)context;
    kept_change *made = data;
    reasons_free(&made->reasons);
    g_bytes_unref(made->before);
    g_bytes_unref(made->after);
    g_free(made);
    return FALSE;
}

static void hand_over_all(job *owner, const char *path)
{
    (void)path;
    g_tree_foreach(((fix_job *)owner)->changes, hand_over, owner);
}

static int compare_numbers(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

static size_t whole_size(const cxx_source *source)
{
    return (size_t)(source->text - source->raw) + source->size;
}

static void fix_cxx(job *owner, const cxx_files *files)
{
    fix_job *self = (fix_job *)owner;
    g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);
    g_autofree size_t *repairs = g_new0(size_t, files->count);
    g_autofree fix_reasons *reasons = g_new0(fix_reasons, files->count);
    for (size_t i = 0; i < files->count; i++)
        g_ptr_array_add(originals, g_strdup(files->sources[i]->raw));
    asm_survey survey = check_new_survey(owner);
    asm_survey_run(&survey, files->sources, files->count);
    fix_inline(&survey, repairs, reasons);
    for (size_t i = 0; i < files->count; i++) {
        const cxx_source *source = survey.tree->sources.items[i];
        ifl_change change = {.path = source->path,
                             .before = originals->pdata[i],
                             .after = source->raw,
                             .before_size = strlen(originals->pdata[i]),
                             .after_size = whole_size(source),
                             .repairs = repairs[i]};
        hand_over_change(self, &change, &reasons[i]);
    }
    asm_survey_report(&survey, files->orders, owner->found);
    sources_check_kernels(owner, files, &survey);
    asm_survey_free(&survey);
}

static void skip_unit(job *owner, code_unit *unit)
{
    (void)owner, (void)unit;
}

static void conclude_launch(job *owner, const char *path)
{
    const fix_job *self = (fix_job *)owner;
    if (g_tree_nnodes(self->changes) == 1)
        hand_over_all(owner, path);
    else
        job_fail_idle(owner, path,
                      "fix does not repair this kind of input from a launch; leave the launch out");
}

/* The job only reads the file, and the report is that of the launch. */
static ifl_report *fix_by_launch(fix_job *self, const ifl_input *inputs, size_t count,
                                 const ifl_options *options)
{
    self->job.visit = skip_unit;
    self->job.visit_cxx = NULL;
    self->job.conclude = conclude_launch;
    ifl_report *read = job_run(&self->job, inputs, count, options);
    if (read->failure_count || !self->launched) {
        if (self->launched)
            ifl_report_free(self->launched);
        return read;
    }
    ifl_report_free(read);
    return self->launched;
}

ifl_report *ifl_fix(const ifl_input *inputs, size_t count, const ifl_options *options,
                    void (*visit)(void *context, const ifl_change *change), void *context)
{
    GUEST_JOB(options);
    g_autoptr(GTree) changes = g_tree_new(compare_numbers);
    fix_job self = {.job = {.needs.compiles_nothing = true,
                            .visit_cxx = fix_cxx,
                            .rewrite = fix_assembly,
                            .conclude = hand_over_all},
                    .visit = visit,
                    .context = context,
                    .changes = changes};
    fix_log_open(&self.log);
    ifl_report *report = options && options->launch ? fix_by_launch(&self, inputs, count, options)
                                                    : check_run(&self.job, inputs, count, options);
    g_tree_foreach(changes, free_change, NULL);
    fix_log_close(&self.log, &self.job.options, report);
    return report;
}
