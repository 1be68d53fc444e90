#include "job/coverage.h"

typedef struct {
    const char *name;
    const char *own_key, *portable_key; /* of the portable code that would stand for it */
} dependent;

typedef struct {
    bool is_analysed, is_admitted, keeps_own_target;
    LIST(const char *) causes, other_targets;
    LIST(dependent) dependents;
    const char *need_message;
} file_coverage;

struct coverage {
    const file_list *files;
    file_coverage *by_file;
    GHashTable *portable; /* keys of functions */
    GMutex lock;
    arena memory;
};

coverage *coverage_new(const file_list *files)
{
    coverage *self = g_new0(coverage, 1);
    self->files = files;
    self->by_file = ARENA_ZEROED(&self->memory, file_coverage, files->count);
    self->portable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&self->lock);
    return self;
}

void coverage_note_analysed(job *owner, findings_order order)
{
    g_mutex_lock(&owner->coverage->lock);
    owner->coverage->by_file[order.file].is_analysed = true;
    g_mutex_unlock(&owner->coverage->lock);
}

void coverage_note_unread(job *owner, findings_order order, const char *cause)
{
    coverage *self = owner->coverage;
    g_mutex_lock(&self->lock);
    *LIST_ADD(&self->memory, self->by_file[order.file].causes) = arena_string(&self->memory, cause);
    g_mutex_unlock(&self->lock);
}

void coverage_note_own_target(job *owner, findings_order order)
{
    g_mutex_lock(&owner->coverage->lock);
    owner->coverage->by_file[order.file].keeps_own_target |= !owner->options.target_is_default;
    g_mutex_unlock(&owner->coverage->lock);
}

/* The entries of one fat binary, or of one dump, are one part of their file. */
static char *key_of(findings_order order, const char *target, const char *name)
{
    return g_strdup_printf("%u %" G_GUINT64_FORMAT " %s %s", order.file, order.part, target, name);
}

void coverage_note_portable(job *owner, findings_order order, const char *target, const char *name)
{
    g_mutex_lock(&owner->coverage->lock);
    g_hash_table_add(owner->coverage->portable, key_of(order, target, name));
    g_mutex_unlock(&owner->coverage->lock);
}

void coverage_note_portable_need(job *owner, findings_order order, portable_need need)
{
    coverage *self = owner->coverage;
    g_autofree char *own_key = key_of(order, need.target, need.name);
    g_autofree char *portable_key = key_of(order, need.portable_target, need.name);
    g_mutex_lock(&self->lock);
    self->by_file[order.file].need_message = need.message;
    *LIST_ADD(&self->memory, self->by_file[order.file].dependents) =
        (dependent){.name = arena_string(&self->memory, need.name),
                    .own_key = arena_string(&self->memory, own_key),
                    .portable_key = arena_string(&self->memory, portable_key)};
    g_mutex_unlock(&self->lock);
}

/* Tells whether code that does not suit --target is read all the same. */
static bool is_exempt(const job *owner, const input_file *file, bool is_same_maker,
                      code_standing standing)
{
    const ifl_options *options = &owner->options;
    bool is_meant = file->named && !options->target_is_default;
    /* Among several files, a target of the other maker is for the others. */
    if (!is_same_maker)
        return !is_meant || owner->coverage->files->count > 1;
    return standing != CODE_ONE_OF_SEVERAL && !is_meant;
}

bool coverage_admits(job *owner, findings_order order, const char *target, code_standing standing)
{
    coverage *self = owner->coverage;
    if (!owner->options.target)
        return true;
    const char *asked = owner->options.target;
    const target_scheme *scheme = job_target_scheme(owner, asked);
    bool is_same_maker = scheme && scheme->knows(target, NULL);
    bool is_admitted = is_same_maker && scheme->suits(target, asked, standing);
    if (!is_admitted &&
        is_exempt(owner, &self->files->items[order.file], is_same_maker, standing)) {
        coverage_note_own_target(owner, order);
        is_admitted = true;
    }
    g_mutex_lock(&self->lock);
    file_coverage *file = &self->by_file[order.file];
    file->is_admitted |= is_admitted;
    if (!is_admitted) {
        *LIST_ADD(&self->memory, file->other_targets) = arena_string(&self->memory, target);
        owner->has_other_target = true;
    }
    g_mutex_unlock(&self->lock);
    return is_admitted;
}

