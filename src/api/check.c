#include "api/check.h"

#include "inline/survey.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "job/load.h"
#include "job/sources.h"

static void check_cxx(job *owner, const cxx_files *files)
{
    asm_survey survey = {&owner->options, files->isas, &owner->threads};
    asm_survey_run(&survey, files->sources, files->count);
    asm_survey_report(&survey, files->orders, owner->found);
    sources_check_kernels(owner, files, &survey);
    asm_survey_free(&survey);
}

ifl_report *check_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options)
{
    g_autoptr(GAsyncQueue) workspaces = amd_workspaces_new();
    self->relocation = IMAGE_RELOCATE_ALL;
    self->visit_amd = amd_check;
    self->visit_ptx = ptx_check;
    self->visit_sass = sass_check;
    self->visit_tesla = tesla_check;
    self->context = workspaces;
    return job_run(self, inputs, count, options);
}

ifl_report *ifl_check(const ifl_input *inputs, size_t count, const ifl_options *options)
{
    return check_run(&(job){.accounts_for_kernels = true, .visit_cxx = check_cxx}, inputs, count,
                     options);
}
