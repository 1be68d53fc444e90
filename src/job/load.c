#include "job/load.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"
#include "job/compiler.h"
#include "job/coverage.h"
#include "job/dry_budget.h"
#include "job/parts.h"
#include "job/unread.h"

typedef struct {
    job *job;
    file_list files;
    cxx_source **sources; /* by file; NULL for those of other kinds */
} loader;

/* For files whose name does not tell. */
static bool looks_like_cxx(const char *bytes, size_t size)
{
    /* A comment of assembly may name the kernel that it stands for. */
    g_autoptr(GRegex) sign = g_regex_new(
        "\\b(__)?asm(__)?\\b[\\w\\s]{0,40}\\(\\s*R?\"|"
        "^(\\xef\\xbb\\xbf)?([ \\t]*#[ \\t]*define)?[^;/#*\\r\\n]{0,200}"
        "(\\b__(global|device)__\\b|\\b(__)?kernel\\s+void\\b|__attribute__\\s*\\(\\(global\\b)|"
        "^[ \\t]*[\\w}].{0,200}\\b__global__\\b[^;{]{0,200}\\)\\s*\\{|"
        "^[ \\t]*#[ \\t]*include[ \\t]*[<\"][^>\"]*(\\.cuh?|cuda_runtime\\.h|hip_runtime\\.h)[>\"]",
        G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return size && size <= MIB(LIMIT_SOURCE_MIB) &&
           g_regex_match_full(sign, bytes, (gssize)size, 0, 0, NULL, NULL);
}

/* For a job that reads no C++, and takes kernel source as the code that it compiles to. */
static bool load_kernel_source(job *owner, const input_file *file, uint32_t index, const char *text,
                               GError **error)
{
    const char *path = file->input.path;
    bool takes_language = owner->needs.form == FORM_RUNNABLE ||
                          compiler_language_of(owner, path, text) == LANGUAGE_CUDA;
    if (owner->needs.compiles_nothing || !takes_language ||
        !(compiler_is_unit(path) || strstr(text, "__global__")))
        return fail(error, "this is C or C++ source, which check, fix and explain read");
    kernel_source source = {.path = path,
                            .text = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0),
                            .is_on_disk = files_is_on_disk(file)};
    if (!compiler_load(owner, &source, (findings_order){.file = index, .part = 1}, error))
        return false;
    findings_count(owner->found, &(ifl_summary){.files = 1});
    return true;
}

/* Takes over text, which is NULL if there is an error. */
static void load_cxx(const loader *self, size_t index, char *text, size_t size, GError **error)
{
    const input_file *file = &self->files.items[index];
    if (text && self->job->visit_cxx)
        self->sources[index] = cxx_source_new(file->input.path, g_steal_pointer(&text), size);
    else if (!text || !load_kernel_source(self->job, file, (uint32_t)index, text, error))
        findings_add_failure(self->job->found, (findings_order){.file = (uint32_t)index, .part = 0},
                             file->input.path, (*error)->message);
    g_free(text);
    job_advance(self->job, file->size, 0);
}

static void visit_cxx(const loader *self, arena *memory)
{
    cxx_files files = {.sources = self->sources,
                       .orders = ARENA_ARRAY(memory, findings_order, self->files.count),
                       .inputs = self->files.items};
    for (size_t i = 0; i < self->files.count; i++) {
        files.orders[files.count] = (findings_order){.file = (uint32_t)i, .part = 0};
        if (self->sources[i])
            files.sources[files.count++] = self->sources[i];
    }
    if (guest_must_stop()) {
        for (size_t i = 0; i < files.count; i++)
            cxx_source_free(files.sources[i]);
    } else if (files.count) {
        self->job->has_code = true;
        self->job->visit_cxx(self->job, &files);
    }
}

typedef enum {
    FORMAT_NONE, /* of no interest, in a folder */
    FORMAT_CONTAINER,
    FORMAT_DAMAGED,
    FORMAT_CXX,
    FORMAT_TEXT, /* that a reader has claimed */
} file_format;

static text_claim strongest_claim(const job *owner, text_sample sample, const code_reader **chosen)
{
    text_claim strongest = CLAIM_NONE;
    for (const code_reader *const *next = owner->readers; *next; next++) {
        const code_reader *reader = *next;
        sample.has_own_ending =
            files_kind_among(reader->endings, sample.file->input.path) != NAMED_OTHER;
        text_claim claim = reader->claim ? reader->claim(owner, &sample) : CLAIM_NONE;
        if (claim > strongest) {
            strongest = claim;
            *chosen = reader;
        }
    }
    return strongest;
}

