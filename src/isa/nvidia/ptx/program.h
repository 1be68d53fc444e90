/*
 * A program is one or more modules whose symbols are resolved, as nvlink resolves those of units
 * compiled with -rdc, and whose variables are laid out. That reads only the modules' outlines.
 * Threads may share a program. ptx_link then puts one kernel together with what it calls.
 */
#pragma once

#include "isa/nvidia/ptx/image.h"

typedef struct {
    const ptx_module *module;
    const char *name;    /* of its file, for messages */
    bool is_relocatable; /* if not, it shares no symbol with the others */
    const void *source;  /* the caller's own */
    uint32_t base;       /* set by the link: what the program adds to the module's addresses */
} ptx_unit;

struct ptx_program {
    ptx_unit *units;
    size_t unit_count, relocatable_count;
    GHashTable *units_by_module;
    GHashTable *symbols; /* the definitions that units share, by name */
    ptx_image image;
    GPtrArray *pointed_functions; /* made by ptx_pointed_functions */
    arena memory;
};

/*
 * Fails if two units define a symbol, or disagree about a variable. The modules and the names must
 * outlive the program, which has to be freed after an error too.
 */
bool ptx_program_link(ptx_program *self, const ptx_unit *units, size_t count, GError **error);

/* A program of one unit, which cannot fail. */
void ptx_program_of(ptx_program *self, const ptx_module *module, const char *name,
                    const void *source);
void ptx_program_free(ptx_program *self);

const ptx_unit *ptx_unit_of(const ptx_program *self, const ptx_module *module);
const ptx_unit *ptx_unit_at(const ptx_program *self, uint32_t address);

/* Whether a module shares its symbols with another. */
bool ptx_is_linked(const ptx_program *self, const ptx_module *module);

/* What a name stands for in the program. Each gives the declaration itself if nothing else. */
const ptx_function *ptx_function_definition(const ptx_program *self, const ptx_function *declared);
const ptx_variable *ptx_variable_definition(const ptx_program *self, const ptx_module *module,
                                            const ptx_variable *declared);

/* The address at which a call enters a function, or 0 for a kernel or a mere declaration. */
uint32_t ptx_entry_of(const ptx_program *self, const ptx_function *function);

/* Every function that the program makes a pointer to, in code or in an initial value. */
const GPtrArray *ptx_pointed_functions(const ptx_program *self);

/* Whether a call that is written for one head passes the right bytes to the other. */
bool ptx_have_same_sizes(const ptx_statement *left, const ptx_statement *right);

/* Whether the driver or NVIDIA's device runtime supplies a function, so that no unit has to. */
bool ptx_is_system_call(const char *name);

/* Messages for what shows only once a kernel needs the symbol. */
const char *ptx_describe_undefined(const ptx_program *self, const ptx_module *user,
                                   const char *name, arena *memory);
const char *ptx_describe_other_prototype(const ptx_program *self, const ptx_function *declared,
                                         const ptx_function *defined, arena *memory);
