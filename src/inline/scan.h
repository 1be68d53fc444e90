/* Finds the asm statements of a file, also those that its macro calls give. */
#pragma once

#include "inline/statement.h"

typedef struct {
    const cxx_source *source;
    LIST(asm_statement *) statements;
    cxx_tokens tokens; /* the code round them, with the calls that gave statements expanded */
    LIST(asm_function *) functions;
    int64_t effort; /* how many more tokens may be searched for declarations */
    arena *memory;
    bool may_call_helpers; /* so its tokens are kept even if it has no asm statement itself */
    bool is_speculative;   /* the macros that it calls do not count as checked */
} asm_file;

void asm_scan_file(asm_file *self, const cxx_tree *tree);

/* For macros of the file that nothing has called, once all files have been scanned. */
void asm_scan_uncalled_macros(asm_file *self, const cxx_tree *tree);
