/* Runs the trials of a dry run, and keeps the findings that stand. */
#include "analysis/dry/guesses.h"

#include "diag/causes.h"
#include "emu/memory/shadow.h"
#include "emu/schedule.h"

/* Aimed trials come on top of the others, and end once so many in a row show nothing new. */
enum { MOST_TRIALS = 48, MOST_AIMED_TRIALS = 32, MOST_VAIN_AIMS = 10 };

/* There is no other group to wait for, but the lanes of a warp may need a round each. */
enum { MOST_IDLE_ROUNDS = 64 };

/* Two groups that wait for each other take turns, so their idle rounds are counted together. */
enum { MOST_IDLE_ROUNDS_OF_GROUPS = 1024 };

/* In instructions. A trial can end only between turns, so they are short. */
enum { TURN_LENGTH = 2000 };

void dry_end_trial(dry_state *self, dry_ending ending, const run_insn *at)
{
    if (self->ending == DRY_FINISHED) {
        self->ending = ending;
        self->ended_at = at;
    }
}

static void note_halt(void *context, run_wave *wave, const run_insn *insn, run_halt cause)
{
    static const dry_ending endings[] = {[RUN_HANGS] = DRY_WAITING,
                                         [RUN_TRAPS] = DRY_TRAPPED,
                                         [RUN_MEETS_OBSTACLE] = DRY_AT_OBSTACLE};
    (void)wave;
    dry_end_trial(context, endings[cause], insn);
}

static bool allows_fault(run_wave *wave, rule_id rule, const run_insn *insn, const run_insn *other)
{
    /* Made-up data leads to these in correct code. */
    if (rule == RULE_TRAP || rule == RULE_UNMODELLED)
        return false;
    /* A true input may keep the value from being used, by a branch, a guard or a selection. */
    if (rule == RULE_ABSENT_LANE && dry_of(wave)->has_guessed_branch)
        return false;
    /* Real data may leave one lane here, or keep the load from the address of the store. */
    if ((rule == RULE_LANE_RACE || rule == RULE_READ_ONLY) && dry_wave_of(wave)->doubts_access)
        return false;
    return dry_survives_skipped_trips(wave, rule, insn, other);
}

/* The wave that has work left, or failing that one that waits. */
static const run_wave *busiest_wave(const dry_state *self, const run_group *group)
{
    const run_wave *found = group->waves;
    for (const run_wave *wave = group->waves; wave < group->waves + self->wave_count; wave++)
        if (wave->state < found->state ||
            (wave->state == found->state && wave->polls < found->polls))
            found = wave;
    return found;
}

static bool goes_on(run_group *group, unsigned idle_rounds)
{
    dry_state *self = dry_of(group->waves);
    const run_wave *wave = busiest_wave(self, group);
    const dry_stay *stay = dry_wave_of(wave)->guessed_stay;
    self->idle_rounds += idle_rounds && self->group_count > 1;
    if (idle_rounds >= MOST_IDLE_ROUNDS || self->idle_rounds >= MOST_IDLE_ROUNDS_OF_GROUPS)
        dry_end_trial(self, DRY_WAITING, wave->polls ? wave->polled_by : wave->resume->insn);
    else if (group->steps >= self->step_limit && stay && stay->trips >= TRIPS_JUDGED)
        dry_end_trial(self, DRY_IN_LOOP, stay->counter);
    else if (group->steps >= self->step_limit)
        dry_end_trial(self, DRY_OUT_OF_STEPS, wave->resume->insn);
    return self->ending == DRY_FINISHED;
}

static void keep_diagnostics(diagnostic_list *results, size_t first,
                             bool (*keeps)(dry_state *self, const diagnostic *diag),
                             dry_state *self)
{
    size_t kept = first;
    for (size_t i = first; i < results->diagnostics.count; i++)
        if (keeps(self, &results->diagnostics.items[i]))
            results->diagnostics.items[kept++] = results->diagnostics.items[i];
    results->diagnostics.count = kept;
}

