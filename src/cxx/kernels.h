/* Finds the kernels that a source defines, in every branch of its #ifs, with no compiler. */
#pragma once

#include "cxx/tree.h"

typedef struct {
    const char *name; /* of the macro, for one that a macro call defines */
    /* From its first word to its opening brace, or the lines of the call. */
    uint32_t first_line, last_line;
    bool is_template, is_macro_call;
} cxx_kernel;

typedef LIST(cxx_kernel) cxx_kernels;

/* In the order of the text. */
cxx_kernels cxx_find_kernels(const cxx_tree *tree, const cxx_source *source, arena *memory);

/* For the tree. A word that may start a kernel, and what a definition has of one. */
bool cxx_is_kernel_word(const cxx_token *word);
cxx_kernel_share cxx_kernel_share_of(const cxx_tree *tree, const cxx_definition *definition);
