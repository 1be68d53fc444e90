/* A whole PTX file: its functions, its variables, and where each statement comes from. */
#pragma once

#include "isa/nvidia/ptx/forms.h"
#include "isa/nvidia/ptx/syntax.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *name;
    const ptx_statement *head;       /* with its results and parameters */
    uint32_t declared_at;            /* the byte from which its name is known */
    const ptx_statement *body, *end; /* its braces; NULL if it is only declared */
    uint32_t required_block[3], largest_block[3], cluster[3]; /* zeros if not stated */
    const ptx_statement *unknown_directive; /* its own, or one of the module's above it */
} ptx_function;

/* A line of the source that was compiled. file is NULL if there is none. */
typedef struct {
    const char *file;
    uint32_t line, column;
} ptx_source_line;

typedef struct {
    ptx_source_line own, outermost; /* they differ in an inlined function */
} ptx_provenance;

typedef struct {
    const char *text;
    const ptx_statement *statements;
    size_t statement_count;
    const char *target;
    uint32_t version, architecture;         /* 87 and 90 for .version 8.7 and sm_90a */
    bool is_specific;                       /* the a of sm_90a */
    bool maps_doubles;                      /* map_f64_to_f32 */
    const ptx_statement *unknown_directive; /* outside functions */
    uint64_t constant_bytes;
    LIST(ptx_function *) functions; /* those that have a body */
    GHashTable *functions_by_name, *variables_by_name;
    GHashTable *files; /* from the number in .file to the path */
    arena memory;
} ptx_module;

/* What is wrong with the text, and at which byte. */
typedef struct {
    const char *message; /* NULL if nothing is */
    uint32_t offset;
} ptx_error;

/* The text must outlive the module, which has to be freed after an error too. */
ptx_error ptx_module_read(ptx_module *self, const char *text);
void ptx_module_free(ptx_module *self);

static inline bool ptx_is_directive(const ptx_statement *statement, const char *name)
{
    return statement->kind == PTX_DIRECTIVE && strcmp(statement->name, name) == 0;
}

/* Such as .maxntid, which stands between a function's head and its body. */
bool ptx_is_function_attribute(const ptx_statement *statement);

/* Then what the tables do not know may still be valid. */
static inline bool ptx_is_newer_than_tables(const ptx_module *self)
{
    return self->version > PTX_NEWEST_VERSION || self->architecture > PTX_NEWEST_ARCHITECTURE;
}

/* Says why the module's .version or .target is too old for a feature, or gives NULL. */
const char *ptx_shortfall(const ptx_module *self, ptx_requirement needed, const char *feature,
                          arena *memory);

/* Each statement has two addresses. The second is where a call comes back to. */
static inline uint32_t ptx_address_of(const ptx_module *self, const ptx_statement *statement)
{
    return 2 * (uint32_t)(statement - self->statements + 1);
}

static inline const ptx_statement *ptx_statement_at(const ptx_module *self, uint32_t address)
{
    return &self->statements[address / 2 - 1];
}

ptx_provenance ptx_provenance_of(const ptx_module *self, const ptx_statement *statement);

/* The last function that starts at or before a statement, or NULL. */
const ptx_function *ptx_function_around(const ptx_module *self, const ptx_statement *statement);

/* In bytes. Sizes past 4 GiB give UINT32_MAX. */
uint32_t ptx_size_of(const ptx_variable *variable);
uint32_t ptx_alignment_of(const ptx_variable *variable);
