#include "job/parts.h"

#include "base/bits.h"
#include "base/error.h"
#include "container/archive.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/jobs/fatbin.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/sass/jobs/input.h"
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

static void load_code_object(const container *from, amd_input *loaded, GError **error)
{
    const part *object = &loaded->object;
    bool is_one_of_several = object->id || from->parts.count > 1 || from->depth;
    amd_target target;
    loaded->is_whole_file = !is_one_of_several && object->size == from->size;
    if (is_one_of_several && object->size >= sizeof(Elf64_Ehdr) &&
        is_gpu_elf(object->bytes, object->size) &&
        amd_target_from_elf(read_u32(object->bytes + offsetof(Elf64_Ehdr, e_flags)),
                            object->bytes[EI_ABIVERSION], &target, NULL)) {
        g_autofree char *name = amd_target_name(target);
        if (!coverage_admits(from->job, loaded->unit.order, name, CODE_ONE_OF_SEVERAL))
            return;
    }
    if (amd_load_object(from->job, loaded, is_one_of_several, error) && loaded->image.code.size)
        coverage_note_analysed(from->job, loaded->unit.order);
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
static void load_inner(const container *from, const part *next, amd_input *loaded, GError **error)
{
    bool is_member = next->kind == PART_MEMBER;
    if (from->is_compressed) {
        (void)fail(error, "a compressed offload bundle holds another");
        return;
    }
    g_autoptr(GBytes) contents = is_member ? read_member(from, next->id, loaded->unit.order)
                                           : bundle_decompress(next, error);
    size_t size = 0;
    const uint8_t *bytes = contents ? g_bytes_get_data(contents, &size) : NULL;
    if (!size || !bundle_is_container(bytes, size))
        return;
    if (is_member && is_archive(bytes, size)) {
        coverage_note_unread(from->job, loaded->unit.order,
                             "the thin archive lists another archive, which is not followed; name "
                             "that one");
        return;
    }
    load_container(&(container){.job = from->job,
                                .file = from->file,
                                .order = loaded->unit.order,
                                .depth = from->depth + 1,
                                .is_compressed = !is_member,
                                .bytes = loaded->bytes},
                   bytes, size);
    loaded->bytes = 0;
}

static void load_part(void *context, size_t index)
{
    enum { BITS_FOR_EACH_DEPTH = 21, DEEPEST = 2 };
    const container *from = context;
    const part *next = &from->parts.items[index];
    job *self = from->job;
    if (self->needs.reads_only_binaries && self->is_over)
        return;
    g_autoptr(GError) error = NULL;
    const char *path = from->file->input.path;
    findings_order order = from->order;
    order.part += (uint64_t)(index + 1) << (DEEPEST - from->depth) * BITS_FOR_EACH_DEPTH;
    amd_input *loaded = amd_input_new(path, order, NULL);
    loaded->object = *next;
    loaded->bytes = (uint64_t)((double)from->bytes * (double)next->size / (double)from->part_bytes);
    switch (next->kind) {
    case PART_CODE_OBJECT:
        load_code_object(from, loaded, &error);
        break;
    case PART_FATBIN:
        load_fatbin(self, path, order, next, index);
        break;
    case PART_CUBIN:
        sass_load_cubin(self,
                        &(sass_request){.path = path,
                                        .order = order,
                                        .is_embedded = from->depth || next->size != from->size},
                        next->bytes, next->size, &error);
        break;
    case PART_PTX: {
        g_autofree char *shown = g_strdup_printf("%s(%zu.ptx)", path, index + 1);
        ptx_load_module(self, &(ptx_request){.path = path, .order = order, .origin = PTX_EMBEDDED},
                        shown, (const char *)next->bytes, next->size);
        break;
    }
    case PART_OTHER:
        coverage_note_unread(self, order,
                             "it holds bitcode or other device code that is not machine code yet; "
                             "check the source, or what the linker makes of it");
        break;
    case PART_MEMBER:
    case PART_COMPRESSED:
        load_inner(from, next, loaded, &error);
        break;
    }
    if (error) {
        g_prefix_error(&error, next->id ? "in %s: " : "%s", next->id ? next->id : "");
        findings_add_failure(self->found, order, path, error->message);
    }
    job_advance(self, loaded->bytes, 0);
    code_unit_unref(&loaded->unit);
    if (from->mapped)
        release_pages(next);
}

static void load_container(container *self, const uint8_t *bytes, size_t size)
{
    job *owner = self->job;
    arena memory = {0};
    g_autoptr(GError) error = NULL;
    self->size = size;
    if (!bundle_find_parts(bytes, size, &self->parts, &memory, &error))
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
