/* Runs the analyses on one function. Their diagnostics name addresses in its code. */
#pragma once

#include "diag/diagnostic.h"
#include "ir/function.h"

_Static_assert((int)IR_IMPLICIT == (int)DIAGNOSTIC_NO_OPERAND,
               "a place takes its operand's position");

typedef struct {
    const ir_function *function;
    const ir_machine *machine;
    arena *scratch; /* lasts as long as the function */
    diagnostic_list *results;
    bool pedantic;
    /* check_undefined sets this if a use of an unwritten virtual register may have escaped it. */
    bool may_miss_unwritten;
} checker;

void check_function(checker *self);
void check_gaps(checker *self);

/* The analyses. */
void check_waits(checker *check);
void check_scoreboards(checker *check);
void check_halves(checker *check);
void check_hazards(checker *check);
void check_stale_reads(checker *check);
void check_split_forwarding(checker *check);
void check_replay(checker *check);
void check_bound(checker *check);
void check_registers(checker *check);
void check_undefined(checker *check);

/* Checks a function that a kernel calls opaquely against that kernel's allocation. */
void check_callee_registers(checker *check, const ir_entry *kernel, const char *kernel_name);

/* For the analyses. The strings that these return last as long as the results. */

/* operand may be NULL. The diagnostic is valid until the next is added. */
diagnostic *check_report(checker *self, rule_id rule, ifl_severity severity, const ir_insn *insn,
                         const ir_operand *operand, const char *label, const char *message);
void check_note(diagnostic *diag, const ir_insn *insn, const ir_operand *operand, const char *label,
                const char *message);

/* Reports that an analysis stopped before this block. what names its subject: "waits". */
void check_gave_up(checker *self, const ir_block *block, const char *what);

#define check_text(self, ...) arena_printf(&(self)->results->memory, __VA_ARGS__)

const char *check_mnemonic(checker *self, const ir_insn *insn);
const char *check_registers_text(checker *self, uint32_t reg, uint32_t count);

/* Names the registers that an operand has in common with a range. */
const char *check_overlap_text(checker *self, const ir_operand *operand, uint32_t reg,
                               uint32_t count);

/* Gives "1 load" or "2 loads". */
const char *check_count_text(checker *self, unsigned count, const char *noun);

/* IFL_NOTE where the audience is not that of this function. */
ifl_severity check_severity_for(const checker *self, ir_audience audience);
