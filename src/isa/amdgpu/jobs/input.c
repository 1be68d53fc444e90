#include "isa/amdgpu/jobs/input.h"

#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/builds/builds.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/dry.h"
#include "isa/amdgpu/jobs/ignore.h"
#include "isa/amdgpu/source/build.h"
#include "job/coverage.h"

const amd_processor *amd_asked_processor(const job *owner)
{
    amd_target asked = {0};
    if (owner->options.target)
        amd_target_parse(owner->options.target, &asked, NULL);
    return asked.processor;
}

static void clear(code_unit *base)
{
    amd_input *self = (amd_input *)base;
    if (self->builds)
        builds_free((amd_builds *)self->builds);
    image_close(&self->image);
    build_free(&self->built);
}

static uint64_t dry_run_cost(const code_unit *base)
{
    const amd_program *program = &((const amd_input *)base)->program;
    uint64_t cost = 0;
    for (size_t i = 0; i < program->routines.count; i++)
        cost += amd_dry_run_cost(&program->routines.items[i]);
    return cost;
}

amd_input *amd_input_new(const char *path, findings_order order, const kernel_source *compiled_from)
{
    static const code_unit_type type = {.frontend = &amd_frontend,
                                        .size = sizeof(amd_input),
                                        .clear = clear,
                                        .dry_run_cost = dry_run_cost};
    return code_unit_new(&type, path, order, compiled_from);
}

uint64_t amd_dry_run_cost(const amd_routine *kernel)
{
    /* Few kernels that declare no LDS use any, but only decoding them would tell which do. */
    enum { DISCOUNT_WITHOUT_LDS = 8 };
    if (kernel->kind != IR_KERNEL || kernel->end <= kernel->address)
        return 0;
    return (kernel->end - kernel->address) / (dry_declares_lds(kernel) ? 1 : DISCOUNT_WITHOUT_LDS);
}

static image_relocation relocation_for(const job *owner)
{
    return owner->needs.keeps_literals ? IMAGE_RELOCATE_BRANCHES : IMAGE_RELOCATE_ALL;
}

static void visit(job *self, amd_input *loaded)
{
    if (loaded->image.code.size)
        self->has_code = true;
    if (self->options.target && !loaded->unit.compiled_from &&
        amd_asked_processor(self) != loaded->program.mode.target.processor)
        coverage_note_own_target(self, loaded->unit.order);
    if (loaded->source &&
        (self->visit_checked || self->options.pedantic || ignores_are_in(loaded->source))) {
        amd_builds builds = builds_read(loaded->source, &loaded->trace, &loaded->unit.memory);
        loaded->builds = arena_copy(&loaded->unit.memory, &builds, sizeof builds);
    }
    /* The unit may outlive the options that its source was read with. */
    loaded->built.source.options = NULL;
    self->visit(self, &loaded->unit);
}

/* In a folder, or with kernels of both sizes, --wave-size is only for the code that does not say.
 */
static bool check_wave_size(const job *owner, const amd_input *loaded, GError **error)
{
    const amd_program *program = &loaded->program;
    unsigned asked = owner->options.wave_size;
    unsigned own = program->mode.target.processor->isa < ISA_1010 ? 64 : asked;
    if (!asked || !scope_names(owner->scope, loaded->unit.path))
        return true;
    for (size_t i = 0; i < program->routines.count; i++) {
        const amd_routine *routine = &program->routines.items[i];
        own = routine->kind == IR_KERNEL ? routine->mode.wave_size : own;
        if (routine->kind == IR_KERNEL && own == asked)
            return true;
    }
    return own == asked ||
           fail(error,
                "the code has waves of %u lanes, and --wave-size asks for %u; leave the option out",
                own, asked);
}

/* For a file that is one code object, where the options have nothing to pick. */
static bool check_options(const job *owner, const amd_input *loaded, GError **error)
{
    const ifl_options *options = &owner->options;
    bool is_binding = options->target && !options->target_is_default &&
                      scope_names(owner->scope, loaded->unit.path);
    if (is_binding && amd_asked_processor(owner) != loaded->program.mode.target.processor)
        return fail(error, "the file is for %s, and --target asks for %s; leave the option out",
                    loaded->program.target_name, options->target);
    return check_wave_size(owner, loaded, error);
}

