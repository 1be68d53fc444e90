/* Accesses that leave their variable, and land in its neighbour or in padding. */
#pragma once

#include "emu/memory/access.h"

#define RUN_OVERRUN_ADVICE "keep the index within the array, or enlarge the array"

/*
 * In all of these the access still takes effect, as it would on a GPU. The first is for shared
 * memory, and for a variable of the image that the operation names.
 */
void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes);

/* The static array in shared memory that a lane's address is derived from, or NULL. */
const run_variable *run_shared_array_of(const run_wave *wave, const run_access *access,
                                        unsigned lane);

/* Each lane reaches so many bytes, whatever the operation's size. */
void run_check_shared_range(run_wave *wave, const run_access *access, const uint32_t *offsets,
                            uint32_t bytes);

/* Gives the lanes that have left their variable. */
uint64_t run_check_local_variable(run_wave *wave, const run_access *access,
                                  const uint32_t *offsets);

/* For a back end, whose image has no list of variables. */
void run_check_image_variable(run_wave *wave, const run_access *access, const uint32_t *offsets);

/* For an access to an image that names no variable. With no tag, it is reported only in padding. */
void run_check_padding(run_wave *wave, const run_access *access, const run_region *image,
                       const uint32_t *offsets);

/* Notes that an access may have come from another variable than the one that it is in. */
static inline void run_doubt_bounds(run_wave *wave)
{
    if (!wave->launch->has_unbounded_arrays)
        wave->launch->has_unbounded_arrays = true;
}

static inline void run_doubt_variable(run_wave *wave, const run_region *image)
{
    if (image->variable_count > 1)
        run_doubt_bounds(wave);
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
    if (!variable)
        return operation->tags;
    return variable->is_shared == is_shared && !variable->is_local &&
           (span.least < variable->start ||
            !range_fits(span.most, operation->bytes, variable->end));
}
