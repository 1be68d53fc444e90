/* The sources of a job, the headers that they include, and all their macros by name. */
#pragma once

#include "cxx/source.h"

#include <glib.h>
#include <inflight/inflight.h>

typedef struct cxx_macro cxx_macro;

struct cxx_macro {
    cxx_token name;
    LIST(cxx_definition *) definitions; /* by source, and then by offset */
    bool bears_asm;                     /* some definition leads to an asm keyword */
    LIST(cxx_macro *) users;
};

enum { CXX_FILTER_SIZE = 1 << 14 };

typedef struct {
    LIST(cxx_source *) sources;
    size_t listed_count; /* the rest were only included */
    const cxx_source *command_line;
    GHashTable *macros;
    bool may_bear_asm[CXX_FILTER_SIZE];
    /* For a quick search: the short runs of letters in those names, and the shortest name. */
    bool has_run[CXX_FILTER_SIZE];
    size_t shortest_bearer;
    arena memory;
} cxx_tree;

/* Takes over the sources. */
cxx_tree *cxx_tree_new(cxx_source **sources, size_t count, const ifl_options *options);
void cxx_tree_free(cxx_tree *self);

/* Finds what each source includes, and adds the headers that are not in the tree yet. */
void cxx_tree_follow_includes(cxx_tree *self, const ifl_options *options);

/* Takes over text. */
cxx_source *cxx_tree_add(cxx_tree *self, const char *path, char *text, size_t size);

const cxx_macro *cxx_tree_macro(const cxx_tree *self, const cxx_token *name);

/* Tells whether a source names any macro that bears asm. */
bool cxx_tree_may_call_asm(const cxx_tree *self, const cxx_source *source);

static inline size_t cxx_filter_slot(const char *word, size_t length)
{
    return ((uint8_t)word[0] * 31U + (uint8_t)word[length / 2] * 131U +
            (uint8_t)word[length - 1] * 997U + length * 4099) %
           CXX_FILTER_SIZE;
}

static inline bool cxx_tree_bears_asm(const cxx_tree *self, const cxx_token *word)
{
    const cxx_macro *macro = self->may_bear_asm[cxx_filter_slot(word->text, word->length)]
                                 ? cxx_tree_macro(self, word)
                                 : NULL;
    return macro && macro->bears_asm;
}
