/* Chooses the kernel to run, sets its launch up, and reports what happened. */
#include "amdgpu/run/dispatch.h"
#include "base/demangle.h"
#include "base/error.h"
#include "driver/locate.h"
#include "driver/watch.h"
#include "run/schedule.h"

enum { USUAL_STEP_LIMIT = 100000000, MOST_NAMES_LISTED = 8 };

typedef struct {
    const ifl_launch *asked;
    bool is_done;
} request;

static const amd_routine *choose_routine(job *owner, module *loaded, GError **error)
{
    const amd_program *program = &loaded->program;
    const amd_routine *chosen = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    for (const amd_routine *routine = program->routines.items;
         routine < program->routines.items + program->routines.count; routine++) {
        bool is_kernel = routine->kind == IR_KERNEL;
        if (!job_selects(owner, routine) ||
            (!is_kernel && !loaded->source && !owner->options.kernel))
            continue;
        if (g_strcmp0(routine->name, owner->options.kernel) == 0)
            return routine;
        if (!chosen || (is_kernel && !count))
            chosen = routine;
        if (is_kernel && ++count <= MOST_NAMES_LISTED)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "",
                                   demangle(&loaded->image.memory, routine->name));
    }
    if (count <= 1)
        return chosen;
    (void)fail(error, "choose one of the %zu kernels with --kernel: %s%s", count, names->str,
               count > MOST_NAMES_LISTED ? ", and more that `inflight info` lists" : "");
    return NULL;
}

static bool set_shape(run_launch *launch, const amd_routine *routine, const ifl_launch *asked,
                      GError **error)
{
    const uint32_t *block = asked->block;
    uint64_t threads = 1, groups = 1;
    if (!block[0] && !block[1] && !block[2]) {
        if (routine->kind == IR_KERNEL &&
            !(routine->metadata && routine->metadata->required_block[0]))
            return fail(error, "%s does not state the size of its workgroups; give it with --block",
                        routine->name);
        block = routine->kind == IR_KERNEL ? routine->metadata->required_block : NULL;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        launch->block[axis] = block ? MAX(block[axis], 1) : axis ? 1 : routine->mode.wave_size;
        launch->grid[axis] = MAX(asked->grid[axis], 1);
        threads = MIN(threads * launch->block[axis], UINT32_MAX);
        groups = MIN(groups * launch->grid[axis], UINT32_MAX);
    }
    if (threads > AMD_MOST_THREADS)
        return fail(error, "a workgroup has at most %d threads", AMD_MOST_THREADS);
    if (groups > INT32_MAX)
        return fail(error, "a grid has fewer than 2^31 workgroups");
    if (asked->watched_group >= groups ||
        (uint64_t)asked->watched_wave * routine->mode.wave_size >= threads)
        return fail(error, "the launch has no wave %u in workgroup %u", asked->watched_wave,
                    asked->watched_group);
    return true;
}

static bool set_up(run_launch *launch, const amd_routine *routine, const ifl_launch *asked,
                   const image_mapping *image, GError **error)
{
    run_signature signature = amd_signature_of(routine, &launch->memory);
    run_inputs arguments, packet;
    uint32_t shared = asked->shared_bytes;
    signature.name = demangle(&launch->memory, routine->name);
    signature.name = arena_slice(&launch->memory, signature.name, strcspn(signature.name, "("));
    if (!run_place_arguments(launch, &signature, asked, &arguments, &shared, error) ||
        !set_shape(launch, routine, asked, error))
        return false;
    if ((uint64_t)routine->descriptor.lds_bytes + shared > amd_most_shared_bytes(routine))
        return fail(error,
                    "the kernel's %u bytes of LDS and the launch's %u are more than the %u that a "
                    "workgroup can have",
                    routine->descriptor.lds_bytes, shared, amd_most_shared_bytes(routine));
    amd_dispatch(launch, image, shared, &arguments, &packet, false);
    launch->shared_severity = IFL_ERROR;
    launch->checks = !asked->no_checks;
    launch->step_limit = asked->max_steps ? asked->max_steps : USUAL_STEP_LIMIT;
    return true;
}

static bool execute(job *owner, module *loaded, run_launch *launch, GError **error)
{
    check_results results = {0};
    launch->pedantic = owner->options.pedantic;
    run_execute(launch, owner->options.threads, &results);
    locate_and_report(owner, loaded, results.drafts.items, results.drafts.count);
    arena_free(&results.memory);
    findings_count(
        owner->found,
        &(ifl_summary){.kernels = 1,
                       .executed = launch->instructions,
                       .workgroups = MIN(launch->group_count, (uint64_t)launch->stopped_at + 1)});
    if (launch->failure && launch->failed_at && launch->failed_at->effects.size)
        return fail(error, "%s: %s",
                    locate_briefly(loaded, launch->failed_at->effects.address, &launch->memory),
                    launch->failure);
    return !launch->failure || fail(error, "%s", launch->failure);
}

static void run_routine(job *owner, module *loaded, const amd_routine *routine, GError **error)
{
    const ifl_launch *asked = ((request *)owner->context)->asked;
    amd_kernel kernel;
    run_launch launch = {0};
    image_mapping image;
    watch watcher;
    amd_kernel_init(&kernel, &loaded->program, routine);
    run_launch_init(&launch, &kernel.run);
    if (image_map(&image, &loaded->image, error) &&
        set_up(&launch, routine, asked, &image, error) &&
        watch_start(&watcher, &launch, loaded, asked, error))
        execute(owner, loaded, &launch, error);
    run_launch_free(&launch);
    image_unmap(&image);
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
                          .conclude = check_something_ran,
                          .context = &self},
                   input, 1, options);
}
