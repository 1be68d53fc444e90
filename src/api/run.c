/* Runs the first input that has a kernel to run. */
#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "job/load.h"

typedef struct {
    const ifl_launch *asked;
    bool is_done;
} request;

static void run_amd(job *owner, amd_input *input)
{
    request *self = owner->context;
    self->is_done = self->is_done || amd_run(owner, input, self->asked);
}

static void run_ptx(job *owner, ptx_input *input)
{
    request *self = owner->context;
    self->is_done = self->is_done || ptx_run(owner, input, self->asked);
}

static void run_tesla(job *owner, const tesla_input *input)
{
    request *self = owner->context;
    self->is_done = self->is_done || tesla_run(owner, input, self->asked);
}

static void check_something_ran(job *owner, const char *path)
{
    if (!((request *)owner->context)->is_done)
        job_fail_idle(owner, path, "there is no kernel to run");
}

ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch)
{
    request self = {launch};
    return job_run(&(job){.relocation = IMAGE_RELOCATE_ALL,
                          .in_order = true,
                          .is_partial = true,
                          .visit_amd = run_amd,
                          .visit_ptx = run_ptx,
                          .visit_tesla = run_tesla,
                          .conclude = check_something_ran,
                          .context = &self},
                   input, 1, options);
}
