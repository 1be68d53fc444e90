/* Chooses the launches at which order in global memory is judged, where lanes are threads. */
#pragma once

#include "analysis/dry/sizes.h"

/* Tells whether a finding is about lanes or a missing fence, at an access to global memory. */
bool dry_is_in_global_memory(const dry_kernel *kernel, const diagnostic *diag);

/*
 * `out[t] = a; out[8 + t] = b;` is right for 8 threads, and nothing shows the size of a buffer. So
 * at a guessed size, what one wave does wrong in global memory has to show in the least group too.
 */
void dry_confirm_in_least_group(const dry_kernel *kernel, diagnostic_list *results, size_t first);

/* Makes the trials of flags, if the kernel uses any: with one group, and with two. */
void dry_follow_flags(const dry_kernel *self, const dry_launch *wanted, diagnostic_list *results);

/*
 * Groups that are larger than the real ones overlap in global memory, so two run only at the least
 * size that fits. If that is one wave, a flag between two waves needs the next size.
 */
void dry_follow_flags_at_guessed_size(const dry_kernel *self, const uint32_t least[3],
                                      bool fits_two_waves, diagnostic_list *results);

/*
 * Nothing shows the size of a kernel that has only global work, so one wave stands for all sizes.
 * What its flags lack with a single thread, they lack at any size.
 */
void dry_guess_size_of_global_work(const dry_kernel *self, diagnostic_list *results,
                                   run_dry_outcome *best);
