/*
 * One PTX file: its functions, its variables, and where each statement comes from. Opening it reads
 * only its outline, and a function is parsed when it is first needed. Threads may share a module.
 */
#pragma once

#include "base/parallel.h"
#include "isa/nvidia/ptx/forms.h"
#include "isa/nvidia/ptx/syntax.h"

#include <glib.h>
#include <string.h>

typedef struct ptx_module ptx_module;
typedef struct ptx_function ptx_function;

/* What is wrong with the text, and at which byte. */
typedef struct {
    const char *message; /* NULL if nothing is */
    uint32_t offset;
    const ptx_module *module; /* whose text is meant, where there may be several; or NULL */
    bool is_of_link;          /* the text itself is well formed */
} ptx_error;

/* A definition or a declaration. */
struct ptx_function {
    const char *name;
    const ptx_module *module;
    ptx_span span;               /* of all its text */
    uint32_t declared_at;        /* the byte from which its name is known */
    const ptx_function *earlier; /* of the same name, or NULL */
    uint8_t linkage;
    bool is_kernel, has_body;

    /* The rest is set by ptx_function_parse. The statements lie in one array, from the head on. */
    const ptx_statement *head;       /* with its results and parameters */
    const ptx_statement *body, *end; /* its braces; NULL if it is only declared */
    size_t statement_count;
    uint32_t required_block[3], largest_block[3], cluster[3]; /* zeros if not stated */
    uint32_t most_registers;                                  /* by .maxnreg, or 0 */
    uint32_t least_blocks;                                    /* by .minnctapersm, or 0 */
    const ptx_statement *unknown_directive; /* its own, or one of the module's above it */
    ptx_error error;
    bool is_syntax_error;
    gsize is_parsed; /* for g_once_init_enter */
    arena memory;
};

/* A line of the source that was compiled. file is NULL if there is none. */
typedef struct {
    const char *file;
    uint32_t line, column;
} ptx_source_line;

typedef struct {
    ptx_source_line own, outermost; /* they differ in an inlined function */
} ptx_provenance;

struct ptx_module {
    const char *text;
    uint32_t size;                /* of the text */
    const ptx_statement *outline; /* as ptx_parse_outline gives it */
    size_t outline_count;
    const char *target;
    uint32_t version, architecture;         /* 87 and 90 for .version 8.7 and sm_90a */
    bool is_specific;                       /* the a of sm_90a */
    bool maps_doubles;                      /* map_f64_to_f32 */
    const ptx_statement *unknown_directive; /* outside functions */
    uint64_t constant_bytes;
    LIST(ptx_function *) functions; /* those that have a body */
    LIST(ptx_function *) heads;     /* those, and the declarations too */
    GHashTable *functions_by_name, *variables_by_name;
    GHashTable *files;       /* from the number in .file to the path */
    GHashTable *local_names; /* made by ptx_names_in_depot */
    arena memory;
};

/* The text must outlive the module, which must not move, and has to be freed after an error too. */
ptx_error ptx_module_open(ptx_module *self, const char *text);
void ptx_module_free(ptx_module *self);

/* Parses it, unless that has been done. After an error, its statements must not be used. */
ptx_error ptx_function_parse(const ptx_function *function);

/*
 * Likewise, but also fails if the job must stop. That error is not cached, so callers must not
 * cache what follows from it.
 */
ptx_error ptx_function_try_parse(const ptx_function *function);

/* Reads a function's head anew, and leaves the function as it is. Gives NULL if it is malformed. */
const ptx_statement *ptx_parse_head(const ptx_function *function, arena *memory);

/* Parses every function, and gives the first error. threads may be NULL. */
ptx_error ptx_module_parse_all(const ptx_module *self, thread_budget *threads);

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

/*
 * An address comes from the place in the text, so it does not depend on what else has been parsed.
 * Each byte has two. A call comes back to the second, and C++ needs those of functions to be even.
 */
static inline uint32_t ptx_address_of_byte(uint32_t offset)
{
    return 2 * (offset + 1);
}

static inline uint32_t ptx_address_of(const ptx_statement *statement)
{
    return ptx_address_of_byte(statement->span.start);
}

const ptx_statement *ptx_statement_at(const ptx_module *self, uint32_t address);

ptx_provenance ptx_provenance_of(const ptx_module *self, const ptx_statement *statement);

/* The last function that starts at or before a statement, or NULL. */
const ptx_function *ptx_function_around(const ptx_module *self, const ptx_statement *statement);

/* Counts the elements of a list in braces. */
static inline uint64_t ptx_length_of(const ptx_operand *list)
{
    return list->kind == PTX_BYTES ? list->value : list->count;
}

/* The size is in bytes. Sizes past 4 GiB give UINT32_MAX. */
uint32_t ptx_size_of(const ptx_variable *variable);
uint32_t ptx_alignment_of(const ptx_variable *variable);

static inline bool ptx_is_dynamic_shared(const ptx_variable *variable)
{
    return variable->space == PTX_SHARED && !ptx_size_of(variable);
}

/* Whether another module has to define it. */
static inline bool ptx_is_import(const ptx_variable *variable)
{
    return variable->linkage == PTX_EXTERN && !ptx_is_dynamic_shared(variable);
}
