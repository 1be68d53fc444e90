#include "driver/parts.h"

#include "base/error.h"
#include "driver/amdgpu/input.h"
#include "driver/fatbin.h"
#include "driver/sass/input.h"

#include <sys/mman.h>
#include <unistd.h>

/* The parts of one file, or of one compressed bundle in it. */
typedef struct {
    job *job;
    const input_file *file;
    findings_order order;
    part_list parts;
    bool mapped;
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

static void load_part(void *context, size_t index)
{
    enum { BITS_FOR_INNER_PARTS = 32 };
    const container *from = context;
    const part *next = &from->parts.items[index];
    job *self = from->job;
    bool is_inner = from->order.part != 0;
    g_autoptr(GError) error = NULL;
    amd_input loaded = {
        .path = from->file->input.path,
        .order = from->order,
        .bytes = (uint64_t)((double)from->bytes * (double)next->size / (double)from->part_bytes)};
    loaded.order.part += (uint64_t)(index + 1) << (is_inner ? 0 : BITS_FOR_INNER_PARTS);
    if (next->kind == PART_CODE_OBJECT) {
        bool is_one_of_several = next->id || from->parts.count > 1;
        loaded.object = *next;
        loaded.is_whole_file = !is_one_of_several && next->size == from->size && !is_inner;
        amd_load_object(self, &loaded, is_one_of_several, &error);
    } else if (next->kind == PART_FATBIN) {
        load_fatbin(self, loaded.path, loaded.order, next, index);
    } else if (next->kind == PART_CUBIN) {
        sass_load_cubin(self, &(sass_input){loaded.path, loaded.order}, next->bytes, next->size,
                        &error);
    } else if (next->kind == PART_OTHER) {
        g_autofree char *message =
            g_strdup_printf("the bundle entry %s is not machine code", next->id);
        job_note_unchecked(self, loaded.path, loaded.order, message);
    } else if (is_inner) {
        (void)fail(&error, "a compressed offload bundle holds another");
    } else {
        g_autoptr(GBytes) plain = bundle_decompress(next, &error);
        container inner = {.job = self,
                           .file = from->file,
                           .order = loaded.order,
                           .bytes = plain ? loaded.bytes : 0};
        loaded.bytes -= inner.bytes;
        if (plain)
            load_container(&inner, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
    }
    if (error) {
        g_prefix_error(&error, next->id ? "in %s: " : "%s", next->id ? next->id : "");
        findings_add_failure(self->found, loaded.order, loaded.path, error->message);
    }
    job_advance(self, loaded.bytes, 0);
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
    else if (!self->parts.count && self->file->named && !self->order.part)
        findings_add_failure(owner->found, self->order, self->file->input.path,
                             "the file holds no GPU code");
    for (size_t i = 0; i < self->parts.count; i++)
        self->part_bytes += self->parts.items[i].size;
    if (!self->parts.count)
        job_advance(owner, self->bytes, 0);
    else if (!self->order.part)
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
