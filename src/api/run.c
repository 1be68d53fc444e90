/* Modules and launches. */
#include "api/load.h"
#include "base/guest.h"
#include "runtime/device.h"
#include "runtime/launch.h"

static void add_unit(job *owner, code_unit *unit)
{
    if (unit->frontend->executable)
        module_add_unit(owner->context, owner, unit, unit->frontend->executable);
}

static void finish_module(job *owner, const char *path)
{
    module_finish(owner->context, owner, path);
}

ifl_report *ifl_module_load(const ifl_input *inputs, size_t count, const ifl_options *options,
                            ifl_module **module)
{
    GUEST_JOB(options);
    /* The module chooses among the kernels, since the one that is named may call into any unit. */
    ifl_options for_all_kernels = options ? *options : (ifl_options){0};
    ifl_module *loaded = module_new(g_steal_pointer(&for_all_kernels.kernel));
    job loading = {.needs = {.form = FORM_RUNNABLE,
                             .keeps_units = true,
                             .in_order = true,
                             .is_partial = true,
                             .links_inputs = count > 1},
                   .visit = add_unit,
                   .conclude = finish_module,
                   .context = loaded};
    ifl_report *report = job_run(&loading, inputs, count, &for_all_kernels);

    if (report->failure_count && (guest_must_stop() || !module_executables(loaded)->len))
        module_unref(g_steal_pointer(&loaded));
    *module = loaded;
    return report;
}

void ifl_module_free(ifl_module *module)
{
    if (module)
        module_unref(module);
}

ifl_report *ifl_stream_launch(ifl_stream *stream, const ifl_module *module, const char *kernel,
                              const ifl_launch *launch)
{
    GUEST_CALL(launch->cancellation);
    job launching = module_job(module);
    launch_kernel(&launching, stream, module, kernel, launch);
    return job_finish(&launching);
}

ifl_report *ifl_stream_look_up(ifl_stream *stream, const ifl_module *module, const char *kernel,
                               const ifl_launch *launch, ifl_names among, const char *name,
                               ifl_referent *found)
{
    GUEST_CALL(launch->cancellation);
    job asking = module_job(module);
    launch_look_up(&asking, stream->device, module, kernel, launch, among, name, found);
    return job_finish(&asking);
}

ifl_report *ifl_run(const ifl_input *input, const ifl_options *options, const ifl_launch *launch)
{
    ifl_options for_loading = options ? *options : (ifl_options){0};
    if (launch->cancellation)
        for_loading.cancellation = launch->cancellation;
    ifl_module *module;
    ifl_report *report = ifl_module_load(input, 1, &for_loading, &module);
    if (!module)
        return report;

    ifl_launch completed = *launch;
    if (options && !launch->cluster[0])
        memcpy(completed.cluster, options->cluster, sizeof completed.cluster);
    completed.cancellation = for_loading.cancellation;
    completed.has_shared_bytes |= options && options->has_shared_bytes;

    ifl_device *device = ifl_device_new(options ? options->threads : 0);
    ifl_stream *stream = ifl_stream_new(device);
    report = ifl_report_join(report, ifl_stream_launch(stream, module, NULL, &completed));
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
    return report;
}
