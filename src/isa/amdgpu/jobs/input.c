#include "isa/amdgpu/jobs/input.h"

#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/builds/builds.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/elf.h"
#include "isa/amdgpu/jobs/clang.h"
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

static amd_input *input_new(const char *path, findings_order order,
                            const kernel_source *compiled_from)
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
    unsigned own = amd_processor_has(program->mode.target.processor, FEATURE_WAVE32) ? asked : 64;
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
    return image_open(&input->image, &amd_image_abi, input->object.bytes, input->object.size,
                      relocation_for(owner), error) &&
           amd_target_from_elf(input->image.flags, input->image.abi_version, &target, error) &&
           amd_program_read(&input->program, &input->image, target, owner->options.wave_size,
                            error);
}

static bool load_object(job *owner, code_part *code, const kernel_source *source, GError **error)
{
    amd_input *input = input_new(code->path, code->order, source);
    const uint8_t *bytes = code_unit_hold(&input->unit, owner, code->bytes, code->size, error);
    input->object = (part){.kind = PART_CODE, .bytes = bytes, .size = code->size};
    input->is_whole_file = !source && !code->is_one_of_several && !code->is_embedded;
    input->bytes = code->progress;

    bool is_read = false;
    if (bytes && is_cal(bytes, code->size))
        is_read = cal_program_read(&input->program, &input->image, bytes, code->size, error);
    else if (bytes)
        is_read = read_object(owner, input, error);
    is_read = is_read && (code->is_one_of_several || source || check_options(owner, input, error));
    if (is_read)
        visit(owner, input);
    if (is_read && !source && input->image.code.size)
        coverage_note_analysed(owner, code->order);

    code->progress = input->bytes;
    code_unit_unref(&input->unit);
    return is_read;
}

bool amd_load_compiled(job *owner, code_part *object, const kernel_source *source, GError **error)
{
    return load_object(owner, object, source, error);
}

/* Among several code objects, --target picks. */
static bool is_picked(job *owner, const code_part *code)
{
    if (!code->is_one_of_several || code->size < sizeof(Elf64_Ehdr) ||
        !is_amd_elf(code->bytes, code->size))
        return true;
    uint32_t flags = read_u32(code->bytes + offsetof(Elf64_Ehdr, e_flags));
    amd_target target;
    if (amd_target_from_elf(flags, code->bytes[EI_ABIVERSION], &target, NULL)) {
        g_autofree char *name = amd_target_name(target);
        return coverage_admits(owner, code->order, name, CODE_ONE_OF_SEVERAL);
    }
    /* A processor that we do not know is not the one that is asked for. */
    bool is_other = amd_asked_processor(owner);
    owner->has_other_target |= is_other;
    return !is_other;
}

static bool load_part(job *owner, code_part *code, GError **error)
{
    return !is_picked(owner, code) || load_object(owner, code, NULL, error);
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

static bool load_source(job *owner, code_part *text)
{
    g_autoptr(GError) error = NULL;
    const char *path = text->path;
    findings_order order = text->order;
    amd_input *loaded = input_new(path, order, NULL);
    source_build *built = &loaded->built;
    loaded->source = &built->source;
    loaded->bytes = text->progress;

    ifl_options options = files_options(&owner->options, path);
    build_request request = {.path = path,
                             .bytes = (const char *)text->bytes,
                             .size = text->size,
                             .options = &options,
                             .relocation = relocation_for(owner),
                             .is_named = text->file->named && !options.allow_unchecked};
    bool is_read = build_source(built, &request, &loaded->image, &error) &&
                   read_built(owner, built, loaded, &error);
    if (is_read)
        visit(owner, loaded);

    g_autofree char *lack = options.allow_unchecked ? lack_of_flags(built, error) : NULL;
    if (lack) {
        job_note_unchecked(owner, path, order, lack);
    } else if (error || built->errors.count) {
        build_advise(built, &request);
        report_errors(owner, order, &built->errors);
        findings_add_failure(owner->found, order, path,
                             error ? error->message : "the source does not assemble");
    }
    text->progress = loaded->bytes;
    code_unit_unref(&loaded->unit);
    return is_read;
}

/* Source has no mark of its own, so it is whatever the user names that is nothing else. */
static text_claim claim(const job *owner, const text_sample *sample)
{
    (void)owner;
    return sample->file->named || sample->has_own_ending ? CLAIM_FALLBACK : CLAIM_NONE;
}

static bool knows(const char *name, GError **error)
{
    amd_target target;
    return amd_target_parse(name, &target, error);
}

static bool features_agree(amd_id_setting own, amd_id_setting asked)
{
    return own == AMD_SETTING_ANY || asked == AMD_SETTING_ANY || own == asked;
}

static bool suits(const char *own_name, const char *asked_name, code_standing standing)
{
    (void)standing;
    amd_target own, asked;
    if (!amd_target_parse(own_name, &own, NULL) || !amd_target_parse(asked_name, &asked, NULL))
        return false;
    return own.processor == asked.processor && features_agree(own.xnack, asked.xnack) &&
           features_agree(own.sramecc, asked.sramecc);
}

static const code_signs signs = {
    .ending = ".s",
    .keyword = ".amdhsa_kernel",
    .kernel = "\\.amdhsa_kernel\\s++\\S++\\s++\\.amdhsa_",
    .triple = "(?:amdgcn|r600)",
    .convention = "amdgpu_kernel",
    .last_insn = "s_endpgm",
};

static const name_ending endings[] = {
    {".s", NAMED_ASSEMBLY},    {".asm", NAMED_ASSEMBLY},     {".amdgcn", NAMED_ASSEMBLY},
    {".co", NAMED_GPU_BINARY}, {".hsaco", NAMED_GPU_BINARY}, {0},
};

const code_reader amd_code_reader = {
    .frontend = &amd_frontend,
    .targets = &(const target_scheme){.knows = knows, .suits = suits},
    .endings = endings,
    .claim = claim,
    .load_text = load_source,
    .parts = (const part_loader[]){{&amd_object_format, load_part}, {0}},
    .compiler = &clang_compiler,
    .signs = &signs,
};
