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

static int check(cli_request *request, bool strict)
{
    progress_line line = {.next_time = g_get_monotonic_time() + G_USEC_PER_SEC / 2};
    if (isatty(STDERR_FILENO)) {
        request->options.progress = show_progress;
        request->options.progress_context = &line;
    }
    ifl_report *report = ifl_check(request->inputs, request->input_count, &request->options);
    if (line.shown)
        fprintf(stderr, "\r%40s\r", "");
    if (request->json)
        ifl_write_json(report, cli_writer(stdout));
    else
        ifl_write_findings(report, cli_wants_color(stdout), cli_writer(stdout));
    fflush(stdout);
    ifl_write_failures(report, cli_writer(stderr));
    ifl_summary summary = report->summary;
    if (!request->json && summary.files)
        ifl_write_summary(report, cli_writer(stdout));
    ifl_report_free(report);
    if (summary.failed)
        return EXIT_FAILED;
    return summary.errors || summary.warnings || (strict && summary.unchecked) ? EXIT_FINDINGS
                                                                               : EXIT_CLEAN;
}

int cli_check(char ***arguments)
{
    gboolean pedantic = FALSE, strict = FALSE;
    int threads = 0, status = EXIT_FAILED;
    const GOptionEntry options[] = {
        {"pedantic", 0, 0, G_OPTION_ARG_NONE, &pedantic,
         "Also show what is doubtful but probably works", NULL},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Exit with 1 if anything is unchecked", NULL},
        {"threads", 0, 0, G_OPTION_ARG_INT, &threads,
         "How many threads to use (default: one for each processor)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    cli_syntax syntax = {"PATH...",
                         "Finds missing waits, hazards and register faults in AMD assembly, code "
                         "objects and libraries.\n"
                         "A PATH is a file, a folder, or - for standard input.",
                         options, true, true};
    cli_request request = {0};
    if (cli_parse(&request, &syntax, arguments)) {
        request.options.pedantic = pedantic;
        request.options.threads = (unsigned)threads;
        if (threads < 0)
            cli_complain("--threads takes a number that is not negative");
        else
            status = check(&request, strict);
    }
    cli_request_free(&request);
    return status;
}
