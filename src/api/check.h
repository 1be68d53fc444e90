#pragma once

#include "inline/survey.h"
#include "job/job.h"

/* Runs a job that checks assembly. The caller says what is to be done with C and C++. */
ifl_report *check_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options);

/* A survey that is ready to run, with the dialects of all front ends. */
asm_survey check_new_survey(job *owner);
