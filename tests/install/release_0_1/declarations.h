/* What the header of release 0.1 declared. This file never changes. */
const char *ifl_version(void);

typedef struct ifl_input {
    const char *path;
    const void *data;
    size_t size;
} ifl_input;

typedef struct ifl_progress {
    uint64_t bytes_done, bytes_total;
    uint64_t kernels;
} ifl_progress;

typedef enum ifl_memory { IFL_MEMORY_L2, IFL_MEMORY_L1, IFL_MEMORY_DRAM } ifl_memory;

typedef struct ifl_timing {
    const char *gpu;
    unsigned warps;
    ifl_memory memory;
    unsigned trips;
    const char *const *branches;
    bool is_required;
} ifl_timing;

typedef struct ifl_options {
    const char *target;
    unsigned wave_size;
    const char *kernel;
    const char *const *include_dirs;
    const char *const *defines;
    bool pedantic;
    unsigned threads;
    void (*progress)(void *context, const ifl_progress *progress);
    void *progress_context;
    bool deep;
    uint32_t block[3];
    bool has_shared_bytes;
    uint32_t shared_bytes;
    uint32_t cluster[3];
    ifl_timing timing;
    bool annotates;
    bool tightens, hoists;
    bool (*admit)(void *context, const char *path, const char **target);
    void *admit_context;
} ifl_options;

typedef enum ifl_severity { IFL_NOTE, IFL_WARNING, IFL_ERROR } ifl_severity;

typedef struct ifl_place {
    const char *file;
    uint32_t line;
    uint32_t column, length;
    const char *text;
    const char *symbol, *demangled, *target;
    uint64_t offset;
} ifl_place;

typedef struct ifl_note {
    ifl_place place;
    const char *message;
    const char *label;
} ifl_note;

typedef struct ifl_finding {
    const char *rule;
    ifl_severity severity;
    const char *message;
    ifl_place place;
    const char *label;
    const ifl_note *notes;
    size_t note_count;
    const char *fix;
    const char *fix_code;
} ifl_finding;

typedef struct ifl_failure {
    const char *file;
    const char *message;
} ifl_failure;

typedef struct ifl_summary {
    uint64_t files, kernels, functions, instructions;
    uint64_t errors, warnings, notes;
    uint64_t unchecked;
    uint64_t failed;
    uint64_t statements;
    uint64_t without_memory;
    uint64_t shared_accesses, shared_resolved;
    uint64_t workgroups, executed;
    uint64_t dropped;
} ifl_summary;

typedef struct ifl_report {
    const ifl_finding *findings;
    size_t finding_count;
    const ifl_finding *unchecked;
    size_t unchecked_count;
    const ifl_failure *failures;
    size_t failure_count;
    ifl_summary summary;
} ifl_report;

void ifl_report_free(ifl_report *report);

void ifl_report_revise(ifl_report *report,
                       bool (*keep)(void *context, const ifl_finding *finding,
                                    ifl_severity *severity),
                       void *context);

typedef struct ifl_writer {
    void (*write)(void *context, const char *text, size_t size);
    void *context;
} ifl_writer;

void ifl_write_findings(const ifl_report *report, bool color, ifl_writer writer);
void ifl_write_failures(const ifl_report *report, ifl_writer writer);
void ifl_write_summary(const ifl_report *report, ifl_writer writer);
void ifl_write_json(const ifl_report *report, ifl_writer writer);

ifl_report *ifl_check(const ifl_input *inputs, size_t count, const ifl_options *options);

typedef enum ifl_value_kind {
    IFL_SCALAR,
    IFL_BUFFER,
    IFL_STRUCT,
    IFL_SHARED,
    IFL_TENSOR_MAP,
} ifl_value_kind;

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

typedef struct ifl_tensor_map {
    ifl_element element;
    uint32_t rank;
    uint32_t sizes[5], box[5];
    uint32_t steps[5];
    uint64_t strides[4];
    uint32_t swizzle;
    bool fills_with_nan;
} ifl_tensor_map;

typedef struct ifl_value {
    ifl_value_kind kind;
    void *data;
    size_t size;
    const struct ifl_value *members;
    size_t member_count;
} ifl_value;

typedef struct ifl_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;
    const ifl_value *arguments;
    size_t argument_count;
    bool no_checks;
    uint64_t max_steps;
    const char *const *settings;
    const char *trace, *show;
    uint32_t watched_group, watched_wave;
    ifl_writer writer;
    bool on_gpu;
    unsigned pointer_bytes;
} ifl_launch;

ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch);

typedef struct ifl_change {
    const char *path;
    const char *before, *after;
    size_t before_size, after_size;
    size_t repairs;
    size_t hoisted;
    double cycles_before, cycles_after;
} ifl_change;

ifl_report *ifl_fix(const ifl_input *inputs, size_t count, const ifl_options *options,
                    void (*visit)(void *context, const ifl_change *change), void *context);

void ifl_write_diff(const ifl_change *change, ifl_writer writer);

void ifl_write_sarif(const ifl_report *report, const ifl_change *changes, size_t change_count,
                     ifl_writer writer);

typedef enum ifl_format { IFL_TEXT, IFL_JSON, IFL_HTML } ifl_format;

ifl_report *ifl_explain(const ifl_input *input, uint32_t line, const ifl_options *options,
                        ifl_format format, ifl_writer writer);

ifl_report *ifl_disassemble(const ifl_input *input, const ifl_options *options, ifl_writer writer);

ifl_report *ifl_assemble(const ifl_input *input, const ifl_input *into, const ifl_options *options,
                         ifl_writer writer);

ifl_report *ifl_patch(const ifl_input *input, const ifl_options *options,
                      const char *const *settings, ifl_writer writer);

typedef struct ifl_argument {
    const char *name, *type, *address_space;
    const char *kind;
    uint64_t offset, size;
} ifl_argument;

typedef struct ifl_setting {
    const char *name;
    const char *meaning;
    uint32_t key;
    uint64_t value, offset;
} ifl_setting;

typedef struct ifl_kernel {
    const char *file, *name, *demangled, *target;
    unsigned wave_size;
    unsigned vgprs, agprs, sgprs;
    uint64_t lds_bytes, scratch_bytes, argument_bytes;
    unsigned max_workgroup_size;
    const ifl_argument *arguments;
    size_t argument_count;
    const ifl_setting *settings;
    size_t setting_count;
} ifl_kernel;

ifl_report *ifl_list_kernels(const ifl_input *input, const ifl_options *options,
                             void (*visit)(void *context, const ifl_kernel *kernel), void *context);

void ifl_write_kernel(const ifl_kernel *kernel, ifl_writer writer);
void ifl_write_kernel_json(const ifl_kernel *kernel, ifl_writer writer);

typedef struct ifl_rule {
    const char *name;
    const char *summary;
    const char *explanation;
    const char *faulty, *correct;
} ifl_rule;

const ifl_rule *ifl_rule_at(size_t index);

bool ifl_rule_matches(const char *rule, const char *name);
