/*
 * inflight: checks, runs and reads GPU assembly with no GPU.
 *
 * The library never prints or exits. Every job returns a report, which owns all that it points to.
 * Structures may gain members at the end, so zero those that you fill in.
 */
#ifndef INFLIGHT_INFLIGHT_H
#define INFLIGHT_INFLIGHT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *ifl_version(void);

typedef enum ifl_status {
    IFL_STATUS_OK,
    IFL_STATUS_INVALID,     /* an input that cannot be read, or a wrong argument or address */
    IFL_STATUS_NOT_FOUND,   /* no kernel or variable has the name */
    IFL_STATUS_UNSUPPORTED, /* a run came to something that the emulator cannot do */
    IFL_STATUS_NO_MEMORY,
    IFL_STATUS_CANCELLED,
} ifl_status;

const char *ifl_status_text(ifl_status status);

/*
 * Stops the jobs and launches that were given it, with a failure of IFL_STATUS_CANCELLED. Any
 * thread, or a signal handler, may call ifl_cancel. It stays cancelled, and must outlive that work.
 */
typedef struct ifl_cancellation ifl_cancellation;

ifl_cancellation *ifl_cancellation_new(void);
void ifl_cancel(ifl_cancellation *cancellation);
void ifl_cancellation_free(ifl_cancellation *cancellation);

/* Inputs and options */

typedef struct ifl_input {
    const char *path; /* a file, a folder, or "-" for standard input; with data, only a name */
    const void *data; /* NULL to read the path */
    size_t size;
} ifl_input;

typedef struct ifl_progress {
    uint64_t bytes_done, bytes_total;
    uint64_t kernels;
} ifl_progress;

typedef enum ifl_memory { IFL_MEMORY_L2, IFL_MEMORY_L1, IFL_MEMORY_DRAM } ifl_memory;

/* For ifl_explain. Zeros give the defaults. */
typedef struct ifl_timing {
    const char *gpu; /* the name or the path of a timing table */
    unsigned warps;
    ifl_memory memory;           /* where loads find their data */
    unsigned trips;              /* of loops whose count is not known */
    const char *const *branches; /* such as "0x1a0=yes"; ends with NULL */
    bool is_required;            /* even at an asm statement, which is otherwise explained alone */
} ifl_timing;

typedef struct ifl_options {
    const char *target;              /* "gfx90a" or "gfx90a:xnack+", for files that name none */
    unsigned wave_size;              /* 32 or 64, for code that does not say */
    const char *kernel;              /* only this kernel or function, mangled or not */
    const char *const *include_dirs; /* ends with NULL */
    const char *const *defines;      /* "NAME" or "NAME=VALUE"; ends with NULL */
    bool pedantic;
    unsigned threads; /* 0 for one on each processor */
    /* Called from any of the job's threads, one at a time. */
    void (*progress)(void *context, const ifl_progress *progress);
    void *progress_context;
    /* For the dry run, which finds shared-memory faults with no input data. */
    bool deep;         /* also for every kernel of a binary */
    uint32_t block[3]; /* the threads of a workgroup, or zeros if not known */
    bool has_shared_bytes;
    uint32_t shared_bytes; /* the dynamic shared memory of the launch */
    uint32_t cluster[3];   /* the blocks of a cluster, for PTX that does not say; or zeros */
    ifl_timing timing;
    bool annotates;        /* ifl_disassemble adds plain words */
    bool tightens, hoists; /* ifl_fix also weakens waits, and moves loads up */
    /* Asked of each file and folder before it is read. May name a file's target; false skips it. */
    bool (*admit)(void *context, const char *path, const char **target);
    void *admit_context;
    bool no_dry_run;      /* asks for the static checks alone */
    bool allow_unchecked; /* a named file whose GPU code cannot be analysed is then no failure */
    const char *const *compiler_flags; /* for the compiler of kernel source; ends with NULL */
    /*
     * From a project file, which is trusted no more than the code that it comes with: these folders
     * are searched after include_dirs, but what they hold outside the project is not read.
     */
    const char *project_folder;
    const char *const *project_include_dirs; /* ends with NULL */
    bool target_is_default; /* AMD source may then name another target without an error */
    const void *scope;      /* the library's own, for the jobs that a job starts; leave it NULL */
    /*
     * Is told of each file that the job takes as code or that code leads it to, such as an include,
     * so that a caller can keep its outputs off them. Several threads may call it at once.
     */
    void (*note_input)(void *context, const char *path);
    void *note_input_context;
    const ifl_cancellation *cancellation; /* or NULL */
    /* If not NULL, ifl_fix repairs what this launch of one PTX file shows. Its data is not changed.
     */
    const struct ifl_launch *launch;
} ifl_options;

