/* Says where a dry run had to give up, so that what it has not judged counts as unchecked. */
#include "analysis/dry/guesses.h"

#include <inttypes.h>

#define MORE_STEPS "--deep allows more, and `inflight run` has no such limit"
#define REAL_ARGUMENTS "`inflight run` checks it with real arguments"

void dry_add_unchecked(diagnostic_list *results, uint32_t address, const char *message,
                       const char *fix)
{
    *LIST_ADD(&results->memory, results->diagnostics) =
        (diagnostic){.rule = rule_name(RULE_DRY_RUN_LIMIT),
                     .severity = IFL_NOTE,
                     .at = {.address = address, .position = IR_IMPLICIT, .message = message},
                     .fix = fix};
}

void dry_doubt_races(diagnostic_list *results, size_t first)
{
    size_t end = results->diagnostics.count;
    results->diagnostics.count = first;
    for (size_t i = first; i < end; i++) {
        if (results->diagnostics.items[i].rule == rule_name(RULE_SHARED_RACE) &&
            results->diagnostics.items[i].severity != IFL_NOTE) {
            dry_add_unchecked(results, results->diagnostics.items[i].at.address,
                              "this races if the data lets several threads come here, which the "
                              "dry run cannot tell; it is unchecked",
                              REAL_ARGUMENTS);
            return;
        }
    }
}

static void report_stop(dry_stop at, diagnostic_list *results)
{
    arena *memory = &results->memory;
    const char *reason = NULL, *fix = REAL_ARGUMENTS;
    if (at.ending == DRY_OUT_OF_STEPS) {
        reason = arena_printf(memory, "the dry run gives up here, after %" PRIu64 " instructions",
                              at.steps);
        fix = MORE_STEPS;
    } else if (at.ending == DRY_IN_LOOP) {
        reason = "the dry run does not get past this loop with its made-up input";
    } else if (at.ending == DRY_WAITING) {
        reason = "the dry run waits here for ever with its made-up input";
    } else if (at.ending == DRY_TRAPPED) {
        reason = "the kernel traps here with the dry run's made-up input";
    } else if (at.ending == DRY_FAILED) {
        reason = arena_printf(memory, "the dry run stops here: %s", at.failure);
        fix = NULL;
    }
    if (reason)
        dry_add_unchecked(results, at.address,
                          arena_printf(memory, "%s; what follows is unchecked", reason), fix);
}

static void report_lossy_loops(const dry_state *self, diagnostic_list *results)
{
    for (const dry_loop *loop = self->loops; loop < self->loops + self->plan->flow->loops->len;
         loop++) {
        if (!dry_is_lossy(loop) || (loop->was_counted ? loop->was_run_in_full : loop->has_ended) ||
            !(loop->has_judged_access || self->has_judged_callee || dry_has_unreached_sites(self)))
            continue;
        dry_add_unchecked(
            results, loop->left_at->effects.address,
            "the dry run leaves this loop early; its later trips, and their order with "
            "the code after it, are unchecked",
            loop->was_counted ? MORE_STEPS : REAL_ARGUMENTS);
    }
}

/*
 * Gives the first access that only the made-up input has kept the trials from, or NULL. Others lie
 * behind tests of the group's size or position, and no input would reach them. A few accesses under
 * a rare condition are only a share in the summary, like those whose address depends on data. They
 * count if the untried code has a barrier, if they are all there is, or if the trials were cut
 * short.
 */
static const run_flow_node *first_untried_access(dry_state *self)
{
    const run_flow *flow = self->plan->flow;
    const run_flow_node *nodes = &g_array_index(flow->nodes, run_flow_node, 0);
    g_autofree bool *is_untried = g_new0(bool, flow->nodes->len);
    g_autofree bool *is_passed = g_new0(bool, flow->nodes->len);
    g_autofree bool *is_reached = g_new0(bool, flow->nodes->len);

    for (guint i = 0; i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (!site->node)
            continue;
        unsigned ways = site->outcomes >> FIRST_WAY;
        is_reached[site->node - nodes] |= site->is_reached;
        is_passed[site->node - nodes] |=
            ways || site->is_reached || (site->is_executed && !site->is_guessed);
        is_untried[site->node - nodes] |= site->is_executed && site->is_guessed;
        for (unsigned way = 0; ways && site->is_guessed && way < 2; way++) {
            const run_flow_node *target = run_flow_at(flow, site->targets[way]);
            if (target && !(ways & BIT(way)))
                is_untried[target - nodes] = true;
        }
    }
    run_flow_spread(flow, is_untried, is_passed);

    bool counts = !self->outcome.reached || self->lacks_trials;
    for (guint i = 0; i < flow->nodes->len; i++)
        counts |= is_untried[i] && nodes[i].roles & RUN_FLOW_BARRIER;
    for (guint i = 0; counts && i < flow->nodes->len; i++)
        if (nodes[i].roles & RUN_FLOW_SITE && is_untried[i] && !is_reached[i])
            return &nodes[i];
    return NULL;
}