static bool is_claimed(dry_state *self, const diagnostic *diag)
{
    static const rule_id rules[] = {RULE_PENDING_AT_BARRIER, RULE_PENDING_COPY,
                                    RULE_PENDING_AT_EXIT,    RULE_SHARED_RACE,
                                    RULE_GLOBAL_RACE,        RULE_SHARED_SIZE,
                                    RULE_BANK_CONFLICT,      RULE_M0_LOW,
                                    RULE_DEADLOCK,           RULE_EARLY_READ,
                                    RULE_EARLY_WRITE,        RULE_SOURCE_OVERWRITTEN,
                                    RULE_LANE_RACE,          RULE_DIVERGENT_BARRIER,
                                    RULE_MISALIGNED,         RULE_MBARRIER_UNSET,
                                    RULE_MBARRIER_COUNT,     RULE_MBARRIER_PHASE,
                                    RULE_MBARRIER_PLACE,     RULE_COPY_OPERAND,
                                    RULE_ABSENT_LANE,        RULE_MEMBER_MASK,
                                    RULE_INCOMPLETE,         RULE_UNEQUAL_OPERAND,
                                    RULE_SHORT_STRIDE,       RULE_BARRIER_OPERAND,
                                    RULE_BARRIER_ARRIVAL,    RULE_PEER_LIFETIME,
                                    RULE_PEER_AS_OWN,        RULE_CLUSTER_RANK,
                                    RULE_WGMMA_FENCE,        RULE_SETMAXNREG,
                                    RULE_STORE_BUFFERING,    RULE_PENDING_AT_FLAG};
    self->outcome.reads_unwritten |= diag->rule == rule_name(RULE_SHARED_UNWRITTEN);
    if (dry_names_missing_order(diag))
        return true;
    if (self->follows_flags)
        return false;
    if (self->plan->has_only_global_work)
        return diag->rule == rule_name(RULE_GLOBAL_RACE) || diag->rule == rule_name(RULE_LANE_RACE);
    /* The sizes of buffers are made up, and those of variables are not. */
    if (diag->cause == cause_name(CAUSE_LEAVES_LOCAL_ARRAY) ||
        diag->cause == cause_name(CAUSE_LEAVES_VARIABLE))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (diag->rule == rule_name(rules[i]))
            return true;
    return false;
}

/* A call to a function that the file lacks is no loss where nothing is left to judge. */
static bool stops_after_all_work(dry_state *self, const run_launch *launch)
{
    if ((self->ending != DRY_FAILED && self->ending != DRY_AT_OBSTACLE) || !launch->failed_at)
        return false;
    const run_flow_node *node = dry_site_of(self, launch->failed_at)->node;
    return node && !node->precedes_work;
}

/* A trial gets half of the steps that are left, so that one which never ends leaves some. */
static void run_trial(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    g_autoptr(GHashTable) stays = g_hash_table_new_full(NULL, NULL, NULL, dry_free_stay),
                          first_trips = g_hash_table_new(NULL, NULL),
                          storers = g_hash_table_new(NULL, NULL),
                          guessed_flags = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) visits = g_array_new(FALSE, TRUE, sizeof(dry_visits));
    g_autoptr(GHashTable) lines = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree dry_wave *waves = g_new0(dry_wave, dry_count_waves(self));
    size_t first = results->diagnostics.count;
    uint64_t budget = self->plan->step_budget;
    self->heap_used = self->idle_rounds = 0;
    self->guessed_flags = guessed_flags;
    self->stays = stays;
    self->first_trips = first_trips;
    self->storers = storers;
    self->visits = visits;
    self->lines = lines;
    self->waves = waves;
    self->step_limit = (budget - MIN(self->spent, budget)) / 2;
    self->ending = DRY_FINISHED;
    self->has_left_a_loop = self->has_skipped_shared_write = false;
    for (dry_loop *loop = self->loops; loop < self->loops + self->plan->flow->loops->len; loop++) {
        loop->is_left_early = false;
        loop->last_new_trip = loop->leave_from = 0;
    }

    run_shadow_pool *shadows = run_shadow_pool_new();
    self->shadow = run_shadow_new(shadows, UINT64_MAX);
    run_execute(launch, NULL, results);
    run_shadow_free(self->shadow);
    run_shadow_pool_free(shadows);

    if (launch->failure)
        dry_end_trial(self, DRY_FAILED, launch->failed_at);
    else if (launch->stopped_at != UINT32_MAX)
        dry_end_trial(self, DRY_WAITING, NULL);
    if (stops_after_all_work(self, launch))
        self->ending = DRY_FINISHED;
    self->spent += launch->instructions;
    keep_diagnostics(results, first, is_claimed, self);
    dry_excuse_surplus_reads(self, results, first);
    dry_conclude_accesses(self);
    arena_free(&self->trial_memory);
}

