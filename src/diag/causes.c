#include "diag/causes.h"

static const ifl_cause causes[CAUSE_COUNT] = {
#define CAUSE(id, name, summary, source) {name, summary, source},
#include "../../tables/rules/causes/all.def"
#undef CAUSE
};

const char *cause_name(cause_id cause)
{
    return causes[cause].name;
}

const ifl_cause *ifl_cause_at(size_t index)
{
    return index < CAUSE_COUNT ? &causes[index] : NULL;
}