/* Tells whether a job with these inputs would follow an include or a link to the path. */
bool ifl_is_in_project(const char *path, const ifl_input *inputs, size_t count,
                       const ifl_options *options);

/* Findings */

typedef enum ifl_severity { IFL_NOTE, IFL_WARNING, IFL_ERROR } ifl_severity;

/* A place in source has a line; a place in a binary has a symbol. */
typedef struct ifl_place {
    const char *file;
    uint32_t line;
    uint32_t column, length; /* the part of text that is meant, in bytes from 1 */
    const char *text;        /* the source line or the disassembled instruction, or NULL */
    const char *symbol, *demangled, *target;
    uint64_t offset;         /* from the symbol */
    const char *instruction; /* disassembled, where text gives it as data such as .long; or NULL */
} ifl_place;

typedef struct ifl_note {
    ifl_place place;
    const char *message;
    const char *label; /* a few words for the excerpt, or NULL */
} ifl_note;

typedef struct ifl_finding {
    const char *rule; /* "family/rule" */
    ifl_severity severity;
    const char *message;
    ifl_place place;
    const char *label;
    const ifl_note *notes;
    size_t note_count;
    const char *fix;      /* what to do, or NULL */
    const char *fix_code; /* the lines to write, or NULL */
    const char *cause;    /* "family/rule/cause", or the rule's name if it has only one cause */
    const char *kernel;   /* the symbol of the kernel or function that has it, or NULL */
    /* Tells kernels of one name apart, such as those of two targets; 0 with no kernel. */
    uint64_t kernel_id;
    /* In instructions, from the one that starts the fault: 1 for the next. 0 if there is none. */
    uint32_t distance;
    /* A finding of another cause at the same place, which the repair of this one mends too; or
     * NULL. It is not listed or counted unless ifl_report_revise puts it in this one's place. */
    const struct ifl_finding *lesser;
} ifl_finding;

/* A file, or a part of one, that could not be read. */
typedef struct ifl_failure {
    const char *file; /* NULL if it is the job as a whole that failed */
    const char *message;
    ifl_status status;
} ifl_failure;

typedef struct ifl_summary {
    uint64_t files, kernels, functions, instructions;
    uint64_t errors, warnings, notes;
    uint64_t unchecked;  /* places that could not be decoded or followed */
    uint64_t failed;     /* files and code objects that could not be read or assembled */
    uint64_t statements; /* asm statements for GPUs in C and C++, checked or not */
    /* Volatile ones that touch memory and lack "memory", if pedantic is off and hides them. */
    uint64_t without_memory;
    /* Instructions that access shared memory in the kernels of the dry run, and those it judged. */
    uint64_t shared_accesses, shared_resolved;
    uint64_t workgroups, executed; /* of a run; an instruction counts once for each wave */
    uint64_t dropped; /* findings and unchecked places that ifl_report_revise took out */
    /* Kernels with a dry run; those whose workgroup size it guessed, or whose pointers it lacked.
     */
    uint64_t dry_runs, guessed_sizes, without_pointers;
    uint64_t single_waves; /* kernels of a guessed size that seem to be written for one wave */
    /* Shared accesses that it never reached, and that it judged only in a loop's first trips. */
    uint64_t shared_unreached, shared_resolved_early;
    uint64_t global_judged_early; /* kernels in which that goes for some global accesses */
    uint64_t shared_fragments;    /* which use shared memory, and whose races were not looked for */
    uint64_t sass_functions;      /* kernels included; their stall counts are not checked */
    /* Instructions that a run reached, for which a GPU may give other last bits. */
    uint64_t approximations, fused_sums;
    uint64_t tensor_copies; /* which a dry run cannot judge, since it does not know their maps */
    /* asm statements with an operand whose width or address space the source does not show. */
    uint64_t untyped_statements;
    /* AMD asm statements that name registers by number, which are not followed between them. */
    uint64_t numbered_statements;
    /* Functions with a PTX carry chain that was only partly followed. */
    uint64_t unfollowed_carries;
    uint64_t other_targets; /* files in folders, read for their own target and not the options' */
    /* Typed arguments of a run of source, for parameters whose declared type was not learned. */
    uint64_t uncompared_arguments;
    /* Kernels in which an access may run from one array into the next, and not be reported. */
    uint64_t arrays_partly_checked;
    /* Functions in which the use of a register that nothing wrote may go unreported. */
    uint64_t unwritten_partly_checked;
    /* PTX kernels that write global memory, in which ifl_check finds only some races. */
    uint64_t global_partly_checked;
    /* Kernels that read flags or take locks, which were followed for only some of their values. */
    uint64_t flags_partly_checked;
    /*
     * PTX kernels in which a dry run left phases, rounds of barriers or member masks unjudged, or
     * in which a run judged the phases of mbarriers by whole warps.
     */
    uint64_t barriers_partly_checked;
} ifl_summary;

