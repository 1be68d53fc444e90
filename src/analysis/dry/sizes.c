#include "analysis/dry/sizes.h"

#include "analysis/dry/fitting.h"
#include "analysis/dry/global.h"
#include "analysis/dry/launches.h"
#include "diag/causes.h"

enum {
    FEWEST_THREADS = 16,
    MOST_THREADS = 1024,
    MOST_ATTEMPTS = 32,
    SMALLEST_SHAPE = 64, /* the threads in the first of usual_shapes */
};

/* For kernels that read more than one of a thread's ids. */
static const uint32_t usual_shapes[][3] = {
    {8, 8, 1},  {16, 4, 1},  {32, 2, 1},  {16, 8, 1}, {32, 4, 1}, {16, 16, 1}, {32, 8, 1},
    {64, 4, 1}, {32, 16, 1}, {32, 32, 1}, {4, 4, 4},  {8, 8, 4},  {8, 8, 8},
};

typedef struct {
    const dry_kernel *kernel;
    diagnostic_list *results;
    uint32_t lanes;
    size_attempt attempts[MOST_ATTEMPTS];
    size_t count;
    /* One wave already overruns, and the launch may add what it lacks, so that tells nothing. */
    bool is_open_ended;
} search;

static bool is_rule(const diagnostic *diag, rule_id rule)
{
    return diag->rule == rule_name(rule);
}

static bool has_overrun(const search *self, const size_attempt *attempt)
{
    const run_launch *launch = self->kernel->launch;
    if (self->is_open_ended)
        return attempt->outcome.reach > launch->shared_allocated;
    for (size_t i = attempt->first_diagnostic; i < attempt->end_diagnostic; i++)
        if ((is_rule(&self->results->diagnostics.items[i], RULE_SHARED_SIZE) &&
             self->results->diagnostics.items[i].for_everyone) ||
            is_rule(&self->results->diagnostics.items[i], RULE_M0_LOW))
            return true;
    return attempt->outcome.reach > launch->shared_declared;
}

static size_attempt *attempt_size(search *self, const uint32_t block[3])
{
    const dry_kernel *kernel = self->kernel;
    const run_launch *launch = kernel->launch;
    size_attempt *attempt = &self->attempts[self->count++];
    dry_launch wanted = dry_launch_from_options(kernel->options, block);
    *attempt = (size_attempt){.block = {block[0], block[1], block[2]},
                              .threads = (uint32_t)volume_of(block),
                              .first_diagnostic = self->results->diagnostics.count};
    bool is_first = attempt == self->attempts;
    /* Of the sizes that are too large, only the first may have its findings shown. */
    if (!is_first)
        kernel->plan->most_reach =
            MAX(self->is_open_ended ? launch->shared_allocated : launch->shared_declared, 1);
    uint64_t steps = (uint64_t)STEPS_OF_EACH_WAVE * MAX(attempt->threads / self->lanes, 4);
    attempt->outcome = dry_run_at(kernel, &wanted, steps, self->results);
    attempt->end_diagnostic = self->results->diagnostics.count;
    kernel->plan->most_reach = 0;
    if (is_first)
        self->is_open_ended = attempt->outcome.reach > launch->shared_declared &&
                              launch->shared_allocated > launch->shared_declared &&
                              launch->shared_severity != IFL_ERROR;
    attempt->overruns = has_overrun(self, attempt);
    return attempt;
}

static size_attempt *attempt_line(search *self, uint32_t threads, const size_attempt *smaller)
{
    size_attempt *attempt = attempt_size(self, (uint32_t[]){threads, 1, 1});
    attempt->fits = !fitting_is_too_large(self->kernel, attempt, smaller);
    return attempt;
}

