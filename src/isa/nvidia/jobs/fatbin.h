/* Chooses among the entries of a fat binary, and hands them to a job. */
#pragma once

#include "container/bundle.h"
#include "job/job.h"

void load_fatbin(job *owner, const char *path, findings_order order, const part *fatbin,
                 size_t number);