typedef enum ifl_edit_kind { IFL_INSERTED, IFL_REMOVED, IFL_REPLACED, IFL_MOVED } ifl_edit_kind;

/* One line that ifl_fix has changed. */
typedef struct ifl_edit {
    ifl_edit_kind kind;
    const char *file;
    uint32_t line;              /* in the text as it was; an insertion goes before this one */
    uint32_t new_line;          /* in the repaired text; a removal was before this one */
    const char *before, *after; /* without blanks round them; NULL for the side that lacks it */
} ifl_edit;

/* Something that ifl_fix has left as it is, and why. */
typedef struct ifl_refusal {
    ifl_place place;  /* in the repaired text; with no line or symbol, it is the whole file */
    const char *rule; /* of the finding that stays; or NULL, and then message stands alone */
    const char *message;
} ifl_refusal;

/* Each list has the same order at any thread count. */
typedef struct ifl_report {
    const ifl_finding *findings;
    size_t finding_count;
    const ifl_finding *unchecked;
    size_t unchecked_count;
    const ifl_failure *failures;
    size_t failure_count;
    ifl_summary summary;
    /* NULL but in a report of ifl_fix. Refusals start with one for each finding, in order. */
    const ifl_edit *edits;
    size_t edit_count;
    const ifl_refusal *refusals;
    size_t refusal_count;
} ifl_report;

void ifl_report_free(ifl_report *report);

/* Frees two reports that have no edits, and gives one with what both had. */
ifl_report *ifl_report_join(ifl_report *first, ifl_report *second);

/*
 * Asks keep of each finding, lesser finding and unchecked place in order, and counts again. keep
 * may set the severity. Of a finding and its lesser ones, the gravest that is kept is listed.
 */
void ifl_report_revise(ifl_report *report,
                       bool (*keep)(void *context, const ifl_finding *finding,
                                    ifl_severity *severity),
                       void *context);

/* Output */

typedef struct ifl_writer {
    void (*write)(void *context, const char *text, size_t size);
    void *context;
} ifl_writer;

/*
 * Writes the findings and the unchecked places with excerpts: the most dangerous instance of each
 * cause in each kernel, and after many a table by cause. The second function writes every instance.
 */
void ifl_write_findings(const ifl_report *report, bool color, ifl_writer writer);
void ifl_write_all_findings(const ifl_report *report, bool color, ifl_writer writer);
void ifl_write_failures(const ifl_report *report, ifl_writer writer);
void ifl_write_summary(const ifl_report *report, ifl_writer writer);
void ifl_write_caveats(const ifl_report *report, ifl_writer writer); /* of a run */
void ifl_write_repairs(const ifl_report *report, ifl_writer writer); /* its edits and refusals */
void ifl_write_json(const ifl_report *report, ifl_writer writer);

/* Jobs. options may be NULL. */

ifl_report *ifl_check(const ifl_input *inputs, size_t count, const ifl_options *options);

