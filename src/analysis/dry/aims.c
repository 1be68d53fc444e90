/*
 * Some code lies behind a chain of tests, such as "alpha is 1, beta is 0 and K fills whole tiles".
 * No trial that varies one argument gets there. An aimed trial starts from values that have led to
 * a branch which has gone only one way, and changes one of the arguments that it depends on.
 */
#include "analysis/dry/guesses.h"

#include "emu/taint.h"

void dry_note_aim(dry_state *self, dry_site *site, const run_fork *branch)
{
    uint64_t inputs = branch->condition.inputs & (BIT(NUMBERED_INPUTS) - 1);
    if (branch->condition.inputs == RUN_LOADED_DATA)
        inputs = RUN_LOADED_DATA;
    dry_aim *aim = &site->aim;
    /* Small arguments leave little work for the code behind the branch. */
    bool is_better_start =
        !aim->inputs || (self->values.has_large_arguments && !aim->has_large_start);
    if (!branch->condition.guessed || !inputs || self->values.null_pointer || !is_better_start)
        return;
    if (!self->is_start_kept)
        g_array_append_val(self->starts, self->values);
    self->is_start_kept = true;
    *aim = (dry_aim){.inputs = inputs,
                     .compared_with = self->last_compared_with,
                     .start = self->starts->len - 1,
                     .has_large_start = self->values.has_large_arguments};
}

/* By node: whether it leads to an access that no trial has reached, by code that none has run. */
static bool *find_promising_nodes(const dry_state *self)
{
    const run_flow *flow = self->plan->flow;
    const run_flow_node *nodes = &g_array_index(flow->nodes, run_flow_node, 0);
    bool *is_promising = g_new0(bool, flow->nodes->len);
    g_autofree bool *is_passed = g_new0(bool, flow->nodes->len);
    for (guint i = 0; i < self->sites->len; i++) {
        const dry_site *site = &g_array_index(self->sites, dry_site, i);
        if (site->node)
            is_passed[site->node - nodes] |= site->is_reached || site->outcomes >> FIRST_WAY;
    }
    for (guint i = 0; i < flow->nodes->len; i++)
        is_promising[i] = nodes[i].roles & RUN_FLOW_SITE && !is_passed[i];
    run_flow_spread_back(flow, is_promising, is_passed);
    return is_promising;
}

static bool has_promising_way(const run_flow *flow, const dry_site *site, const bool *is_promising)
{
    for (unsigned way = 0; way < 2; way++) {
        const run_flow_node *target = run_flow_at(flow, site->targets[way]);
        if (!target || site->outcomes & BIT(FIRST_WAY + way))
            continue;
        if (site->barrier_skips & BIT(FIRST_WAY + way) ||
            is_promising[target - &g_array_index(flow->nodes, run_flow_node, 0)])
            return true;
    }
    return false;
}

/* Tries each value on each input in turn. Gives false when none is left. */
static bool vary_next_input(const dry_state *self, dry_aim *aim, dry_values *values)
{
    const uint32_t candidates[] = {aim->compared_with, 1, UNEVEN, LARGE, 0};
    unsigned input_count = (unsigned)__builtin_popcountll(aim->inputs);
    while (aim->attempts < G_N_ELEMENTS(candidates) * input_count) {
        uint32_t attempt = aim->attempts++, value = candidates[attempt / input_count];
        uint64_t inputs = aim->inputs;
        for (unsigned skipped = 0; skipped < attempt % input_count; skipped++)
            inputs &= inputs - 1;
        *values = g_array_index(self->starts, dry_values, aim->start);
        /* A number that was compared with a sum or a quotient says little of any one input. */
        if (values->words[first_lane(inputs)] == value ||
            (attempt < input_count && input_count > 1))
            continue;
        values->words[first_lane(inputs)] = value;
        return true;
    }
    return false;
}

/* The length of a row is the difference of two neighbours in a table of row starts. */
static bool vary_data(const dry_state *self, dry_aim *aim, dry_values *values)
{
    static const uint32_t first_data[] = {LARGE / 2, 0};
    if (aim->attempts == G_N_ELEMENTS(first_data) || !aim->compared_with)
        return false;
    *values = g_array_index(self->starts, dry_values, aim->start);
    values->first_datum = first_data[aim->attempts++];
    values->data_step = aim->compared_with;
    return true;
}

bool dry_aim_values(dry_state *self, dry_values *values)
{
    g_autofree bool *is_promising = find_promising_nodes(self);
    for (;;) {
        /* The branch with the fewest attempts goes first, so a hopeless one holds up no other. */
        dry_aim *next = NULL;
        for (guint i = 0; i < self->sites->len; i++) {
            dry_site *site = &g_array_index(self->sites, dry_site, i);
            if (site->aim.inputs && !site->aim.is_spent &&
                (!next || site->aim.attempts < next->attempts) &&
                has_promising_way(self->plan->flow, site, is_promising))
                next = &site->aim;
        }
        if (!next)
            return false;
        if ((next->inputs == RUN_LOADED_DATA ? vary_data : vary_next_input)(self, next, values))
            return true;
        next->is_spent = true;
    }
}
