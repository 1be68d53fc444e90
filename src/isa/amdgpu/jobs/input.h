/* AMD code from a code object or a Catalyst binary, or from source by way of llvm-mc. */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/program.h"
#include "isa/amdgpu/source/build.h"
#include "job/compiler.h"
#include "job/files.h"
#include "job/job.h"
#include "runtime/executable.h"

extern const frontend amd_frontend;
extern const code_reader amd_code_reader;

typedef struct amd_input {
    code_unit unit;
    image image;
    amd_program program;
    const listing *source;           /* NULL for a binary */
    trace trace;                     /* of the source */
    const struct amd_builds *builds; /* likewise, but only where waits may be judged too strong */
    uint64_t bytes;                  /* its share of the progress */
    part object;                     /* as the file gives it; zeros for source */
    bool is_whole_file;              /* and not source, or a part of a bundle */
    unsigned refused_wave_size;      /* that the source's lane masks do not assemble for, or 0 */
    source_build built;              /* which owns the source, and the object that it gave */
} amd_input;

/* A routine that has just been checked. */
struct checked_routine {
    const amd_input *module;
    const amd_routine *routine;
    checker *check;
    const ifl_summary *shared; /* the dry run's counts */
};

/* What a kernel takes of the dry runs' budget. One that seems to use no LDS takes little. */
uint64_t amd_dry_run_cost(const amd_routine *kernel);

/* The processor that the options name, or NULL. */
const amd_processor *amd_asked_processor(const job *owner);

/* Hands the job the code object that a source has been compiled to. */
bool amd_load_compiled(job *owner, code_part *object, const kernel_source *source, GError **error);

static inline bool job_selects(job *self, const amd_routine *routine)
{
    return job_selects_name(self, routine->name);
}

/* From report.c. */

/* Sorts the diagnostics, drops repeats and those that comments silence, and adds the rest to the
 * job. */
void amd_report(job *owner, const amd_input *loaded, diagnostic *diagnostics, size_t count);

/* "line 12" in source, or "kernel+0x40" in a binary; and the instruction there. */
const char *amd_locate_briefly(const amd_input *loaded, uint32_t address, arena *memory);
const char *amd_text_at(const amd_input *loaded, uint32_t address, arena *memory);

/* From check.c. */
void amd_check(job *owner, code_unit *base);

/* From print.c. The job's context is an ifl_writer. */
void amd_disassemble(job *owner, code_unit *base);

/* From describe.c. */
void amd_list_kernels(job *owner, code_unit *base);

/* From timing.c. The job is a timing_job. */
void amd_explain(job *owner, code_unit *base);

/* From run.c. Of the kernels that the options leave in; NULL with no error if there is none. */
const amd_routine *amd_choose_kernel(job *owner, const amd_program *program, GError **error);

/* From run.c. */
extern const executable_ops amd_executable_ops;

/* From run.c. Fails if no workgroup of the routine can have so much LDS beside its own. */
bool amd_check_lds(const amd_routine *routine, uint32_t dynamic_bytes, GError **error);
