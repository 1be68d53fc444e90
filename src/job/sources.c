/*
 * The kernels that the text shows are matched, by their lines, with those that a compiler made.
 * Whatever is left was not analysed: a template that nothing instantiates, a branch of an #if that
 * was not taken, or a file that was not compiled. Code outside the kernels that the text shows is
 * accounted for only where it uses shared memory or barriers.
 */
#include "job/sources.h"

#include "base/demangle.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/tool.h"
#include "cxx/expand.h"
#include "cxx/kernels.h"
#include "job/coverage.h"
#include "job/skipped_branches.h"
#include "job/unread.h"

#include <glib/gstdio.h>

typedef struct source_state source_state;

struct source_state {
    const cxx_source *source;
    const input_file *file; /* NULL for a header that was only included */
    findings_order order;
    cxx_kernels kernels;
    atomic_bool *is_compiled; /* by kernel */
    source_state *includer;   /* the first listed file that has this one as a header of its own */
    const source_state *compiled_in; /* a file that gave kernels, and is this one or includes it */
    uint32_t shared_line; /* in a file that shows no kernel: its first use of shared memory, or 0 */
    bool includes_kernels, was_tried;
    char *trouble;         /* why it did not compile, or NULL */
    const char *in_string; /* the cause given for kernels that its strings hold, or NULL */
    size_t kernels_made;
    arena memory;
};

typedef struct {
    job *job;
    const asm_survey *survey;
    source_state *states; /* by the index in the tree */
    GHashTable *by_real_path;
    GPtrArray *due; /* the states to compile next */
} kernel_check;

typedef struct {
    const kernel_check *check;
    source_state *state;
} unit;

static cxx_sharing find_sharing(const kernel_check *self, source_state *state)
{
    const cxx_source *source = state->source;
    bool is_opencl = compiler_language_of(self->job, source->path, source->text) == LANGUAGE_OPENCL;
    return cxx_find_sharing(self->survey->tree, source, is_opencl, &state->memory);
}

/* The headers of a folder are left to the files that include them. */
static bool may_hide_gpu_code(const kernel_check *self, const source_state *state)
{
    return state->file && !self->job->options.kernel &&
           (state->file->named || compiler_is_unit(state->source->path));
}

static void find_kernels(void *context, size_t index)
{
    kernel_check *self = context;
    source_state *state = &self->states[index];
    if ((!state->file && !state->includer) || guest_must_stop())
        return;
    state->kernels = cxx_find_kernels(self->survey->tree, state->source, &state->memory);
    if (state->kernels.count)
        state->is_compiled = ARENA_ZEROED(&state->memory, atomic_bool, state->kernels.count);
    else if (may_hide_gpu_code(self, state))
        state->shared_line = find_sharing(self, state).first_line;
}

static void find_strings(void *context, size_t index)
{
    const kernel_check *self = context;
    source_state *state = &self->states[index];
    if (guest_must_stop())
        return;
    state->in_string = unread_report(self->job, state->source->path,
                                     (findings_order){.file = state->order.file, .part = 3},
                                     UNREAD_IN_CXX, state->source->text, state->source->size);
}

static bool lies_beside(const cxx_source *includer, const cxx_include *include)
{
    g_autofree char *folder = g_path_get_dirname(includer->path);
    g_autofree char *beside = g_build_filename(folder, include->name, NULL);
    return g_file_test(beside, G_FILE_TEST_EXISTS);
}

/*
 * A library's headers hold many templates that a program has no use for. A file's own are those
 * that it names in quotes, and those that these find beside themselves.
 */
static void claim_headers(kernel_check *self, source_state *listed)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, (void *)listed->source);
    for (guint i = 0; i < open->len; i++) {
        const cxx_source *source = open->pdata[i];
        for (size_t n = 0; n < source->includes.count; n++) {
            const cxx_include *include = &source->includes.items[n];
            source_state *header = include->found ? &self->states[include->found->index] : NULL;
            if (!header || !include->is_quoted || header->includer || header->file ||
                (i && !lies_beside(source, include)))
                continue;
            header->includer = listed;
            header->order = listed->order;
            g_ptr_array_add(open, include->found);
        }
    }
}

/* Returns false if none of the kernels has that line in its head. */
static bool mark_at_line(source_state *state, uint32_t line)
{
    size_t low = 0, high = state->kernels.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (state->kernels.items[middle].last_line < line)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < state->kernels.count && state->kernels.items[end].first_line <= line)
        end++;
    if (end == low + 1)
        state->is_compiled[low] = true;
    return end == low + 1;
}

