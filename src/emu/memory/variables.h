/* Accesses that leave their variable, and land in its neighbour or in padding. */
#pragma once

#include "emu/memory/access.h"

/* Within its memory, the access still takes effect, as it would on a GPU. */
void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes);

/* span is of the lanes' first bytes. */
static inline bool run_may_leave_variable(const run_operation *operation, lane_span span,
                                          bool is_shared)
{
    const run_variable *variable = operation->variable;
    return variable && variable->is_shared == is_shared &&
           (span.least < variable->start ||
            !range_fits(span.most, operation->bytes, variable->end));
}
