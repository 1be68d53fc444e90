/* The C++ of a function that holds asm statements: its loops, its calls, and its statements. */
#pragma once

#include "cxx/declaration.h"
#include "inline/diagnostic.h"

/* The statements of one function, in order. */
typedef struct {
    const asm_code *first, *end;
} asm_codes;

asm_codes asm_codes_of(const asm_checker *checker, const asm_function *function);

/* Token indices. A statement lies in the loop if its position is above start and not above end. */
typedef struct {
    uint32_t start; /* for, while or do */
    uint32_t body;
    uint32_t end; /* its last token */
} asm_loop;

/* Returns false if no loop starts at the token. The while of a do is taken for a loop too. */
bool asm_loop_at(asm_file *file, const asm_function *function, uint32_t index, asm_loop *loop);

/* Tells whether a token names a function that is called. It must not be the last token. */
bool asm_is_call(const cxx_token *token);

/* The statement of a function that has just one, in this dialect, and no other work; or NULL. */
const asm_code *asm_helper_in(const asm_checker *checker, const asm_function *function,
                              const asm_dialect *dialect);

/* The first token of the C++ statement that holds a token. */
const cxx_token *asm_start_of_statement(const asm_file *file, const asm_function *function,
                                        const cxx_token *token);

/* Tells whether an operand's expression has a name, other than as a member. */
bool asm_operand_names(const asm_operand *operand, const cxx_token *name);
