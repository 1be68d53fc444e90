/* What an asm statement does, and what the compiler may do with it. docs/inline-model.md teaches
 * this. */
#pragma once

#include "inline/draft.h"

typedef LIST(const char *) asm_phrases;

typedef struct {
    const char *key, *question;
    bool may;
    const char *promised, *observed;
} asm_freedom;

typedef struct {
    const char *change, *outcome;
} asm_alternative;

enum { ASM_FREEDOMS = 4, ASM_ALTERNATIVES = 2 };

typedef struct {
    cxx_spot spot;
    ifl_place place;
    const char *language;
    const char *template_text;
    const char *trouble; /* why the template is not understood, or NULL */
    bool is_volatile, is_volatile_implied, has_memory;
    asm_phrases reads, writes, orders;
    asm_freedom freedoms[ASM_FREEDOMS];
    asm_alternative alternatives[ASM_ALTERNATIVES];
    asm_phrases remarks;
    asm_phrases findings;
} asm_explanation;

/* Leaves place and findings to the caller. */
asm_explanation asm_explain(const asm_code *code, arena *memory);
