/* Turns the edit of a diagnostic into the changes of PTX that are worth a trial, the best first. */
#pragma once

#include "diag/edit.h"
#include "isa/nvidia/ptx/program.h"

typedef struct {
    ptx_span span; /* what the code replaces; empty, to put it before a statement */
    const char *code;
} ptx_change;

typedef struct {
    LIST(ptx_change) changes;
    const char *obstacle; /* why the fault stays, if it does; or NULL if nothing is known */
} ptx_trials;

typedef struct {
    const ptx_program *program; /* of that module alone */
    const ptx_module *module;
    GHashTable *flows; /* by function, for the last few */
    arena *memory;     /* for the trials */
} ptx_planner;

ptx_planner ptx_planner_new(const ptx_program *program, arena *memory);
void ptx_planner_free(ptx_planner *self);

/* address is that of the diagnostic. */
ptx_trials ptx_plan_trials(ptx_planner *self, const code_edit *edit, uint32_t address);
