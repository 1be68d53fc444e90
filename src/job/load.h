/* Tells each file's format, and has the right front end hand what it holds to a job. */
#pragma once

#include "job/job.h"

/* Runs the job. readers ends with NULL, and options may be NULL. */
ifl_report *load_inputs(job *self, const code_reader *const *readers, const ifl_input *inputs,
                        size_t count, const ifl_options *options);
