#include "api/load.h"
#include "base/guest.h"

static void list_unit(job *owner, code_unit *unit)
{
    unit->frontend->list_kernels(owner, unit);
}

ifl_report *ifl_list_kernels(const ifl_input *input, const ifl_options *options,
                             void (*visit)(void *context, const ifl_kernel *kernel), void *context)
{
    GUEST_JOB(options);
    job self = {.needs = {.form = FORM_SYMBOLS, .keeps_literals = true, .in_order = true},
                .visit = list_unit,
                .context = &(kernel_visitor){.visit = visit, .context = context}};
    return job_run(&self, input, 1, options);
}

static const kernel_terms *terms_for(const char *target)
{
    for (const frontend *const *next = frontends; *next; next++) {
        const target_scheme *targets = (*next)->reader->targets;
        if ((*next)->terms && targets && targets->knows(target, NULL))
            return (*next)->terms;
    }
    return NULL;
}

void ifl_write_kernel(const ifl_kernel *kernel, ifl_writer writer)
{
    report_kernel(kernel, terms_for(kernel->target), writer);
}
