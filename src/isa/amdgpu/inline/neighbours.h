/*
 * What the C++ round an AMD statement does with its operands. clang waits for nothing and pads
 * little at the two ends of a template, so that decides whether what is open there does harm.
 */
#pragma once

#include "isa/amdgpu/inline/function.h"

/* In the order of their danger. */
typedef enum {
    ASM_SETTLED,        /* a remedy comes first, and the compiler cannot move a use ahead of it */
    ASM_UNCOUNTED,      /* a wait comes first, but may be skipped or have too great a count */
    ASM_LEFT_TO_CALLER, /* it goes to callers, or to a callee, that are not followed */
    ASM_NEVER_USED,     /* so its register is free for other values at once */
    ASM_UNTIED,         /* a remedy comes first, but nothing holds the use behind it */
    ASM_RETURNED,       /* by value, with no remedy */
    ASM_USED,           /* with no remedy */
} asm_outcome;

typedef struct {
    asm_outcome outcome;
    const cxx_token *use;        /* or NULL */
    cxx_source_range short_wait; /* before the use; no source if there is none */
    const cxx_token *condition;  /* an if before the use that waits in only one arm, or NULL */
    bool is_in_next_pass;        /* the use is, of a loop round the statement */
} asm_fate;

/* The remedy is a wait on the counters of load, or wait states if load is NULL. */
asm_fate asm_fate_of(const asm_checker *self, const asm_code *code, const asm_operand *operand,
                     const asm_amd_line *load);

typedef struct {
    asm_producer producer;
    bool is_parameter;      /* so the producer is only what most callers have */
    const cxx_token *place; /* of the variable, where it gets its value */
} asm_past;

asm_past asm_past_of(const asm_checker *self, const asm_code *code, const asm_operand *operand);

/* Gives the token that makes an operand differ from lane to lane, or NULL if none is seen. */
const cxx_token *asm_lane_index_in(const asm_checker *self, const asm_statement *statement,
                                   const asm_operand *operand);

/* Tells whether an operand is a local variable that nothing names after the statement. */
bool asm_is_unused_afterwards(const asm_checker *self, const asm_code *code,
                              const asm_operand *operand);

/* Tells whether the statement is outside every #if and template, in a function that is used. */
bool asm_is_always_compiled(const asm_checker *self, const asm_statement *statement);
