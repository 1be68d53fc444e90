/* Accesses that leave their variable, and land in its neighbour or in padding. */
#pragma once

#include "emu/memory/access.h"

/* Within its memory, the access still takes effect, as it would on a GPU. */
void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes);

/* For an access to an image whose variable the code does not show. Reports one in padding. */
void run_check_padding(run_wave *wave, const run_access *access, const run_region *image,
                       const uint32_t *offsets);

/* Notes that such an access may have come from another variable than the one that it is in. */
static inline void run_doubt_variable(run_wave *wave, const run_region *image)
{
    if (image->variable_count > 1 && !wave->launch->has_unbounded_arrays)
        wave->launch->has_unbounded_arrays = true;
}

/* The variable that has all of these bytes, or NULL. */
const run_variable *run_variable_holding(const run_region *image, uint64_t offset, uint64_t size);

/* If any of these bytes is padding, gives the nearest variable; and otherwise NULL. */
const run_variable *run_variable_overrun(const run_region *image, int64_t offset, unsigned size);

const char *run_overrun_text(run_wave *wave, const run_access *access, const run_variable *variable,
                             int64_t offset);

/* span is of the lanes' first bytes. */
static inline bool run_may_leave_variable(const run_operation *operation, lane_span span,
                                          bool is_shared)
{
    const run_variable *variable = operation->variable;
    return variable && variable->is_shared == is_shared &&
           (span.least < variable->start ||
            !range_fits(span.most, operation->bytes, variable->end));
}
