/* Which processor a source is for, from what it names and what the options ask. */
#pragma once

#include "isa/amdgpu/source/listing.h"

/* What is asked for from outside the source. */
typedef struct {
    const char *name;  /* or NULL */
    amd_target target; /* zeros if there is no name, or it is not AMD's */
    bool is_binding;   /* a source that names another is refused; otherwise the source wins */
} target_request;

/* A guess from the text alone, which most often saves preprocessing it twice. */
amd_target targets_guess(const target_request *asked, const char *bytes, size_t size);

/*
 * Only the assembler knows which of several conditional directives counts. reached is the name that
 * targets_find_reached has given for an earlier try, or NULL.
 */
bool targets_choose(const listing *source, const target_request *asked, const char *reached,
                    amd_target *chosen, GError **error);

/* Turns each directive that names another target into an error, in case it is reached. */
void targets_mark_others(listing *source, amd_target chosen);
const char *targets_find_reached(const listing *source, const char *messages);

bool targets_are_equal(amd_target a, amd_target b);
