/* What the parts of ptx_link share. */
#pragma once

#include "isa/nvidia/ptx/code.h"

typedef struct ptx_binding ptx_binding;

typedef struct {
    ptx_code *code;
    ptx_error error;
    bool keeps_registers, is_alone;
    ptx_routine *routine;
    GHashTable *routines;  /* by function */
    GHashTable *bindings;  /* by name, the innermost */
    GPtrArray *scope;      /* the bindings in the order made, with NULL where a block opens */
    GHashTable *registers; /* by binding and index */
    GHashTable *placed;    /* by variable */
    LIST(ptx_placed *) data;
    LIST(ptx_value *) unfinished; /* symbols whose space has no start yet */
    uint64_t frame_end, shared_end, constant_end, global_end;
    uint32_t dynamic_alignment;
} ptx_linker;

void ptx_link_fail(ptx_linker *self, ptx_span at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* From link.c. Queues the function, and gives its address or 0. */
uint64_t ptx_link_function(ptx_linker *self, const ptx_function *function, bool is_called);

/* From names.c. */
void ptx_open_scope(ptx_linker *self);
void ptx_close_scope(ptx_linker *self);
void ptx_bind_label(ptx_linker *self, const ptx_statement *label);

/* offset is that of a parameter, or UINT32_MAX. */
void ptx_bind_variable(ptx_linker *self, const ptx_variable *variable, uint32_t offset);
void ptx_resolve(ptx_linker *self, const ptx_operand *written, ptx_value *value);

/* The statement after a label that is in scope, or NULL. */
const ptx_statement *ptx_labelled(const ptx_linker *self, const ptx_operand *label);

/* From data.c. Gives a shared, constant or global variable its place, at its first use. */
ptx_placed *ptx_place_variable(ptx_linker *self, const ptx_variable *variable);

/* Places what the initial values name, from variable number done on. */
void ptx_follow_initial_values(ptx_linker *self, size_t *done);

/* Once all are placed: completes the symbols, and writes the initial values. */
void ptx_finish_data(ptx_linker *self);
