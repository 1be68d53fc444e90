/* Chooses the kernel to run, sets its launch up, and reports what happened. */
#include "amdgpu/run/catalyst.h"
#include "amdgpu/run/dispatch.h"
#include "base/demangle.h"
#include "base/error.h"
#include "driver/launch.h"
#include "driver/locate.h"
#include "driver/ptx/input.h"
#include "driver/tesla/input.h"
#include "run/schedule.h"

typedef struct {
    const ifl_launch *asked;
    bool is_done;
} request;

static const amd_routine *choose_routine(job *owner, module *loaded, GError **error)
{
    const amd_program *program = &loaded->program;
    const amd_routine *other = NULL, *end = program->routines.items + program->routines.count;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const amd_routine *routine = program->routines.items; routine < end; routine++) {
        if (!job_selects(owner, routine))
            continue;
        if (routine->kind == IR_KERNEL || g_strcmp0(routine->name, owner->options.kernel) == 0)
            g_ptr_array_add(names, (void *)routine->name);
        else if (!other && (loaded->source || owner->options.kernel))
            other = routine;
    }
    const char *name = launch_choose(owner, names, error);
    for (const amd_routine *routine = program->routines.items; name && routine < end; routine++)
        if (routine->name == name)
            return routine;
    return names->len ? NULL : other;
}

static bool set_up(run_launch *launch, const amd_routine *routine, const ifl_launch *asked,
                   const image_mapping *image, GError **error)
{
    const uint32_t one_wave[3] = {routine->kind == IR_KERNEL ? 0 : routine->mode.wave_size};
    run_signature signature = amd_signature_of(routine, &launch->memory);
    run_inputs arguments, packet;
    uint32_t shared = asked->shared_bytes;
    signature.name = demangle(&launch->memory, routine->name);
    signature.name = arena_slice(&launch->memory, signature.name, strcspn(signature.name, "("));
    if (asked->on_gpu)
        return fail(error, "--device cuda runs PTX, and this is AMD code");
    if (routine->catalyst && cal_obstacle(routine))
        return fail(error, "%s %s, which is not emulated", routine->name, cal_obstacle(routine));
    if (!run_place_arguments(launch, &signature, asked, &arguments, &shared, error) ||
        !launch_set_shape(launch, asked, routine->name,
                          routine->metadata ? routine->metadata->required_block : one_wave, error))
        return false;
    if ((uint64_t)routine->descriptor.lds_bytes + shared > amd_most_shared_bytes(routine))
        return fail(error,
                    "the kernel's %u bytes of LDS and the launch's %u are more than the %u that a "
                    "workgroup can have",
                    routine->descriptor.lds_bytes, shared, amd_most_shared_bytes(routine));
    amd_dispatch(launch, image, shared, &arguments, &packet, false);
    return true;
}

static const char *locate(const void *loaded, uint32_t address, arena *memory)
{
    return locate_briefly(loaded, address, memory);
}

static const char *spell(const void *loaded, uint32_t address, arena *memory)
{
    return locate_disassemble(loaded, address, memory);
}

static void report(job *owner, void *loaded, check_draft *drafts, size_t count)
{
    locate_and_report(owner, loaded, drafts, count);
}

static void run_routine(job *owner, module *loaded, const amd_routine *routine, GError **error)
{
    const ifl_launch *asked = ((request *)owner->context)->asked;
    amd_kernel kernel;
    run_launch launch = {0};
    image_mapping image;
    amd_kernel_init(&kernel, &loaded->program, routine);
    run_launch_init(&launch, &kernel.run);
    if (image_map(&image, &loaded->image, error) && set_up(&launch, routine, asked, &image, error))
        launch_execute(owner, &launch, asked, (code_view){loaded, locate, spell, report}, error);
    run_launch_free(&launch);
    image_unmap(&image);
}

static void run_ptx(job *owner, ptx_input *input)
{
    request *self = owner->context;
    self->is_done = self->is_done || ptx_run(owner, input, self->asked);
}

static void run_tesla(job *owner, const tesla_input *input)
{
    request *self = owner->context;
    self->is_done = self->is_done || tesla_run(owner, input, self->asked);
}

static void run_module(job *owner, module *loaded)
{
    request *self = owner->context;
    g_autoptr(GError) error = NULL;
    const amd_routine *routine = self->is_done ? NULL : choose_routine(owner, loaded, &error);
    self->is_done |= routine || error;
    if (routine)
        run_routine(owner, loaded, routine, &error);
    if (error)
        findings_add_failure(owner->found, loaded->order, loaded->path, error->message);
}

static void check_something_ran(job *owner, const char *path)
{
    if (!((request *)owner->context)->is_done && !findings_has_failure(owner->found))
        findings_add_failure(owner->found, (findings_order){UINT32_MAX, 0}, path,
                             "there is no kernel to run");
}

ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch)
{
    request self = {launch};
    return job_run(&(job){.relocation = IMAGE_RELOCATE_ALL,
                          .in_order = true,
                          .is_partial = true,
                          .visit = run_module,
                          .visit_ptx = run_ptx,
                          .visit_tesla = run_tesla,
                          .conclude = check_something_ran,
                          .context = &self},
                   input, 1, options);
}
