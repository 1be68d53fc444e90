/* The log of ifl_fix: each edit that it made, and the reason for each finding that it left. */
#pragma once

#include "fix/reasons.h"

#include <inflight/inflight.h>

typedef struct {
    GHashTable *reasons; /* by the path of each source: its fix_reasons */
    LIST(ifl_edit) edits;
    LIST(ifl_refusal) remarks;
    arena memory;
} fix_log;

void fix_log_open(fix_log *self);

/* Takes over the reasons. The edits are read from the two texts, so that none can be left out. */
void fix_log_add(fix_log *self, const ifl_change *change, fix_reasons *reasons);

/* Adds all of it to the report of the repaired sources, and frees the account. */
void fix_log_close(fix_log *self, const ifl_options *options, ifl_report *report);
