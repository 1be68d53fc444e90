/* What the checks of AMD templates need beyond the form that all dialects share. */
#pragma once

#include "ir/machine.h"
#include "isa/amdgpu/inline/dialect.h"
#include "isa/amdgpu/text.h"

typedef struct {
    amd_text_insn insn;
    uint32_t step; /* the two halves of a dual instruction share one */
    /* These are for the first of the statement's targets, and NULL if it could not be lowered. */
    const ir_insn *lowered;
    const ir_queue *queue; /* that its result comes through; NULL too if there is none to await */
} asm_amd_line;

typedef struct asm_template_function asm_template_function;

typedef struct {
    LIST(asm_amd_line) lines;
    uint32_t isas;      /* that the statement may be built for; never empty */
    amd_target asked;   /* by --target; its processor may be NULL */
    unsigned wave_size; /* that the options give, or 0 */
    const asm_template_function *first_function; /* for the first of isas, or NULL */
    asm_span silenced; /* an instruction that a semicolon makes a comment; empty if none */
} asm_amd_code;

/* Gives NULL for a template of another dialect. */
static inline const asm_amd_code *asm_amd_of(const asm_code *code)
{
    return code->dialect == &amd_asm_dialect ? code->details : NULL;
}

bool asm_amd_read(asm_code *self, const asm_reading *reading);

#define ASM_EACH_LINE(line, code)                                                                  \
    for (const asm_amd_line *line = asm_amd_of(code)->lines.items;                                 \
         line && line < asm_amd_of(code)->lines.items + asm_amd_of(code)->lines.count; line++)

/* Tells whether an instruction waits on the counter of a load, if perhaps for too little. */
bool asm_amd_waits_for(const asm_amd_line *wait, const asm_amd_line *load, unsigned isa);

bool asm_amd_jumps_by_number(const asm_code *code, const asm_amd_line *line);

/* The operand that a word such as "%2" or "-|%2|" stands for, or NULL. */
const asm_operand *asm_amd_operand_in(const asm_statement *statement, const amd_word *word);

/* 'v', 'a' or 's' for an operand in a register of that file, and otherwise 0. */
char asm_amd_file_of(const asm_statement *statement, const asm_operand *operand);

/* Adds lines of assembly to the template, before a step or, if that is NULL, after the last. */
void asm_amd_insert(asm_checker *self, const asm_code *code, asm_diagnostic *diag,
                    const asm_step *step, const char *lines);

void asm_check_amd_clobbers(asm_checker *self, const asm_graph *graph);
void asm_check_amd_operands(asm_checker *self, const asm_code *code);
void asm_check_amd_carries(asm_checker *self, const asm_code *code);
void asm_check_amd_ordering(asm_checker *checker, const asm_code *code);
