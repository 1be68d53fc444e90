/*
 * A program is one or more modules whose symbols are resolved, as nvlink resolves those of units
 * compiled with -rdc, and whose variables are laid out. That reads only the modules' outlines.
 * Threads may share a program. ptx_link then puts one kernel together with what it calls.
 */
#pragma once

#include "isa/nvidia/ptx/image.h"

typedef struct {
    const ptx_module *module;
    const char *name;   /* of its file, for messages */
    const void *source; /* the caller's own */
    uint32_t base;      /* set by the link: what the program adds to the module's addresses */
} ptx_unit;

struct ptx_program {
    ptx_unit *units;
    size_t unit_count;
    GHashTable *units_by_module;
    GHashTable *symbols; /* the definitions that units share, by name */
    ptx_image image;
    GPtrArray *pointed_functions; /* made by ptx_pointed_functions */
    arena memory;
};

/*
 * Fails if two units define a symbol, or disagree about one. A link of one unit cannot fail. The
 * modules and the names must outlive the program, which has to be freed after an error too.
 */
bool ptx_program_link(ptx_program *self, const ptx_unit *units, size_t count, GError **error);

void ptx_program_free(ptx_program *self);

const ptx_unit *ptx_unit_of(const ptx_program *self, const ptx_module *module);
const ptx_unit *ptx_unit_at(const ptx_program *self, uint32_t address);

/* What a name stands for in the program. Each gives the declaration itself if nothing else. */
const ptx_function *ptx_function_definition(const ptx_program *self, const ptx_function *declared);
const ptx_variable *ptx_variable_definition(const ptx_program *self, const ptx_module *module,
                                            const ptx_variable *declared);

/* The address at which a call enters a function, or 0 for a kernel or a mere declaration. */
uint32_t ptx_entry_of(const ptx_program *self, const ptx_function *function);

/* Every function that the program makes a pointer to, in code or in an initial value. */
const GPtrArray *ptx_pointed_functions(const ptx_program *self);

/* Whether the driver or NVIDIA's device runtime supplies a function, so that no unit has to. */
bool ptx_is_system_call(const char *name);

/* Whether a module declares anything that another may define. */
bool ptx_has_imports(const ptx_module *module);

/* As in nvlink, an undefined symbol is an error only if a kernel needs it. */
const char *ptx_describe_undefined(const ptx_program *self, const ptx_module *user,
                                   const char *name, arena *memory);