typedef enum ifl_value_kind {
    IFL_SCALAR, /* size bytes at data */
    /*
     * The kernel gets a pointer to data, and changes it in place. With members and no data, it gets
     * a pointer to them, laid out as a struct, and changes the scalars among them in place. Buffers
     * that overlap, or that have the same array of members, are the same memory to the kernel.
     */
    IFL_BUFFER,
    IFL_STRUCT, /* members, laid out as a C compiler would */
    IFL_SHARED, /* the kernel gets a pointer to size bytes of shared memory */
    /* data is an ifl_tensor_map, and the one member its buffer. A pointer gets a pointer to it. */
    IFL_TENSOR_MAP,
    /* Only for a variable. It is not set, and data gets its first size bytes after the launch. */
    IFL_READBACK,
} ifl_value_kind;

/* Numbered as in PTX's tensormap.replace. */
typedef enum ifl_element {
    IFL_U8,
    IFL_U16,
    IFL_U32,
    IFL_I32,
    IFL_U64,
    IFL_I64,
    IFL_F16,
    IFL_F32,
    IFL_F32_FTZ,
    IFL_F64,
    IFL_BF16,
    IFL_TF32,
    IFL_TF32_FTZ,
} ifl_element;

/* What cuTensorMapEncodeTiled takes. The innermost dimension comes first. */
typedef struct ifl_tensor_map {
    ifl_element element;
    uint32_t rank;
    uint32_t sizes[5], box[5];
    uint32_t steps[5];   /* between the elements that are copied; 0 counts as 1 */
    uint64_t strides[4]; /* in bytes, from the second dimension on; 0 for no padding */
    uint32_t swizzle;    /* in bytes, or 0 */
    bool fills_with_nan; /* and not with zeros, outside the tensor */
} ifl_tensor_map;

/* What a scalar or a buffer holds. Raw bytes are not compared with the kernel's declared types. */
typedef enum ifl_type {
    IFL_TYPE_RAW,
    IFL_TYPE_BOOL,
    IFL_TYPE_I8,
    IFL_TYPE_U8,
    IFL_TYPE_I16,
    IFL_TYPE_U16,
    IFL_TYPE_I32,
    IFL_TYPE_U32,
    IFL_TYPE_I64,
    IFL_TYPE_U64,
    IFL_TYPE_F16,
    IFL_TYPE_BF16,
    IFL_TYPE_F32,
    IFL_TYPE_F64,
} ifl_type;

typedef struct ifl_value {
    ifl_value_kind kind;
    void *data;
    size_t size;
    const struct ifl_value *members;
    size_t member_count;
    ifl_type type; /* ifl_run refuses one that contradicts the parameter */
    /* Of a buffer: the kernel's pointer lies so many bytes from its start. */
    int64_t offset;
    /* Of a buffer with no data: where it lies in the memory of the device that the launch is on. */
    uint64_t address;
    /*
     * Of an argument: its parameter's name or number. Arguments with none take the parameters that
     * are left, in order. Of a variable: its symbol or its C++ name.
     */
    const char *name;
} ifl_value;

/* Registers are named as in "v0,v[2:3]:f32,exec"; docs/run.md gives the syntax. */
typedef struct ifl_launch {
    uint32_t grid[3],
        block[3]; /* 0 counts as 1. All zeros in block mean the size that the kernel requires. */
    uint32_t shared_bytes;
    const ifl_value *arguments; /* the explicit ones */
    size_t argument_count;
    bool no_checks;
    uint64_t max_steps;          /* of one workgroup; 0 for the default */
    const char *const *settings; /* such as "s4=7", for each wave's start; ends with NULL */
    /* The registers to write after each instruction of one wave, and at its end; or NULL. */
    const char *trace, *show;
    uint32_t watched_group, watched_wave;
    ifl_writer writer; /* also takes what the kernel prints */
    bool on_gpu;       /* runs PTX through the CUDA driver, with no checks */
    /* What a pointer takes among the arguments of a Tesla kernel: 4 or 8, or 0 for 8. */
    unsigned pointer_bytes;
    uint32_t cluster[3];   /* the blocks of a cluster, for a kernel that does not say; or zeros */
    bool is_cooperative;   /* all blocks are resident at once, and may use a grid barrier */
    bool has_shared_bytes; /* so a shared_bytes of 0 gives a fragment none, and not all */
    const ifl_cancellation *cancellation; /* or NULL */
    /*
     * Named values for __device__ and __constant__ variables, which are set before the launch. A
     * scalar, which may hold an array, gives the variable's first bytes, and the kernel changes it
     * in place. A buffer gives a pointer, which is valid for this launch alone.
     */
    const ifl_value *symbols;
    size_t symbol_count;
} ifl_launch;

