/* One cause is one finding, though it may make races of several rules. */
#pragma once

#include "emu/faults.h"

/* Of all the faults of a launch, gives the set of the races that another fault explains. */
GHashTable *run_find_explained_races(const GPtrArray *faults);
