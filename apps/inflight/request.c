#include "team.h"

#include <unistd.h>

void cli_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ifl_write_failures(
        &(ifl_report){.failures = &(ifl_failure){.message = message}, .failure_count = 1},
        cli_writer(stderr));
}

static void write_to_stream(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

ifl_writer cli_writer(FILE *stream)
{
    return (ifl_writer){.write = write_to_stream, .context = stream};
}

bool cli_wants_color(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

int cli_finish(ifl_report *report)
{
    int status = report->summary.failed ? EXIT_FAILED : EXIT_CLEAN;
    fflush(stdout);
    ifl_write_findings(report, cli_wants_color(stderr), cli_writer(stderr));
    ifl_write_failures(report, cli_writer(stderr));
    ifl_report_free(report);
    return status;
}

/* Compilers take -Ifolder and -DNAME=1 as one word, and GLib does not. */
static void split_joined_options(char ***arguments)
{
    g_autoptr(GStrvBuilder) split = g_strv_builder_new();
    bool in_options = true;
    for (char **word = *arguments; *word; word++) {
        bool joined = in_options &&
                      (g_str_has_prefix(*word, "-I") || g_str_has_prefix(*word, "-D")) &&
                      (*word)[2];
        in_options = in_options && strcmp(*word, "--") != 0;
        if (joined)
            g_strv_builder_add(split, (*word)[1] == 'I' ? "-I" : "-D");
        g_strv_builder_add(split, joined ? *word + 2 : *word);
    }
    g_strfreev(*arguments);
    *arguments = g_strv_builder_end(split);
}

static bool check_request(cli_request *request, const cli_syntax *syntax)
{
    request->sarif = syntax->checks && g_strcmp0(request->format, "sarif") == 0;
    request->json = request->sarif || g_strcmp0(request->format, "json") == 0;
    if (request->format && !request->json && strcmp(request->format, "text") != 0)
        cli_complain("--format takes %s, not %s",
                     syntax->checks ? "text, json or sarif" : "text or json", request->format);
    else if (request->no_project && request->project_path)
        cli_complain("give --project or --no-project, not both");
    else if (request->no_dry_run && request->deep)
        cli_complain("give --deep or --no-dry-run, not both");
    else if (request->threads < 0)
        cli_complain("--threads takes a number that is not negative");
    else if (!request->paths)
        cli_complain("name a file to read; try: %s --help", g_get_prgname());
    else if (request->paths[1] && !syntax->many_paths)
        cli_complain("%s reads one file", g_get_prgname());
    else
        return true;
    return false;
}

bool cli_parse_sizes(const char *option, const char *text, uint32_t sizes[3])
{
    g_auto(GStrv) parts = g_strsplit_set(text ? text : "", ",x", -1);
    bool is_valid = !text || (*text && g_strv_length(parts) <= 3);
    for (size_t i = 0; is_valid && parts[i]; i++) {
        guint64 size = 0;
        is_valid = g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, 1, UINT32_MAX, &size, NULL);
        sizes[i] = (uint32_t)size;
    }
    if (!is_valid)
        cli_complain("%s takes one to three positive numbers, as in 16,16; not %s", option, text);
    return is_valid;
}

static bool read_launch(cli_request *request)
{
    enum { MOST_THREADS = 1024 };
    ifl_options *options = &request->options;
    guint64 shared = 0;
    if (!cli_parse_sizes("--block", request->block, options->block) ||
        !cli_parse_sizes("--cluster", request->cluster, options->cluster))
        return false;
    if ((double)options->block[0] * MAX(options->block[1], 1) * MAX(options->block[2], 1) >
        MOST_THREADS) {
        cli_complain("--block: a workgroup has at most %d threads", MOST_THREADS);
        return false;
    }
    if (request->shared &&
        !g_ascii_string_to_unsigned(request->shared, 10, 0, UINT32_MAX, &shared, NULL)) {
        cli_complain("--shared takes a number of bytes, not %s", request->shared);
        return false;
    }
    options->has_shared_bytes = request->shared;
    options->shared_bytes = (uint32_t)shared;
    return true;
}

bool cli_parse(cli_request *request, const cli_syntax *syntax, char ***arguments)
{
    const GOptionEntry shared[] = {
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &request->target,
         "The target of source that names none; in a bundle, the one to read", "gfxNNN|sm_NN"},
        {"wave-size", 0, 0, G_OPTION_ARG_INT, &request->wave_size,
         "The wave size of gfx10 and later code that does not say", "32|64"},
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME, &request->kernel,
         "Only this kernel or function, mangled or not", "NAME"},
        {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &request->include_dirs,
         "Look for included files here, and allow its files to be read", "DIR"},
        {"define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &request->defines,
         "Define a symbol or a macro", "NAME=VALUE"},
        {"compiler-flag", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->compiler_flags,
         "Pass this to the compiler of kernel source", "FLAG"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->paths, NULL,
         syntax->operands},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry formats[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &request->format, "The form of the output",
         syntax->checks ? "text|json|sarif" : "text|json"},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry checks[] = {
        {"pedantic", 0, 0, G_OPTION_ARG_NONE, &request->pedantic,
         "Also what is doubtful but probably works", NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request->all,
         "In text, show every instance of a cause, not one for each kernel", NULL},
        {"block", 0, 0, G_OPTION_ARG_FILENAME, &request->block, "The threads of a workgroup",
         "X[,Y,Z]"},
        {"shared", 0, 0, G_OPTION_ARG_FILENAME, &request->shared,
         "The dynamic shared memory (LDS) of the launch", "BYTES"},
        {"cluster", 0, 0, G_OPTION_ARG_FILENAME, &request->cluster,
         "The blocks of a cluster, for PTX that does not say", "X[,Y,Z]"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &request->threads,
         "How many threads to use (default: one for each processor)", "N"},
        {"project", 0, 0, G_OPTION_ARG_FILENAME, &request->project_path,
         "The project file (default: the nearest .inflight.json)", "FILE"},
        {"no-project", 0, 0, G_OPTION_ARG_NONE, &request->no_project, "Read no project file", NULL},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry coverage[] = {
        {"strict", 0, 0, G_OPTION_ARG_NONE, &request->strict,
         "Exit with 1 if anything is unchecked", NULL},
        {"deep", 0, 0, G_OPTION_ARG_NONE, &request->deep,
         "Give every kernel the dry run, however long that takes", NULL},
        {"no-dry-run", 0, 0, G_OPTION_ARG_NONE, &request->no_dry_run, "Only the static checks",
         NULL},
        {"allow-unchecked", 0, 0, G_OPTION_ARG_NONE, &request->allow_unchecked,
         "Do not fail on a named file whose GPU code cannot be analysed", NULL},
        G_OPTION_ENTRY_NULL,
    };

    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_set_summary(parser, syntax->summary);
    g_option_context_add_main_entries(parser, shared, NULL);
    if (syntax->has_formats)
        g_option_context_add_main_entries(parser, formats, NULL);
    if (syntax->checks)
        g_option_context_add_main_entries(parser, checks, NULL);
    if (syntax->checks && !syntax->runs)
        g_option_context_add_main_entries(parser, coverage, NULL);
    if (syntax->options)
        g_option_context_add_main_entries(parser, syntax->options, NULL);

    split_joined_options(arguments);
    if (!g_option_context_parse_strv(parser, arguments, &error)) {
        cli_complain("%s; try: %s --help", error->message, g_get_prgname());
        return false;
    }
    if (!check_request(request, syntax))
        return false;

    request->options =
        (ifl_options){.target = request->target,
                      .wave_size = (unsigned)request->wave_size,
                      .kernel = request->kernel,
                      .pedantic = request->pedantic,
                      .deep = request->deep,
                      .threads = (unsigned)request->threads,
                      .include_dirs = (const char *const *)request->include_dirs,
                      .defines = (const char *const *)request->defines,
                      .no_dry_run = request->no_dry_run,
                      .allow_unchecked = request->allow_unchecked,
                      .compiler_flags = (const char *const *)request->compiler_flags};

    request->input_count = g_strv_length(request->paths);
    request->inputs = g_new0(ifl_input, request->input_count);
    for (size_t i = 0; i < request->input_count; i++)
        request->inputs[i].path = request->paths[i];
    return read_launch(request) &&
           (!syntax->checks || project_apply(request, syntax->many_paths && !syntax->runs));
}

void cli_request_free(cli_request *request)
{
    project_free(request->project);
    g_free(request->project_path);
    g_free(request->baseline);
    g_free(request->new_baseline);
    g_clear_pointer(&request->files_read, g_hash_table_unref);
    g_free(request->inputs);
    g_free(request->target);
    g_free(request->kernel);
    g_free(request->format);
    g_free(request->block);
    g_free(request->shared);
    g_free(request->cluster);
    g_strfreev(request->include_dirs);
    g_strfreev(request->defines);
    g_strfreev(request->compiler_flags);
    g_strfreev(request->paths);
}
