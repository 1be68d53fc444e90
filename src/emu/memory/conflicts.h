/* How bad it is that two accesses to one byte, of which one writes, are not ordered. */
#pragma once

#include "emu/memory/races.h"

typedef enum {
    RUN_HARMLESS,
    RUN_PEDANTIC,
    RUN_SUSPECT,
    RUN_FAULTY,
} run_conflict;

static inline ifl_severity run_severity_of(run_conflict conflict)
{
    if (conflict == RUN_FAULTY)
        return IFL_ERROR;
    return conflict == RUN_SUSPECT ? IFL_WARNING : IFL_NOTE;
}

/* This is what the manuals call morally strong: both are strong, and each lies in the other's
 * scope. */
static inline bool run_are_coherent(const run_machine *machine, const run_stamp *a,
                                    const run_stamp *b, run_scope distance)
{
    bool are_in_scope = !machine->marks_atomics || MIN(a->scope, b->scope) >= distance;
    return run_is_strong(a) && run_is_strong(b) && are_in_scope;
}

run_conflict run_conflict_with(const run_visit *visit, const run_stamp *earlier,
                               run_scope distance);
