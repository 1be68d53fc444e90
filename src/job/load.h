/* Tells each file's format, and has the right front end hand what it holds to a job. */
#pragma once

#include "job/job.h"

/* options may be NULL. */
ifl_report *job_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options);
