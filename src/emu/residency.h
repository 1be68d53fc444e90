/* How many of a launch's groups the machine's GPU can hold at once. */
#pragma once

#include "emu/state.h"

/* If the kernel's registers are not known, this takes them to be few. */
uint32_t run_most_resident_groups(const run_launch *launch);

/* After a run that needed its whole grid resident, adds a note if registers could prevent that. */
void run_tell_register_need(const run_launch *launch, diagnostic_list *results);
