/* Finds rules by number and by name. Their texts are documentation, and stand in tables/rules. */
#include "diag/rules.h"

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
