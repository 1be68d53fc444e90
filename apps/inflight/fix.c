#include "arguments.h"
#include "guard.h"

typedef struct {
    gboolean diff, tightens, hoists;
    GString *remarks;
    char *output;
    size_t sources, files, repairs, tunings;
    bool failed;
    const cli_request *request;

    /* Any of these asks for a launch. */
    char *grid, **specs, **symbols;
    gboolean is_cooperative;
    gint64 max_steps;
    argument_list arguments;
} fixer;

static bool save_change(const fixer *self, const ifl_change *change)
{
    if (!guard_repair(self->request, change->path))
        return false;
    if (self->output && self->request->options.launch &&
        !arguments_allow_output(&self->arguments, self->output))
        return false;
    if (!self->output)
        return cli_save_change(change, change->path);
    return guard_repaired_copy(self->request, change, self->output) &&
           cli_save_change(change, self->output);
}

static void take_change(void *context, const ifl_change *change)
{
    fixer *self = context;
    self->sources++;
    if (self->diff) {
        ifl_write_diff(change, cli_writer(stdout));
    } else if (g_strcmp0(self->output, "-") == 0) {
        fwrite(change->after, 1, change->after_size, stdout);
    } else if ((self->output || change->repairs) && !save_change(self, change)) {
        self->failed = true;
        return;
    }
    if (change->cycles_before) {
        g_autofree char *shown = g_strescape(change->path, NULL);
        g_string_append_printf(
            self->remarks, "%s: hoisted %zu load%s; predicted %.0f cycles before and %.0f after\n",
            shown, change->hoisted, change->hoisted == 1 ? "" : "s", change->cycles_before,
            change->cycles_after);
    }
    self->files += change->repairs > 0;
    self->repairs += change->repairs - change->tunings;
    self->tunings += change->tunings;
}

