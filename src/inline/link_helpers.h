/* Functions that hold one link of a PTX carry chain, in a file or in the headers that it includes.
 */
#pragma once

#include "inline/diagnostic.h"

struct asm_link_helper {
    const cxx_token *name;
    const asm_code *code; /* NULL for a function of that name that is something else */
};

/* The helpers of one header. They last as long as its file's memory. */
typedef struct {
    asm_link_helpers helpers;
    bool *is_included_by; /* for each source of the tree, directly or not */
} asm_link_header;

/* A quick test of a source's text, which passes all that could hold a link that uses the flag. */
bool asm_may_hold_links(const cxx_source *source);

/* Adds the file's helpers, and its other functions that have their names. */
void asm_find_link_helpers(const asm_checker *checker, asm_link_helpers *found);

asm_link_header asm_link_header_of(const asm_checker *checker, const cxx_tree *tree);

/* The statement behind a name, if all functions of that name do the same with the flag; or NULL. */
const asm_code *asm_link_helper_named(const asm_link_helpers *helpers, const cxx_token *name);
