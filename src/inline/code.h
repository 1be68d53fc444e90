/* What a template really does, in one form for all instruction sets. */
#pragma once

#include "inline/statement.h"
#include "ir/insn.h"

typedef struct asm_dialect asm_dialect;

enum { ASM_READS = 1, ASM_WRITES = 2 };

typedef enum {
    ASM_VALUE,
    ASM_SHARED_ADDRESS,
    ASM_GENERIC_ADDRESS,
    ASM_GLOBAL_ADDRESS,
    ASM_OTHER_ADDRESS
} asm_purpose;

typedef struct {
    uint32_t start, end; /* in the template's text */
} asm_span;

typedef struct {
    uint16_t operand; /* a tied input counts as its output */
    uint8_t access, purpose;
    uint16_t bits; /* that the instruction takes; 0 for any */
    bool may_be_wider;
    char file; /* the constraint letter that the instruction needs, or 0 for any */
    asm_span span;
} asm_use;

typedef enum { ASM_FLAG, ASM_SETTING, ASM_LANE_MASK, ASM_NUMBERED } asm_register_kind;

/* A register that the template names itself, or that an instruction implies. */
typedef struct {
    const char *name; /* as a clobber spells it */
    uint8_t kind, access;
    bool restores; /* the write puts back what was there before the statement */
} asm_register;

/*
 * A value that is no operand, such as a register that the template declares. The operands are
 * virtual registers 0 and up, by their numbers, and the variables follow them.
 */
typedef struct {
    const char *name;
    bool is_private; /* only the template can write it, so it starts without a value */
    bool is_written;
} asm_variable;

/* A use of a variable by its name. */
typedef struct {
    const char *name;
    uint32_t reg;
    uint8_t access;
    int8_t selected_if; /* 1 or -1 if it matters only where the step's selector is true, or false */
    asm_span span;
} asm_local;

typedef enum { ASM_NO_LINK, ASM_CARRY_LINK, ASM_BORROW_LINK } asm_link_kind;

/* An instruction that is a link of a carry chain, or would be one with .cc. */
typedef struct {
    uint8_t kind;
    bool adds_zero;       /* its last operand is 0, which it adds or subtracts */
    bool only_reads_flag; /* as `addc d, 0, 0` does, so that it has no carry of its own */
} asm_link;

#define ASM_NEVER UINT32_MAX

typedef struct {
    const char *name; /* the opcode; NULL for a label */
    asm_span span;
    uint32_t effects;
    const char *varying; /* the special register that it reads, or NULL */
    int32_t guard;       /* 0 for none; equal for equal conditions, negated for opposite ones */
    uint32_t predicate;  /* the virtual register of that condition */
    uint32_t selector;   /* the virtual register of the condition that selects one of two values */
    uint8_t flow;        /* an ir_flow; a guard makes any of them conditional */
    /* What it computes, if the dialect can say. Otherwise its results are unknown values. */
    uint8_t lowered_count;
    const ir_insn *lowered;
    uint32_t target;     /* the step that it jumps to; ASM_NEVER if that is not in the statement */
    uint32_t awaited_at; /* the step that waits for its result: 0 for no need, or ASM_NEVER */
    uint32_t first_use, use_count, first_register, register_count;
    uint32_t first_local, local_count;
    uint32_t opcode_start; /* where name stands in the text, if it is a link */
    asm_link link;
    bool is_weak_load;  /* it is one thread's weak load from memory that may change */
    bool has_no_effect; /* so an optimising assembler deletes it if its results are unused */
    bool picks_parts;   /* it picks parts of its sources, as prmt does, and may ignore some */
} asm_step;

/* A label or a declared name. */
typedef struct {
    const char *name;
    asm_span span;
    bool is_label;
    bool is_register;
    uint32_t range; /* the 8 of %r<8>, or 0 */
    int32_t depth;  /* of braces, from that at the start of the statement */
} asm_name;

typedef struct {
    const asm_statement *statement;
    const asm_dialect *dialect; /* NULL if none knows the template */
    const void *details;        /* the dialect's own */
    const char *trouble;        /* why it is unchecked, or NULL */
    uint32_t effects;           /* of all steps */
    LIST(asm_step) steps;
    LIST(asm_use) uses;
    LIST(asm_register) registers;
    LIST(asm_name) names;
    LIST(asm_variable) variables;
    LIST(asm_local) locals;
    bool is_malformed;    /* its trouble is a fault, which its dialect reports */
    bool names_by_number; /* some register, which is not followed to the next statement */
    uint32_t end;         /* of its last statement, before any comment */
    int32_t braces;       /* how many more it opens than it closes */
} asm_code;

asm_step *asm_add_step(asm_code *self, const char *name, asm_span span, arena *memory);

/* Adds to the last step. Does nothing for a number that is no operand's. */
void asm_add_use(asm_code *self, int number, asm_use use, arena *memory);
void asm_add_register(asm_code *self, asm_register used, arena *memory);

/* Gives its virtual register. */
uint32_t asm_add_variable(asm_code *self, asm_variable added, arena *memory);

static inline asm_variable *asm_variable_of(const asm_code *self, uint32_t reg)
{
    return &self->variables.items[reg - self->statement->operands.count];
}

static inline ir_operand asm_virtual_operand(uint32_t reg, uint8_t access)
{
    return (ir_operand){.reg = reg,
                        .count = 1,
                        .access = access,
                        .halves = IR_BOTH_HALVES,
                        .position = IR_IMPLICIT};
}

/* The first step that has any of the effects, or NULL. */
const asm_step *asm_step_with(const asm_code *self, uint32_t effects);

/* Tells whether reader reads an operand or a local that writer writes. */
bool asm_step_feeds(const asm_code *self, const asm_step *writer, const asm_step *reader);

/* The template's declaration of a name, which may be one of a range; or NULL. */
const asm_name *asm_declaration_of(const asm_code *self, const char *name);

#define ASM_EACH_LOCAL(local, code, step)                                                          \
    for (const asm_local *local = (step)->local_count ? (code)->locals.items + (step)->first_local \
                                                      : NULL;                                      \
         local && local < (code)->locals.items + (step)->first_local + (step)->local_count;        \
         local++)

#define ASM_EACH_USE(use, code, step)                                                              \
    for (const asm_use *use = (step)->use_count ? (code)->uses.items + (step)->first_use : NULL;   \
         use && use < (code)->uses.items + (step)->first_use + (step)->use_count; use++)

#define ASM_EACH_STEP(step, code)                                                                  \
    for (const asm_step *step = (code)->steps.items;                                               \
         step && step < (code)->steps.items + (code)->steps.count; step++)
