/*
 * What the runtime needs of a front end. An executable is code that is linked and has one set of
 * variables; an instance is those variables on one device; and a kernel is one of its entries,
 * prepared for launches. Executables and kernels do not change once they are made.
 */
#pragma once

#include "emu/state.h"
#include "job/job.h"
#include "runtime/signature.h"

typedef struct executable_ops executable_ops;
typedef struct kernel_launch kernel_launch;

typedef enum {
    ENTRY_KERNEL,
    ENTRY_FRAGMENT, /* runs if there is no kernel, or if it is named */
    ENTRY_FUNCTION, /* runs only if it is named */
} entry_kind;

typedef struct {
    const char *symbol;
    entry_kind kind;
    const void *code; /* the front end's */
} executable_entry;

/* A front end's own struct may start with each of the next two. */

typedef struct {
    const executable_ops *ops;
    code_unit *unit; /* the first, whose file a failure names; the runtime drops this reference */
    LIST(executable_entry) entries;
    arena memory;
} executable;

/* What a translation depends on, besides the code. */
typedef struct {
    const executable_entry *entry;
    uint64_t image_address;
    uint32_t cluster[3]; /* that the launch asks for, or zeros */
    bool shows_registers, reports_instructions, on_gpu;
} kernel_variant;

typedef struct {
    const executable *executable;
    kernel_variant variant;
    run_program *program; /* the runtime drops this reference */
    run_signature signature;
    const kernel_source *source; /* that it was compiled from, or NULL */
    uint32_t usual_block[3];     /* to take if the launch gives none, or zeros */
    diagnostic_list notes;       /* on its text, which each launch reports; also its memory */
} executable_kernel;

/* A variable that the host can name. */
typedef struct {
    const char *symbol;
    uint64_t address, size;
    uint8_t *bytes;              /* the host's view of it */
    const char *type;            /* of it or of its elements, if the code says; or NULL */
    const kernel_source *source; /* that it was compiled from, or NULL */
    bool is_exported;            /* so it hides a static one of the same symbol */
} executable_variable;

typedef struct {
    run_address_space *space;
    LIST(executable_variable) variables;
    LIST(run_region *) regions; /* which go when the module is unloaded */
    const run_region *image;    /* or NULL */
    GHashTable *symbols,
        *cxx_names; /* of the variables; variables.c makes each when it is needed */
    arena memory;
} executable_instance;

/* Adds zeroed memory that lasts as long as the instance. */
run_region *instance_allocate(executable_instance *self, run_region pattern, bool is_image,
                              GError **error);

typedef struct {
    uint64_t address, size;
} device_range;

/* The kernel's parameters as its source declares them. */
typedef struct {
    const char *symbol;   /* such as "k(float*, int)", or a mangled one with those types; or NULL */
    size_t unknown_count; /* of the typed arguments whose declared type it does not give */
} kernel_declaration;

struct executable_ops {
    /* May be NULL. link gets all such units at once, and any other on its own. */
    bool (*is_linkable)(const code_unit *unit);
    /* Adds executables, each made with g_malloc; or a failure to the job. */
    void (*link)(job *owner, code_unit *const *units, size_t count, GPtrArray *executables);
    void (*clear)(executable *self); /* may be NULL */

    /* Gives the variables their memory and their initial values, and lists them. */
    bool (*instantiate)(const executable *self, executable_instance *instance, GError **error);

    /* Gives a kernel made with g_malloc. If it gives NULL, it has added a failure to the job. */
    executable_kernel *(*prepare)(job *owner, const executable *self,
                                  const kernel_variant *variant);
    void (*clear_kernel)(executable_kernel *kernel); /* may be NULL */
    /* May be NULL. It can be slow, so the runtime asks only when the arguments' types change. */
    kernel_declaration (*declare)(const job *owner, const executable_kernel *kernel,
                                  const ifl_launch *asked, arena *memory);

    /* The launch has its shape. Places the arguments, and refuses what a GPU's driver would. */
    bool (*dispatch)(kernel_launch *launch, GError **error);
    /* After dispatch, in place of the emulator. NULL if dispatch refuses ifl_launch.on_gpu. */
    bool (*run_on_gpu)(kernel_launch *launch, GError **error);

    /* For messages: the place of an instruction, such as "line 12", and its text. */
    const char *(*locate)(const executable_kernel *kernel, uint32_t address, arena *memory);
    const char *(*spell)(const executable_kernel *kernel, uint32_t address, arena *memory);
    void (*report)(job *owner, const executable_kernel *kernel, diagnostic *diagnostics,
                   size_t count);
    /* May be NULL. Adds what a run cannot vouch for in an instruction that it has reached. */
    void (*count_caveats)(const executable_kernel *kernel, const ir_insn *insn,
                          ifl_summary *caveats);
};

/* Of the kernels that the options leave in. Gives NULL with no error if there is none. */
const char *choose_kernel(const char *wanted, const GPtrArray *symbols, GError **error);