/* Doubles the size until it is too large. If the one before is too small, looks between them. */
static void try_lines(search *self)
{
    uint32_t most = self->kernel->most_threads;
    const size_attempt *fitting = NULL, *last = NULL;
    do {
        last = attempt_line(self, MIN(last ? 2 * last->threads : self->lanes, most), fitting);
        fitting = last->fits ? last : fitting;
    } while (last->threads < most && last->fits && !last->outcome.lacks_steps);
    uint32_t too_large = last->threads;
    while (fitting && fitting_may_be_too_small(fitting) &&
           too_large - fitting->threads >= 2 * self->lanes) {
        uint32_t middle = (fitting->threads + too_large) / 2 / self->lanes * self->lanes;
        last = attempt_line(self, middle, fitting);
        if (last->fits)
            fitting = last;
        else
            too_large = middle;
    }
}

/* Where one wave overruns, or two already collide, the kernel may be written for part of a wave. */
static void try_part_of_wave(search *self)
{
    const size_attempt *full_wave = self->attempts;
    if (!full_wave->overruns && !(self->count > 1 && self->attempts[1].outcome.stores_collide))
        return;
    for (uint32_t threads = full_wave->threads / 2; threads >= FEWEST_THREADS; threads /= 2) {
        size_attempt *part = attempt_size(self, (uint32_t[]){threads, 1, 1});
        if (fitting_needs_only_part(part, full_wave)) {
            self->attempts[0] = *part;
            self->attempts[0].fits = true;
            self->count = 1;
            return;
        }
        self->count--;
    }
}

static bool has_fault(const diagnostic_list *results, size_t first)
{
    for (size_t i = first; i < results->diagnostics.count; i++)
        if (results->diagnostics.items[i].severity != IFL_NOTE)
            return true;
    return false;
}

/*
 * Many kernels make one flat number of a thread's ids. That shows when the smallest shapes use
 * shared memory just as one row does. Larger ones then only repeat the rows, but that they may
 * reach more.
 */
static bool repeats_a_row(const search *self, const uint32_t shape[3])
{
    const size_attempt *row = NULL;
    size_t alike = 0;
    for (const size_attempt *other = self->attempts; other < self->attempts + self->count;
         other++) {
        if (other->threads != SMALLEST_SHAPE || (other->block[2] > 1 && shape[2] == 1))
            continue;
        row = other->block[1] == 1 ? other : row;
        if (!row || !other->fits || other->outcome.pattern != row->outcome.pattern ||
            other->outcome.reached != row->outcome.reached)
            return false;
        alike++;
    }
    if (!alike || volume_of(shape) == SMALLEST_SHAPE ||
        has_fault(self->results, self->attempts->first_diagnostic))
        return false;
    bool is_square = shape[0] == shape[1] && shape[2] == 1;
    return !is_square || row->outcome.reached == self->kernel->plan->flow->site_count;
}

/* In a wrong shape the rows of a tile overlap, so here stores that collide rule a size out. */
static void try_shapes(search *self)
{
    const dry_kernel *kernel = self->kernel;
    for (size_t i = 0; i < G_N_ELEMENTS(usual_shapes); i++) {
        const uint32_t *shape = usual_shapes[i];
        if (volume_of(shape) > kernel->most_threads || (shape[2] > 1 && kernel->axes < 3) ||
            repeats_a_row(self, shape))
            continue;
        const size_attempt *smaller = NULL;
        bool is_ruled_out = false;
        for (const size_attempt *other = self->attempts; other < self->attempts + self->count;
             other++) {
            if (other->block[0] > shape[0] || other->block[1] > shape[1] ||
                other->block[2] > shape[2])
                continue;
            is_ruled_out |= !other->fits;
            smaller = !smaller || other->threads >= smaller->threads ? other : smaller;
        }
        if (is_ruled_out)
            continue;
        size_attempt *attempt = attempt_size(self, shape);
        attempt->fits = !fitting_is_too_large(kernel, attempt, smaller);
    }
}

static bool has_like(const search *self, const size_attempt *attempt, const diagnostic *diag)
{
    return dry_has_like(self->results, attempt->first_diagnostic, attempt->end_diagnostic, diag);
}

