/*
 * The cost of a first and of a later launch of a small kernel, in modules of several sizes.
 * Usage: launch [AMD_CODE_OBJECT KERNEL]...   Each such kernel takes one buffer and 64 threads.
 */
#include <inflight/inflight.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 64, LAUNCHES = 20001 };

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void expect_clean(ifl_report *report)
{
    if (report->failure_count || report->finding_count) {
        fprintf(stderr, "%s\n",
                report->failure_count ? report->failures->message : report->findings->message);
        exit(1);
    }
    ifl_report_free(report);
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_launch(ifl_stream *stream, const ifl_module *module, const char *kernel,
                            const ifl_launch *launch)
{
    static double times[LAUNCHES];
    for (size_t i = 0; i < LAUNCHES; i++) {
        double start = microseconds();
        expect_clean(ifl_stream_launch(stream, module, kernel, launch));
        times[i] = microseconds() - start;
    }
    qsort(times, LAUNCHES, sizeof *times, compare_times);
    return times[LAUNCHES / 2];
}

static void measure(const char *title, const ifl_input *input, const char *kernel)
{
    ifl_module *module;
    ifl_device *device = ifl_device_new(0);
    ifl_stream *stream = ifl_stream_new(device);
    uint32_t words[THREADS] = {0};
    ifl_value on_host = {IFL_BUFFER, words, sizeof words}, on_device = {.kind = IFL_BUFFER};
    ifl_device_allocate(device, sizeof words, NULL, &on_device.address);
    ifl_launch launch = {.block = {THREADS}, .arguments = &on_device, .argument_count = 1};

    double start = microseconds();
    expect_clean(ifl_module_load(input, 1, NULL, &module));
    double loaded = microseconds();
    expect_clean(ifl_stream_launch(stream, module, kernel, &launch));
    double launched = microseconds();

    double later = median_launch(stream, module, kernel, &launch);
    launch.arguments = &on_host;
    printf("| %s | %.1f ms | %.2f ms | %.1f µs | %.1f µs |\n", title, (loaded - start) / 1e3,
           (launched - loaded) / 1e3, later, median_launch(stream, module, kernel, &launch));
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
}

/* The kernel `small` adds one to each word. The others, of 200 instructions each, pad the module.
 */
static void measure_ptx(unsigned others)
{
    char *text, title[64];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(".version 8.0\n.target sm_90\n.address_size 64\n", out);
    for (unsigned kernel = 0; kernel <= others; kernel++) {
        if (kernel == others / 2)
            fputs(".visible .entry small", out);
        else
            fprintf(out, ".visible .entry other%u", kernel);
        fputs("(.param .u64 data)\n{\n\t.reg .b32 %r<2>;\n\t.reg .b64 %rd1;\n"
              "\tld.param.u64 %rd1, [data];\n\tmov.u32 %r0, %tid.x;\n"
              "\tmad.wide.u32 %rd1, %r0, 4, %rd1;\n\tld.global.u32 %r1, [%rd1];\n",
              out);
        for (unsigned i = 0; kernel != others / 2 && i < 192; i++)
            fprintf(out, "\tmad.lo.u32 %%r1, %%r1, %u, %%r0;\n", i);
        fputs("\tadd.u32 %r1, %r1, 1;\n\tst.global.u32 [%rd1], %r1;\n\tret;\n}\n", out);
    }
    fclose(out);
    snprintf(title, sizeof title, "PTX, %u kernels, %.1f MB", others + 1, (double)size / 1e6);
    measure(title, &(ifl_input){"module.ptx", text, size}, "small");
    free(text);
}

int main(int count, char **words)
{
    puts("| Module | Load | First launch | Later launch | With a host buffer "
         "|\n|---|---|---|---|---|");
    measure_ptx(0);
    measure_ptx(999);
    measure_ptx(9999);
    for (int i = 1; i + 1 < count; i += 2)
        measure(words[i], &(ifl_input){.path = words[i]}, words[i + 1]);
    return 0;
}
