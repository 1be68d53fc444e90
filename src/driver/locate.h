/* Turns a module's drafts, which name addresses, into findings that name lines or symbols. */
#pragma once

#include "check/check.h"
#include "driver/load.h"

/* Sorts the drafts, drops repeats and those that comments silence, and adds the rest to the job. */
void locate_and_report(job *owner, module *loaded, check_draft *drafts, size_t count);

/* "line 12" in source, or "kernel+0x40" in a binary. */
const char *locate_briefly(const module *loaded, uint32_t address, arena *memory);

const char *locate_disassemble(const module *loaded, uint32_t address, arena *memory);

void locate_sort(check_draft *drafts, size_t count);
bool locate_is_shown(const check_draft *draft, bool pedantic);