/* Among the sizes that fit and have more than so many threads. */
static bool holds_at_all(const search *self, const diagnostic *diag, uint32_t above)
{
    for (const size_attempt *other = self->attempts; other < self->attempts + self->count; other++)
        if (other->fits && other->threads > above && !has_like(self, other, diag))
            return false;
    return true;
}

/* Tells whether it is about which lanes or waves take part in an instruction, and with what. */
static bool is_about_members(const diagnostic *diag)
{
    return is_rule(diag, RULE_ABSENT_LANE) || is_rule(diag, RULE_MEMBER_MASK) ||
           is_rule(diag, RULE_INCOMPLETE) || is_rule(diag, RULE_UNEQUAL_OPERAND) ||
           is_rule(diag, RULE_BARRIER_OPERAND) || is_rule(diag, RULE_BARRIER_ARRIVAL);
}

/* Tells whether a finding stands though some sizes that fit do not have it. */
static bool stands_at_some_sizes(const search *self, const diagnostic *diag)
{
    if (is_rule(diag, RULE_SHARED_SIZE) || is_rule(diag, RULE_M0_LOW) ||
        is_rule(diag, RULE_MISALIGNED) || is_rule(diag, RULE_DEADLOCK) || is_about_members(diag) ||
        is_rule(diag, RULE_OUTSIDE_SCRATCH) || is_rule(diag, RULE_OUTSIDE_BUFFER) ||
        is_rule(diag, RULE_CLUSTER_RANK) || is_rule(diag, RULE_PEER_AS_OWN) ||
        is_rule(diag, RULE_PEER_LIFETIME))
        return false;
    /* Nothing shows which sizes overrun a kernel's share of global memory, or its choice of banks.
     */
    bool needs_agreement = is_rule(diag, RULE_GLOBAL_RACE) || is_rule(diag, RULE_BANK_CONFLICT) ||
                           dry_is_in_global_memory(self->kernel, diag);
    return !needs_agreement || holds_at_all(self, diag, self->lanes);
}

static uint64_t identity_of(const diagnostic *diag)
{
    uint64_t places =
        (uint64_t)MIN(diag->at.address, diag->partner) << 32 | MAX(diag->at.address, diag->partner);
    return places * 31 + g_str_hash(diag->rule);
}

/* Which paths an input takes depends on the size, so one size with races may stand for another. */
static bool is_tried_at_other_size(const search *self, const size_attempt *attempt,
                                   const diagnostic *diag)
{
    const run_flow_node *untried = attempt->outcome.first_untried;
    if (!untried || !is_rule(diag, RULE_DRY_RUN_LIMIT) || diag->at.address != untried->address)
        return false;
    for (const size_attempt *other = self->attempts; other < self->attempts + self->count; other++)
        if (other->fits && other->threads >= MIN(attempt->threads, 2 * self->lanes) &&
            other->outcome.has_finished && !other->outcome.first_untried &&
            other->outcome.reached >= attempt->outcome.reached)
            return true;
    return false;
}

/* One wave has no races, so a loop that it leaves early hides none that larger groups have run. */
static bool is_passed_by_larger_size(const search *self, const size_attempt *attempt,
                                     const diagnostic *diag)
{
    if (attempt->threads > self->lanes || !is_rule(diag, RULE_DRY_RUN_LIMIT))
        return false;
    for (const size_attempt *other = self->attempts; other < self->attempts + self->count; other++)
        if (other->fits && other->threads > self->lanes && other->outcome.has_finished &&
            attempt->outcome.has_finished && other->outcome.resolved >= attempt->outcome.resolved &&
            other->outcome.reached >= attempt->outcome.reached && !has_like(self, other, diag))
            return true;
    return false;
}

