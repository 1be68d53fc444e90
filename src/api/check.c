#include "api/check.h"

#include "api/load.h"
#include "base/guest.h"
#include "job/sources.h"

asm_survey check_new_survey(job *owner)
{
    asm_survey survey = {.options = &owner->options, .threads = &owner->threads};
    for (const frontend *const *next = frontends; *next; next++)
        if ((*next)->dialect)
            survey.dialects.items[survey.dialects.count++] = (*next)->dialect;
    return survey;
}

static void check_cxx(job *owner, const cxx_files *files)
{
    asm_survey survey = check_new_survey(owner);
    asm_survey_run(&survey, files->sources, files->count);
    asm_survey_report(&survey, files->orders, owner->found);
    sources_check_kernels(owner, files, &survey);
    asm_survey_free(&survey);
}

static void check_unit(job *owner, code_unit *unit)
{
    unit->frontend->check(owner, unit);
}

ifl_report *check_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options)
{
    self->visit = check_unit;
    return job_run(self, inputs, count, options);
}

ifl_report *ifl_check(const ifl_input *inputs, size_t count, const ifl_options *options)
{
    GUEST_JOB(options);
    return check_run(&(job){.needs.accounts_for_kernels = true, .visit_cxx = check_cxx}, inputs,
                     count, options);
}
