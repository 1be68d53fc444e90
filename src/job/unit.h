/*
 * What a front end loads: a code object, a module, or one function of a listing. Each front end has
 * a struct of its own that starts with a code_unit.
 *
 * A job's visitor borrows the unit. A job that sets needs.keeps_units may take a reference, and the
 * unit then outlives the job, its options and its inputs. Running a unit and reporting on it do not
 * change it, so threads may share it for that.
 */
#pragma once

#include "base/text.h"
#include "diag/findings.h"

typedef struct job job;
typedef struct frontend frontend;
typedef struct code_unit code_unit;

/* Is told of each kernel that the compiler made, and of the line that declares it, if known. */
typedef struct {
    void (*hear)(void *context, const char *symbol, const char *file, uint32_t line);
    void *context;
} kernel_listener;

/* A file of CUDA, HIP or OpenCL. */
typedef struct {
    const char *path, *text;
    bool is_on_disk;
    const kernel_listener *listener; /* or NULL */
    const char *target;              /* in place of the options', or NULL */
} kernel_source;

/* What all the units of one front end have in common. */
typedef struct {
    const frontend *frontend;
    size_t size;                    /* of the struct that starts with the code_unit */
    void (*clear)(code_unit *self); /* frees what is not in the unit's memory; may be NULL */
    /* How much of a job's budget its dry runs take; see job/dry_budget.h. May be NULL. */
    uint64_t (*dry_run_cost)(const code_unit *self);
    /* Takes over the units of one file that code_unit_defer was given, in order. May be NULL. */
    void (*visit_together)(job *owner, code_unit **units, size_t count);
} code_unit_type;

struct code_unit {
    const frontend *frontend;
    const char *path;     /* of the file that the user knows */
    findings_order order; /* in the job that loaded it */
    /* The source that it was compiled from, with no listener and no target; or NULL. */
    const kernel_source *compiled_from;
    arena memory;

    /* These are unit.c's own. */
    const code_unit_type *type;
    gatomicrefcount references;
    void *held_bytes;
};

/* Gives the front end's struct, zeroed after its head. compiled_from may be NULL. */
void *code_unit_new(const code_unit_type *type, const char *path, findings_order order,
                    const kernel_source *compiled_from);

code_unit *code_unit_ref(code_unit *self);
void code_unit_unref(code_unit *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(code_unit, code_unit_unref)

/*
 * For a unit that holds its own bytes, and may refer to others of its file. The job keeps it until
 * all files are loaded, and code_units_visit_deferred then hands it to its type's visit_together.
 */
void code_unit_defer(code_unit *self, job *owner);
void code_units_visit_deferred(job *owner);

/*
 * Gives bytes that the unit may point into, once for each unit. If the job keeps units they are a
 * copy, so that a unit neither pins a whole library nor changes when its file is built again.
 * Otherwise they are the caller's own. Gives NULL if memory runs out.
 */
const uint8_t *code_unit_hold(code_unit *self, const job *owner, const uint8_t *bytes, size_t size,
                              GError **error);

/* The lines of a file that has several units in it. Each of them takes a reference. */
typedef struct {
    text_file *file;
    arena memory;
} shared_text;

/* Fails as text_split does. */
shared_text *shared_text_new(const char *path, const char *bytes, size_t size, GError **error);

/* These two take NULL too. */
shared_text *shared_text_ref(shared_text *self);
void shared_text_unref(shared_text *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shared_text, shared_text_unref)
