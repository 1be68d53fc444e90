#include "cli/cli.h"

#include <unistd.h>

/* A line on the terminal that appears only once the work has taken a while. */
typedef struct {
    gint64 next_time;
    bool shown;
} progress_line;

static void show_progress(void *context, const ifl_progress *progress)
{
    progress_line *line = context;
    gint64 now = g_get_monotonic_time();
    if (now < line->next_time)
        return;
    line->next_time = now + G_USEC_PER_SEC / 10;
    line->shown = true;
    fprintf(stderr, "\rchecking: %3.0f%%, %" G_GUINT64_FORMAT " kernels",
            100.0 * (double)progress->bytes_done / (double)MAX(progress->bytes_total, 1),
            progress->kernels);
}

int cli_conclude(ifl_report *report, const cli_request *request, FILE *stream)
{
    if (request->json)
        ifl_write_json(report, cli_writer(stream));
    else
        ifl_write_findings(report, cli_wants_color(stream), cli_writer(stream));
    fflush(stream);
    ifl_write_failures(report, cli_writer(stderr));
    ifl_summary summary = report->summary;
    if (!request->json && summary.files)
        ifl_write_summary(report, cli_writer(stream));
    ifl_report_free(report);
    if (summary.failed)
        return EXIT_FAILED;
    return summary.errors || summary.warnings || (request->strict && summary.unchecked)
               ? EXIT_FINDINGS
               : EXIT_CLEAN;
}

static int check(cli_request *request)
{
    progress_line line = {.next_time = g_get_monotonic_time() + G_USEC_PER_SEC / 2};
    if (isatty(STDERR_FILENO)) {
        request->options.progress = show_progress;
        request->options.progress_context = &line;
    }
    ifl_report *report = ifl_check(request->inputs, request->input_count, &request->options);
    if (line.shown)
        fprintf(stderr, "\r%40s\r", "");
    return cli_conclude(report, request, stdout);
}

int cli_check(char ***arguments)
{
    cli_syntax syntax = {
        "PATH...",
        "Finds faults in the inline asm of CUDA and HIP, and in AMD assembly, code "
        "objects and libraries.\n"
        "A PATH is a file, a folder, or - for standard input.",
        .many_paths = true, .has_formats = true, .checks = true};
    cli_request request = {0};
    int status = cli_parse(&request, &syntax, arguments) ? check(&request) : EXIT_FAILED;
    cli_request_free(&request);
    return status;
}
