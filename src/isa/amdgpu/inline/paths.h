/* The variable that an operand names, for the searches through the C++ round an AMD statement. */
#pragma once

#include "cxx/declaration.h"
#include "inline/scan.h"

enum {
    ASM_DEEPEST = 3, /* calls or variables to follow */
    ASM_NEARBY = 4,  /* C++ statements whose code may come straight before or after a template */
};

cxx_declaration asm_declaration_at(asm_file *file, const asm_function *function,
                                   const cxx_token *at, const cxx_token *name);

cxx_range asm_expression_of(const asm_operand *operand);

bool asm_word_has(const cxx_token *word, const char *part);

/* The variable with its members and subscripts, inside any casts: a.b[i] of *(T *)&a.b[i]. */
cxx_range asm_path_in(cxx_range expression);

/* Tells whether one path is, or may be a part of, the other. */
bool asm_paths_overlap(cxx_range left, cxx_range right);

/* Of two paths that overlap: a[next] and a[now] may well be different buffers. */
bool asm_subscripts_differ(cxx_range left, cxx_range right);

/* Of two paths that overlap: a[0] and a[1] surely are. */
bool asm_are_other_elements(cxx_range left, cxx_range right);
