#include "results.h"

#include <signal.h>

typedef struct {
    cli_request request;
    char *grid, *trace, *device;
    char **specs, **symbols, **settings;
    gboolean no_checks, is_cooperative;
    gint64 max_steps;
    int watched_group, watched_wave, pointer_bytes;

    argument_list arguments;
    result_list results;
    ifl_launch launch;
} run_command;

/* A signal handler can reach only these. */
static ifl_cancellation *cancellation;
static volatile sig_atomic_t is_interrupted;

static void interrupt(int number)
{
    (void)number;
    is_interrupted = true;
    ifl_cancel(cancellation);
}

static bool check_numbers(const run_command *self)
{
    if (self->max_steps < 0 || self->watched_group < 0 || self->watched_wave < 0 ||
        !(self->results.allowed.absolute >= 0) || !(self->results.allowed.relative >= 0))
        cli_complain(
            "--max-steps, --trace-group, --trace-wave, --atol and --rtol are not negative");
    else if (self->device && strcmp(self->device, "cpu") != 0 && strcmp(self->device, "cuda") != 0)
        cli_complain("--device takes cpu or cuda");
    else if (g_strcmp0(self->device, "cuda") == 0 && (self->trace || self->settings))
        cli_complain("--trace and --set work only on the CPU");
    else
        return true;
    return false;
}

/* JSON has standard output to itself. */
static FILE *stream_for_values(const run_command *self)
{
    return self->request.json ? stderr : stdout;
}

static bool read_options(run_command *self)
{
    const ifl_options *options = &self->request.options;
    ifl_launch *launch = &self->launch;
    *launch = (ifl_launch){.shared_bytes = options->shared_bytes,
                           .has_shared_bytes = options->has_shared_bytes,
                           .no_checks = self->no_checks,
                           .is_cooperative = self->is_cooperative,
                           .max_steps = (uint64_t)self->max_steps,
                           .settings = (const char *const *)self->settings,
                           .trace = self->trace,
                           .watched_group = (uint32_t)self->watched_group,
                           .watched_wave = (uint32_t)self->watched_wave,
                           .writer = cli_writer(stream_for_values(self)),
                           .on_gpu = g_strcmp0(self->device, "cuda") == 0,
                           .pointer_bytes = (unsigned)self->pointer_bytes};
    memcpy(launch->block, options->block, sizeof launch->block);
    memcpy(launch->cluster, options->cluster, sizeof launch->cluster);
    return check_numbers(self) && cli_parse_sizes("--grid", self->grid, launch->grid) &&
           arguments_parse(&self->arguments, self->specs, self->symbols) &&
           results_parse(&self->results, &self->request, &self->arguments);
}

/*
 * The first Ctrl-C stops the emulator, which reports what it has found. A second one kills, as does
 * the first on a GPU, which cannot be asked to stop.
 */
static ifl_report *launch_until_interrupted(run_command *self, ifl_stream *stream,
                                            const ifl_module *module)
{
    struct sigaction before,
        during = {.sa_handler = interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    self->launch.cancellation = cancellation = ifl_cancellation_new();
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler == SIG_DFL && !self->launch.on_gpu)
        sigaction(SIGINT, &during, NULL);
    ifl_report *report = ifl_stream_launch(stream, module, NULL, &self->launch);
    sigaction(SIGINT, &before, NULL);
    ifl_cancellation_free(cancellation);
    return report;
}

/* Gives NULL if it has complained of an option. */
static ifl_report *launch_module(run_command *self, ifl_stream *stream, const ifl_module *module)
{
    if (!arguments_bind(&self->arguments, stream, module, &self->launch) ||
        !results_bind(&self->results, &self->arguments))
        return g_steal_pointer(&self->arguments.failure);
    self->launch.show = self->results.registers->str;
    ifl_report *report = launch_until_interrupted(self, stream, module);

    /* What is no register either may be a misspelt name. A missing kernel fails both ways alike. */
    const ifl_report *unknown = self->results.unknown_names;
    if (unknown && report->failure_count && report->failures->status == IFL_STATUS_NOT_FOUND &&
        !g_str_equal(report->failures->message, unknown->failures->message))
        return ifl_report_join(report, g_steal_pointer(&self->results.unknown_names));
    return report;
}

