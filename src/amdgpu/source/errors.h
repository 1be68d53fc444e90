/* The assembler's and the preprocessor's complaints, as findings at the user's own lines. */
#pragma once

#include "amdgpu/source/assembler.h"
#include "amdgpu/source/trace.h"

typedef LIST(ifl_finding) error_list;

void errors_of_preprocessor(const listing *source, error_list *errors, arena *memory);
void errors_of_assembler(const listing *source, const char *messages, error_list *errors,
                         arena *memory);

/* The assembler takes a mistyped register or number for a symbol that the linker will supply. */
void errors_of_symbols(const listing *source, const image *object, const trace *origins,
                       error_list *errors, arena *memory);

/* From hints.c: adds a fix to an error if code has one of the common slips. */
void errors_add_hint(ifl_finding *error, const char *code, arena *memory);
