/* The type of an operand, as far as the source round the statement shows it. */
#pragma once

#include "inline/scan.h"

typedef enum { ASM_UNKNOWN_TYPE, ASM_INTEGER, ASM_FLOAT, ASM_POINTER, ASM_STRUCT } asm_type_class;

typedef struct {
    asm_type_class class;
    unsigned bits; /* 0 for a struct */
} asm_type;

asm_type asm_type_of(asm_file *file, const asm_statement *statement, const asm_operand *operand);

/* Tells whether a statement lies in an arm of an #if whose condition has one of the words. */
bool asm_is_conditional_on(asm_file *file, const asm_statement *statement,
                           const char *const *words);