/* Where trips that differ were skipped though their count is known, tries to make them all. */
static void rerun_counted_loops(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    dry_loop *end = self->loops + self->plan->flow->loops->len;
    bool is_needed = false;
    for (dry_loop *loop = self->loops; loop < end; loop++) {
        if (dry_is_lossy(loop) && loop->was_counted && !loop->was_rerun)
            is_needed = loop->was_rerun = true;
    }
    if (!is_needed)
        return;
    dry_ending ending = self->ending;
    const run_insn *ended_at = self->ended_at;
    self->runs_counted_loops = true;
    run_trial(launch, self, results);
    self->runs_counted_loops = false;
    for (dry_loop *loop = self->loops; loop < end; loop++)
        loop->was_run_in_full |= loop->was_rerun && self->ending != DRY_OUT_OF_STEPS;
    self->ending = ending;
    self->ended_at = ended_at;
}

static void count_sites(dry_state *self)
{
    run_dry_outcome *outcome = &self->outcome;
    outcome->reached = outcome->resolved = outcome->resolved_early = 0;
    for (guint i = 0; i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (!site->node || !(site->node->roles & RUN_FLOW_SITE))
            continue;
        outcome->reached += site->is_reached;
        outcome->resolved += site->is_resolved;
        outcome->resolved_early +=
            site->is_resolved && site->has_unjudged_trips && !site->repeats_addresses;
    }
}

static bool has_overrun(const dry_state *self)
{
    for (guint i = 0; i < self->sites->len; i++)
        if (g_array_index(self->sites, dry_site, i).overran_in)
            return true;
    return false;
}

/*
 * The remainder of an unrolled loop is first reached when all arguments are 1, and then bounds
 * checks leave one thread at work, which races with nobody.
 */
static bool has_lonely_sites(const dry_state *self)
{
    for (guint i = 0; self->wave_count > 1 && i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (site->is_resolved && !site->is_reached_widely)
            return true;
    }
    return false;
}

/* After `if (mode != 5) __syncthreads();` all accesses are reached, but not in the order that
 * races. */
static bool has_untried_barrier_skip(const dry_state *self)
{
    for (guint i = 0; self->wave_count > 1 && i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (site->barrier_skips & ~site->outcomes)
            return true;
    }
    return false;
}

static bool has_unrepeated_loop(const dry_state *self)
{
    for (uint32_t i = 0; i < self->plan->flow->loops->len; i++)
        if (dry_is_unrepeated(self, &self->loops[i]))
            return true;
    return false;
}

static bool is_too_large(const dry_state *self)
{
    return self->ending == DRY_TOO_LARGE || (self->plan->most_reach && self->outcome.waves_repeat);
}

static bool wants_more_trials(const dry_state *self)
{
    if (is_too_large(self))
        return false;
    /* Other values will hardly need fewer steps, where not even the smallest have been enough. */
    if (self->ending == DRY_OUT_OF_STEPS && self->trial > 1)
        return false;
    if (dry_has_unreached_sites(self) || has_lonely_sites(self) || has_untried_barrier_skip(self) ||
        has_unrepeated_loop(self))
        return true;
    if (!self->has_guessed_branch)
        return false;
    /* A loop that none of the first guesses has ended is likely to hang on data, not on a hint. */
    for (uint32_t loop = 0; loop < self->plan->flow->loops->len && dry_has_first_guesses(self);
         loop++)
        if (dry_is_lossy(&self->loops[loop]) && !self->loops[loop].was_counted &&
            !self->loops[loop].has_ended)
            return true;
    /* The second trial is for the other way of a branch. */
    return self->trial < 2 || !self->outcome.has_finished ||
           (self->plan->source_launch && has_overrun(self));
}

/*
 * With `if (threadIdx.x < n) s[threadIdx.x]`, a made-up n overruns an array that the real one fits.
 * So at a launch from the source, an overrun stands if the launch gives the arguments, or if no
 * argument spares it, or if what spares it is a test of the global index, which whole groups pass.
 */
static bool is_sure_of_overrun(dry_state *self, const diagnostic *diag)
{
    const run_source_launch *launch = self->plan->source_launch;
    for (guint i = 0; diag->rule == rule_name(RULE_SHARED_SIZE) && i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (!site->insn || site->insn->effects.address != diag->at.address)
            continue;
        if (launch->states_all_integers)
            return site->overran_first;
        bool is_absent_from_far_group = !launch->has_one_group && site->judged_in <= self->trial;
        return site->overran_in && (!site->was_spared || is_absent_from_far_group);
    }
    return true;
}

