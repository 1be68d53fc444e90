/*
 * Limits how much code in binaries gets a dry run in one job. Threads reach kernels in any order,
 * and the result must not depend on that. So when the first kernel asks, the inputs are read once
 * in order, up to the place where the budget runs out.
 */
#pragma once

#include "job/job.h"

dry_budget *dry_budget_new(const ifl_input *inputs, size_t count);

/*
 * Tells whether a kernel of so many bytes gets a dry run. The kernels of one module ask in their
 * order. Kernels in source, and those that the user asked for, always get one.
 */
bool dry_budget_take(job *owner, findings_order module, uint64_t bytes);

void dry_budget_note_missed(job *owner, findings_order module, const char *path, const char *name);

/* Reports the kernels that went without, in one line, and frees the dry runs' budget. */
void dry_budget_finish(job *owner);