/* The contents count for more in a file that the user has named than in one found in a folder. */
static file_format format_of(const job *owner, const input_file *file, name_kind kind,
                             const char *bytes, size_t size, const code_reader **reader)
{
    enum { LOOKED_AT = 1 << 22, BINARY_WITHIN = 4096 };
    if (size && bundle_is_container(owner->formats, (const uint8_t *)bytes, size))
        return FORMAT_CONTAINER;

    bool is_binary = !size || memchr(bytes, 0, MIN(size, BINARY_WITHIN));
    bool is_in_doubt = !is_binary && kind != NAMED_CXX && kind != NAMED_LANGUAGE &&
                       (file->named || kind == NAMED_GPU_BINARY || kind == NAMED_LISTING);
    g_autofree char *start =
        text_drop_clutter(g_strndup(bytes, is_in_doubt ? MIN(size, LOOKED_AT) : 0));
    text_sample sample = {.file = file,
                          .kind = kind,
                          .bytes = bytes,
                          .size = size,
                          .is_binary = is_binary,
                          .start = start};
    text_claim claim = strongest_claim(owner, sample, reader);

    if (claim == CLAIM_CERTAIN)
        return FORMAT_TEXT;
    if (kind == NAMED_LISTING && claim <= CLAIM_FALLBACK)
        return FORMAT_NONE;
    if (kind == NAMED_GPU_BINARY || (kind == NAMED_LISTING && !size) ||
        (kind == NAMED_ANY_BINARY && (file->named || is_binary)))
        return FORMAT_DAMAGED;
    if (claim > CLAIM_FALLBACK)
        return FORMAT_TEXT;
    if (kind == NAMED_CXX || (is_in_doubt && kind != NAMED_ASSEMBLY && looks_like_cxx(bytes, size)))
        return FORMAT_CXX;
    return claim == CLAIM_FALLBACK ? FORMAT_TEXT : FORMAT_NONE;
}

static const char *bytes_of(GBytes *contents, size_t *size)
{
    const char *bytes = g_bytes_get_data(contents, size);
    return *size ? bytes : "";
}

/*
 * A dump of a binary may hold both portable code and the machine code that was made of it. A check
 * reads both, and another job the machine code if it can.
 */
static bool load_dump(job *owner, const code_reader *claimant, code_part *text)
{
    const code_reader *portable = NULL, *machine = NULL;
    for (const code_reader *const *next = owner->readers; *next; next++)
        if ((*next)->is_in_dump && (*next)->is_in_dump((const char *)text->bytes, text->size))
            *((*next)->is_portable ? &portable : &machine) = *next;
    if (!portable || !machine) {
        const code_reader *only = portable ? portable : machine;
        return (only ? only : claimant)->load_text(owner, text);
    }

    bool reads_machine = owner->needs.form != FORM_RUNNABLE;
    bool reads_portable = !reads_machine || owner->needs.accounts_for_kernels;
    return (!reads_portable || portable->load_text(owner, text)) &&
           (!reads_machine || machine->load_text(owner, text));
}

static void load_text(job *owner, const code_reader *reader, code_part text)
{
    bool is_small = text.size <= MIB(LIMIT_SOURCE_MIB);
    g_autoptr(GBytes) rewritten = NULL;
    if (owner->rewrite && text.size && is_small)
        rewritten = owner->rewrite(owner, reader->frontend, &text);
    if (rewritten)
        text.bytes = (const uint8_t *)bytes_of(rewritten, &text.size);

    bool is_read = reader->is_in_dump && is_small ? load_dump(owner, reader, &text)
                                                  : reader->load_text(owner, &text);
    if (is_read)
        findings_count(owner->found, &(ifl_summary){.files = 1});
    job_advance(owner, text.progress, 0);
}