static bool check_destination(fixer *self, cli_request *request)
{
    bool reads_input = g_strv_contains((const char *const *)request->paths, "-");
    if (reads_input && !self->diff && !self->output)
        self->output = g_strdup("-");
    if (self->diff && self->output)
        cli_complain("give --diff or -o, not both");
    else if (self->output &&
             (request->input_count > 1 || g_file_test(*request->paths, G_FILE_TEST_IS_DIR)))
        cli_complain("-o and standard input go with a single file");
    else
        return !self->output || g_str_equal(self->output, "-") ||
               guard_output(request, self->output, OUTPUT_SOURCE);
    return false;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_totals(const fixer *self, FILE *stream)
{
    fprintf(stream, "%s %zu finding%s", self->diff ? "the patch repairs" : "repaired",
            self->repairs, plural(self->repairs));
    if (self->tunings)
        fprintf(stream, " and %s %zu edit%s for speed", self->diff ? "makes" : "made",
                self->tunings, plural(self->tunings));
    fprintf(stream, " in %zu file%s\n", self->files, plural(self->files));
}

static int fix(fixer *self, cli_request *request)
{
    g_autoptr(GString) remarks = self->remarks = g_string_new(NULL);
    self->request = request;
    request->options.tightens = self->tightens;
    request->options.hoists = self->hoists;
    FILE *stream = self->diff || g_strcmp0(self->output, "-") == 0 ? stderr : stdout;
    ifl_report *report =
        ifl_fix(request->inputs, request->input_count, &request->options, take_change, self);
    int status = cli_conclude(report, request, stream);
    if (self->output && !self->sources && status != EXIT_FAILED) {
        cli_complain("%s: only source is repaired, so nothing is written", *request->paths);
        return EXIT_FAILED;
    }
    fputs(remarks->str, request->json ? stderr : stream);
    if (!request->json && self->sources)
        print_totals(self, stream);
    return self->failed ? EXIT_FAILED : status;
}

/* The names in the arguments are those of the file as it is, which a repair does not change. */
static int bind_and_fix(fixer *self, cli_request *request, ifl_launch *launch)
{
    ifl_module *module;
    ifl_report *report = ifl_module_load(request->inputs, 1, &request->options, &module);
    if (!module)
        return cli_conclude(report, request, stderr);
    ifl_report_free(report);

    ifl_device *device = ifl_device_new(1);
    ifl_stream *stream = ifl_stream_new(device);
    int status = EXIT_FAILED;
    if (arguments_bind(&self->arguments, stream, module, launch)) {
        request->options.launch = launch;
        status = fix(self, request);
    } else if (self->arguments.failure) {
        ifl_write_failures(self->arguments.failure, cli_writer(stderr));
    }
    ifl_stream_free(stream);
    ifl_device_free(device);
    ifl_module_free(module);
    return status;
}

static int fix_by_launch(fixer *self, cli_request *request)
{
    const char *complaint = NULL;
    if (self->max_steps < 0)
        complaint = "--max-steps is not negative";
    else if (request->input_count > 1 || !g_file_test(*request->paths, G_FILE_TEST_IS_REGULAR))
        complaint = "a launch goes with one named file of PTX text";
    else if (g_str_has_suffix(*request->paths, ".cu"))
        complaint = "fix repairs a launch only in PTX; for CUDA, follow the advice of inflight run";
    if (complaint) {
        cli_complain("%s", complaint);
        return EXIT_FAILED;
    }

    const ifl_options *options = &request->options;
    ifl_launch launch = {.shared_bytes = options->shared_bytes,
                         .has_shared_bytes = options->has_shared_bytes,
                         .is_cooperative = self->is_cooperative,
                         .max_steps = (uint64_t)self->max_steps};
    memcpy(launch.block, options->block, sizeof launch.block);
    memcpy(launch.cluster, options->cluster, sizeof launch.cluster);

    bool is_valid = arguments_parse(&self->arguments, self->specs, self->symbols) &&
                    cli_parse_sizes("--grid", self->grid, launch.grid);
    int status = is_valid ? bind_and_fix(self, request, &launch) : EXIT_FAILED;
    arguments_free(&self->arguments);
    return status;
}

int cli_fix(char ***arguments)
{
    fixer self = {0};
    const GOptionEntry options[] = {
        {"diff", 0, 0, G_OPTION_ARG_NONE, &self.diff, "Print a patch, and change no file", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self.output,
         "Write the repaired file here, or with - to standard output", "OUT"},
        {"tighten", 0, 0, G_OPTION_ARG_NONE, &self.tightens,
         "Also weaken or remove AMD waits that are stronger than needed", NULL},
        {"hoist", 0, 0, G_OPTION_ARG_NONE, &self.hoists,
         "Also move AMD loads up, where that is predicted to gain", NULL},
        {"grid", 0, 0, G_OPTION_ARG_FILENAME, &self.grid,
         "Repair what a run of so many blocks shows in PTX, and not what check does", "X[,Y,Z]"},
        {"arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.specs,
         "An argument of that run, as for inflight run", "[NAME=]SPEC"},
        {"symbol", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.symbols, "Set a variable for that run",
         "NAME=SPEC"},
        {"cooperative", 0, 0, G_OPTION_ARG_NONE, &self.is_cooperative,
         "Keep all blocks of that run resident", NULL},
        {"max-steps", 0, 0, G_OPTION_ARG_INT64, &self.max_steps,
         "The most instructions of one block in that run", "N"},
        G_OPTION_ENTRY_NULL,
    };
    cli_syntax syntax = {
        .operands = "PATH...",
        .summary = "Repairs in place what `inflight check` reports with the same options, and "
                   "then reports what is left.",
        .options = options,
        .many_paths = true,
        .has_formats = true,
        .checks = true};

    cli_request request = {0};
    int status = EXIT_FAILED;
    if (cli_parse(&request, &syntax, arguments) && check_destination(&self, &request)) {
        bool has_launch =
            self.grid || self.specs || self.symbols || self.is_cooperative || self.max_steps;
        status = has_launch ? fix_by_launch(&self, &request) : fix(&self, &request);
    }
    g_free(self.grid);
    g_strfreev(self.specs);
    g_strfreev(self.symbols);
    cli_request_free(&request);
    g_free(self.output);
    return status;
}
