/* The range of code in which an operation can be in flight, leaving out infeasible paths. */
#pragma once

#include "analysis/conditions.h"
#include "analysis/distance.h"

/*
 * start holds at the start of the operation's block. Gives a table from each block to the first
 * instruction in it that the operation surely does not reach, or NULL if that was too much work.
 * spares keeps paths from one call for the next.
 */
GHashTable *flight_range_of(conditions *shared, flight origin, const path *start,
                            GPtrArray *spares);