/* Returns whether the file has GPU code in a form that nothing reads. */
static bool report_unread(job *owner, const input_file *file, findings_order order,
                          file_format format, const char *bytes, size_t size)
{
    unread_form form = unread_form_by_name(file->input.path);
    /* A named template may do as it stands, and its front end says so if not. */
    bool is_read = format == FORMAT_CONTAINER || (form == UNREAD_TEMPLATE && file->named);
    if (!form || is_read || !(file->named || owner->needs.accounts_for_kernels || owner->rewrite))
        return false;
    const char *cause = unread_report(owner, file->input.path, order, form, bytes, size);
    if (cause) {
        findings_count(owner->found, &(ifl_summary){.files = 1});
        coverage_fail_unanalysed(owner, file, order, cause);
    }
    return cause;
}

static void load_contents(const loader *self, size_t index, name_kind kind, GBytes *contents)
{
    job *owner = self->job;
    const input_file *file = &self->files.items[index];
    const char *path = file->input.path;
    findings_order order = {.file = (uint32_t)index, .part = 0};
    g_autoptr(GError) error = NULL;
    const code_reader *reader = NULL;
    size_t size;
    const char *bytes = bytes_of(contents, &size);
    file_format format = format_of(owner, file, kind, bytes, size, &reader);
    if (owner->needs.reads_only_binaries && format != FORMAT_CONTAINER)
        return;
    bool is_unread = report_unread(owner, file, order, format, bytes, size);
    if ((is_unread || format != FORMAT_NONE) && files_is_on_disk(file))
        scope_note_input(owner->scope, path);
    format = is_unread ? FORMAT_NONE : format;

    switch (format) {
    /* These three report their own progress. */
    case FORMAT_CONTAINER:
        parts_load(owner, file, order, (const uint8_t *)bytes, size);
        return;
    case FORMAT_TEXT:
        load_text(owner, reader,
                  (code_part){.path = path,
                              .order = order,
                              .bytes = (const uint8_t *)bytes,
                              .size = size,
                              .file = file,
                              .progress = file->size});
        return;
    case FORMAT_CXX: {
        char *text = text_copy(bytes, size, &error);
        load_cxx(self, index, text, size, &error);
        return;
    }
    case FORMAT_DAMAGED:
        findings_add_failure(owner->found, order, path,
                             !size ? "the file is empty"
                                   : "not an ELF file or an offload bundle: it is truncated or "
                                     "corrupt, or of another kind");
        break;
    case FORMAT_NONE:
        break;
    }
    job_advance(owner, file->size, 0);
}

/* A link in a folder is part of the checked code, and may lead anywhere. */
static bool skip_outside_link(const loader *self, size_t index, name_kind kind)
{
    const input_file *file = &self->files.items[index];
    const char *path = file->input.path;
    if (file->named || !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        !scope_hides(self->job->scope, path))
        return false;
    g_autofree char *refusal = scope_refusal(path);
    if (kind != NAMED_OTHER)
        job_note_unchecked(self->job, path, (findings_order){.file = (uint32_t)index, .part = 0},
                           refusal);
    job_advance(self->job, file->size, 0);
    return true;
}

static void load_file(void *context, size_t index)
{
    const loader *self = context;
    const input_file *file = &self->files.items[index];
    name_kind kind = files_kind_by_name(self->job->readers, file->input.path);
    g_autoptr(GError) error = NULL;
    if (guest_must_stop())
        return;
    if (self->job->needs.reads_only_binaries &&
        (self->job->is_over || kind == NAMED_CXX || !(files_is_on_disk(file) || file->input.data)))
        return;

    if ((kind == NAMED_INCLUDE || kind == NAMED_CXX) && !file->named)
        kind = self->job->visit_cxx ? NAMED_CXX : NAMED_OTHER;
    if (skip_outside_link(self, index, kind))
        return;

    if (kind == NAMED_CXX && files_is_on_disk(file)) {
        scope_note_input(self->job->scope, file->input.path);
        size_t size = 0;
        char *text = text_load(file->input.path, &size, &error);
        load_cxx(self, index, text, size, &error);
        return;
    }
    g_autoptr(GBytes) contents = files_read(file, &error);
    if (contents) {
        load_contents(self, index, kind, contents);
        return;
    }
    if (file->named || kind != NAMED_OTHER)
        findings_add_error(self->job->found, (findings_order){.file = (uint32_t)index},
                           file->input.path, error);
    job_advance(self->job, file->size, 0);
}

