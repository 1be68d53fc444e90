#include "arguments.h"
#include "array_file.h"
#include "guard.h"

/* One of --save, --expect and --print for an argument. */
typedef struct {
    const char *option; /* INDEX=FILE, or INDEX */
    const char *path;
    array *buffer;
    array expected;
} output;

typedef struct {
    cli_request request;
    char *grid, *trace, *device;
    char **specs, **saves, **expects, **prints, **settings;
    gboolean no_checks;
    gint64 max_steps;
    int watched_group, watched_wave, pointer_bytes;
    tolerance allowed;

    argument_list arguments;
    GArray *saved, *compared, *printed; /* of output */
    GString *registers;                 /* to print */
} run_command;

static bool add_output(run_command *self, GArray *outputs, const char *name, const char *option)
{
    const char *equals = strchr(option, '=');
    g_autofree char *index = g_strndup(option, strcspn(option, "="));
    output added = {option, equals ? equals + 1 : NULL,
                    g_hash_table_lookup(self->arguments.by_index, index)};
    if (outputs != self->printed && (!equals || !equals[1]))
        cli_complain("%s takes INDEX=FILE, not %s", name, option);
    else if (!added.buffer)
        cli_complain("%s: there is no buffer %s among the %u arguments, which count from 0", name,
                     index, self->arguments.values->len);
    else
        return g_array_append_val(outputs, added);
    return false;
}

static bool read_outputs(run_command *self)
{
    for (char **option = self->saves; option && *option; option++)
        if (!add_output(self, self->saved, "--save", *option))
            return false;
    for (char **option = self->expects; option && *option; option++) {
        if (!add_output(self, self->compared, "--expect", *option))
            return false;
        output *added = &g_array_index(self->compared, output, self->compared->len - 1);
        bool is_raw = g_str_has_prefix(added->path, "raw:");
        added->path += is_raw ? strlen("raw:") : 0;
        if (!array_load(&added->expected, added->path, is_raw))
            return false;
    }
    for (char **option = self->prints; option && *option; option++) {
        if (!g_ascii_isdigit(**option))
            g_string_append_printf(self->registers, "%s%s", self->registers->len ? "," : "",
                                   *option);
        else if (!add_output(self, self->printed, "--print", *option))
            return false;
    }
    return true;
}

static bool may_save(run_command *self, guint index)
{
    const char *path = g_array_index(self->saved, output, index).path;
    for (guint i = 0; i < self->arguments.paths->len; i++)
        if (!guard_input(path, self->arguments.paths->pdata[i]))
            return false;
    for (guint i = 0; i < self->compared->len; i++)
        if (!guard_input(path, g_array_index(self->compared, output, i).path))
            return false;
    /* Buffers may follow one another into a pipe, but in a file the last would replace the rest. */
    bool is_file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);
    for (guint i = 0; is_file && i < index; i++) {
        if (g_str_equal(path, g_array_index(self->saved, output, i).path)) {
            cli_complain("%s: --save names it twice", path);
            return false;
        }
    }
    return guard_output(&self->request, path, OUTPUT_ARRAY) && array_can_save_as(path);
}

