/* Loaded code. To its users it never changes; inside, it keeps the kernels that it has prepared. */
#pragma once

#include "cxx/interface.h"
#include "runtime/executable.h"

/* For the job that loads the module. */
ifl_module *module_new(const char *kernel);
void module_add_unit(ifl_module *self, job *owner, code_unit *unit, const executable_ops *ops);
/* Links the units, and keeps the job's options. path is that of the only input, or NULL. */
void module_finish(ifl_module *self, job *owner, const char *path);

ifl_module *module_ref(const ifl_module *module);
void module_unref(ifl_module *self);

/* A job for reporting on the module's code, with findings of its own. */
job module_job(const ifl_module *self);

/* The file that a failure names if it concerns no one executable, or NULL. */
const char *module_path(const ifl_module *self);

/* Its executables, in the order of their files. */
const GPtrArray *module_executables(const ifl_module *self);

typedef struct {
    const executable *executable;
    const executable_entry *entry;
} module_entry;

/* name is a symbol or a C++ name. NULL means the one that the module was loaded for, or the only.
 */
bool module_find_entry(const ifl_module *module, const char *name, module_entry *found,
                       GError **error);

/* Runs the preprocessor on the first call for a source. Gives an empty one if that fails. */
const cxx_interface *module_interface(const ifl_module *module, const job *owner,
                                      const kernel_source *source);

/*
 * A device tells the module of its instances. The kernels for an image's address outlast it, since
 * the next device is likely to have the same, but go once the executable is loaded elsewhere.
 */
void module_add_instance(ifl_module *self, const executable *code,
                         const executable_instance *instance);
void module_remove_instance(ifl_module *self, const executable_instance *instance);

static inline uint64_t instance_image_address(const executable_instance *self)
{
    return self->image ? self->image->base : 0;
}

/* What one instruction adds to the members of a summary that have these names. */
typedef struct {
    uint8_t approximations, fused_sums;
    bool unwritten_partly_checked;
} insn_caveats;

/* A kernel, and what its launches have learned that later ones need not work out again. */
typedef struct {
    executable_kernel *kernel;
    GMutex lock;                /* for the rest */
    GByteArray *accepted_types; /* of the last arguments that agreed with the declaration */
    size_t uncompared_arguments;
    LIST(insn_caveats) caveats;           /* by site */
    const ifl_argument *named_parameters; /* with the names from its source, once they are needed */
    arena memory;
} cached_kernel;

/* Prepares it if no launch has yet. If it gives NULL, it has added a failure to the job. */
cached_kernel *module_kernel(const ifl_module *module, job *owner, const executable *code,
                             const kernel_variant *variant);
