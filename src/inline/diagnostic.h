/* Findings about asm statements, before they are given lines, and the edits that repair them. */
#pragma once

#include "diag/causes.h"
#include "diag/rules.h"
#include "inline/graph.h"
#include "inline/scan.h"

typedef struct {
    cxx_source_range range;
    const char *text; /* replaces what is in the range */
} asm_edit;

typedef struct {
    cxx_source_range range;
    const char *message, *label;
} asm_note;

typedef enum {
    ASM_ERROR,
    ASM_WARNING,
    ASM_PEDANTIC_WARNING,
    ASM_PEDANTIC_NOTE,
    ASM_NOTE
} asm_level;

typedef struct asm_diagnostic {
    const asm_statement *statement; /* valid only while its file is checked */
    rule_id rule;
    const char *cause; /* from cause_name, or NULL if the rule has only one */
    asm_level level;
    unsigned subject;       /* tells apart findings of one rule in one statement */
    cxx_source_range range; /* the keyword */
    cxx_source_range fault; /* where to show the finding, if not at the keyword */
    uint32_t end;           /* of the statement, if that is in the same source */
    const char *message, *fix, *fix_code;
    LIST(asm_note) notes;
    LIST(cxx_source_range) calls; /* of the macros that gave the statement */
    LIST(asm_edit) edits;
    const char *obstacle; /* why some edit that it needs cannot be made, or NULL */
    bool is_ignored;
    /* Of the hazards at one instruction, only the worst that is not accepted is shown. */
    const struct asm_diagnostic *greater, *lesser;
} asm_diagnostic;

static inline cxx_source_range asm_shown_range(const asm_diagnostic *diag)
{
    return diag->fault.source == diag->range.source ? diag->fault : diag->range;
}

typedef LIST(asm_diagnostic *) asm_diagnostics;

typedef struct asm_helper asm_helper;
typedef LIST(asm_helper) asm_helpers;

/* The checks of one file. */
typedef struct {
    asm_file *file;
    asm_code *codes; /* of its statements for GPUs, in order */
    size_t code_count;
    asm_diagnostics *diagnostics;
    arena *memory;               /* for diagnostics, which outlive the statements */
    arena *scratch;              /* for one statement */
    bool met_unknown_type;       /* in the statement being checked, where the type would decide */
    asm_helpers helpers;         /* that it may call */
    uint64_t unfollowed_carries; /* functions that take a carry from a link that was not found */
} asm_checker;

asm_diagnostic *asm_report(asm_checker *self, const asm_statement *statement, rule_id rule,
                           asm_level level, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Makes a diagnostic speak of the call of a helper or a macro, where its statement is not at fault.
 */
void asm_move_to_call(asm_diagnostic *diag, cxx_source_range call);

void asm_note_at(asm_checker *self, asm_diagnostic *diag, cxx_source_range range, const char *label,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Adds a note such as "%0 (sum) is written here", where action is "written". */
void asm_note_operand(asm_checker *self, asm_diagnostic *diag, const asm_code *code, size_t number,
                      asm_span span, const char *action);

/* If the condition holds, the diagnostic gets no repair. The first reason is the one that is shown.
 */
static inline void asm_decline(asm_diagnostic *diag, bool condition, const char *reason)
{
    if (condition && !diag->obstacle)
        diag->obstacle = reason;
}

cxx_source_range asm_span_range(const asm_code *code, asm_span span);
cxx_source_range asm_operand_range(const asm_statement *statement, const asm_operand *operand);

/* As in "%0 (sum)". */
const char *asm_operand_label(const asm_statement *statement, size_t number, arena *memory);

/* The instruction, or the special register that makes it vary. */
static inline const char *asm_step_label(const asm_step *step)
{
    return step->varying ? step->varying : step->name;
}

/* The checks that hold for any instruction set. */
void asm_check_operands(asm_checker *self, const asm_code *code);
void asm_check_flow(asm_checker *self, const asm_graph *graph);
void asm_check_unwritten(asm_checker *self, const asm_graph *graph);
void asm_check_effects(asm_checker *self, const asm_code *code);
void asm_check_addresses(asm_checker *self, const asm_code *code);
void asm_check_scopes(asm_checker *self);