/* With no size that fits, only what all sizes agree on stands. */
static void choose_findings(search *self, size_t first, bool has_fitting)
{
    diagnostic_list *results = self->results;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(diagnostic));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (const size_attempt *attempt = self->attempts; attempt < self->attempts + self->count;
         attempt++) {
        for (size_t i = attempt->first_diagnostic; attempt->fits && i < attempt->end_diagnostic;
             i++) {
            diagnostic diag = results->diagnostics.items[i];
            if (diag.cause == cause_name(CAUSE_BLOCK_TOO_SMALL) ||
                is_tried_at_other_size(self, attempt, &diag) ||
                is_passed_by_larger_size(self, attempt, &diag) ||
                !g_hash_table_add(seen, GSIZE_TO_POINTER(identity_of(&diag) + diag.severity)))
                continue;
            /* A kernel's descriptor often asks for ids that the kernel does not use. */
            if (is_rule(&diag, RULE_GLOBAL_RACE) && attempt->block[1] > 1 && self->attempts[1].fits)
                continue;

            bool is_general = holds_at_all(self, &diag, 0);
            if (!is_general && !(has_fitting && stands_at_some_sizes(self, &diag)))
                continue;
            bool needs_several_waves =
                attempt->threads > self->attempts->threads && stands_at_some_sizes(self, &diag);
            if (!is_general || needs_several_waves || is_about_members(&diag))
                dry_name_size(self->kernel, &diag, attempt->block, &results->memory);
            g_array_append_val(chosen, diag);
        }
    }

    results->diagnostics.count = first;
    for (guint i = 0; i < chosen->len; i++)
        *LIST_ADD(&results->memory, results->diagnostics) = g_array_index(chosen, diagnostic, i);
}

static void keep_best(run_dry_outcome *best, const run_dry_outcome *outcome)
{
    if (outcome->resolved > best->resolved ||
        (outcome->resolved == best->resolved && outcome->reached >= best->reached))
        *best = *outcome;
}

static void note_unchecked(const dry_kernel *self, diagnostic_list *results, const char *message)
{
    *LIST_ADD(&results->memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_DRY_RUN_LIMIT),
        .severity = IFL_NOTE,
        .at = {.address = g_array_index(self->plan->flow->nodes, run_flow_node, 0).address,
               .position = IR_IMPLICIT,
               .message = message},
        .fix = "give the size with --block"};
}

/* Tells whether only one wave fits, where the kernel's limit allows more. */
static bool search_sizes(const dry_kernel *kernel, diagnostic_list *results, run_dry_outcome *best)
{
    search self = {
        .kernel = kernel, .results = results, .lanes = kernel->launch->program->machine->lanes};
    size_t first = results->diagnostics.count;
    bool has_fitting = false, has_collision = false;

    g_autoptr(GHashTable) futile_trials = g_hash_table_new(NULL, NULL);
    kernel->plan->futile_trials = futile_trials;
    kernel->plan->is_size_guessed = true;
    try_lines(&self);
    if (kernel->axes == 1)
        try_part_of_wave(&self);
    /* A size that lacks steps leaves the kernel unchecked, and larger ones would only take longer.
     */
    if (kernel->axes > 1 && !self.attempts[self.count - 1].outcome.lacks_steps)
        try_shapes(&self);
    kernel->plan->futile_trials = NULL;
    kernel->plan->is_size_guessed = false;

    for (size_attempt *attempt = self.attempts; attempt < self.attempts + self.count; attempt++) {
        has_collision |= attempt->fits && attempt->outcome.stores_collide && kernel->axes > 1;
        attempt->fits &= !attempt->outcome.stores_collide || kernel->axes == 1;
    }
    fitting_compare(kernel, self.attempts, self.count);

    /* One wave has no races, so it does not vouch for a kernel whose stores collide in all shapes.
     */
    for (size_t i = 0; i < self.count; i++)
        has_fitting |=
            self.attempts[i].fits && (!has_collision || self.attempts[i].threads > self.lanes);
    for (size_t i = 0; i < self.count; i++) {
        self.attempts[i].fits |= !has_fitting && self.attempts[i].threads <= self.lanes;
        if (self.attempts[i].fits)
            keep_best(best, &self.attempts[i].outcome);
    }

    choose_findings(&self, first, has_fitting);
    dry_confirm_in_least_group(kernel, results, first);
    if (!has_fitting && !has_fault(results, first))
        note_unchecked(kernel, results,
                       arena_printf(&results->memory,
                                    "the dry run finds no size of %s that this kernel is "
                                    "written for, so its races are unchecked",
                                    kernel->launch->program->machine->words.group));

    const size_attempt *least = NULL;
    bool fits_several_waves = false;
    for (const size_attempt *next = self.attempts; next < self.attempts + self.count; next++) {
        if (next->fits && (!least || next->threads < least->threads))
            least = next;
        fits_several_waves |= next->fits && next->threads > self.lanes;
    }
    if (has_fitting)
        dry_follow_flags_at_guessed_size(kernel, least->block, fits_several_waves, results);
    return has_fitting && !fits_several_waves && kernel->most_threads > self.lanes;
}

