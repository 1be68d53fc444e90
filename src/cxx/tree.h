/* The sources of a job, the headers that they include, and all their macros by name. */
#pragma once

#include "cxx/source.h"

#include <glib.h>
#include <inflight/inflight.h>

typedef struct cxx_macro cxx_macro;

typedef enum {
    CXX_NO_KERNEL,
    CXX_KERNEL_HEAD,  /* such as `extern "C" __global__ void`, with the rest to follow the call */
    CXX_WHOLE_KERNEL, /* with its body */
} cxx_kernel_share;

struct cxx_macro {
    cxx_token name;
    LIST(cxx_definition *) definitions; /* by source, and then by offset */
    bool bears_asm;                     /* some definition leads to an asm keyword */
    uint8_t kernel_share;               /* the most that any definition has */
    bool is_queued;
    LIST(cxx_macro *) users;
};

enum { CXX_FILTER_SIZE = 1 << 14 };

/* Rules out most words, and most sources, as having none of some macros' names. */
typedef struct {
    bool has_name[CXX_FILTER_SIZE];
    bool has_run[CXX_FILTER_SIZE]; /* of a few letters */
    size_t shortest;
} cxx_filter;

/* What C++ looks like when it is written for one family of GPUs. Any member may be NULL. */
typedef struct {
    const char *macros;       /* directives that stand for the compiler's own macros */
    const char *barriers;     /* builtins, each with a space on either side */
    const char *shared_asm;   /* a regular expression: assembly for shared memory or a barrier */
    const char *target_macro; /* a regular expression: a macro that tells targets apart */
} cxx_platform;

enum { CXX_MOST_PLATFORMS = 8 };

typedef struct {
    const cxx_platform *items[CXX_MOST_PLATFORMS];
    size_t count;
} cxx_platforms;

typedef struct {
    cxx_platforms platforms; /* any source may be for any of them */
    LIST(cxx_source *) sources;
    size_t listed_count; /* the rest were only included */
    const cxx_source *command_line;
    GHashTable *macros;
    cxx_filter asm_names, kernel_names;
    arena memory;
} cxx_tree;

/* A table whose keys are tokens, compared by their text. free_value may be NULL. */
GHashTable *cxx_table_by_name(GDestroyNotify free_value);

/* Takes over the sources. */
cxx_tree *cxx_tree_new(cxx_source **sources, size_t count, cxx_platforms platforms,
                       const ifl_options *options);
void cxx_tree_free(cxx_tree *self);

/* Finds what each source includes, and adds the headers that are not in the tree yet. */
void cxx_tree_follow_includes(cxx_tree *self, const ifl_options *options);

/* Takes over text. */
cxx_source *cxx_tree_add(cxx_tree *self, const char *path, char *text, size_t size);

const cxx_macro *cxx_tree_macro(const cxx_tree *self, const cxx_token *name);

/* Tells whether a source may name a macro of the filter. */
bool cxx_filter_occurs(const cxx_tree *self, const cxx_filter *filter, const cxx_source *source);

static inline bool cxx_tree_may_call_asm(const cxx_tree *self, const cxx_source *source)
{
    return cxx_filter_occurs(self, &self->asm_names, source);
}

static inline size_t cxx_filter_slot(const char *word, size_t length)
{
    return ((uint8_t)word[0] * 31U + (uint8_t)word[length / 2] * 131U +
            (uint8_t)word[length - 1] * 997U + length * 4099) %
           CXX_FILTER_SIZE;
}

/* The macro of that name, or NULL. It may be one that is not in the filter. */
static inline const cxx_macro *cxx_filter_find(const cxx_tree *self, const cxx_filter *filter,
                                               const cxx_token *word)
{
    return filter->has_name[cxx_filter_slot(word->text, word->length)] ? cxx_tree_macro(self, word)
                                                                       : NULL;
}

static inline bool cxx_tree_bears_asm(const cxx_tree *self, const cxx_token *word)
{
    const cxx_macro *macro = cxx_filter_find(self, &self->asm_names, word);
    return macro && macro->bears_asm;
}