/* For kernels that share a line, and for source whose #line directives hide its lines. */
static void mark_by_name(source_state *state, const char *symbol, uint32_t line)
{
    arena memory = {0};
    const char *name = demangle_briefly(&memory, symbol), *colon = strrchr(name, ':');
    name = colon ? colon + 1 : name;
    bool is_marked = false;
    for (size_t i = 0; i < state->kernels.count && !is_marked; i++) {
        is_marked = !state->is_compiled[i] && g_str_equal(state->kernels.items[i].name, name);
        state->is_compiled[i] |= is_marked;
    }
    /* Several macro calls on one line. */
    for (size_t i = 0; i < state->kernels.count && !is_marked; i++) {
        const cxx_kernel *kernel = &state->kernels.items[i];
        is_marked = !state->is_compiled[i] && kernel->is_macro_call && kernel->first_line <= line &&
                    line <= kernel->last_line;
        state->is_compiled[i] |= is_marked;
    }
    arena_free(&memory);
}

static void hear_kernel(void *context, const char *symbol, const char *file, uint32_t line)
{
    const unit *self = context;
    bool is_own_text = g_strcmp0(file, TOOL_INPUT) == 0;
    g_autofree char *real = file && !is_own_text ? realpath(file, NULL) : NULL;
    source_state *home = real ? g_hash_table_lookup(self->check->by_real_path, real) : NULL;
    home = is_own_text ? self->state : home;
    self->state->kernels_made++;
    if (home && !mark_at_line(home, line))
        mark_by_name(home, symbol, line);
    else if (!home && !real)
        mark_by_name(self->state, symbol, line);
}

static bool is_special_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : folder, name, NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* A compiler would wait on a FIFO until it is stopped. */
static bool check_includes(const ifl_options *options, const cxx_source *root, GError **error)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(open, (void *)root);
    for (guint i = 0; i < open->len; i++) {
        const cxx_source *source = open->pdata[i];
        g_autofree char *beside = g_path_get_dirname(source->path);
        for (size_t n = 0; n < source->includes.count; n++) {
            const cxx_include *include = &source->includes.items[n];
            bool is_special = is_special_file(beside, include->name);
            for (const char *const *folder = options->include_dirs; folder && *folder; folder++)
                is_special |= !include->found && is_special_file(*folder, include->name);
            if (is_special)
                return fail(error, "it includes %s, which is not a regular file", include->name);
            if (include->found && g_hash_table_add(seen, include->found))
                g_ptr_array_add(open, include->found);
        }
    }
    return true;
}

/* The survey has met its limit on such a macro at once, where a compiler would take minutes. */
static bool check_macros(const asm_file_survey *file, GError **error)
{
    for (size_t i = 0; i < file->diagnostics.count; i++)
        if (g_str_has_suffix(file->diagnostics.items[i]->message, CXX_TOO_MANY_TOKENS))
            return fail(error, "it is not compiled, since a macro expands to too many tokens");
    return true;
}

static kernel_source source_of(const source_state *listed)
{
    return (kernel_source){.path = listed->source->path,
                           .text = listed->source->text,
                           .is_on_disk = files_is_on_disk(listed->file)};
}

static void compile_source(void *context, size_t index)
{
    const kernel_check *self = context;
    source_state *state = self->due->pdata[index];
    g_autoptr(GError) error = NULL;
    kernel_listener listener = {.hear = hear_kernel,
                                .context = &(unit){.check = self, .state = state}};
    kernel_source source = source_of(state);
    source.listener = &listener;
    findings_order order = {.file = state->order.file, .part = 1, .is_compiled = true};
    if (!check_includes(&self->job->options, state->source, &error) ||
        !check_macros(&self->survey->files[state->source->index], &error) ||
        !compiler_load(self->job, &source, order, &error))
        state->trouble = arena_string(&state->memory, error->message);
    state->was_tried = true;
}

static size_t count_left(const source_state *state)
{
    size_t count = 0;
    for (size_t i = 0; i < state->kernels.count; i++)
        count += !state->is_compiled[i];
    return count;
}

/* A .cu may get all its kernels from a library. HIP with none of its own needs no ROCm, unless
 * it uses shared memory, and so may have kernels whose heads a macro hides. */
static bool is_due(const kernel_check *self, const source_state *state, bool has_kernels)
{
    const char *path = state->source->path;
    bool may_have_more =
        compiler_is_unit(path) &&
        (state->shared_line || compiler_language_of(self->job, path, "") == LANGUAGE_CUDA);
    return !self->job->needs.compiles_nothing && (state->file->named || self->job->options.deep) &&
           (has_kernels || may_have_more);
}

