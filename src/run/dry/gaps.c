/* Says where a dry run had to give up, so that what it has not judged counts as unchecked. */
#include "run/dry/guesses.h"

#include <inttypes.h>

#define MORE_STEPS "--deep allows more, and `inflight run` has no such limit"
#define REAL_ARGUMENTS "`inflight run` checks it with real arguments"

void dry_add_unchecked(check_results *results, uint32_t address, const char *message,
                       const char *fix)
{
    *LIST_ADD(&results->memory, results->drafts) =
        (check_draft){.rule = rule_name(RULE_DRY_RUN_LIMIT),
                      .severity = IFL_NOTE,
                      .at = {.address = address, .position = IR_IMPLICIT, .message = message},
                      .fix = fix};
}

static void report_stop(dry_stop at, check_results *results)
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

static void report_lossy_loops(const run_guesses *self, check_results *results)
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

static void report_untried_values(run_guesses *self, check_results *results)
{
    const GArray *nodes = self->plan->flow->nodes;
    g_autofree bool *is_reached = g_new0(bool, nodes->len);
    const run_flow_node *first = (const run_flow_node *)(void *)nodes->data;
    for (guint i = 0; i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (site->node)
            is_reached[site->node - first] |= site->is_reached;
    }
    for (guint i = 0; i < nodes->len; i++) {
        if (first[i].roles & RUN_FLOW_SITE && !is_reached[i]) {
            dry_add_unchecked(
                results, first[i].address,
                arena_printf(&results->memory,
                             "the dry run ends after %u trials, and has not reached this "
                             "access; those that it has not reached are unchecked",
                             self->trial),
                REAL_ARGUMENTS);
            self->outcome.first_untried = &first[i];
            return;
        }
    }
}

/* Tells whether a finding already says why no wave could go on. */
static bool explains_hang(const check_results *results, size_t first)
{
    for (size_t i = first; i < results->drafts.count; i++)
        if (results->drafts.items[i].rule == rule_name(RULE_DEADLOCK) ||
            results->drafts.items[i].rule == rule_name(RULE_MBARRIER_UNSET))
            return true;
    return false;
}

void dry_report_gaps(run_guesses *self, dry_stop worst, check_results *results, size_t first_draft)
{
    bool leaves_a_gap = !self->outcome.has_finished || dry_has_unreached_sites(self) ||
                        worst.ending == DRY_OUT_OF_STEPS;
    if (worst.ending && leaves_a_gap && !explains_hang(results, first_draft))
        report_stop(worst, results);
    else if (dry_has_unreached_sites(self) && self->has_untried_values)
        report_untried_values(self, results);
    report_lossy_loops(self, results);
}
