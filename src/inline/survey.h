/* Checks the asm statements of a whole tree of sources. */
#pragma once

#include "base/parallel.h"
#include "base/text.h"
#include "diag/findings.h"
#include "diag/ignore.h"
#include "inline/dialect.h"

typedef struct {
    asm_diagnostics diagnostics;
    uint64_t statements, untyped_statements, numbered_statements, unfollowed_carries;
    text_file *lines; /* made when first needed, as are the ignores */
    ignore_list ignores;
    arena memory;
} asm_file_survey;

typedef struct {
    const ifl_options *options;
    asm_dialects dialects;
    thread_budget *threads;
    /* Unless NULL, called with each checked file, from any thread. */
    void (*visit)(void *context, const asm_checker *checked);
    void *context;

    cxx_tree *tree;
    asm_file_survey *files; /* one for each source of the tree */
} asm_survey;

/* Takes over the sources. */
void asm_survey_run(asm_survey *self, cxx_source **sources, size_t count);
void asm_survey_free(asm_survey *self);

/* Marks the diagnostics that a comment silences. */
void asm_survey_apply_ignores(asm_survey *self);

/* Tells whether the options ask for a diagnostic. */
bool asm_survey_shows(const asm_survey *self, const asm_diagnostic *diag);

/* orders has one for each listed source. */
void asm_survey_report(asm_survey *self, const findings_order *orders, findings *found);

ifl_place asm_survey_place(asm_survey *self, cxx_source_range range);

/* For hash tables of diagnostics: each call of a macro gives the same finding again. */
guint asm_diagnostic_hash(const void *diag);
gboolean asm_diagnostic_equal(const void *left, const void *right);
