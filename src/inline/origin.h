/* What the C++ round a statement shows of an operand. */
#pragma once

#include "cxx/declaration.h"
#include "inline/scan.h"

/* The place before a token of the file, from which to look for declarations. */
cxx_place asm_place_in(asm_file *file, const asm_function *function, size_t position);

/* The function that the file defines under a name, or NULL if there is none, or several. */
const asm_function *asm_function_named(asm_file *file, const cxx_token *name);

typedef enum {
    ASM_UNKNOWN_VALUE,
    ASM_SOME_POINTER,   /* an ordinary pointer, whose address space is not known */
    ASM_SHARED_POINTER, /* an ordinary pointer to a shared variable */
    ASM_SHARED_OFFSET,  /* a pointer that has been converted to an offset in shared memory */
} asm_value;

typedef struct {
    asm_value value;
    bool is_cast;              /* to an integer, or to a type that is not known */
    const cxx_token *evidence; /* the variable or the conversion */
} asm_origin;

asm_origin asm_origin_of(asm_file *file, const asm_statement *statement,
                         const asm_operand *operand);

/* The size of an operand that is one variable of a built-in type, or 0. */
unsigned asm_operand_bits(asm_file *file, const asm_statement *statement,
                          const asm_operand *operand);

/* Tells whether the source shows two operands to hold one value, here or at some call. */
bool asm_operands_are_equal(asm_file *file, const asm_statement *statement, const asm_operand *left,
                            const asm_operand *right);

/* Tells whether an operand is a number, or a name in capitals that the function does not declare.
 */
bool asm_operand_is_constant(asm_file *file, const asm_statement *statement,
                             const asm_operand *operand);