static void confirm_overruns(run_launch *launch, dry_state *self, diagnostic_list *results,
                             size_t first)
{
    size_t count = results->diagnostics.count;
    if (has_overrun(self) && !self->plan->source_launch->has_one_group) {
        dry_choose_far_group(self);
        run_trial(launch, self, results);
        results->diagnostics.count = count;
    }
    keep_diagnostics(results, first, is_sure_of_overrun, self);
}

static bool is_shared_race(dry_state *self, const diagnostic *diag)
{
    (void)self;
    return diag->rule == rule_name(RULE_SHARED_RACE) ||
           diag->rule == rule_name(RULE_PENDING_AT_BARRIER);
}

/*
 * A stencil reads s[min(x + 1, last)], where last comes from an argument. Lanes within the bound
 * have the address that `if (x + 1 < last)` would give them, so these trials judge them. A made-up
 * bound may be more than the kernel allows, so only races count, and only if nothing else is amiss.
 */
static void try_clamped_addresses(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    run_dry_outcome before = self->outcome;
    if (!self->has_guessed_choice || before.resolved == before.reached || before.lacks_steps ||
        self->ending == DRY_TOO_LARGE)
        return;

    self->trusts_choices = true;
    for (size_t number = 0; dry_choose_bounds(self, number); number++) {
        size_t first = results->diagnostics.count;
        self->outcome = before;
        self->has_unresolved_access = self->outcome.stores_collide = false;
        self->trial++;
        run_trial(launch, self, results);
        if (self->outcome.reach > launch->shared_declared || self->outcome.stores_collide) {
            results->diagnostics.count = first;
            continue;
        }

        keep_diagnostics(results, first, is_shared_race, self);
        count_sites(self);
        bool is_in_vain = self->has_unresolved_access && self->outcome.resolved == before.resolved;
        before.reached = self->outcome.reached;
        before.resolved = self->outcome.resolved;
        before.resolved_early = self->outcome.resolved_early;
        if (is_in_vain || self->ending == DRY_OUT_OF_STEPS)
            break;
    }
    self->outcome = before;
}

/* Grows with everything that a trial can show for the first time. */
static uint32_t coverage_of(const dry_state *self)
{
    uint32_t sum = self->outcome.has_finished;
    for (guint i = 0; i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        sum += (uint32_t)__builtin_popcount(site->outcomes) + site->is_reached + site->is_resolved +
               site->is_reached_widely + site->repeats_addresses + site->was_spared;
    }
    for (uint32_t i = 0; i < self->plan->flow->loops->len; i++)
        sum += self->loops[i].has_ended + self->loops[i].has_repeated +
               self->loops[i].has_repeated_widely;
    return sum;
}

/*
 * Runs the chosen values, unless at another size they took no new way, not even at one comparison.
 * worst keeps the stop that says most: one for want of steps, or else the first.
 */
static void try_values(run_launch *launch, dry_state *self, diagnostic_list *results,
                       dry_stop *worst)
{
    GHashTable *futile = self->trial > 1 ? self->plan->futile_trials : NULL;
    void *identity = GSIZE_TO_POINTER(dry_identity_of_values(self));
    if (futile && g_hash_table_contains(futile, identity) && self->outcome.has_finished &&
        !has_lonely_sites(self)) {
        self->trial++;
        return;
    }

    uint32_t coverage = coverage_of(self);
    size_t first = results->diagnostics.count;
    bool has_collided = self->outcome.stores_collide;
    run_trial(launch, self, results);
    /* In real data, only one thread may have the value that all have here. */
    if (self->values.has_hinted_data && self->outcome.stores_collide && !has_collided) {
        dry_doubt_races(results, first);
        self->outcome.stores_collide = false;
    }

    bool has_place = self->ending && self->ended_at && self->ended_at->effects.size;
    dry_stop own = {.ending = self->ending,
                    .address = has_place ? self->ended_at->effects.address : launch->entry,
                    .failure = launch->failure,
                    .steps = launch->instructions};
    if (!worst->ending || (own.ending == DRY_OUT_OF_STEPS && worst->ending != own.ending))
        *worst = own;
    self->outcome.has_finished |= own.ending == DRY_FINISHED;
    self->outcome.halts = (!self->trial || self->outcome.halts) &&
                          (own.ending == DRY_WAITING || own.ending == DRY_TRAPPED);
    self->outcome.lacks_steps |= own.ending == DRY_OUT_OF_STEPS;

    rerun_counted_loops(launch, self, results);
    count_sites(self);
    /* Values that come up a second time show nothing new, however much they did at first. */
    bool is_first_try = g_hash_table_add(self->identities, identity);
    if (futile && is_first_try && own.ending == DRY_FINISHED && coverage_of(self) == coverage)
        g_hash_table_add(futile, identity);
    self->trial++;
}

