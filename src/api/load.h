/* Runs a job with the front ends that the library has. */
#pragma once

#include "isa/frontend.h"

/* options may be NULL. */
ifl_report *job_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options);

/* Runs the job with other front ends, whose list ends with NULL. */
ifl_report *job_run_with(job *self, const frontend *const *list, const ifl_input *inputs,
                         size_t count, const ifl_options *options);
