/* Gives a kernel its dry run at one size, and says in a finding which size that was. */
#pragma once

#include "analysis/dry/sizes.h"

enum {
    /* The steps of all trials at a stated size; at a guessed size, for each wave of at least four.
     */
    STEPS_AT_STATED_SIZE = 4000000,
    STEPS_OF_EACH_WAVE = 150000,
    STEPS_OF_GLOBAL_WORK = 20000, /* for each wave, in a kernel that has no other */
    DEEP_FACTOR = 16,
};

void dry_prepare_launch(const dry_kernel *self, const dry_launch *wanted, uint64_t steps);

uint64_t dry_waves_in(const dry_kernel *self, const uint32_t block[3]);

/* A kernel that has only global work gets its own, smaller number of steps. */
run_dry_outcome dry_run_at(const dry_kernel *self, const dry_launch *wanted, uint64_t steps,
                           diagnostic_list *results);

dry_launch dry_launch_from_options(const ifl_options *options, const uint32_t block[3]);

const char *dry_shape_text(const uint32_t block[3], arena *memory);

/* For a guessed size, which also makes an error a warning. */
void dry_name_size(const dry_kernel *kernel, diagnostic *diag, const uint32_t block[3],
                   arena *memory);

void dry_name_source_launch(const dry_launch *wanted, diagnostic *diag, arena *memory);

/* Tells whether one of these results has the same rule at the same place. */
bool dry_has_like(const diagnostic_list *results, size_t first, size_t end, const diagnostic *diag);
