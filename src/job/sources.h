/* Has each kernel of C++ and OpenCL source compiled and analysed, or reports it as unchecked. */
#pragma once

#include "inline/survey.h"
#include "job/job.h"

/* The survey has run on the files. */
void sources_check_kernels(job *owner, const cxx_files *files, const asm_survey *survey);