static int run(run_command *self)
{
    cli_request *request = &self->request;
    ifl_module *module;
    ifl_report *report =
        ifl_module_load(request->inputs, request->input_count, &request->options, &module);
    ifl_device *device = ifl_device_new(request->options.threads);
    ifl_stream *stream = ifl_stream_new(device);
    ifl_report *launched = module ? launch_module(self, stream, module) : NULL;
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);

    if (launched)
        report = ifl_report_join(report, launched);
    if (!launched && !report->summary.failed) {
        ifl_report_free(report);
        return EXIT_FAILED;
    }
    int status = report->summary.failed
                     ? EXIT_FAILED
                     : results_write(&self->results, request, stream_for_values(self));
    /* What did not start has nothing to sum up. */
    report->summary.files = report->summary.workgroups ? report->summary.files : 0;
    int concluded = cli_conclude(report, request, stdout);
    return MAX(status, concluded);
}

static void free_command(run_command *self)
{
    g_strfreev(self->specs);
    g_strfreev(self->symbols);
    g_strfreev(self->settings);
    g_free(self->grid);
    g_free(self->trace);
    g_free(self->device);
    results_free(&self->results);
    arguments_free(&self->arguments);
    cli_request_free(&self->request);
}

int cli_run(char ***arguments)
{
    run_command self = {0};
    const GOptionEntry options[] = {
        {"grid", 0, 0, G_OPTION_ARG_FILENAME, &self.grid, "How many workgroups (default: 1)",
         "X[,Y,Z]"},
        {"arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.specs,
         "An argument, by its parameter's name or else the next: i32=5, "
         "f32[64]=0|iota|random|1,2,3, @FILE, shared=BYTES, a struct {SPEC,...}, a pointer to one "
         "&{SPEC,...}, a pointer into another argument &NAME+16 (in bytes, +64B), or "
         "tensormap{SPEC; dims=WxH; box=WxH}. raw:SPEC is passed whatever type the kernel declares",
         "[NAME=]SPEC"},
        {"symbol", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.symbols,
         "Set a __device__ or __constant__ variable; &SPEC is a pointer to a buffer", "NAME=SPEC"},
        {"cooperative", 0, 0, G_OPTION_ARG_NONE, &self.is_cooperative,
         "Keep all workgroups resident, so that they may use a grid barrier", NULL},
        {"pointer-size", 0, 0, G_OPTION_ARG_INT, &self.pointer_bytes,
         "The bytes of a pointer among a Tesla kernel's arguments (default: 8)", "4|8"},
        {"save", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.results.saves,
         "Write a buffer or a variable afterwards, as .npy or raw bytes", "NAME=FILE"},
        {"print", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.results.prints,
         "Print an argument by its name or number, a member such as 1.0, or a variable afterwards; "
         "or registers as for --trace",
         "NAME[:TYPE]|REGISTERS"},
        {"expect", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.results.expects,
         "Compare a buffer or a variable with a file afterwards", "NAME=FILE"},
        {"atol", 0, 0, G_OPTION_ARG_DOUBLE, &self.results.allowed.absolute,
         "The absolute tolerance of --expect", "X"},
        {"rtol", 0, 0, G_OPTION_ARG_DOUBLE, &self.results.allowed.relative,
         "The relative tolerance of --expect", "X"},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &self.trace,
         "Show registers after each instruction: v0,v[2:3]:f32,exec or all for what changes",
         "REGISTERS"},
        {"trace-group", 0, 0, G_OPTION_ARG_INT, &self.watched_group,
         "The workgroup to trace (default: 0)", "N"},
        {"trace-wave", 0, 0, G_OPTION_ARG_INT, &self.watched_wave, "The wave to trace (default: 0)",
         "N"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.settings,
         "Set a register at the start: s4=7, v1=iota, v2:f32=0.5,1", "REGISTER=VALUES"},
        {"no-checks", 0, 0, G_OPTION_ARG_NONE, &self.no_checks, "Only compute, which is faster",
         NULL},
        {"max-steps", 0, 0, G_OPTION_ARG_INT64, &self.max_steps,
         "The most instructions of one workgroup (default: 100000000)", "N"},
        {"device", 0, 0, G_OPTION_ARG_FILENAME, &self.device,
         "Where to run; on a GPU there are no checks", "cpu|cuda"},
        G_OPTION_ENTRY_NULL,
    };
    cli_syntax syntax = {.operands = "FILE...",
                         .summary =
                             "Runs a kernel or a fragment on the CPU, and finds its missing waits, "
                             "races and stray accesses. Several CUDA or PTX files are linked.",
                         .options = options,
                         .many_paths = true,
                         .has_formats = true,
                         .checks = true,
                         .runs = true};
    bool is_valid = cli_parse(&self.request, &syntax, arguments) && read_options(&self);
    int status = is_valid ? run(&self) : EXIT_FAILED;
    free_command(&self);

    /* A shell ends its loop or script only if the command has died of the signal. */
    if (is_interrupted && fflush(NULL) == 0)
        raise(SIGINT);
    return status;
}
