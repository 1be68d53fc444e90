/* Runs the first input that has a kernel to run. */
#include "api/load.h"

typedef struct {
    const ifl_launch *asked;
    bool is_done;
} request;

static void run_unit(job *owner, code_unit *unit)
{
    request *self = owner->context;
    if (!self->is_done && unit->frontend->run)
        self->is_done = unit->frontend->run(owner, unit, self->asked);
}

static void check_something_ran(job *owner, const char *path)
{
    if (!((request *)owner->context)->is_done)
        job_fail_idle(owner, path, "there is no kernel to run");
}

ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch)
{
    request self = {launch};
    job running = {.needs = {.form = FORM_RUNNABLE, .in_order = true, .is_partial = true},
                   .visit = run_unit,
                   .conclude = check_something_ran,
                   .context = &self};
    return job_run(&running, input, 1, options);
}
