/* Finds rules by number and by name. Their texts are documentation, and stand in tables/rules. */
#include "diag/rules.h"

#include "diag/causes.h"

#include <string.h>

#include "../../tables/rules/examples.def"

#include "../../tables/rules/inline.def"
#include "../../tables/rules/run.def"
#include "../../tables/rules/static.def"

const char *rule_name(rule_id rule)
{
    return ifl_rule_at(rule)->name;
}

const ifl_rule *ifl_rule_at(size_t index)
{
    if (index < RULE_FIRST_RUN)
        return &static_rules[index];
    if (index < RULE_FIRST_INLINE)
        return &run_rules[index];
    return index < RULE_COUNT ? &inline_rules[index] : NULL;
}

bool ifl_cause_replaces(const char *cause, const char *rule)
{
    /* These name the piece of an order that is missing, where 0.1.0 saw only a race. */
    const char *const finer[] = {rule_name(RULE_RELEASE_FENCE), rule_name(RULE_ACQUIRE_FENCE),
                                 rule_name(RULE_NARROW_SCOPE), cause_name(CAUSE_LANE_SIGNALS),
                                 cause_name(CAUSE_LANE_WAITS)};
    static const rule_id former[] = {RULE_SHARED_RACE, RULE_GLOBAL_RACE, RULE_GROUP_RACE,
                                     RULE_LANE_RACE};
    bool is_finer = false, is_former = false;
    for (size_t i = 0; i < sizeof finer / sizeof *finer; i++)
        is_finer |= ifl_rule_matches(cause, finer[i]);
    for (size_t i = 0; i < sizeof former / sizeof *former; i++)
        is_former |= strcmp(rule, rule_name(former[i])) == 0;

    bool was_missing_release = ifl_rule_matches(cause, rule_name(RULE_NARROW_SCOPE)) &&
                               strcmp(rule, rule_name(RULE_RELEASE_FENCE)) == 0;
    return (is_finer && is_former) || was_missing_release;
}

bool rule_is_known(const char *name)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (ifl_rule_matches(ifl_rule_at(i)->name, name))
            return true;
    for (size_t i = 0; ifl_cause_at(i); i++)
        if (strcmp(ifl_cause_at(i)->name, name) == 0)
            return true;
    return false;
}

bool rule_depends_on_launch(const char *name)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        if ((i < RULE_FIRST_RUN || i >= RULE_FIRST_INLINE) &&
            (ifl_rule_matches(ifl_rule_at(i)->name, name) ||
             ifl_rule_matches(name, ifl_rule_at(i)->name)))
            return false;
    return true;
}
