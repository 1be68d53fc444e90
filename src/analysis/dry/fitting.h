/* Tells from dry runs at several workgroup sizes which of them a kernel is written for. */
#pragma once

#include "analysis/dry/sizes.h"

/* A dry run at one size. */
typedef struct {
    uint32_t block[3], threads;
    run_dry_outcome outcome;
    size_t first_diagnostic, end_diagnostic;
    bool overruns; /* its shared memory */
    bool fits;
} size_attempt;

/* smaller is the last size that was not too large, or NULL. No larger size need be tried. */
bool fitting_is_too_large(const dry_kernel *kernel, const size_attempt *attempt,
                          const size_attempt *smaller);

/* Some thread's data or arrival seems to be missing. */
bool fitting_may_be_too_small(const size_attempt *attempt);

/* Tells whether the kernel is written for this part of a wave, and not for the whole one. */
bool fitting_needs_only_part(const size_attempt *part, const size_attempt *full_wave);

/* Clears fits where another size does better. */
void fitting_compare(const dry_kernel *kernel, size_attempt *attempts, size_t count);
