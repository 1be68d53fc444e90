/*
 * Matches the text of an instruction with a table row, and its operands with their roles. Operands
 * stay text, so they may be placeholders, and no assembler is needed.
 */
#pragma once

#include "base/arena.h"
#include "isa/amdgpu/classes.h"
#include "isa/amdgpu/target.h"

typedef struct {
    const char *text;
    uint32_t offset;              /* in the line */
    const amd_operand_spec *spec; /* NULL for a modifier */
} amd_word;

typedef struct {
    const char *mnemonic;
    const amd_row *row; /* NULL if no row fits */
    bool is_known;      /* some target has the mnemonic */
    uint32_t isas;      /* in which it has this form */
    uint8_t implicit;   /* the row's, with a vcc that was left out */
    bool returns;       /* an atomic gives back what was there */
    LIST(amd_word) words;
} amd_text_insn;

/* line has no label or comment. Prefers the forms of isas, and otherwise takes any. */
amd_text_insn amd_text_read(const char *line, uint32_t isas, arena *memory);

/* Finds a modifier that is name, or starts with name and a colon or a parenthesis. */
const char *amd_text_modifier(const amd_text_insn *insn, const char *name);

/*
 * The counts that the instruction waits for, by counter: -1 for no wait, and 0 where the count is
 * not a plain number.
 */
void amd_text_waits(const amd_text_insn *insn, unsigned isa, int counts[AMD_COUNTER_COUNT]);

/* Tells whether a word starts as the mnemonics of some target do. */
bool amd_text_is_plausible(const char *word);