static bool check_numbers(const run_command *self)
{
    if (self->max_steps < 0 || self->watched_group < 0 || self->watched_wave < 0 ||
        !(self->allowed.absolute >= 0) || !(self->allowed.relative >= 0))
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

/* Returns the exit status that the outputs give. */
static int write_outputs(const run_command *self, FILE *stream)
{
    int status = EXIT_CLEAN;
    for (guint i = 0; i < self->printed->len; i++)
        array_print(g_array_index(self->printed, output, i).buffer, stream);
    for (guint i = 0; i < self->compared->len; i++) {
        const output *next = &g_array_index(self->compared, output, i);
        g_autofree char *difference = array_compare(next->buffer, &next->expected, self->allowed);
        fflush(stream);
        if (difference)
            cli_complain("argument %.*s is not as in %s: %s", (int)strcspn(next->option, "="),
                         next->option, next->path, difference);
        status = difference ? EXIT_FINDINGS : status;
    }
    for (guint i = 0; i < self->saved->len; i++) {
        const output *next = &g_array_index(self->saved, output, i);
        if (!guard_files_read(&self->request, next->path) || !array_save(next->buffer, next->path))
            status = EXIT_FAILED;
    }
    return status;
}

static int run(run_command *self)
{
    cli_request *request = &self->request;
    /* JSON has standard output to itself. */
    FILE *stream = request->json ? stderr : stdout;
    ifl_launch launch = {.shared_bytes = request->options.shared_bytes,
                         .no_checks = self->no_checks,
                         .max_steps = (uint64_t)self->max_steps,
                         .settings = (const char *const *)self->settings,
                         .trace = self->trace,
                         .watched_group = (uint32_t)self->watched_group,
                         .watched_wave = (uint32_t)self->watched_wave,
                         .writer = cli_writer(stream),
                         .on_gpu = g_strcmp0(self->device, "cuda") == 0,
                         .pointer_bytes = (unsigned)self->pointer_bytes};
    memcpy(launch.block, request->options.block, sizeof launch.block);
    if (!check_numbers(self) || !cli_parse_sizes("--grid", self->grid, launch.grid) ||
        !arguments_parse(&self->arguments, self->specs) || !read_outputs(self))
        return EXIT_FAILED;
    for (guint i = 0; i < self->saved->len; i++)
        if (!may_save(self, i))
            return EXIT_FAILED;
    launch.arguments = (ifl_value *)(void *)self->arguments.values->data;
    launch.argument_count = self->arguments.values->len;
    launch.show = self->registers->str;
    ifl_report *report = ifl_run(request->inputs, &request->options, &launch);
    int status = report->summary.failed ? EXIT_FAILED : write_outputs(self, stream);
    /* What did not start has nothing to sum up. */
    report->summary.files = report->summary.workgroups ? report->summary.files : 0;
    int concluded = cli_conclude(report, request, stdout);
    return MAX(status, concluded);
}

static void clear_output(void *data)
{
    array_free(&((output *)data)->expected);
}

static void free_command(run_command *self)
{
    char **lists[] = {self->specs, self->saves, self->expects, self->prints, self->settings};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(self->grid);
    g_free(self->trace);
    g_free(self->device);
    arguments_free(&self->arguments);
    cli_request_free(&self->request);
}

int cli_run(char ***arguments)
{
    g_autoptr(GArray) saved = g_array_new(FALSE, FALSE, sizeof(output));
    g_autoptr(GArray) compared = g_array_new(FALSE, FALSE, sizeof(output));
    g_autoptr(GArray) printed = g_array_new(FALSE, FALSE, sizeof(output));
    g_autoptr(GString) registers = g_string_new(NULL);
    run_command self = {
        .saved = saved, .compared = compared, .printed = printed, .registers = registers};
    const GOptionEntry options[] = {
        {"grid", 0, 0, G_OPTION_ARG_FILENAME, &self.grid, "How many workgroups (default: 1)",
         "X[,Y,Z]"},
        {"arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.specs,
         "The next argument: i32=5, f32[64]=0|iota|random|1,2,3, @FILE, shared=BYTES, {SPEC,...}, "
         "&INDEX "
         "or tensormap{SPEC; dims=WxH; box=WxH}. raw:SPEC is passed whatever type the kernel "
         "declares",
         "SPEC"},
        {"pointer-size", 0, 0, G_OPTION_ARG_INT, &self.pointer_bytes,
         "The bytes of a pointer among a Tesla kernel's arguments (default: 8)", "4|8"},
        {"save", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.saves,
         "Write a buffer afterwards, as .npy or raw bytes", "INDEX=FILE"},
        {"print", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.prints,
         "Print a buffer afterwards, or registers as for --trace", "INDEX|REGISTERS"},
        {"expect", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.expects,
         "Compare a buffer with a file afterwards", "INDEX=FILE"},
        {"atol", 0, 0, G_OPTION_ARG_DOUBLE, &self.allowed.absolute,
         "The absolute tolerance of --expect", "X"},
        {"rtol", 0, 0, G_OPTION_ARG_DOUBLE, &self.allowed.relative,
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
    cli_syntax syntax = {"FILE",
                         "Runs a kernel or a fragment on the CPU, and finds its missing waits, "
                         "races and stray accesses.",
                         options,
                         .has_formats = true,
                         .checks = true,
                         .runs = true};
    g_array_set_clear_func(compared, clear_output);
    int status = cli_parse(&self.request, &syntax, arguments) ? run(&self) : EXIT_FAILED;
    free_command(&self);
    return status;
}
