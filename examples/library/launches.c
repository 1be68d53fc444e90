/* Launches a kernel three times on one device, and reads the variable that it counts in. */
#include <inflight/inflight.h>

#include <stdio.h>
#include <stdlib.h>

static void print(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

static void require_clean(ifl_report *report)
{
    ifl_writer writer = {.write = print, .context = stderr};
    ifl_write_findings(report, false, writer);
    ifl_write_failures(report, writer);
    if (report->summary.errors || report->failure_count)
        exit(1);
    ifl_report_free(report);
}

static void require_ok(ifl_status status)
{
    if (status != IFL_STATUS_OK) {
        fprintf(stderr, "%s\n", ifl_status_text(status));
        exit(1);
    }
}

int main(int count, char **words)
{
    if (count != 2) {
        fputs("usage: launches FILE\n", stderr);
        return 2;
    }
    ifl_module *module;
    require_clean(ifl_module_load(&(ifl_input){.path = words[1]}, 1, NULL, &module));
    ifl_device *device = ifl_device_new(0);
    ifl_stream *stream = ifl_stream_new(device);

    float values[4] = {1, 2, 3, 4}, factor = 2;
    uint64_t address;
    require_ok(ifl_device_allocate(device, sizeof values, "values", &address));
    require_ok(ifl_stream_write(stream, address, values, sizeof values));

    ifl_value arguments[] = {
        {.kind = IFL_BUFFER, .address = address, .type = IFL_TYPE_F32},
        {.kind = IFL_SCALAR, .data = &factor, .size = sizeof factor, .type = IFL_TYPE_F32},
    };
    ifl_launch launch = {.block = {4}, .arguments = arguments, .argument_count = 2};
    for (int i = 0; i < 3; i++)
        require_clean(ifl_stream_launch(stream, module, "scale", &launch));

    uint32_t scaled;
    uint64_t variable, size;
    require_ok(ifl_stream_read(stream, address, values, sizeof values));
    require_ok(ifl_device_find_symbol(device, module, "scaled", &variable, &size));
    require_ok(ifl_stream_read(stream, variable, &scaled, sizeof scaled));
    printf("scaled %u values, the last to %g\n", scaled, values[3]);

    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
    return 0;
}
