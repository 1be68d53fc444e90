/* What ifl_fix tells of its work: each edit, and why each thing that it left has no repair. */
#pragma once

#include "fix/reasons.h"

#include <inflight/inflight.h>

typedef struct {
    GHashTable *reasons; /* by the path of each source: its fix_reasons */
    LIST(ifl_edit) edits;
    LIST(ifl_refusal) remarks;
    arena memory;
} fix_account;

void account_open(fix_account *self);

/* Takes over the reasons. The edits are read from the two texts, so that none can be left out. */
void account_add(fix_account *self, const ifl_change *change, fix_reasons *reasons);

/* Adds all of it to the report of the repaired sources, and frees the account. */
void account_close(fix_account *self, const ifl_options *options, ifl_report *report);
