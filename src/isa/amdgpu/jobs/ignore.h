/* The ignore comments of assembly source. */
#pragma once

#include "diag/ignore.h"
#include "isa/amdgpu/jobs/input.h"

typedef struct {
    ignore_list all;
    GHashTable *by_line; /* the text of the line that is silenced, to the first ignore for it */
} ignores;

/* source may be NULL. */
ignores ignores_read(const listing *source, arena *memory);
void ignores_free(ignores *self);

bool ignores_are_in(const listing *source);

/* Tells whether a comment at origin, or at a macro call that leads there, names the rule. */
bool ignores_silence(ignores *self, const trace_origin *origin, const char *rule);

void ignores_report_unused(const ignores *self, const amd_input *loaded, findings *found,
                           arena *memory);
