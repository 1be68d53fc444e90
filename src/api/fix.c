#include "api/check.h"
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
} fix_job;

typedef struct {
    ifl_change change;
    GBytes *before, *after;
    fix_reasons reasons;
} kept_change;

static GBytes *fix_assembly(job *owner, const frontend *language, const code_part *text)
{
    if (!language->repairer)
        return NULL;
    kept_change *made = g_new(kept_change, 1);
    /* The file may be mapped, and is about to be replaced. */
    *made = (kept_change){.change = {.path = text->path},
                          .before = g_bytes_new(text->bytes, text->size)};
    made->after = fix_repair(language->repairer, check_run, made->before, &owner->options,
                             &made->change, &made->reasons);
    g_mutex_lock(&owner->lock);
    g_tree_insert(((fix_job *)owner)->changes, GUINT_TO_POINTER(text->order.file), made);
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
    ifl_report *report = check_run(&self.job, inputs, count, options);
    fix_log_close(&self.log, &self.job.options, report);
    return report;
}
