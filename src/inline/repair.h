/* The smallest edits that change what a statement declares. Each adds to a diagnostic's edits. */
#pragma once

#include "inline/diagnostic.h"

typedef struct {
    asm_diagnostic *diag;
    const asm_statement *statement;
    arena *memory;
} asm_repair;

void asm_add_volatile(asm_repair self);

/* names is a list of string literals, such as "\"vcc\", \"scc\"". */
void asm_add_clobbers(asm_repair self, const char *names);

/* Puts a colon before a clobber that stands in an earlier section. */
void asm_move_clobber(asm_repair self, const asm_operand *clobber);

/* Replaces the = or + of an output's constraint, and says so in the diagnostic's advice. */
void asm_advise_modifier(asm_repair self, size_t output, const char *modifier);

/* Replaces the letter of a constraint. */
void asm_set_letter(asm_repair self, const asm_operand *operand, char letter);

/* Puts a comma between an operand and the one before it. */
void asm_add_comma(asm_repair self, const asm_operand *operand);

/* Inserts text before the character at offset, or after the one before it. */
void asm_insert_in_template(asm_repair self, uint32_t offset, bool after, const char *text);
