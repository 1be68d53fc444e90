/* Finds uses of shared memory or barriers in every branch of the #ifs, with no compiler. */
#pragma once

#include "cxx/tree.h"

/* What the #ifs round a place ask about. */
typedef struct {
    bool asks_target;        /* perhaps by a macro that follows from the compiler's own */
    const char *build_macro; /* one such as USE_SM80, which nothing defines; or NULL */
} cxx_conditions;

/* The first use in a function since the last directive. */
typedef struct {
    uint32_t line;
    uint32_t first_line, last_line; /* of the text between the directives on either side */
    uint32_t body_line;             /* of the function's opening brace, or 0 outside one */
    cxx_conditions conditions;
} cxx_shared_use;

typedef struct {
    LIST(cxx_shared_use) uses; /* in the order of the text */
    /*
     * Of the first use in a function that is neither a declaration nor in an asm statement; or 0.
     */
    uint32_t first_line;
} cxx_sharing;

cxx_sharing cxx_find_sharing(const cxx_tree *tree, const cxx_source *source, bool is_opencl,
                             arena *memory);