/*
 * Loads a module, and launches its kernel or fragment once on a new device. summary.workgroups is 0
 * if it did not start. Where the launch gives no cluster or cancellation, it takes the options'.
 */
ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch);

/* Modules, devices and streams, for several launches. The functions that free one take NULL too. */

/*
 * Code that can be launched. It never changes, so threads and devices may share it. A function is
 * parsed and translated when a launch first needs it.
 */
typedef struct ifl_module ifl_module;

/*
 * Loads the inputs, and links those that refer to each other. Sets *module to NULL if none could
 * be loaded. The inputs and options may go after the call, but note_input is used by launches too.
 * With options->kernel, code that this kernel cannot need is left out.
 */
ifl_report *ifl_module_load(const ifl_input *inputs, size_t count, const ifl_options *options,
                            ifl_module **module);

/* A device that has the module's variables keeps the code until it unloads them. */
void ifl_module_free(ifl_module *module);

/*
 * An emulated GPU, with one space of 64-bit addresses. Threads may share it, and their calls take
 * turns; so a launch's writer must not call back into its device.
 */
typedef struct ifl_device ifl_device;

/* threads is how many run a launch's workgroups: 0 for one on each processor. */
ifl_device *ifl_device_new(unsigned threads);

/* Releases all its memory. Its streams must not be used again, but still have to be freed. */
void ifl_device_free(ifl_device *device);

/* The memory is zeroed. name is what findings call it, and may be NULL. */
ifl_status ifl_device_allocate(ifl_device *device, uint64_t size, const char *name,
                               uint64_t *address);

/* Gives the caller's memory an address on the device. It must last until it is released. */
ifl_status ifl_device_map(ifl_device *device, void *data, size_t size, const char *name,
                          uint64_t *address);

/* Takes an address that one of the two functions above has given. */
ifl_status ifl_device_release(ifl_device *device, uint64_t address);

/*
 * Finds a __device__ or __constant__ variable by its symbol or its C++ name. A module's variables
 * get their initial values when a device first needs them, and then last between launches. A name
 * that fits several variables gives IFL_STATUS_INVALID.
 */
ifl_status ifl_device_find_symbol(ifl_device *device, const ifl_module *module, const char *name,
                                  uint64_t *address, uint64_t *size);

/* Releases the module's variables. A later launch starts from their initial values. */
void ifl_device_unload(ifl_device *device, const ifl_module *module);

/*
 * A sequence of launches and copies on a device. Each is over when its call returns, and comes
 * after all earlier ones, of any stream: races between streams are not looked for.
 */
typedef struct ifl_stream ifl_stream;

ifl_stream *ifl_stream_new(ifl_device *device);
void ifl_stream_free(ifl_stream *stream);

/* kernel is a symbol or a C++ name; or NULL for the options' kernel, or the module's only one. */
ifl_report *ifl_stream_launch(ifl_stream *stream, const ifl_module *module, const char *kernel,
                              const ifl_launch *launch);

/* Where a name is looked for. With IFL_ALL_NAMES, a parameter hides a variable. */
typedef enum ifl_names { IFL_PARAMETERS, IFL_VARIABLES, IFL_ALL_NAMES } ifl_names;

typedef struct ifl_referent {
    const ifl_value *argument; /* of the launch, for a parameter; NULL for a variable */
    uint64_t address, size;    /* of a variable */
    ifl_type type;             /* of a variable's numbers, where its declaration tells */
} ifl_referent;

/*
 * Tells what a name, or a parameter's number, would stand for in a launch, which it does not start.
 * Of the arguments it reads only the names. A failure lists the names that there are.
 */
ifl_report *ifl_stream_look_up(ifl_stream *stream, const ifl_module *module, const char *kernel,
                               const ifl_launch *launch, ifl_names among, const char *name,
                               ifl_referent *found);

/* The bytes on the device must lie within one allocation, or one variable. */
ifl_status ifl_stream_write(ifl_stream *stream, uint64_t address, const void *data, size_t size);
ifl_status ifl_stream_read(ifl_stream *stream, uint64_t address, void *data, size_t size);