static void run_stated(const dry_kernel *self, const dry_launch *wanted, diagnostic_list *results,
                       run_dry_outcome *best)
{
    size_t first = results->diagnostics.count;
    run_dry_outcome outcome = dry_run_at(self, wanted, STEPS_AT_STATED_SIZE, results);
    keep_best(best, &outcome);
    for (size_t i = first; wanted->source && i < results->diagnostics.count; i++)
        dry_name_source_launch(wanted, &results->diagnostics.items[i], &results->memory);
    dry_follow_flags(self, wanted, results);
}

static bool is_stated(const uint32_t *block)
{
    return block && block[0] && volume_of(block) <= MOST_THREADS;
}

static void note_impossible_launch(const dry_kernel *self, const dry_launch *wanted,
                                   diagnostic_list *results)
{
    note_unchecked(self, results,
                   arena_printf(&results->memory,
                                "a launch in the source has %s threads, and would fail, since this "
                                "kernel takes at most %u; it is unchecked",
                                dry_shape_text(wanted->block, &results->memory),
                                self->most_threads));
}

/* Gives how many it has run. */
static size_t run_source_launches(const dry_kernel *self, diagnostic_list *results,
                                  run_dry_outcome *best)
{
    size_t count = 0;
    for (size_t i = 0; i < self->in_source.count && !self->options->block[0]; i++) {
        dry_launch wanted = self->in_source.items[i];
        if (volume_of(wanted.block) > self->most_threads) {
            note_impossible_launch(self, &wanted, results);
            continue;
        }
        if (self->options->has_shared_bytes) {
            wanted.has_shared_bytes = true;
            wanted.shared_bytes = self->options->shared_bytes;
        }
        run_stated(self, &wanted, results, best);
        count++;
    }
    return count;
}

uint32_t sizes_check(const dry_kernel *self, diagnostic_list *results, ifl_summary *summary)
{
    const uint32_t *stated = is_stated(self->required) ? self->required : self->options->block;
    run_dry_outcome best = {0};
    g_autoptr(GHashTable) global_places = self->plan->global_places = g_hash_table_new(NULL, NULL);
    size_t launches = run_source_launches(self, results, &best);
    bool is_covered =
        launches && launches == self->in_source.count && self->in_source.are_all_known;
    if (!is_covered && is_stated(stated)) {
        dry_launch wanted = dry_launch_from_options(self->options, stated);
        run_stated(self, &wanted, results, &best);
    } else if (!is_covered) {
        if (self->plan->has_only_global_work)
            dry_guess_size_of_global_work(self, results, &best);
        else
            summary->single_waves += search_sizes(self, results, &best);
        summary->guessed_sizes++;
    }
    self->plan->global_places = NULL;
    summary->dry_runs++;
    summary->shared_accesses += self->plan->flow->site_count;
    summary->shared_resolved += best.resolved;
    summary->shared_unreached += self->plan->flow->site_count - best.reached;
    summary->shared_resolved_early += best.resolved_early;
    summary->global_judged_early += best.leaves_global_trips;
    return best.reach;
}
