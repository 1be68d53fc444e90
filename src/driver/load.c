#include "driver/load.h"

#include "amdgpu/catalyst/catalyst.h"
#include "amdgpu/source/errors.h"
#include "amdgpu/source/newer.h"
#include "base/demangle.h"
#include "base/error.h"
#include "base/limits.h"
#include "check/rules.h"
#include "container/bundle.h"
#include "driver/fatbin.h"
#include "driver/files.h"
#include "driver/ptx/input.h"
#include "driver/sass/input.h"
#include "driver/tesla/input.h"

#include <fcntl.h>
#include <sys/mman.h>

typedef struct {
    job *job;
    file_list files;
    amd_target asked;
    cxx_source **sources; /* by file; NULL for those of other kinds */
} loader;

/* The parts of one file, or of one compressed bundle in it. */
typedef struct {
    const loader *loader;
    const input_file *file;
    findings_order order;
    part_list parts;
    bool mapped;
    uint64_t bytes; /* the share of the progress that is left for the parts */
    uint64_t part_bytes, size;
} container;

void job_advance(job *self, uint64_t bytes, uint64_t kernels)
{
    if (!self->options.progress)
        return;
    g_mutex_lock(&self->lock);
    self->progress.bytes_done += bytes;
    self->progress.kernels += kernels;
    self->options.progress(self->options.progress_context, &self->progress);
    g_mutex_unlock(&self->lock);
}

bool job_selects_name(job *self, const char *symbol)
{
    const char *wanted = self->options.kernel;
    if (!wanted || self->is_over)
        return !self->is_over;
    arena memory = {0};
    const char *name = demangle(&memory, symbol);
    name +=
        g_str_has_prefix(name, "void ") && !g_str_has_prefix(wanted, "void ") ? strlen("void ") : 0;
    bool selected = strcmp(symbol, wanted) == 0 ||
                    (g_str_has_prefix(name, wanted) && strchr("(<", name[strlen(wanted)]));
    arena_free(&memory);
    if (selected)
        self->has_kernel = true;
    return selected;
}

void job_note_unchecked(job *self, const char *path, findings_order order, const char *message)
{
    findings_add(
        self->found, order,
        &(ifl_finding){.rule = rule_name(RULE_UNDECODED), .message = message, .place.file = path});
    self->has_code = true;
}

static void visit(job *self, module *loaded)
{
    if (loaded->image.code.size)
        self->has_code = true;
    self->visit(self, loaded);
}