/* A source file before and after its repairs. */
typedef struct ifl_change {
    const char *path;
    const char *before, *after;
    size_t before_size, after_size;
    size_t repairs; /* how many edits it makes; 0 if the texts are the same */
    size_t hoisted; /* loads */
    double cycles_before,
        cycles_after; /* predicted for one wave, if loads were to be hoisted; or 0 */
    size_t tunings;   /* those of the repairs that only gain speed; the others put findings right */
} ifl_change;

/*
 * Repairs what ifl_check would report, and writes no file. Calls visit for each source that can be
 * repaired, changed or not, in order. The report is that of the repaired sources.
 */
ifl_report *ifl_fix(const ifl_input *inputs, size_t count, const ifl_options *options,
                    void (*visit)(void *context, const ifl_change *change), void *context);

/* Writes a unified diff, or nothing if there is no change. */
void ifl_write_diff(const ifl_change *change, ifl_writer writer);

/* Writes SARIF 2.1.0. The changes, if any, are ifl_fix's for the same files and become fixes. */
void ifl_write_sarif(const ifl_report *report, const ifl_change *changes, size_t change_count,
                     ifl_writer writer);

typedef enum ifl_format { IFL_TEXT, IFL_JSON, IFL_HTML } ifl_format;

/*
 * Explains when the instructions of kernels issue, and what the asm statements of C or C++ source
 * allow. With a line that is not 0, explains the statement or the loop there.
 */
ifl_report *ifl_explain(const ifl_input *input, uint32_t line, const ifl_options *options,
                        ifl_format format, ifl_writer writer);

ifl_report *ifl_disassemble(const ifl_input *input, const ifl_options *options, ifl_writer writer);

/*
 * Checks AMD source, and writes a loadable code object. With into, writes that Catalyst binary with
 * the code in place of one kernel's. The writer gets the whole file in one call, or none on
 * failure.
 */
ifl_report *ifl_assemble(const ifl_input *input, const ifl_input *into, const ifl_options *options,
                         ifl_writer writer);

/* Likewise writes an AMD binary with settings such as "lds=1024" changed. They end with NULL. */
ifl_report *ifl_patch(const ifl_input *input, const ifl_options *options,
                      const char *const *settings, ifl_writer writer);

typedef struct ifl_argument {
    const char *name, *type, *address_space; /* NULL where the file does not say */
    const char *kind;
    uint64_t offset, size;
} ifl_argument;

/* A note of a Catalyst binary, or a value in one. */
typedef struct ifl_setting {
    const char *name;
    const char *meaning; /* NULL if it is not in use */
    uint32_t key;
    uint64_t value, offset; /* in the file */
} ifl_setting;

typedef struct ifl_kernel {
    const char *file, *name, *demangled, *target;
    unsigned wave_size;
    unsigned vgprs, agprs, sgprs;
    uint64_t lds_bytes, scratch_bytes, argument_bytes;
    unsigned max_workgroup_size; /* 0 where the file does not say */
    const ifl_argument *arguments;
    size_t argument_count;
    const ifl_setting *settings;
    size_t setting_count;
} ifl_kernel;

/* Calls visit for each kernel in order. The kernel is valid during the call. */
ifl_report *ifl_list_kernels(const ifl_input *input, const ifl_options *options,
                             void (*visit)(void *context, const ifl_kernel *kernel), void *context);

void ifl_write_kernel(const ifl_kernel *kernel, ifl_writer writer);
void ifl_write_kernel_json(const ifl_kernel *kernel, ifl_writer writer);

/* Rules */

typedef struct ifl_rule {
    const char *name; /* "family/rule" */
    const char *summary;
    const char *explanation;
    const char *faulty, *correct; /* whole files that can be checked as they are */
    const char *source;           /* the document or the report that shows it to be a fault */
} ifl_rule;

/* Returns NULL past the last rule. */
const ifl_rule *ifl_rule_at(size_t index);

typedef struct ifl_cause {
    const char *name; /* "family/rule/cause" */
    const char *summary, *source;
} ifl_cause;

/* Returns NULL past the last cause. Rules that have only one are left out. */
const ifl_cause *ifl_cause_at(size_t index);

/* Tells whether name is the rule's own or its family's. A cause may stand for the rule. */
bool ifl_rule_matches(const char *rule, const char *name);

/* Tells whether an earlier release may have reported a finding of this cause under that rule. */
bool ifl_cause_replaces(const char *cause, const char *rule);

#ifdef __cplusplus
}
#endif

#endif
