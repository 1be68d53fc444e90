/* The assembler's and the preprocessor's complaints, as findings at the user's own lines. */
#pragma once

#include "isa/amdgpu/source/assembler.h"
#include "isa/amdgpu/source/trace.h"

typedef struct {
    ifl_finding finding;
    ifl_place statement; /* all of it, where the finding may point at a part */
    bool is_statement;   /* and not a directive */
    bool is_repeat;      /* of an undefined symbol, and so not to be shown */
    bool may_lack_flags; /* a -I or a -D could be all that is missing */
    /* Where the finding has corrected code. */
    const char *correction; /* the statement for fix to write, unless another reading is likely */
    const char *plain_fix;  /* what to say if it does not assemble after all */
} source_error;

typedef LIST(source_error) error_list;

void errors_of_preprocessor(const listing *source, error_list *errors, arena *memory);
void errors_of_assembler(const listing *source, const char *messages, error_list *errors,
                         arena *memory);

/* The assembler takes a mistyped register or number for a symbol that the linker will supply. */
void errors_of_symbols(const listing *source, const image *object, const trace *origins,
                       error_list *errors, arena *memory);

/* Notes in names the files that the assembler has asked for (see includes.h). Tells if any is new.
 */
bool errors_learn_includes(const listing *source, const char *messages, GHashTable *names);
