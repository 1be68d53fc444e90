/*
 * A C or C++ file and its directives. No #if is evaluated. Each condition is a name for something
 * unknown, and a branch is the list of conditions that must be true or false to get there.
 */
#pragma once

#include "cxx/token.h"

#include <stdatomic.h>

typedef struct cxx_branch cxx_branch;
typedef struct cxx_source cxx_source;

/* NULL is the branch of code outside every #if. */
struct cxx_branch {
    const cxx_branch *outer;
    uint64_t condition; /* a hash of its words */
    bool truth;
    uint32_t depth;
};

typedef enum { CXX_OTHER_DIRECTIVE, CXX_IF, CXX_ELSE, CXX_ENDIF } cxx_directive_kind;

/* An #if 0 reaches to the end of the code that it turns off. */
typedef struct {
    uint32_t start, end;
    uint8_t kind;
    const cxx_branch *branch; /* of what follows */
} cxx_directive;

/* A #define or an #undef. */
typedef struct {
    const cxx_source *source;
    const cxx_branch *branch;
    uint32_t name, name_length, end; /* offsets in the source */
    uint32_t until;                  /* where an #undef ends it */
    bool is_undef;
    atomic_bool is_expanded;
} cxx_definition;

typedef struct {
    const char *name;
    uint32_t offset;
    bool is_quoted;
    cxx_source *found;
    const char *hidden; /* the path of a match that is outside the project, or NULL */
} cxx_include;

typedef struct {
    const cxx_source *source;
    uint32_t offset;
} cxx_includer;

struct cxx_source {
    const char *path;
    char *raw;        /* as saved */
    const char *text; /* past any byte-order mark; offsets count from here */
    uint32_t size;
    uint32_t index; /* in its tree */
    bool mentions_asm;
    LIST(cxx_directive) directives;
    LIST(cxx_definition) definitions;
    LIST(cxx_include) includes;
    LIST(cxx_includer) includers;
    arena memory;
};

/* Reads the directives of raw, which ends with a NUL and is g_free'd with the source. */
cxx_source *cxx_source_new(const char *path, char *raw, size_t size);
void cxx_source_free(cxx_source *self);

uint64_t cxx_condition_named(const char *name);

/* Tells whether inner is outer or lies within it. */
bool cxx_branch_is_within(const cxx_branch *inner, const cxx_branch *outer);

/* Walks the tokens of a source, past its directives. */
typedef struct {
    const cxx_source *source;
    const char *at, *end; /* end is where the next directive starts */
    size_t directive;
    const cxx_branch *branch;
} cxx_cursor;

cxx_cursor cxx_cursor_start(const cxx_source *source);

/* Passes the next directive and returns it, or NULL at the end of the file. */
const cxx_directive *cxx_cursor_cross(cxx_cursor *self);

/* A range of characters in a source. */
typedef struct {
    const cxx_source *source;
    uint32_t offset, length;
} cxx_source_range;
