/*
 * Functions of one asm statement that a dialect follows to their calls, whether they are in the
 * file or in the headers that it includes.
 */
#pragma once

#include "inline/dialect.h"

struct asm_helper {
    const cxx_token *name;
    const asm_code *code; /* NULL for a function of that name that is something else */
};

/* The helpers of one header. They last as long as its file's memory. */
typedef struct {
    asm_helpers helpers;
    bool *is_included_by; /* for each source of the tree, directly or not */
} asm_helper_header;

/* Adds the file's helpers, and its other functions that have their names. */
void asm_find_helpers(const asm_checker *checker, const asm_dialect *dialect, asm_helpers *found);

asm_helper_header asm_helper_header_of(const asm_checker *checker, const asm_dialect *dialect,
                                       const cxx_tree *tree);
