/* Chooses among the entries of a fat binary, and hands them to a job. */
#pragma once

#include "job/job.h"

bool fatbin_load(job *owner, code_part *fatbin, GError **error);