void coverage_fail_unanalysed(job *owner, const input_file *file, findings_order order,
                              const char *cause)
{
    if (!file->named || owner->options.allow_unchecked)
        return;
    g_autofree char *message = g_strconcat(
        "none of its GPU code could be analysed",
        owner->needs.accounts_for_kernels ? ", which --allow-unchecked accepts: " : ": ", cause,
        NULL);
    findings_add_failure(owner->found, order, file->input.path, message);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Threads add in any order. Returns how many are left. */
static size_t sort_without_repeats(const char **texts, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(texts, count, sizeof *texts, compare_texts);
    for (size_t i = 0; i < count; i++)
        if (!kept || strcmp(texts[kept - 1], texts[i]) != 0)
            texts[kept++] = texts[i];
    return kept;
}

static void report_portable_needs(job *owner, const file_coverage *file, const char *path,
                                  findings_order order)
{
    coverage *self = owner->coverage;
    const char **names = ARENA_ARRAY(&self->memory, const char *, file->dependents.count);
    size_t count = 0;
    for (size_t i = 0; i < file->dependents.count; i++) {
        const dependent *kernel = &file->dependents.items[i];
        if (!g_hash_table_contains(self->portable, kernel->own_key) &&
            !g_hash_table_contains(self->portable, kernel->portable_key))
            names[count++] = kernel->name;
    }
    if (count)
        job_note_kernels(owner, (ifl_place){.file = path}, order, names,
                         sort_without_repeats(names, count), file->need_message);
}

static void report_other_targets(job *owner, file_coverage *file, const input_file *input,
                                 findings_order order)
{
    arena *memory = &owner->coverage->memory;
    file->other_targets.count =
        sort_without_repeats(file->other_targets.items, file->other_targets.count);
    *LIST_ADD(memory, file->other_targets) = NULL;
    g_autofree char *own = g_strjoinv(", ", (char **)file->other_targets.items);
    const char *message = arena_printf(
        memory, "no code object is for %s; the file's code is for %s", owner->options.target, own);
    if (owner->options.target_is_default)
        *LIST_ADD(memory, file->causes) = arena_printf(memory, "%s; pass --target", message);
    else if (input->named)
        findings_add_failure(owner->found, order, input->input.path, message);
    else if (owner->needs.accounts_for_kernels && owner->has_code)
        *LIST_ADD(memory, file->causes) = arena_printf(memory, "%s; leave --target out", message);
}

void coverage_conclude(job *owner)
{
    coverage *self = owner->coverage;
    for (size_t i = 0; i < self->files->count; i++) {
        const input_file *input = &self->files->items[i];
        file_coverage *file = &self->by_file[i];
        findings_order order = {.file = (uint32_t)i, .part = UINT64_MAX};
        if (file->other_targets.count && !file->is_admitted)
            report_other_targets(owner, file, input, order);
        report_portable_needs(owner, file, input->input.path, order);
        if (file->keeps_own_target)
            findings_count(owner->found, &(ifl_summary){.other_targets = 1});

        size_t count = sort_without_repeats(file->causes.items, file->causes.count);
        for (size_t n = 0; n < count; n++)
            job_note_unchecked(owner, input->input.path, order, file->causes.items[n]);
        if (count && !file->is_analysed)
            coverage_fail_unanalysed(owner, input, order, file->causes.items[0]);
    }
    g_hash_table_unref(self->portable);
    g_mutex_clear(&self->lock);
    arena_free(&self->memory);
    g_clear_pointer(&owner->coverage, g_free);
}