/* Among several code objects, --target picks. */
static bool load_code_object(const container *from, const part *object, module *loaded,
                             GError **error)
{
    job *self = from->loader->job;
    const amd_processor *asked = from->loader->asked.processor;
    amd_target target;
    bool one_of_several = object->id || from->parts.count > 1;
    loaded->object = *object;
    loaded->is_whole_file = !one_of_several && object->size == from->size && !from->order.part;
    if (is_cal(object->bytes, object->size)) {
        bool is_read =
            cal_program_read(&loaded->program, &loaded->image, object->bytes, object->size, error);
        if (is_read)
            visit(self, loaded);
        return is_read;
    }
    if (!is_gpu_elf(object->bytes, object->size))
        return fail(error, "not an AMD GPU code object");
    if (asked && one_of_several && object->size >= sizeof(Elf64_Ehdr) &&
        object->bytes[offsetof(Elf64_Ehdr, e_flags)] != asked->elf_machine) {
        self->has_other_target = true;
        return true;
    }
    if (!image_open(&loaded->image, object->bytes, object->size, self->relocation, error) ||
        !amd_target_from_elf(loaded->image.flags, loaded->image.abi_version, &target, error) ||
        !amd_program_read(&loaded->program, &loaded->image, target, self->options.wave_size, error))
        return false;
    visit(self, loaded);
    return true;
}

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
    job *self = from->loader->job;
    bool is_inner = from->order.part != 0;
    g_autoptr(GError) error = NULL;
    module loaded = {
        .path = from->file->input.path,
        .order = from->order,
        .bytes = (uint64_t)((double)from->bytes * (double)next->size / (double)from->part_bytes)};
    loaded.order.part += (uint64_t)(index + 1) << (is_inner ? 0 : BITS_FOR_INNER_PARTS);
    if (next->kind == PART_CODE_OBJECT) {
        load_code_object(from, next, &loaded, &error);
        image_close(&loaded.image);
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
        container inner = {.loader = from->loader,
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
    job *owner = self->loader->job;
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

/* Returns false with error set, or with errors in the list. */
static bool assemble(job *self, listing *source, module *loaded, error_list *errors, GError **error)
{
    assembly result = {0};
    if (!assembly_choose_target(&result, source, error))
        return false;
    newer_adapt(source, result.target);
    bool done = assembly_run(&result, source, error);
    if (done && !result.object) {
        errors_of_assembler(source, result.messages, errors, &source->memory);
        done = errors->count ? false
                             : fail(error, "llvm-mc failed: %.*s",
                                    (int)strcspn(result.messages, "\n"), result.messages);
    }
    done = done && image_open(&loaded->image, g_bytes_get_data(result.object, NULL),
                              g_bytes_get_size(result.object), self->relocation, error);
    if (done) {
        loaded->trace = trace_read(source, &loaded->image, &source->memory);
        newer_restore(&loaded->trace, &loaded->image);
        errors_of_symbols(source, &loaded->image, &loaded->trace, errors, &source->memory);
    }
    done =
        done && !errors->count &&
        amd_program_read(&loaded->program, &loaded->image, result.target, result.wave_size, error);
    if (done && self->visit_assembled) {
        loaded->object = (part){PART_CODE_OBJECT, g_bytes_get_data(result.object, NULL),
                                g_bytes_get_size(result.object)};
        self->visit_assembled(self, loaded);
        loaded->object = (part){0};
    }
    assembly_free(&result);
    return done;
}

static void load_source(job *self, const input_file *file, findings_order order, const char *bytes,
                        size_t size)
{
    listing source;
    error_list errors = {0};
    g_autoptr(GError) error = NULL;
    module loaded = {
        .path = file->input.path, .order = order, .source = &source, .bytes = file->size};
    ifl_options options = files_options(&self->options, loaded.path);
    bool read = listing_read(&source, loaded.path, bytes, size, &options, &error);
    /* A folder may hold assembly for the host as well. */
    bool is_ours = file->named || !read || source.targets.count || assembly_looks_like_amd(&source);
    if (source.failure)
        errors_of_preprocessor(&source, &errors, &source.memory);
    if (read && is_ours && assemble(self, &source, &loaded, &errors, &error)) {
        findings_count(self->found, &(ifl_summary){.files = 1});
        visit(self, &loaded);
    }
    for (size_t i = 0; i < errors.count; i++)
        findings_add(self->found, order, &errors.items[i]);
    if (error || errors.count)
        findings_add_failure(self->found, order, loaded.path,
                             error ? error->message : "the source does not assemble");
    job_advance(self, loaded.bytes, 0);
    image_close(&loaded.image);
    listing_free(&source);
}

/* A pipe cannot be mapped, and has no size to go by. */
static GBytes *read_stream(const input_file *file, GError **error)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    uint8_t buffer[1 << 16];
    int descriptor =
        file->is_standard_input ? dup(STDIN_FILENO) : open(file->input.path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : 1;
    while (size > 0 && all->len <= MIB(LIMIT_SOURCE_MIB) &&
           (size = read(descriptor, buffer, sizeof buffer)) > 0)
        g_byte_array_append(all, buffer, (guint)size);
    if (size < 0)
        (void)fail(error, "%s", g_strerror(errno));
    else if (size > 0)
        (void)fail(error, "a pipe is limited to %d MiB", LIMIT_SOURCE_MIB);
    if (descriptor >= 0)
        close(descriptor);
    return size ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&all));
}

