/*
 * An instruction set is a folder that fills in one of these tables. The public functions load their
 * inputs into units, and hand each unit to a member of its front end's table.
 */
#pragma once

#include "job/job.h"
#include "report/kernel.h"
#include "runtime/executable.h"

/* The source of new code for a kernel of a binary. */
typedef struct {
    const ifl_input *input;
    ifl_options options; /* as the user gave them */
    ifl_report *report;  /* of the source's own check, if it came to that; the caller frees it */
} replacement;

/*
 * Makes and edits binaries. Each function gives a whole file. It gives NULL with no error if the
 * unit is not of the kind that it takes.
 */
typedef struct {
    const char *assembles; /* that kind, in words, for link */
    GBytes *(*link)(code_unit *source, GError **error);

    const char *edits; /* likewise, for the other two */
    GBytes *(*patch)(job *owner, code_unit *binary, const char *const *settings, GError **error);
    GBytes *(*assemble_into)(job *owner, code_unit *binary, replacement *source, GError **error);
} binary_writer;

/* Each function takes a unit of this front end, and adds what it finds to the job. */
struct frontend {
    const code_reader *reader;

    void (*check)(job *owner, code_unit *unit);
    void (*disassemble)(job *owner, code_unit *unit);  /* the job's context is an ifl_writer */
    void (*list_kernels)(job *owner, code_unit *unit); /* by job_list_kernel */

    /* The rest may be NULL. */

    const struct asm_dialect *dialect;   /* of the templates of asm statements */
    const struct fix_repairer *repairer; /* of its assembly; see fix/rounds.h */
    const kernel_terms *terms;           /* for the list of kernels, where they are not CUDA's */
    const binary_writer *writer;

    void (*explain)(job *owner, code_unit *unit); /* the job is a timing_job */

    const executable_ops *executable; /* if the emulator runs its code */
};

/* Ends with NULL. */
extern const frontend *const frontends[];
