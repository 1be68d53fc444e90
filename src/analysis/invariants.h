/* What holds at the start of each block, on every path that leads there. */
#pragma once

#include "analysis/conditions.h"

/* Gives a path for each block, or NULL for one that no path can reach. entry knows nothing. */
const path *const *invariants_of(conditions *shared, const path *entry);