/* A job that looked at nothing must not pass for a clean one. */
static void check_something_was_read(job *self, const char *path)
{
    const ifl_options *options = &self->options;
    g_autofree char *message = NULL;
    if (!self->has_code && self->has_other_target)
        message = g_strdup_printf("no code object is for %s; `inflight info` shows the targets",
                                  options->target);
    else if (!self->has_code && !options->allow_unchecked)
        message = g_strdup(self->visit_cxx ? "found no GPU code, and no C or C++ source"
                                           : "found no GPU code");
    else if (options->kernel && !self->has_kernel)
        message =
            g_strdup_printf("no kernel or function is named %s; `inflight info` lists the kernels",
                            options->kernel);
    if (message)
        job_fail_idle(self, path, message);
}

static bool check_target(const job *self, GError **error)
{
    const char *name = self->options.target;
    if (!name || job_target_scheme(self, name))
        return true;
    for (const code_reader *const *reader = self->readers; *reader && !*error; reader++)
        if ((*reader)->targets)
            (*reader)->targets->knows(name, error);
    return *error ? false : fail(error, "unknown target %s", name);
}

/* A job that another has started may have fewer readers, and its target has been checked. */
static bool check_options(const job *self, bool is_nested, GError **error)
{
    const ifl_options *options = &self->options;
    if (options->wave_size && options->wave_size != 32 && options->wave_size != 64)
        return fail(error, "the wave size is 32 or 64");
    for (const char *const *define = options->defines; define && *define; define++)
        if (!g_regex_match_simple("^[A-Za-z_.$][\\w.$]*(=|$)", *define, G_REGEX_RAW, 0))
            return fail(error, "-D takes NAME or NAME=VALUE, not %s", *define);
    return is_nested || check_target(self, error);
}

/* Every folder to search, in order, whether or not the scope lets it be read. */
static const char *const *all_include_dirs(const ifl_options *options, arena *memory)
{
    LIST(const char *) all = {0};
    for (const char *const *next = options->include_dirs; next && *next; next++)
        *LIST_ADD(memory, all) = *next;
    for (const char *const *next = options->project_include_dirs; next && *next; next++)
        *LIST_ADD(memory, all) = *next;
    *LIST_ADD(memory, all) = NULL;
    return all.items;
}

static const part_format *const *all_formats(const code_reader *const *readers, arena *memory)
{
    LIST(const part_format *) all = {0};
    for (; *readers; readers++)
        for (const part_loader *next = (*readers)->parts; next && next->format; next++)
            *LIST_ADD(memory, all) = next->format;
    *LIST_ADD(memory, all) = NULL;
    return all.items;
}

ifl_report *load_inputs(job *self, const code_reader *const *readers, const ifl_input *inputs,
                        size_t count, const ifl_options *options)
{
    arena memory = {0};
    g_autoptr(GError) error = NULL;
    loader load = {.job = self};
    self->options = options ? *options : (ifl_options){0};
    /* A job that another starts, with that one's options, may read what that one may. */
    g_autoptr(read_scope) scope =
        self->options.scope ? NULL : scope_new(inputs, count, &self->options);
    if (scope) {
        self->options.scope = scope;
        self->options.include_dirs = all_include_dirs(&self->options, &memory);
    }

    self->readers = readers;
    self->formats = all_formats(readers, &memory);
    self->scope = self->options.scope;
    self->found = findings_new();
    self->dry_budget = dry_budget_new(inputs, count);
    thread_budget_init(&self->threads, self->needs.in_order ? 1 : self->options.threads);
    self->workspaces = g_async_queue_new();
    g_mutex_init(&self->lock);

    if (guest_can_take(BUDGET_JOB, &error) && check_options(self, !scope, &error)) {
        load.files = files_list(readers, inputs, count, &self->options, &memory);
        for (size_t i = 0; i < load.files.count; i++)
            self->progress.bytes_total += load.files.items[i].size;
        load.sources = ARENA_ZEROED(&memory, cxx_source *, load.files.count);
        self->coverage = coverage_new(&load.files);
        parallel_for(&self->threads, load.files.count, load_file, &load);
        code_units_visit_deferred(self);
        visit_cxx(&load, &memory);
        coverage_conclude(self);
        check_something_was_read(self, count == 1 ? inputs->path : NULL);
        if (self->conclude)
            self->conclude(self, count == 1 ? inputs->path : NULL);
    } else {
        findings_add_failure(self->found, (findings_order){0}, NULL, error->message);
    }

    dry_budget_finish(self);
    job_free_workspaces(self);
    g_mutex_clear(&self->lock);
    arena_free(&memory);
    return job_finish(self);
}
