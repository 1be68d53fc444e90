/* A job is what one public function does with each kind of input, and what it has found so far. */
#pragma once

#include "base/parallel.h"
#include "base/scope.h"
#include "base/text.h"
#include "container/cubin.h"
#include "container/image.h"
#include "cxx/source.h"
#include "diag/findings.h"
#include "job/files.h"

/* The C and C++ files of a job. They come together, since one may call another's macros. */
typedef struct {
    cxx_source **sources;
    findings_order *orders;
    size_t count;
    uint32_t isas;            /* of AMD, that the target allows */
    const input_file *inputs; /* by the file of an order */
} cxx_files;

typedef struct job job;
typedef struct coverage coverage;
typedef struct amd_input amd_input;
typedef struct ptx_input ptx_input;
typedef struct sass_input sass_input;
typedef struct tesla_input tesla_input;
typedef struct dry_allowance dry_allowance;
typedef struct checked_routine checked_routine;

struct job {
    ifl_options options;
    image_relocation relocation;
    bool in_order;             /* visit one input at a time */
    bool is_partial;           /* it sees only some faults, so it calls no ignore comment unused */
    bool leaves_cuda_alone;    /* though it reads no C++, it has no use for CUDA compiled to PTX */
    bool accounts_for_kernels; /* each that it sees ends as analysed or as unchecked */
    bool wants_sass;           /* of one target, and PTX only where there is none */
    bool text_suffices;        /* of SASS, with no encodings */
    bool skips_dry_run;
    bool reads_only_binaries; /* and only those that can be read again */
    void (*visit_amd)(job *self, amd_input *input);
    void (*visit_ptx)(job *self, ptx_input *input);

    /* These may be NULL. */
    void (*visit_sass)(job *self, sass_input *input); /* for each function */
    /* In place of that, with no disassembly. */
    void (*visit_cubin)(job *self, const char *path, const cubin *loaded);
    void (*visit_tesla)(job *self, const tesla_input *input);
    void (*visit_cxx)(job *self, const cxx_files *files); /* takes over the sources */
    void (*visit_checked)(job *self, const checked_routine *checked);
    void (*visit_assembled)(job *self, const amd_input *input);
    /* Gives the text to load in place of a file of assembly. */
    GBytes *(*rewrite)(job *self, const char *path, uint32_t file, GBytes *text, bool is_ptx);
    void (*conclude)(job *self, const char *path);
    void *context;

    /* Set by job_run. */
    findings *found;
    coverage *coverage;
    const read_scope *scope; /* ask it before reading, or quoting, a file that the input names */
    dry_allowance *allowance;
    thread_budget threads;
    GMutex lock;
    ifl_progress progress;
    atomic_bool has_code, has_kernel, has_other_target;
    atomic_bool is_over; /* set by a visitor, so that no more is selected */
};

/* Takes the kernels that a job lists. */
typedef struct {
    void (*visit)(void *context, const ifl_kernel *kernel);
    void *context;
} kernel_visitor;

/* Tells whether the options leave a routine in: by its symbol, its C++ name, or that name alone. */
bool job_selects_name(job *self, const char *symbol);

/* The target of the options if it is NVIDIA's, such as "sm_90a"; or NULL. */
const char *job_nvidia_target(const ifl_options *options);

/* For code that was seen and not analysed. The message gives the cause and the remedy. */
void job_note_unchecked(job *self, const char *path, findings_order order, const char *message);
void job_note_unchecked_at(job *self, ifl_place place, findings_order order, const char *message);

/* Likewise, as "2 kernels (a, b) not analysed: " or "... with no dry run: " and so on, where rest
 * is what follows the bracket. The names may be mangled. */
void job_note_kernels(job *self, ifl_place place, findings_order order, const char *const *names,
                      size_t count, const char *rest);

/* For a job that ends with nothing done. It is silent if a failure already gives the cause. */
void job_fail_idle(job *self, const char *path, const char *message);

void job_advance(job *self, uint64_t bytes, uint64_t kernels);

/* The job's context is a kernel_visitor. */
void job_list_kernel(job *self, const ifl_kernel *kernel);