/* Headers come second, and only if what includes them has left some of their kernels out. */
static void compile_sources(kernel_check *self)
{
    for (int is_unit = 1; is_unit >= 0; is_unit--) {
        g_ptr_array_set_size(self->due, 0);
        for (size_t i = 0; i < self->survey->tree->listed_count; i++) {
            source_state *state = &self->states[i];
            bool counts_as_unit =
                compiler_is_unit(state->source->path) || !state->source->includers.count;
            bool has_kernels = count_left(state) || (is_unit && state->includes_kernels);
            if (counts_as_unit == is_unit && is_due(self, state, has_kernels))
                g_ptr_array_add(self->due, state);
        }
        parallel_for(&self->job->threads, self->due->len, compile_source, self);
    }
}

static void mark_compiled_in(kernel_check *self, source_state *compiled)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    compiled->compiled_in = compiled;
    g_ptr_array_add(open, (void *)compiled->source);
    for (guint i = 0; i < open->len; i++) {
        const cxx_source *source = open->pdata[i];
        for (size_t n = 0; n < source->includes.count; n++) {
            cxx_source *header = source->includes.items[n].found;
            if (header && !self->states[header->index].compiled_in) {
                self->states[header->index].compiled_in = compiled;
                g_ptr_array_add(open, header);
            }
        }
    }
}

/* A kernel that was not compiled is reported as a whole, so its branches need no word. */
static void report_skipped_branches(void *context, size_t index)
{
    const kernel_check *self = context;
    source_state *state = &self->states[index];
    if (!state->compiled_in || !(state->file || state->includer))
        return;
    g_autoptr(GHashTable) idle_bodies = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < state->kernels.count; i++) {
        const cxx_kernel *kernel = &state->kernels.items[i];
        if (!state->is_compiled[i] || !job_selects_name(self->job, kernel->name))
            g_hash_table_add(idle_bodies, GUINT_TO_POINTER(kernel->last_line));
    }
    cxx_sharing sharing = find_sharing(self, state);
    size_t count = 0;
    for (size_t i = 0; i < sharing.uses.count; i++)
        if (!g_hash_table_contains(idle_bodies, GUINT_TO_POINTER(sharing.uses.items[i].body_line)))
            sharing.uses.items[count++] = sharing.uses.items[i];
    kernel_source compiled = source_of(state->compiled_in);
    if (count)
        skipped_branches_report(self->job, &compiled, state->source->path,
                                (findings_order){.file = state->order.file, .part = 4 + index},
                                sharing.uses.items, count);
}

#define FIX_READS_NO_KERNELS                                                                       \
    "fix reads only the asm statements of such source; run inflight check on it"
#define NOT_NAMED "name the file, or pass --deep"

static const char *cause_for(const source_state *state, bool has_template, bool has_plain)
{
    const source_state *compiled = state->file ? state : state->includer;
    if (compiled->trouble)
        return compiled->trouble;
    if (!compiled->was_tried)
        return compiled->file->named ? "name this file too" : NOT_NAMED;
    if (!has_plain)
        return "a template has no code until it is instantiated; add an instantiation, or check a "
               "file that has one too";
    return has_template
               ? "the compiler made no code; instantiate each template, and pass the -D or "
                 "--target that an #if asks for"
               : "the compiler made no code; pass the -D or --target that an #if asks for";
}

/* Returns the cause, or NULL if no kernel is left. */
static const char *report_left(const kernel_check *self, source_state *state)
{
    const char **names = ARENA_ARRAY(&state->memory, const char *, state->kernels.count);
    size_t count = 0;
    uint32_t line = 0;
    bool has_template = false, has_plain = false;
    for (size_t i = 0; i < state->kernels.count; i++) {
        const cxx_kernel *kernel = &state->kernels.items[i];
        if (state->is_compiled[i] || !job_selects_name(self->job, kernel->name))
            continue;
        names[count++] = kernel->name;
        line = line ? line : kernel->first_line;
        has_template |= kernel->is_template;
        has_plain |= !kernel->is_template;
    }
    if (!count)
        return NULL;
    const char *cause = self->job->needs.compiles_nothing
                            ? FIX_READS_NO_KERNELS
                            : cause_for(state, has_template, has_plain);
    job_note_kernels(self->job, (ifl_place){.file = state->source->path, .line = line, .column = 1},
                     (findings_order){.file = state->order.file, .part = 2}, names, count,
                     arena_printf(&state->memory, "not analysed: %s", cause));
    return cause;
}

