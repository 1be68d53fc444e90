/* Causes divide a rule into the faults that a user would mend, or accept, one by one. */
#pragma once

#include <inflight/inflight.h>

typedef enum {
#define CAUSE(id, name, summary, source) CAUSE_##id,
#include "../../tables/rules/causes/all.def"
#undef CAUSE
    CAUSE_COUNT,
} cause_id;

const char *cause_name(cause_id cause);
