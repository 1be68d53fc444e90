/*
 * Where atomic stores have no mark, any plain store may turn out to be a flag. A flag for each of
 * its addresses would cost too much, so a group logs what each such instruction would release, and
 * the strong read that meets one looks it up.
 *
 * A log keeps the latest stores. For an older one, the next of its wave stands in, which releases
 * at least as much.
 */
#pragma once

#include "emu/memory/races.h"

/* Returns false if there is no memory. The logs have to be freed either way. */
bool run_store_logs_init(run_launch *launch);
void run_store_logs_free(run_launch *launch);

/* For a plain store of such a machine, before it takes effect. */
void run_log_plain_store(const run_visit *visit);

/* Gives a new clock of the store's own group; or NULL if the store cannot be a flag. */
run_clock *run_released_by(const run_launch *launch, const run_stamp *store);
