/*
 * An instruction set is a folder that fills in one of these tables. The public functions load their
 * inputs into units, and hand each unit to a member of its front end's table.
 */
#pragma once

#include "job/job.h"

/* Each function takes a unit of this front end, and adds what it finds to the job. */
struct frontend {
    void (*check)(job *owner, code_unit *unit);
    void (*disassemble)(job *owner, code_unit *unit);  /* the job's context is an ifl_writer */
    void (*list_kernels)(job *owner, code_unit *unit); /* by job_list_kernel */

    /* The rest may be NULL. */

    const struct asm_dialect *dialect;   /* of the templates of asm statements */
    const struct fix_repairer *repairer; /* of its assembly; see fix/rounds.h */

    void (*explain)(job *owner, code_unit *unit); /* the job is a timing_job */

    /* Tells whether it has dealt with the launch, if only by failing. */
    bool (*run)(job *owner, code_unit *unit, const ifl_launch *asked);
};

/* Ends with NULL. */
extern const frontend *const frontends[];