/* The remainder of an unrolled loop makes no trip for a round count, and one for a count of 1. */
static bool has_untried_remainder(const dry_state *self)
{
    for (uint32_t i = 0; self->wave_count > 1 && i < self->plan->flow->loops->len; i++) {
        const dry_loop *loop = &self->loops[i];
        if (loop->has_judged_access && loop->has_ended && !loop->has_repeated_widely)
            return true;
    }
    return false;
}

static bool has_steps_left(const dry_state *self)
{
    return self->spent < self->plan->step_budget / 8 * 7;
}

static void run_aimed_trials(run_launch *launch, dry_state *self, diagnostic_list *results,
                             dry_stop *worst)
{
    for (unsigned made = 0, in_vain = 0; made < MOST_AIMED_TRIALS && in_vain < MOST_VAIN_AIMS;
         made++) {
        bool has_gap = dry_has_unreached_sites(self) || has_untried_barrier_skip(self);
        if (!has_gap || !has_steps_left(self) || is_too_large(self) || self->outcome.lacks_steps ||
            !dry_choose_aimed(self))
            return;
        uint32_t coverage = coverage_of(self);
        try_values(launch, self, results, worst);
        in_vain = coverage_of(self) == coverage ? in_vain + 1 : 0;
    }
}

static dry_stop run_trials(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    dry_stop worst = {.ending = DRY_FINISHED};
    while (self->trial < MOST_TRIALS && has_steps_left(self) && dry_choose_values(self)) {
        try_values(launch, self, results, &worst);
        dry_restore_pointer(self);
        if (!wants_more_trials(self))
            break;
    }
    self->lacks_trials = self->trial == MOST_TRIALS || !has_steps_left(self);
    for (size_t number = 0;
         has_steps_left(self) && !is_too_large(self) && !self->outcome.lacks_steps &&
         (has_untried_remainder(self) || has_unrepeated_loop(self) ||
          dry_has_unreached_sites(self)) &&
         dry_choose_remainders(self, number);
         number++)
        try_values(launch, self, results, &worst);
    run_aimed_trials(launch, self, results, &worst);
    return worst;
}

/*
 * A launch in the source may give the argument that addresses depend on, such as the block's size.
 * The other trials vary it, and so leave those accesses unjudged.
 */
static void try_stated_arguments(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    const run_source_launch *source = self->plan->source_launch;
    const run_inputs *arguments = &self->plan->arguments;
    run_dry_outcome before = self->outcome;
    if (!source->word_count || before.resolved == before.reached || before.lacks_steps)
        return;
    g_autofree bool *was_guessed = g_memdup2(arguments->is_guessed, arguments->size / 4);
    size_t first = results->diagnostics.count;
    dry_choose_bounds(self, 0);
    for (size_t i = 0; i < source->word_count; i++)
        if (range_fits(source->words[i].offset, 4, arguments->size))
            arguments->is_guessed[source->words[i].offset / 4] = false;
    self->trial++;
    run_trial(launch, self, results);
    memcpy(arguments->is_guessed, was_guessed, arguments->size / 4);
    keep_diagnostics(results, first, is_shared_race, self);
    self->outcome = before;
    count_sites(self);
}

static void keep_extents(run_launch *launch, dry_state *self)
{
    size_t count = (size_t)self->sites->len * EXTENTS_OF_SITE;
    run_extent *extents = ARENA_ARRAY(&launch->memory, run_extent, count + 1);
    for (size_t i = 0; i < count; i++)
        extents[i] =
            g_array_index(self->sites, dry_site, i / EXTENTS_OF_SITE).extents[i % EXTENTS_OF_SITE];
    self->outcome.extents = extents;
    self->outcome.extent_count = count;
}