static bool read_object(const job *owner, amd_input *input, GError **error)
{
    amd_target target;
    return image_open(&input->image, input->object.bytes, input->object.size, relocation_for(owner),
                      error) &&
           amd_target_from_elf(input->image.flags, input->image.abi_version, &target, error) &&
           amd_program_read(&input->program, &input->image, target, owner->options.wave_size,
                            error);
}

/* Among several code objects, --target picks. */
bool amd_load_object(job *owner, amd_input *input, bool is_one_of_several, GError **error)
{
    part *object = &input->object;
    const amd_processor *asked = is_one_of_several ? amd_asked_processor(owner) : NULL;
    bool is_catalyst = is_cal(object->bytes, object->size);
    if (!is_catalyst && !is_gpu_elf(object->bytes, object->size))
        return fail(error, "not an AMD GPU code object");
    if (!is_catalyst && asked && object->size >= sizeof(Elf64_Ehdr) &&
        object->bytes[offsetof(Elf64_Ehdr, e_flags)] != asked->elf_machine) {
        owner->has_other_target = true;
        return true;
    }
    object->id = NULL;
    object->bytes = code_unit_hold(&input->unit, owner, object->bytes, object->size, error);
    if (!object->bytes)
        return false;
    bool is_read = is_catalyst ? cal_program_read(&input->program, &input->image, object->bytes,
                                                  object->size, error)
                               : read_object(owner, input, error);
    is_read = is_read && (is_one_of_several || input->unit.compiled_from ||
                          check_options(owner, input, error));
    if (is_read)
        visit(owner, input);
    return is_read;
}

static void report_errors(job *owner, findings_order order, const error_list *errors)
{
    size_t shown = 0;
    for (size_t i = 0; i < errors->count && shown < LIMIT_ASSEMBLER_ERRORS; i++) {
        if (errors->items[i].is_repeat)
            continue;
        findings_add(owner->found, order, &errors->items[i].finding);
        shown++;
    }
}

static bool read_built(job *owner, const source_build *built, amd_input *loaded, GError **error)
{
    const assembly *result = &built->assembled;
    loaded->trace = built->trace;
    loaded->refused_wave_size = result->refused_wave_size;
    return amd_program_read(&loaded->program, &loaded->image, result->target, result->wave_size,
                            error) &&
           check_wave_size(owner, loaded, error);
}

/* Why source that may be sound was not assembled, or NULL if it has a fault of its own. */
static char *lack_of_flags(const source_build *built, const GError *error)
{
    const source_error *first = built->errors.count ? built->errors.items : NULL;
    if (first && first->may_lack_flags)
        return g_strdup_printf("it does not assemble (line %u: %s); pass its build's -I and -D",
                               first->finding.place.line, first->finding.message);
    bool lacks_target = error && built->source.lines.count && !built->source.targets.count &&
                        !built->assembled.target.processor;
    return lacks_target ? g_strdup(error->message) : NULL;
}

void amd_load_source(job *owner, const input_file *file, findings_order order, const char *bytes,
                     size_t size)
{
    g_autoptr(GError) error = NULL;
    const char *path = file->input.path;
    amd_input *loaded = amd_input_new(path, order, NULL);
    source_build *built = &loaded->built;
    loaded->source = &built->source;
    loaded->bytes = file->size;

    ifl_options options = files_options(&owner->options, path);
    build_request request = {.path = path,
                             .bytes = bytes,
                             .size = size,
                             .options = &options,
                             .relocation = relocation_for(owner),
                             .is_named = file->named && !options.allow_unchecked};
    if (build_source(built, &request, &loaded->image, &error) &&
        read_built(owner, built, loaded, &error)) {
        findings_count(owner->found, &(ifl_summary){.files = 1});
        visit(owner, loaded);
    }
    g_autofree char *lack = options.allow_unchecked ? lack_of_flags(built, error) : NULL;
    if (lack) {
        job_note_unchecked(owner, path, order, lack);
    } else if (error || built->errors.count) {
        build_advise(built, &request);
        report_errors(owner, order, &built->errors);
        findings_add_failure(owner->found, order, path,
                             error ? error->message : "the source does not assemble");
    }
    job_advance(owner, loaded->bytes, 0);
    code_unit_unref(&loaded->unit);
}
