/* What an asm statement does, and what the compiler may do with it. docs/inline-model.md teaches
 * this. */
#pragma once

#include "inline/diagnostic.h"

typedef LIST(const char *) asm_phrases;

/* What one program of the build does with the statement. */
typedef struct {
    const char *name; /* a compiler, or an assembler that optimises */
    bool may;
    const char *observed;
} asm_tool;

enum { ASM_TOOLS = 3 };

typedef struct {
    const char *key, *question;
    bool may; /* in any of the tools */
    const char *promised, *observed;
    asm_tool tools[ASM_TOOLS];
    size_t tool_count; /* 0 unless the dialect tells them apart */
} asm_freedom;

typedef struct {
    const char *introduction, *code, *outcome; /* all NULL if there is no example */
} asm_example;

typedef struct {
    const char *change, *outcome;
} asm_alternative;

enum { ASM_DELETED, ASM_MERGED, ASM_HOISTED, ASM_CROSSED, ASM_FREEDOMS };
enum { ASM_ALTERNATIVES = 2 };

typedef struct {
    cxx_source_range range;
    ifl_place place;
    const char *language;
    const char *template_text;
    const char *trouble; /* why the template is not understood, or NULL */
    bool is_volatile, is_volatile_implied, has_memory;
    asm_phrases reads, writes, orders;
    asm_freedom freedoms[ASM_FREEDOMS];
    asm_alternative alternatives[ASM_ALTERNATIVES];
    asm_phrases remarks;
    asm_example example;
    asm_phrases findings;
} asm_explanation;

/* Leaves place and findings to the caller. */
asm_explanation asm_explain(const asm_code *code, arena *memory);

/* Does nothing if the phrase is there already. */
void asm_add_phrase(asm_phrases *phrases, const char *phrase, arena *memory);
