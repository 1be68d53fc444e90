/* What the parts of ptx_link share. */
#pragma once

#include "isa/nvidia/ptx/code.h"

typedef struct ptx_binding ptx_binding;

typedef struct {
    ptx_code *code;
    ptx_error error;
    ptx_link_mode mode;
    ptx_routine *routine;
    GHashTable *routines;  /* by function */
    GHashTable *bindings;  /* by name, the innermost */
    GPtrArray *scope;      /* the bindings in the order made, with NULL where a block opens */
    GHashTable *registers; /* by binding and index */
    GHashTable *placed;    /* by variable */
    LIST(const ptx_placed *) data; /* the variables of the image that are used */
    LIST(ptx_value *) unfinished;  /* symbols of dynamic shared memory, which has no start yet */
    LIST(const ptx_function *) pointed_to;      /* not linked until there is an indirect call */
    LIST(const ptx_statement *) indirect_calls; /* their signatures, or NULL */
    uint64_t frame_end, shared_end;
    uint32_t dynamic_alignment;
} ptx_linker;

/* The first means a place in the routine in hand. Only the first failure counts. */
void ptx_link_fail(ptx_linker *self, ptx_span at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void ptx_link_refuse(ptx_linker *self, ptx_error error);

/* Whether every symbol has to be defined. */
static inline bool ptx_links_to_run(const ptx_linker *self)
{
    return self->mode == PTX_LINK_TO_RUN || self->mode == PTX_LINK_TO_WATCH;
}

/* From link.c. */
void ptx_link_undefined(ptx_linker *self, const ptx_module *user, ptx_span at, const char *name);

/* Notes that a pointer to the function is made, and gives its address or 0. */
uint64_t ptx_link_pointer(ptx_linker *self, const ptx_function *declared);

/* From names.c. */
void ptx_open_scope(ptx_linker *self);
void ptx_close_scope(ptx_linker *self);
void ptx_bind_label(ptx_linker *self, const ptx_statement *label);

/* offset is that of a parameter, or UINT32_MAX. */
void ptx_bind_variable(ptx_linker *self, const ptx_variable *variable, uint32_t offset);
void ptx_resolve(ptx_linker *self, const ptx_operand *written, ptx_value *value);

/* The statement after a label that is in scope, or NULL. */
const ptx_statement *ptx_labelled(const ptx_linker *self, const ptx_operand *label);

/* From data.c. Gives the place of a shared, constant or global variable that a module names. */
const ptx_placed *ptx_place_variable(ptx_linker *self, const ptx_module *user,
                                     const ptx_variable *declared, ptx_span use);

/* Links what the initial values name, from variable number done on. */
void ptx_follow_initial_values(ptx_linker *self, size_t *done);

/* Once all variables are placed, dynamic shared memory gets its start. */
void ptx_finish_shared(ptx_linker *self);
