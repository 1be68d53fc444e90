#include "driver/check.h"
#include "fix/inline.h"

typedef struct {
    job job; /* first, so that the job leads back here */
    void (*visit)(void *context, const ifl_change *change);
    void *context;
} fix_job;

static size_t whole_size(const cxx_source *source)
{
    return (size_t)(source->text - source->whole) + source->size;
}

static void fix_cxx(job *owner, const cxx_files *files)
{
    const fix_job *self = (fix_job *)owner;
    g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);
    g_autofree size_t *repairs = g_new0(size_t, files->count);
    for (size_t i = 0; i < files->count; i++)
        g_ptr_array_add(originals, g_strdup(files->sources[i]->whole));
    asm_survey survey = {&owner->options, files->isas, &owner->threads};
    asm_survey_run(&survey, files->sources, files->count);
    fix_inline(&survey, repairs);
    for (size_t i = 0; i < files->count; i++) {
        const cxx_source *source = survey.tree->sources.items[i];
        self->visit(self->context,
                    &(ifl_change){source->path, originals->pdata[i], source->whole,
                                  strlen(originals->pdata[i]), whole_size(source), repairs[i]});
    }
    asm_survey_report(&survey, files->orders, owner->found);
    asm_survey_free(&survey);
}

ifl_report *ifl_fix(const ifl_input *inputs, size_t count, const ifl_options *options,
                    void (*visit)(void *context, const ifl_change *change), void *context)
{
    fix_job self = {{.leaves_cuda_alone = true, .visit_cxx = fix_cxx}, visit, context};
    return check_run(&self.job, inputs, count, options);
}
