/* A job is what one public function does with each kind of input, and what it has found so far. */
#pragma once

#include "base/parallel.h"
#include "base/scope.h"
#include "base/text.h"
#include "cxx/source.h"
#include "diag/diagnostic.h"
#include "diag/findings.h"
#include "ir/build.h"
#include "job/files.h"
#include "job/reader.h"

/* The C and C++ files of a job. They come together, since one may call another's macros. */
typedef struct {
    cxx_source **sources;
    findings_order *orders;
    size_t count;
    const input_file *inputs; /* by the file of an order */
} cxx_files;

typedef struct coverage coverage;
typedef struct dry_budget dry_budget;
typedef struct checked_routine checked_routine;

/* A binary may hold one kernel in several forms, and some forms take outside programs to read. */
typedef enum {
    FORM_ANY,          /* every form that can be decoded */
    FORM_SYMBOLS,      /* the names and sizes of kernels are enough, so nothing is disassembled */
    FORM_MACHINE_CODE, /* for one target, and portable code only where there is none */
    FORM_RUNNABLE,     /* only what the emulator runs */
} code_form;

/* What a job asks of the loading. Zeros suit a job that looks at all the code that it is given. */
typedef struct {
    code_form form;
    bool keeps_units;          /* its visitor may take references; see job/unit.h */
    bool keeps_literals;       /* as the file has them: only branches are relocated */
    bool text_suffices;        /* a listing may lack its encodings */
    bool in_order;             /* visit one unit at a time */
    bool is_partial;           /* it sees only some faults, so it calls no ignore comment unused */
    bool compiles_nothing;     /* it has no use for kernel source compiled to GPU code */
    bool accounts_for_kernels; /* each that it sees ends as analysed or as unchecked */
    bool links_inputs;         /* so source is compiled to code that can be linked */
    bool skips_dry_run;
    bool reads_only_binaries; /* and only those that can be read again */
} job_needs;

struct job {
    /* What the job is. Its maker sets these, and all the functions but visit may be NULL. */
    job_needs needs;
    void (*visit)(job *self, code_unit *unit); /* from several threads, unless in_order is set */
    void (*visit_cxx)(job *self, const cxx_files *files); /* takes over the sources */
    /* For a job that a front end starts on its own code, which then knows what it is given. */
    void (*visit_checked)(job *self, const checked_routine *checked);
    void (*visit_reported)(job *self, const code_unit *unit, diagnostic *shown, size_t count);
    /* Gives the text to load in place of a file of that front end's, or NULL to load the file. */
    GBytes *(*rewrite)(job *self, const frontend *language, const code_part *text);
    void (*conclude)(job *self, const char *path);
    void *context;

    /* The services that load_inputs sets up. A launch has only the options and the scope. */
    const code_reader *const *readers; /* ends with NULL */
    const part_format *const *formats; /* likewise; those of the readers' binaries */
    ifl_options options;
    const read_scope *scope; /* ask it before reading, or quoting, a file that the input names */
    thread_budget threads;
    dry_budget *dry_budget;
    GAsyncQueue *workspaces;
    GPtrArray *deferred; /* of code_unit, or NULL */

    /* What it has found so far. */
    findings *found;
    coverage *coverage;
    GMutex lock;
    ifl_progress progress;
    atomic_bool has_code, has_kernel, has_other_target;
    atomic_bool is_over;      /* set by a visitor, so that no more is selected */
    bool has_stopped_soundly; /* it has its failure for being cancelled, and its findings hold */
};

/* Takes the kernels that a job lists. */
typedef struct {
    void (*visit)(void *context, const ifl_kernel *kernel);
    void *context;
} kernel_visitor;

/* Tells whether the options leave a routine in: by its symbol, its C++ name, or that name alone. */
bool job_selects_name(job *self, const char *symbol);

/* The scheme that has a target of this name, or NULL. */
const target_scheme *job_target_scheme(const job *self, const char *name);

/* For code that was seen and not analysed. The message gives the cause and the remedy. */
void job_note_unchecked(job *self, const char *path, findings_order order, const char *message);
void job_note_unchecked_at(job *self, ifl_place place, findings_order order, const char *message);

/* Likewise, as "2 kernels (a, b) not analysed: " or "... with no dry run: " and so on, where rest
 * is what follows the bracket. The names may be mangled. */
void job_note_kernels(job *self, ifl_place place, findings_order order, const char *const *names,
                      size_t count, const char *rest);

/* For a job that ends with nothing done. It is silent if a failure already gives the cause. */
void job_fail_idle(job *self, const char *path, const char *message);

/* Gives the report, which has one failure and no more if the call was stopped. */
ifl_report *job_finish(job *self);

void job_advance(job *self, uint64_t bytes, uint64_t kernels);

/* Graphs are built in workspaces, which a job keeps so that their memory is used again. */
ir_workspace *job_take_workspace(job *self);
void job_return_workspace(job *self, ir_workspace *workspace);
void job_free_workspaces(job *self);

/* The job's context is a kernel_visitor. */
void job_list_kernel(job *self, const ifl_kernel *kernel);
