/* The values of --arg. */
#pragma once

#include "arrays.h"

#include <inflight/inflight.h>

typedef struct {
    GArray *values;       /* of ifl_value */
    GHashTable *by_index; /* from "1", or "1.0" for a member, to its array */
    GPtrArray *structs;   /* the arrays of members */
    GPtrArray *paths;     /* of the files that were read */
    bool is_raw;          /* while a spec that starts with raw: is read */
} argument_list;

/* Complains on failure. Needs arguments_free either way. */
bool arguments_parse(argument_list *self, char *const *specs);
void arguments_free(argument_list *self);