static void attach(dry_state *self, run_launch *launch)
{
    self->guide = (run_guide){.steer = dry_steer,
                              .allows_fault = allows_fault,
                              .goes_on = goes_on,
                              .doubts_path = dry_doubt_path,
                              .trusts_choice = dry_trusts_choice,
                              .taints_result = dry_taint_result,
                              .term_of = dry_term_of,
                              .compares_guess = dry_note_comparison};
    self->observer = (run_observer){.context = self,
                                    .jumps = dry_note_jump,
                                    .uses_barrier = dry_note_barrier,
                                    .touches_busy = dry_note_touch,
                                    .halts = note_halt,
                                    .read_races = dry_note_raced_read,
                                    .stores_collide = dry_note_collision,
                                    .leaves_variable = dry_note_overrun,
                                    .exceeds_declared = dry_note_excess};
    run_add_observer(launch, &self->observer);
    launch->guide = &self->guide;
    launch->backend = &dry_memory;
    launch->only_group = self->follows_flags ? NULL : self->group_id;

    launch->checks = true;
    launch->skips_counted_waits = true; /* the static check sees those on every path */
    launch->step_limit = UINT64_MAX;
    launch->turn_length = TURN_LENGTH;
}

static void detach(dry_state *self, run_launch *launch)
{
    run_remove_observer(launch, &self->observer);
    launch->guide = NULL;
    launch->backend = NULL;
    launch->only_group = NULL;
}

static void begin(dry_state *self, run_launch *launch)
{
    const run_dry_plan *plan = self->plan;
    self->sites = g_array_new(FALSE, TRUE, sizeof(dry_site));
    self->starts = g_array_new(FALSE, FALSE, sizeof(dry_values));
    self->identities = g_hash_table_new(NULL, NULL);
    self->input_of_word = dry_number_inputs(&plan->arguments);
    self->loops = g_new0(dry_loop, plan->flow->loops->len + 1);
    for (uint32_t i = 0; i < plan->flow->loops->len; i++)
        self->loops[i].matters = run_flow_loop_at(plan->flow, i)->roles != 0;
    self->uses = dry_uses_new(launch, self->wave_count);
    attach(self, launch);
}

static void end(dry_state *self, run_launch *launch)
{
    detach(self, launch);
    dry_uses_free(self->uses);
    g_free(self->loops);
    g_free(self->input_of_word);
    g_hash_table_unref(self->identities);
    g_array_unref(self->starts);
    g_array_unref(self->sites);
}

static void run_all_trials(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    size_t first = results->diagnostics.count;
    dry_report_gaps(self, run_trials(launch, self, results), results, first);
    keep_extents(launch, self);
    if (self->plan->source_launch) {
        confirm_overruns(launch, self, results, first);
        try_stated_arguments(launch, self, results);
    }
    try_clamped_addresses(launch, self, results);
}

/* With large arguments, or those of a launch in the source. */
static void run_usual_trial(run_launch *launch, dry_state *self, diagnostic_list *results)
{
    dry_choose_bounds(self, 0);
    run_trial(launch, self, results);
}

run_dry_outcome run_dry(run_launch *launch, const run_dry_plan *plan, diagnostic_list *results)
{
    dry_state self = {.plan = plan, .wave_count = run_waves_in_group(launch), .group_count = 1};
    if (self.wave_count > RUN_MOST_WAVES) {
        dry_add_unchecked(
            results, launch->entry,
            arena_printf(&results->memory,
                         "the dry run holds at most %d warps, and this cluster has %u",
                         RUN_MOST_WAVES, self.wave_count),
            NULL);
        return self.outcome;
    }
    begin(&self, launch);
    if (plan->has_only_global_work)
        run_usual_trial(launch, &self, results);
    else
        run_all_trials(launch, &self, results);
    end(&self, launch);
    return self.outcome;
}

void run_dry_flags(run_launch *launch, const run_dry_plan *plan, uint32_t group_count,
                   diagnostic_list *results)
{
    dry_state self = {.plan = plan,
                      .wave_count = run_waves_in_group(launch),
                      .group_count = group_count,
                      .follows_flags = true};
    if (self.wave_count > RUN_MOST_WAVES)
        return;
    uint32_t made_up_grid[3];
    memcpy(made_up_grid, launch->grid, sizeof made_up_grid);
    memcpy(launch->grid, (uint32_t[]){group_count, 1, 1}, sizeof launch->grid);
    begin(&self, launch);
    run_usual_trial(launch, &self, results);
    end(&self, launch);
    memcpy(launch->grid, made_up_grid, sizeof launch->grid);
}
