#include "job/parts.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "container/archive.h"
#include "job/coverage.h"

#include <sys/mman.h>
#include <unistd.h>

/* The parts of one file, of a member of a thin archive, or of a compressed bundle in either. */
typedef struct {
    job *job;
    const input_file *file;
    findings_order order;
    part_list parts;
    unsigned depth; /* 0 for the file itself */
    bool mapped, is_compressed;
    uint64_t bytes; /* the share of the progress that is left for the parts */
    uint64_t part_bytes, size;
} container;

static void load_container(container *self, const uint8_t *bytes, size_t size);

/* Keeps a large library from filling the resident set. */
static void release_pages(const part *done)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)done->bytes % page;
    if (done->size > skipped + page)
        madvise((void *)(done->bytes + skipped), (done->size - skipped) / page * page,
                MADV_DONTNEED);
}

bool parts_load_code(job *owner, const part_format *format, code_part *code, GError **error)
{
    for (const code_reader *const *reader = owner->readers; *reader; reader++)
        for (const part_loader *next = (*reader)->parts; next && next->format; next++)
            if (next->format == format)
                return next->load(owner, code, error);
    return fail(error, "no front end reads this code");
}

/* Returns NULL if it is not to be read, and has then said why. */
static GBytes *read_member(const container *from, const char *name, findings_order order)
{
    g_autofree char *folder = g_path_get_dirname(from->file->input.path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    bool exists = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    bool is_allowed = exists && scope_allows(from->job->scope, path);
    g_autoptr(GMappedFile) mapped = is_allowed ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (mapped)
        return g_mapped_file_get_bytes(mapped);
    g_autofree char *cause =
        exists && !is_allowed
            ? scope_refusal(path)
            : g_strdup_printf("the thin archive's member %s cannot be read; build it again", name);
    coverage_note_unread(from->job, order, cause);
    return NULL;
}

/* The inner container takes over the part's share of the progress. */
static void load_inner(const container *from, const part *next, code_part *code, GError **error)
{
    bool is_member = next->kind == PART_MEMBER;
    if (from->is_compressed) {
        (void)fail(error, "a compressed offload bundle holds another");
        return;
    }
    g_autoptr(GBytes) contents =
        is_member ? read_member(from, next->id, code->order) : bundle_decompress(next, error);

    size_t size = 0;
    const uint8_t *bytes = contents ? g_bytes_get_data(contents, &size) : NULL;
    if (!size || !bundle_is_container(from->job->formats, bytes, size))
        return;
    if (is_member && is_archive(bytes, size)) {
        coverage_note_unread(from->job, code->order,
                             "the thin archive lists another archive, which is not followed; name "
                             "that one");
        return;
    }

    load_container(&(container){.job = from->job,
                                .file = from->file,
                                .order = code->order,
                                .depth = from->depth + 1,
                                .is_compressed = !is_member,
                                .bytes = code->progress},
                   bytes, size);
    code->progress = 0;
}

static void load_part(void *context, size_t index)
{
    enum { BITS_FOR_EACH_DEPTH = 21, DEEPEST = 2 };
    const container *from = context;
    const part *next = &from->parts.items[index];
    job *self = from->job;
    if ((self->needs.reads_only_binaries && self->is_over) || guest_must_stop())
        return;
    g_autoptr(GError) error = NULL;

    double share = (double)next->size / (double)from->part_bytes;
    code_part code = {.path = from->file->input.path,
                      .order = from->order,
                      .bytes = next->bytes,
                      .size = next->size,
                      .number = index,
                      .is_embedded = from->depth || next->size != from->size,
                      .is_one_of_several = from->depth || next->id || from->parts.count > 1,
                      .progress = (uint64_t)((double)from->bytes * share)};
    code.order.part += (uint64_t)(index + 1) << (DEEPEST - from->depth) * BITS_FOR_EACH_DEPTH;
    switch (next->kind) {
    case PART_CODE:
        if (guest_can_take(next->size * BUDGET_PART_BYTE, &error))
            parts_load_code(self, next->format, &code, &error);
        break;
    case PART_FOREIGN:
        (void)fail(&error, "not a code object of any GPU that is known");
        break;
    case PART_OTHER:
        coverage_note_unread(self, code.order,
                             "it holds bitcode or other device code that is not machine code yet; "
                             "check the source, or what the linker makes of it");
        break;
    case PART_MEMBER:
    case PART_COMPRESSED:
        load_inner(from, next, &code, &error);
        break;
    }

    if (error) {
        if (next->id)
            g_prefix_error(&error, "in %s: ", next->id);
        findings_add_error(self->found, code.order, code.path, error);
    }
    job_advance(self, code.progress, 0);
    if (from->mapped)
        release_pages(next);
}

static void load_container(container *self, const uint8_t *bytes, size_t size)
{
    job *owner = self->job;
    arena memory = {0};
    g_autoptr(GError) error = NULL;
    self->size = size;
    if (!bundle_find_parts(owner->formats, bytes, size, &self->parts, &memory, &error))
        findings_add_failure(owner->found, self->order, self->file->input.path, error->message);
    else if (!self->parts.count && self->file->named && !self->depth &&
             !owner->options.allow_unchecked)
        findings_add_failure(owner->found, self->order, self->file->input.path,
                             "the file holds no GPU code");
    for (size_t i = 0; i < self->parts.count; i++)
        self->part_bytes += self->parts.items[i].size;
    if (!self->parts.count)
        job_advance(owner, self->bytes, 0);
    else if (!self->depth)
        findings_count(owner->found, &(ifl_summary){.files = 1});
    parallel_for(&owner->threads, self->parts.count, load_part, self);
    arena_free(&memory);
}

void parts_load(job *owner, const input_file *file, findings_order order, const uint8_t *bytes,
                size_t size)
{
    load_container(&(container){.job = owner,
                                .file = file,
                                .order = order,
                                .mapped = files_is_on_disk(file),
                                .bytes = file->size},
                   bytes, size);
}
