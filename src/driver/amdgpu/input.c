#include "driver/amdgpu/input.h"

#include "amdgpu/builds/builds.h"
#include "amdgpu/catalyst/catalyst.h"
#include "amdgpu/source/errors.h"
#include "amdgpu/source/newer.h"
#include "base/error.h"
#include "driver/amdgpu/ignore.h"

const amd_processor *amd_asked_processor(const job *owner)
{
    amd_target asked = {0};
    if (owner->options.target)
        amd_target_parse(owner->options.target, &asked, NULL);
    return asked.processor;
}

static void visit(job *self, amd_input *loaded)
{
    if (loaded->image.code.size)
        self->has_code = true;
    arena memory = {0};
    amd_builds builds = {0};
    if (loaded->source &&
        (self->visit_checked || self->options.pedantic || ignores_are_in(loaded->source))) {
        builds = builds_read(loaded->source, &loaded->trace, &memory);
        loaded->builds = &builds;
    }
    self->visit_amd(self, loaded);
    loaded->builds = NULL;
    builds_free(&builds);
    arena_free(&memory);
}

static bool read_object(const job *owner, amd_input *input, GError **error)
{
    amd_target target;
    return image_open(&input->image, input->object.bytes, input->object.size, owner->relocation,
                      error) &&
           amd_target_from_elf(input->image.flags, input->image.abi_version, &target, error) &&
           amd_program_read(&input->program, &input->image, target, owner->options.wave_size,
                            error);
}

/* Among several code objects, --target picks. */
bool amd_load_object(job *owner, amd_input *input, bool is_one_of_several, GError **error)
{
    const part *object = &input->object;
    const amd_processor *asked = is_one_of_several ? amd_asked_processor(owner) : NULL;
    bool is_catalyst = is_cal(object->bytes, object->size);
    if (!is_catalyst && !is_gpu_elf(object->bytes, object->size))
        return fail(error, "not an AMD GPU code object");
    if (!is_catalyst && asked && object->size >= sizeof(Elf64_Ehdr) &&
        object->bytes[offsetof(Elf64_Ehdr, e_flags)] != asked->elf_machine) {
        owner->has_other_target = true;
        return true;
    }
    bool is_read = is_catalyst ? cal_program_read(&input->program, &input->image, object->bytes,
                                                  object->size, error)
                               : read_object(owner, input, error);
    if (is_read)
        visit(owner, input);
    image_close(&input->image);
    return is_read;
}

/* Returns false with error set, or with errors in the list. */
static bool assemble(job *self, listing *source, amd_input *loaded, error_list *errors,
                     GError **error)
{
    assembly result = {0};
    if (!assembly_choose_target(&result, source, error))
        return false;
    newer_adapt(source, result.target);
    bool done = assembly_run(&result, source, error);
    if (done && !result.object) {
        errors_of_assembler(source, result.messages, errors, &source->memory);
        done = false;
        if (!errors->count)
            (void)fail(error, "llvm-mc failed: %.*s", (int)strcspn(result.messages, "\n"),
                       result.messages);
        else if (result.llvm_version && result.llvm_version < ASSEMBLER_KNOWN_VERSION)
            (void)fail(error,
                       "the source does not assemble with llvm-mc-%u, which may be too old for it",
                       result.llvm_version);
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

void amd_load_source(job *owner, const input_file *file, findings_order order, const char *bytes,
                     size_t size)
{
    listing source;
    error_list errors = {0};
    g_autoptr(GError) error = NULL;
    amd_input loaded = {
        .path = file->input.path, .order = order, .source = &source, .bytes = file->size};
    ifl_options options = files_options(&owner->options, loaded.path);
    bool read = listing_read(&source, loaded.path, bytes, size, &options, &error);
    /* A folder may hold assembly for the host as well. */
    bool is_ours = file->named || !read || source.targets.count || assembly_looks_like_amd(&source);
    if (source.failure)
        errors_of_preprocessor(&source, &errors, &source.memory);
    if (read && is_ours && assemble(owner, &source, &loaded, &errors, &error)) {
        findings_count(owner->found, &(ifl_summary){.files = 1});
        visit(owner, &loaded);
    }
    for (size_t i = 0; i < errors.count; i++)
        findings_add(owner->found, order, &errors.items[i]);
    if (error || errors.count)
        findings_add_failure(owner->found, order, loaded.path,
                             error ? error->message : "the source does not assemble");
    job_advance(owner, loaded.bytes, 0);
    image_close(&loaded.image);
    listing_free(&source);
}