static GBytes *read_file(const input_file *file, GError **error)
{
    if (file->trouble) {
        (void)fail(error, "%s", file->trouble);
        return NULL;
    }
    if (file->input.data)
        return g_bytes_new_static(file->input.data, file->input.size);
    if (!file->size)
        return read_stream(file, error);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(file->input.path, FALSE, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* For files whose name does not tell. */
static bool looks_like_cxx(const uint8_t *bytes, size_t size)
{
    g_autoptr(GRegex) sign = g_regex_new(
        "\\b(__)?asm(__)?\\b[\\w\\s]{0,40}\\(\\s*R?\"|^[\\w \\t]*__(global|device)__\\b",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return size && size <= MIB(LIMIT_SOURCE_MIB) &&
           g_regex_match_full(sign, (const char *)bytes, (gssize)size, 0, 0, NULL, NULL);
}

/* Takes over text, which is NULL if there is an error. */
static void load_cxx(const loader *self, size_t index, char *text, size_t size, const GError *error)
{
    const input_file *file = &self->files.items[index];
    const char *path = file->input.path;
    bool is_on_disk = file->size && !file->input.data;
    bool is_cuda =
        text && (file->named || self->job->options.deep) && !self->job->leaves_cuda_alone &&
        strstr(text, "__global__") &&
        (g_str_has_suffix(path, ".cu") || (!self->job->visit_cxx && !strstr(text, "hip_runtime") &&
                                           !g_str_has_suffix(path, ".hip")));
    if (is_cuda)
        ptx_load_cuda(self->job, path, (findings_order){(uint32_t)index, 1}, text, is_on_disk);
    if (text && self->job->visit_cxx) {
        self->sources[index] = cxx_source_new(path, text, size);
    } else if (is_cuda) {
        g_free(text);
    } else {
        findings_add_failure(
            self->job->found, (findings_order){(uint32_t)index, 0}, file->input.path,
            error ? error->message : "this is C or C++ source, which check, fix and explain read");
        g_free(text);
    }
    job_advance(self->job, file->size, 0);
}

static void visit_cxx(const loader *self, arena *memory)
{
    const amd_processor *asked = self->asked.processor;
    cxx_files files = {self->sources, ARENA_ARRAY(memory, findings_order, self->files.count), 0,
                       asked ? UINT32_C(1) << asked->isa : UINT32_MAX};
    for (size_t i = 0; i < self->files.count; i++) {
        files.orders[files.count] = (findings_order){(uint32_t)i, 0};
        if (self->sources[i])
            files.sources[files.count++] = self->sources[i];
    }
    if (files.count) {
        self->job->has_code = true;
        self->job->visit_cxx(self->job, &files);
    }
}

static GBytes *rewritten(job *self, const char *path, findings_order order, GBytes *text,
                         bool is_ptx)
{
    /* A repair for the job's target could be wrong for a file that has its own. */
    bool is_alike =
        is_ptx || !g_strcmp0(files_options(&self->options, path).target, self->options.target);
    return self->rewrite && is_alike && g_bytes_get_size(text)
               ? self->rewrite(self, path, order.file, text, is_ptx)
               : g_bytes_ref(text);
}

static void load_file(void *context, size_t index)
{
    const loader *self = context;
    const input_file *file = &self->files.items[index];
    const char *path = file->input.path;
    findings_order order = {(uint32_t)index, 0};
    name_kind kind = files_kind_by_name(path);
    g_autoptr(GError) error = NULL;
    gsize size = 0;
    if (kind == NAMED_INCLUDE || kind == NAMED_CXX)
        kind = !file->named && !self->job->visit_cxx ? NAMED_OTHER : file->named ? kind : NAMED_CXX;
    if (kind == NAMED_CXX && file->size && !file->input.data) {
        char *text = text_load(path, &size, &error);
        load_cxx(self, index, text, size, error);
        return;
    }
    g_autoptr(GBytes) contents = read_file(file, &error);
    const uint8_t *bytes = contents ? g_bytes_get_data(contents, &size) : NULL;
    bool is_bitcode = size >= 2 && memcmp(bytes, "BC", 2) == 0,
         is_binary = !size || memchr(bytes, 0, MIN(size, 4096));
    if (error) {
        if (file->named || kind != NAMED_OTHER)
            findings_add_failure(self->job->found, order, path, error->message);
    } else if (size && bundle_is_container(bytes, size)) {
        load_container(&(container){.loader = self,
                                    .file = file,
                                    .order = order,
                                    .mapped = !file->input.data && file->size,
                                    .bytes = file->size},
                       bytes, size);
        return;
    } else if (!is_binary && kind != NAMED_CXX && kind != NAMED_PTX &&
               (file->named || kind == NAMED_GPU_BINARY || kind == NAMED_SASS) &&
               tesla_looks_like((const char *)bytes, size)) {
        tesla_load_text(self->job, path, order, (const char *)bytes, size);
    } else if (kind == NAMED_GPU_BINARY ||
               (kind == NAMED_ANY_BINARY && (file->named || (is_binary && !is_bitcode)))) {
        findings_add_failure(
            self->job->found, order, path,
            "not an ELF file or an offload bundle: it is truncated or corrupt, or of another kind");
    } else if (kind == NAMED_SASS || (file->named && kind != NAMED_CXX && kind != NAMED_PTX &&
                                      !is_binary && sass_looks_like((const char *)bytes, size))) {
        sass_load_listing(self->job, path, order, size ? (const char *)bytes : "", size);
    } else if (kind == NAMED_PTX || (file->named && kind != NAMED_CXX && !is_binary &&
                                     ptx_looks_like((const char *)bytes, size))) {
        g_autoptr(GBytes) text = rewritten(self->job, path, order, contents, true);
        bytes = g_bytes_get_data(text, &size);
        ptx_load_text(self->job, path, order, size ? (const char *)bytes : "", size);
    } else if (kind == NAMED_CXX ||
               (file->named && kind != NAMED_SOURCE && !is_binary && looks_like_cxx(bytes, size))) {
        char *text = text_copy((const char *)bytes, size, &error);
        load_cxx(self, index, text, size, error);
        return;
    } else if (file->named || kind == NAMED_SOURCE) {
        g_autoptr(GBytes) text = rewritten(self->job, path, order, contents, false);
        bytes = g_bytes_get_data(text, &size);
        load_source(self->job, file, order, (const char *)bytes, size);
        return;
    }
    job_advance(self->job, file->size, 0);
}

/* A job that looked at nothing must not pass for a clean one. */
static void check_something_was_read(job *self, const char *path)
{
    const ifl_options *options = &self->options;
    g_autofree char *message = NULL;
    if (findings_has_failure(self->found))
        return;
    if (!self->has_code && self->has_other_target)
        message = g_strdup_printf("no code object is for %s; `inflight info` shows the targets",
                                  options->target);
    else if (!self->has_code)
        message = g_strdup(self->visit_cxx ? "found no GPU code, and no C or C++ source"
                                           : "found no GPU code");
    else if (options->kernel && !self->has_kernel)
        message =
            g_strdup_printf("no kernel or function is named %s; `inflight info` lists the kernels",
                            options->kernel);
    if (message)
        findings_add_failure(self->found, (findings_order){UINT32_MAX, 0}, path, message);
}

static bool check_options(loader *self, GError **error)
{
    const ifl_options *options = &self->job->options;
    if (options->wave_size && options->wave_size != 32 && options->wave_size != 64)
        return fail(error, "the wave size is 32 or 64");
    for (const char *const *define = options->defines; define && *define; define++)
        if (!g_regex_match_simple("^[A-Za-z_.$][\\w.$]*(=|$)", *define, G_REGEX_RAW, 0))
            return fail(error, "-D takes NAME or NAME=VALUE, not %s", *define);
    if (options->target &&
        g_regex_match_simple("^(sm|compute)_\\d+[af]?$", options->target, G_REGEX_RAW, 0))
        return true;
    return !options->target || amd_target_parse(options->target, &self->asked, error);
}

ifl_report *job_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options)
{
    arena memory = {0};
    g_autoptr(GError) error = NULL;
    loader load = {.job = self};
    self->options = options ? *options : (ifl_options){0};
    self->found = findings_new();
    thread_budget_init(&self->threads, self->in_order ? 1 : self->options.threads);
    g_mutex_init(&self->lock);
    if (check_options(&load, &error)) {
        load.files = files_list(inputs, count, &self->options, &memory);
        for (size_t i = 0; i < load.files.count; i++)
            self->progress.bytes_total += load.files.items[i].size;
        load.sources = ARENA_ZEROED(&memory, cxx_source *, load.files.count);
        parallel_for(&self->threads, load.files.count, load_file, &load);
        visit_cxx(&load, &memory);
        check_something_was_read(self, count == 1 ? inputs->path : NULL);
        if (self->conclude)
            self->conclude(self, count == 1 ? inputs->path : NULL);
    } else {
        findings_add_failure(self->found, (findings_order){0}, NULL, error->message);
    }
    g_mutex_clear(&self->lock);
    arena_free(&memory);
    return findings_finish(self->found);
}

const char *ifl_version(void)
{
    return IFL_VERSION;
}
