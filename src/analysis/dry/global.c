#include "analysis/dry/global.h"

#include "analysis/dry/launches.h"

bool dry_is_in_global_memory(const dry_kernel *kernel, const diagnostic *diag)
{
    bool is_about_order = diag->rule == rule_name(RULE_LANE_RACE) || dry_names_missing_order(diag);
    return is_about_order &&
           g_hash_table_contains(kernel->plan->global_places, GUINT_TO_POINTER(diag->at.address));
}

void dry_confirm_in_least_group(const dry_kernel *kernel, diagnostic_list *results, size_t first)
{
    dry_launch least = dry_launch_from_options(
        kernel->options, (uint32_t[]){kernel->tells_threads_apart ? 2 : 1, 1, 1});
    diagnostic_list found = {0};
    bool has_run = false;
    size_t kept = first;
    for (size_t i = first; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        bool is_doubtful =
            dry_is_in_global_memory(kernel, diag) &&
            (diag->rule == rule_name(RULE_READ_ONLY) || !dry_names_missing_order(diag));
        if (is_doubtful && !has_run)
            dry_run_at(kernel, &least, STEPS_OF_EACH_WAVE, &found);
        has_run |= is_doubtful;
        if (!is_doubtful || dry_has_like(&found, 0, found.diagnostics.count, diag))
            results->diagnostics.items[kept++] = *diag;
    }
    results->diagnostics.count = kept;
    arena_free(&found.memory);
}

/* Adds those findings of a trial of flags that are new, with what they assume. */
static void try_flags(const dry_kernel *self, const dry_launch *wanted, uint32_t group_count,
                      diagnostic_list *results)
{
    arena *memory = &results->memory;
    size_t first = results->diagnostics.count, kept = first;
    dry_prepare_launch(self, wanted, STEPS_OF_EACH_WAVE * dry_waves_in(self, wanted->block));
    run_dry_flags(self->launch, self->plan, group_count, results);

    for (size_t i = first; i < results->diagnostics.count; i++) {
        diagnostic diag = results->diagnostics.items[i];
        if (dry_has_like(results, 0, first, &diag))
            continue;
        if (group_count > 1) {
            diag.severity = MIN(diag.severity, IFL_WARNING);
            diag.at.message = arena_printf(memory, "%s, in a grid of two %ss", diag.at.message,
                                           self->launch->program->machine->words.group);
        }
        if (self->plan->is_size_guessed)
            dry_name_size(self, &diag, wanted->block, memory);
        else if (wanted->source)
            dry_name_source_launch(wanted, &diag, memory);
        results->diagnostics.items[kept++] = diag;
    }
    results->diagnostics.count = kept;
}

void dry_follow_flags(const dry_kernel *self, const dry_launch *wanted, diagnostic_list *results)
{
    if (!self->uses_flags)
        return;
    try_flags(self, wanted, 1, results);
    if (self->tells_groups_apart && !(wanted->source && wanted->source->has_one_group))
        try_flags(self, wanted, 2, results);
}

void dry_follow_flags_at_guessed_size(const dry_kernel *self, const uint32_t least[3],
                                      bool fits_two_waves, diagnostic_list *results)
{
    uint32_t lanes = self->launch->program->machine->lanes;
    dry_launch wanted = dry_launch_from_options(self->options, least);
    self->plan->is_size_guessed = true;
    dry_follow_flags(self, &wanted, results);
    if (self->uses_flags && volume_of(least) <= lanes && fits_two_waves) {
        wanted.block[0] = 2 * lanes;
        try_flags(self, &wanted, 1, results);
    }
    self->plan->is_size_guessed = false;
}

void dry_guess_size_of_global_work(const dry_kernel *self, diagnostic_list *results,
                                   run_dry_outcome *best)
{
    uint32_t lanes = self->launch->program->machine->lanes;
    dry_launch one_thread = dry_launch_from_options(self->options, (uint32_t[]){1, 1, 1});
    dry_launch wanted = one_thread;
    if (self->tells_threads_apart)
        wanted.block[0] = MIN(lanes, self->most_threads);

    size_t first = results->diagnostics.count;
    *best = dry_run_at(self, &wanted, 0, results);
    dry_confirm_in_least_group(self, results, first);
    dry_follow_flags(self, &one_thread, results);
    if (self->tells_threads_apart)
        dry_follow_flags_at_guessed_size(self, wanted.block, self->most_threads >= 2 * lanes,
                                         results);
}
