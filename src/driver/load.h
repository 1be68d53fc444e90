/* Reads each input down to its code objects, assembling what is source, and hands them to a job. */
#pragma once

#include "amdgpu/program.h"
#include "amdgpu/source/trace.h"
#include "base/findings.h"
#include "base/parallel.h"
#include "check/check.h"
#include "container/bundle.h"
#include "container/cubin.h"
#include "cxx/source.h"

typedef struct {
    const char *path;
    findings_order order;
    image image;
    amd_program program;
    const listing *source; /* NULL for a binary */
    trace trace;           /* of the source */
    uint64_t bytes;        /* its share of the progress */
    part object;           /* as the file or the assembler gives it */
    bool is_whole_file;    /* and not source, or a part of a bundle */
} module;

/* The C and C++ files of a job. They come together, since one may call another's macros. */
typedef struct {
    cxx_source **sources;
    findings_order *orders;
    size_t count;
    uint32_t isas; /* of AMD, that the target allows */
} cxx_files;

/* A routine that has just been checked. */
typedef struct {
    const module *module;
    const amd_routine *routine;
    checker *check;
    const ifl_summary *shared; /* the dry run's counts */
} checked_routine;

typedef struct job job;
typedef struct ptx_input ptx_input;
typedef struct sass_input sass_input;
typedef struct tesla_input tesla_input;

struct job {
    ifl_options options;
    image_relocation relocation;
    bool in_order;   /* visit one module at a time */
    bool is_partial; /* it sees only some of the faults, so it cannot call an ignore comment unused
                      */
    bool leaves_cuda_alone; /* though it reads C++, and has no use for its kernels */
    void (*visit)(job *self, module *loaded);
    void (*visit_ptx)(job *self, ptx_input *input);
    void (*visit_sass)(job *self, sass_input *input); /* for each function; may be NULL */
    void (*visit_cubin)(job *self, const char *path,
                        const cubin *loaded); /* in place of that, with no disassembly */
    bool wants_sass;                          /* of one target, and PTX only where there is none */
    void (*visit_cxx)(job *self, const cxx_files *files); /* takes over the sources; may be NULL */
    void (*visit_checked)(job *self, const checked_routine *checked); /* may be NULL */
    void (*visit_assembled)(job *self, const module *loaded);         /* may be NULL */
    void (*visit_tesla)(job *self, const tesla_input *input);         /* may be NULL */
    bool skips_dry_run;
    /* Gives the text to load in place of a file of assembly; may be NULL. */
    GBytes *(*rewrite)(job *self, const char *path, uint32_t file, GBytes *text, bool is_ptx);
    void (*conclude)(job *self, const char *path); /* may be NULL */
    void *context;

    /* Set by job_run. */
    findings *found;
    thread_budget threads;
    GMutex lock;
    ifl_progress progress;
    atomic_bool has_code, has_kernel, has_other_target, has_unread_sass;
    atomic_bool is_over; /* set by a visitor, so that no more is selected */
};

/* options may be NULL. */
ifl_report *job_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options);

/* Tells whether the options leave a routine in: by its symbol, its C++ name, or that name alone. */
bool job_selects_name(job *self, const char *symbol);

static inline bool job_selects(job *self, const amd_routine *routine)
{
    return job_selects_name(self, routine->name);
}

void job_note_unchecked(job *self, const char *path, findings_order order, const char *message);

void job_advance(job *self, uint64_t bytes, uint64_t kernels);
