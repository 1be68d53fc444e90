#include "api/fix_launch.h"

#include "base/guest.h"
#include "runtime/device.h"
#include "runtime/launch.h"

/* Copies the bytes of the values, by value. A struct may lead back to itself. */
static void save_values(GHashTable *saved, const ifl_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const ifl_value *value = &values[i];
        if (g_hash_table_contains(saved, value))
            continue;
        bool has_copy = value->data && guest_can_take(value->size, NULL);
        g_hash_table_insert(saved, (void *)value,
                            has_copy ? g_memdup2(value->data, value->size) : NULL);
        save_values(saved, value->members, value->member_count);
    }
}

/* What a kernel cannot change may lie in read-only memory. */
static void restore_value(void *key, void *bytes, void *unused)
{
    const ifl_value *value = key;
    (void)unused;
    if (bytes && memcmp(value->data, bytes, value->size) != 0)
        memcpy(value->data, bytes, value->size);
}

static void drop_text(void *context, const char *text, size_t size)
{
    (void)context, (void)text, (void)size;
}

ifl_report *fix_run_launch(job *asker, const ifl_input *inputs, size_t count,
                           const ifl_options *options)
{
    ifl_module *module;
    ifl_report *loaded = ifl_module_load(inputs, count, options, &module);
    if (!module)
        return loaded;

    ifl_launch launch = *options->launch;
    launch.writer = (ifl_writer){.write = drop_text};
    launch.no_checks = launch.on_gpu = false;
    launch.trace = launch.show = NULL;
    launch.cancellation = options->cancellation;
    g_autoptr(GHashTable) saved = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    save_values(saved, launch.arguments, launch.argument_count);
    save_values(saved, launch.symbols, launch.symbol_count);

    ifl_device *device = ifl_device_new(options->threads);
    ifl_stream *stream = ifl_stream_new(device);
    job launching = module_job(module);
    launching.visit_reported = asker->visit_reported;
    launching.context = asker->context;
    if (!guest_must_stop())
        launch_kernel(&launching, stream, module, NULL, &launch);
    ifl_report *report = ifl_report_join(loaded, job_finish(&launching));

    g_hash_table_foreach(saved, restore_value, NULL);
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
    return report;
}
