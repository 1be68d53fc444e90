/* Which definition a name has at a place in a file. */
#pragma once

#include "cxx/tree.h"
#include "cxx/variants.h"

/* A definition, taken apart. */
typedef struct {
    cxx_definition *definition;
    bool takes_arguments, is_variadic;
    cxx_tokens parameters, body;
} cxx_parsed_macro;

typedef struct {
    const cxx_tree *tree;
    const cxx_source *source;
    arena *memory;
    bool *reached;        /* by source index: what this one includes, however indirectly */
    GHashTable *foreign;  /* from a macro to its definitions in other files */
    GHashTable *meanings; /* by definition */
} cxx_lookup;

void cxx_lookup_free(cxx_lookup *self);

typedef struct {
    uint32_t offset;
    bool is_needed; /* settle for a definition in a file that is not known to be included */
    bool any_will_do;
} cxx_question;

/* Returns NULL if the name is not a macro in this variant. */
const cxx_parsed_macro *cxx_look_up(cxx_lookup *self, const cxx_macro *macro, cxx_question question,
                                    cxx_variants *variants);

const cxx_parsed_macro *cxx_parse_definition(cxx_lookup *self, cxx_definition *definition);
