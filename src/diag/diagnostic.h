/*
 * A diagnostic is what an analysis or a run says about addresses in the code. A front end turns it
 * into a finding, which has the user's lines.
 */
#pragma once

#include "base/arena.h"
#include "diag/edit.h"
#include "diag/rules.h"

#include <inflight/inflight.h>

/* The position of a place that stands for its whole instruction. */
enum { DIAGNOSTIC_NO_OPERAND = 0xff };

typedef struct {
    uint32_t address;
    uint8_t position; /* the operand that is meant, or DIAGNOSTIC_NO_OPERAND */
    const char *label;
    const char *message;
} diagnostic_place;

enum { DIAGNOSTIC_MOST_NOTES = 3 };

typedef struct diagnostic {
    const char *rule;
    ifl_severity severity; /* a note needs --pedantic, unless it is about unchecked code */
    diagnostic_place at;
    diagnostic_place notes[DIAGNOSTIC_MOST_NOTES];
    size_t note_count;
    const char *fix, *fix_code; /* advice for people; no repair reads it */
    code_edit edit;
    const char *cause; /* from cause_name, or NULL if the rule has only one */
    uint32_t distance; /* as in ifl_finding */
    uint32_t partner;  /* the other address, if each pair of places is a finding; or 0 */
    uint32_t origin;   /* of an unwritten value: where its virtual register is first named; or 0 */
    bool for_everyone; /* it is shown without --pedantic, though it is a note */
    /* A fault of another cause at the same place, to be shown if this one is silenced; or NULL. */
    const struct diagnostic *lesser;
} diagnostic;

/* The finest name that it has, which is what comments and the project file are matched with. */
static inline const char *diagnostic_cause(const diagnostic *diag)
{
    return diag->cause ? diag->cause : diag->rule;
}

/* A zeroed one is empty. */
typedef struct {
    arena memory;
    LIST(diagnostic) diagnostics;
} diagnostic_list;

/* The static checks and the emulator both find this fault. */
#define CHECK_LOST_HALF                                                                            \
    "with SRAM ECC this d16 load writes all of %s, and clears the half that an earlier one filled"
#define CHECK_LOST_HALF_FIX                                                                        \
    "load the halves into two registers and join them with v_or_b32, or build for sramecc-"

/* By address, and stably. */
void diagnostics_sort(diagnostic *diagnostics, size_t count);

/* Gives the diagnostic, or a copy of it if it has another lesser one. */
const diagnostic *diagnostic_with_lesser(const diagnostic *diag, const diagnostic *lesser,
                                         arena *memory);

/* Gives the first chain of lesser diagnostics, followed by the causes that only the second has. */
const diagnostic *diagnostics_unite(const diagnostic *first, const diagnostic *second,
                                    arena *memory);

bool diagnostics_have_error(const diagnostic_list *results);

bool diagnostic_is_shown(const diagnostic *diag, bool pedantic);

ifl_finding diagnostic_finding(const diagnostic *diag, const char *kernel, ifl_place place,
                               const ifl_note *notes, size_t note_count);
