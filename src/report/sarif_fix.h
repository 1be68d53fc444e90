#pragma once

#include <inflight/inflight.h>
#include <jansson.h>

/* Gives a change as SARIF's list of replacements, or NULL if there are none or it is not UTF-8. */
json_t *sarif_replacements(const ifl_change *change);
