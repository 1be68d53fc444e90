#include "diag/diagnostic.h"

#include <glib.h>

bool diagnostics_have_error(const diagnostic_list *results)
{
    for (size_t i = 0; i < results->diagnostics.count; i++)
        if (results->diagnostics.items[i].severity == IFL_ERROR)
            return true;
    return false;
}

const diagnostic *diagnostic_with_lesser(const diagnostic *diag, const diagnostic *lesser,
                                         arena *memory)
{
    if (diag->lesser == lesser)
        return diag;
    diagnostic *copy = arena_copy(memory, diag, sizeof *diag);
    copy->lesser = lesser;
    return copy;
}

static const diagnostic *with_cause_of(const diagnostic *chain, const diagnostic *added,
                                       arena *memory)
{
    if (!chain)
        return diagnostic_with_lesser(added, NULL, memory);
    if (g_str_equal(diagnostic_cause(chain), diagnostic_cause(added)))
        return chain;
    return diagnostic_with_lesser(chain, with_cause_of(chain->lesser, added, memory), memory);
}

const diagnostic *diagnostics_unite(const diagnostic *first, const diagnostic *second,
                                    arena *memory)
{
    for (; second; second = second->lesser)
        first = with_cause_of(first, second, memory);
    return first;
}

bool diagnostic_is_shown(const diagnostic *diag, bool pedantic)
{
    return pedantic || diag->severity != IFL_NOTE || diag->for_everyone ||
           ifl_rule_matches(diag->rule, "unchecked");
}

static int compare_diagnostics(const void *left, const void *right, void *unused)
{
    (void)unused;
    const diagnostic *a = left, *b = right;
    if (a->at.address != b->at.address)
        return a->at.address < b->at.address ? -1 : 1;
    return a->severity != b->severity ? (int)b->severity - (int)a->severity
                                      : strcmp(a->rule, b->rule);
}

void diagnostics_sort(diagnostic *diagnostics, size_t count)
{
    /* This sort is stable, and the diagnostics arrive in the order of their routines. */
    if (count)
        g_qsort_with_data(diagnostics, (int)count, sizeof *diagnostics, compare_diagnostics, NULL);
}

ifl_finding diagnostic_finding(const diagnostic *diag, const char *kernel, ifl_place place,
                               const ifl_note *notes, size_t note_count)
{
    return (ifl_finding){.rule = diag->rule,
                         .severity = diag->severity,
                         .message = diag->at.message,
                         .place = place,
                         .label = diag->at.label,
                         .notes = notes,
                         .note_count = note_count,
                         .fix = diag->fix,
                         .fix_code = diag->fix_code,
                         .cause = diag->cause,
                         .kernel = kernel,
                         .distance = diag->distance};
}