/* For a file that shows no kernel, and went into none. Returns the cause, or NULL. */
static const char *report_sharing(const kernel_check *self, source_state *state)
{
    if (!state->shared_line || state->compiled_in)
        return NULL;
    const char *cause = "no kernel that was compiled calls it; check a file with such a kernel too";
    if (self->job->needs.compiles_nothing)
        cause = FIX_READS_NO_KERNELS;
    else if (state->trouble)
        cause = state->trouble;
    else if (!state->was_tried && !state->file->named)
        cause = NOT_NAMED;
    job_note_unchecked_at(
        self->job,
        (ifl_place){.file = state->source->path, .line = state->shared_line, .column = 1},
        (findings_order){.file = state->order.file, .part = 2},
        arena_printf(&state->memory, "code that uses shared memory or barriers is not analysed: %s",
                     cause));
    return cause;
}

static bool has_checked_asm(const asm_file_survey *file)
{
    uint64_t unread = 0;
    for (size_t i = 0; i < file->diagnostics.count; i++)
        unread += file->diagnostics.items[i]->rule == RULE_UNREAD_TEMPLATE;
    return file->statements > unread;
}

static void report_listed(const kernel_check *self, source_state *state, const char *header_cause)
{
    const char *text = state->source->text, *cause = report_left(self, state);
    bool is_covered = count_left(state) < state->kernels.count;
    findings_order order = {.file = state->order.file, .part = 2};
    cause = cause ? cause : header_cause;
    cause = cause ? cause : report_sharing(self, state);
    /* What did not compile may have had kernels that its text does not show. */
    if (!cause && state->trouble && !is_covered) {
        job_note_unchecked(self->job, state->source->path, order, state->trouble);
        if (state->kernels.count || strstr(text, "__device__") || strstr(text, "<<<"))
            cause = state->trouble;
    }
    cause = cause ? cause : state->in_string;
    if (cause && !is_covered && !state->kernels_made && !self->job->needs.compiles_nothing &&
        !has_checked_asm(&self->survey->files[state->source->index]))
        coverage_fail_unanalysed(self->job, state->file, order, cause);
}

static void account_for_kernels(kernel_check *self)
{
    size_t listed = self->survey->tree->listed_count, count = self->survey->tree->sources.count;
    g_autofree const char **header_causes = g_new0(const char *, listed);
    for (size_t i = 0; i < count; i++) {
        source_state *state = &self->states[i];
        if (!state->kernels.count)
            continue;
        char *real = realpath(state->source->path, NULL);
        if (real)
            g_hash_table_insert(self->by_real_path, real, state);
        if (state->includer)
            state->includer->includes_kernels = true;
        for (size_t n = 0; n < state->source->includers.count; n++)
            self->states[state->source->includers.items[n].source->index].includes_kernels = true;
    }

    compile_sources(self);
    for (size_t i = 0; i < listed; i++)
        if (self->states[i].kernels_made)
            mark_compiled_in(self, &self->states[i]);
    parallel_for(&self->job->threads, count, report_skipped_branches, self);

    for (size_t i = listed; i < count; i++) {
        source_state *header = &self->states[i];
        const char *cause = header->includer ? report_left(self, header) : NULL;
        if (cause)
            header_causes[header->includer->source->index] = cause;
    }
    for (size_t i = 0; i < listed; i++)
        report_listed(self, &self->states[i], header_causes[i]);
}

void sources_check_kernels(job *owner, const cxx_files *files, const asm_survey *survey)
{
    if (guest_must_stop())
        return;
    size_t count = survey->tree->sources.count;
    g_autofree source_state *states = g_new0(source_state, count);
    g_autoptr(GHashTable) by_real_path = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    kernel_check self = {
        .job = owner, .survey = survey, .states = states, .by_real_path = by_real_path, .due = due};
    for (size_t i = 0; i < count; i++)
        states[i].source = survey->tree->sources.items[i];
    for (size_t i = 0; i < files->count; i++) {
        states[i].order = files->orders[i];
        states[i].file = &files->inputs[files->orders[i].file];
    }
    parallel_for(&owner->threads, files->count, find_strings, &self);
    if (owner->options.no_dry_run)
        return;
    for (size_t i = 0; i < files->count; i++)
        claim_headers(&self, &states[i]);
    parallel_for(&owner->threads, count, find_kernels, &self);
    account_for_kernels(&self);
    for (size_t i = 0; i < count; i++)
        arena_free(&states[i].memory);
}
