/* Runs one PTX kernel on the CPU or on a GPU. */
#include "analysis/dry/sizes.h"
#include "base/demangle.h"
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/ptx/jobs/caveats.h"
#include "isa/nvidia/ptx/jobs/declaration.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/ptx/jobs/limits.h"
#include "isa/nvidia/ptx/run/cuda.h"
#include "isa/nvidia/ptx/run/launch.h"
#include "runtime/launch.h"

typedef struct {
    ptx_input *input;
    diagnostic_list notes; /* on the text, which are reported with the run's findings */
} run_subject;

static const char *locate(const void *subject, uint32_t address, arena *memory)
{
    return ptx_locate_briefly(ptx_program_alone(((const run_subject *)subject)->input), address,
                              memory);
}

static const char *spell(const void *subject, uint32_t address, arena *memory)
{
    return ptx_text_at(ptx_program_alone(((const run_subject *)subject)->input), address, memory);
}

static void report(job *owner, void *context, diagnostic *diagnostics, size_t count)
{
    run_subject *subject = context;
    diagnostic_list *all = &subject->notes;
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(&all->memory, all->diagnostics) = diagnostics[i];
    ptx_report(owner, ptx_program_alone(subject->input), all->diagnostics.items,
               all->diagnostics.count);
}

static bool launch_kernel(job *owner, run_subject *subject, ptx_kernel *kernel, run_launch *launch,
                          const ifl_launch *asked, GError **error)
{
    const ptx_function *function = kernel->code->routines.items[0]->function;
    run_signature signature = ptx_signature_of(kernel->code, &launch->memory);
    if (subject->input->unit.compiled_from && asked->argument_count) {
        declaration declared = declaration_of(owner, subject->input->unit.compiled_from,
                                              function->name, asked, &launch->memory);
        signature.symbol = declared.symbol;
        findings_count(owner->found,
                       &(ifl_summary){.uncompared_arguments = declared.unknown_count});
    }
    run_inputs arguments;
    uint32_t shared = asked->shared_bytes;
    signature.first_shared = kernel->code->shared_bytes;
    if (!run_place_arguments(launch, &signature, asked, &arguments, &shared, error) ||
        !launch_set_shape(launch, asked, signature.name, function->required_block, error) ||
        !ptx_check_launch(launch, kernel, owner->options.cluster, signature.bytes, shared, error))
        return false;
    for (size_t axis = 0; axis < 3; axis++)
        launch->grid[axis] /= kernel->cluster[axis];
    ptx_dispatch(launch, kernel, shared, &arguments);
    const ptx_image *image = &kernel->code->program->image;
    g_autofree uint8_t *variables = g_try_malloc0(image->size);
    if (!variables)
        return fail(error, "the module's variables do not fit in memory");
    ptx_image_write(kernel->code->program, variables, kernel->run.image_address);
    run_set_region(launch, RUN_IMAGE_REGION,
                   (run_region){"the module's variables", variables, image->size, PTX_FIRST_DATA,
                                image->first_writable});
    kernel->output = asked->writer;
    if (!asked->on_gpu) {
        code_view view = {subject, locate, spell, report};
        bool has_run = launch_execute(owner, launch, asked, view, error);
        ifl_summary caveats = ptx_caveats_of_run(launch, kernel->code);
        findings_count(owner->found, &caveats);
        return has_run;
    }
    const uint32_t *cluster = kernel->cluster;
    bool has_run = run_on_cuda(launch,
                               &(run_cuda_kernel){subject->input->module.text,
                                                  function->name,
                                                  {cluster[0], cluster[1], cluster[2]},
                                                  shared,
                                                  &arguments,
                                                  &signature},
                               error);
    findings_count(owner->found,
                   &(ifl_summary){.kernels = 1,
                                  .workgroups = has_run ? (uint64_t)volume_of(launch->grid) : 0});
    return has_run;
}

static ptx_error find_malformed(const ptx_code *code, diagnostic_list *notes)
{
    ptx_note_initial_values(code->program, notes);
    g_autoptr(GArray) obstacles = ptx_find_obstacles(code, notes);
    for (guint i = 0; i < obstacles->len; i++)
        if (g_array_index(obstacles, ptx_obstacle, i).is_malformed)
            return g_array_index(obstacles, ptx_obstacle, i).error;
    return (ptx_error){0};
}

static void run_function_of(job *owner, ptx_input *input, const ptx_function *function,
                            const ifl_launch *asked, GError **error)
{
    ptx_code code;
    run_subject subject = {input};
    bool is_watched = asked->trace || (asked->show && *asked->show) || asked->settings;
    ptx_error fault = ptx_link(&code, ptx_program_alone(input), function,
                               is_watched ? PTX_LINK_TO_WATCH : PTX_LINK_TO_RUN);
    fault = fault.message || asked->on_gpu ? fault : find_malformed(&code, &subject.notes);
    if (fault.message) {
        ptx_report_malformed(owner, input, fault);
    } else {
        ptx_kernel kernel;
        run_launch launch = {0};
        ptx_kernel_init(&kernel, &code,
                        function->cluster[0] ? function->cluster : owner->options.cluster);
        run_launch_init(&launch, run_program_new(&kernel.run));
        launch_kernel(owner, &subject, &kernel, &launch, asked, error);
        run_launch_free(&launch);
    }
    ptx_code_free(&code);
    arena_free(&subject.notes.memory);
}

bool ptx_run(job *owner, ptx_input *input, const ifl_launch *asked)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < input->module.functions.count; i++) {
        const ptx_function *function = input->module.functions.items[i];
        if (function->is_kernel && job_selects_name(owner, function->name))
            g_ptr_array_add(names, (void *)function->name);
    }
    const char *chosen = launch_choose(owner, names, &error);
    if (chosen)
        run_function_of(owner, input, g_hash_table_lookup(input->module.functions_by_name, chosen),
                        asked, &error);
    if (error)
        findings_add_failure(owner->found, input->unit.order, input->unit.path, error->message);
    return names->len;
}