bool dry_is_unrepeated(const dry_state *self, const dry_loop *loop)
{
    return self->wave_count > 1 && loop->has_judged_access && loop->has_guessed_count &&
           !loop->has_repeated;
}

/* Gives NULL unless a way that no trial took could change the order of accesses. */
static const char *untried_order_at(const dry_state *self, const dry_site *branch)
{
    uint32_t loop = branch->node->loop;
    /* In an unrolled loop, only the last copy of `if (i < n - 1)` can go both ways. */
    if (loop == RUN_NO_LOOP && branch->barrier_skips & ~branch->outcomes)
        return "takes this branch round a barrier; the order of accesses on that path is unchecked";
    if (loop != RUN_NO_LOOP && dry_is_unrepeated(self, &self->loops[loop]) &&
        run_flow_loop_at(self->plan->flow, loop)->roles & RUN_FLOW_BARRIER)
        return "repeats this loop; the order between its trips is unchecked";
    return NULL;
}

/* Reports one place, since all have the same cure. */
static void report_untried_path(dry_state *self, diagnostic_list *results)
{
    const run_flow_node *place = dry_has_unreached_sites(self) ? first_untried_access(self) : NULL;
    const char *gap = "leads to this access; those that it has not reached are unchecked";
    for (guint i = 0; !place && self->wave_count > 1 && i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        bool is_guessed_branch = site->node && site->is_guessed && site->outcomes >> FIRST_WAY;
        gap = is_guessed_branch ? untried_order_at(self, site) : NULL;
        place = gap ? site->node : NULL;
    }
    self->outcome.first_untried = place;
    if (place)
        dry_add_unchecked(
            results, place->address,
            arena_printf(&results->memory, "no input that the dry run made up %s", gap),
            REAL_ARGUMENTS);
}

/* Tells whether a finding already says why no wave could go on. */
static bool explains_hang(const diagnostic_list *results, size_t first)
{
    for (size_t i = first; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        bool breaks_barrier = diag->rule == rule_name(RULE_BARRIER_OPERAND) ||
                              diag->rule == rule_name(RULE_BARRIER_ARRIVAL) ||
                              diag->rule == rule_name(RULE_UNEQUAL_OPERAND) ||
                              diag->rule == rule_name(RULE_MBARRIER_COUNT) ||
                              diag->rule == rule_name(RULE_MBARRIER_PHASE) ||
                              diag->rule == rule_name(RULE_MBARRIER_PLACE) ||
                              diag->rule == rule_name(RULE_COPY_OPERAND);
        if (diag->rule == rule_name(RULE_DEADLOCK) ||
            diag->rule == rule_name(RULE_MBARRIER_UNSET) ||
            diag->rule == rule_name(RULE_CLUSTER_RANK) ||
            (breaks_barrier && diag->severity == IFL_ERROR))
            return true;
    }
    return false;
}

void dry_report_gaps(dry_state *self, dry_stop worst, diagnostic_list *results,
                     size_t first_diagnostic)
{
    bool leaves_a_gap = !self->outcome.has_finished || dry_has_unreached_sites(self) ||
                        worst.ending == DRY_OUT_OF_STEPS;
    if (worst.ending && leaves_a_gap && !explains_hang(results, first_diagnostic))
        report_stop(worst, results);
    else if (!explains_hang(results, first_diagnostic))
        report_untried_path(self, results);
    report_lossy_loops(self, results);
    if (self->lost_address)
        dry_add_unchecked(results, self->lost_address->effects.address,
                          "with some made-up input, the lanes of this wide read are misaligned "
                          "and overlap, as if its address register had been reused; its races on "
                          "that path are unchecked",
                          REAL_ARGUMENTS);
}
