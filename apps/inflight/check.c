#include "guard.h"
#include "team.h"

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

static int print_report(const ifl_report *report, const cli_request *request, FILE *stream)
{
    if (request->sarif)
        cli_write_sarif(report, request, stream);
    else if (request->json)
        ifl_write_json(report, cli_writer(stream));
    else if (request->all)
        ifl_write_all_findings(report, cli_wants_color(stream), cli_writer(stream));
    else
        ifl_write_findings(report, cli_wants_color(stream), cli_writer(stream));
    if (!request->json || request->sarif)
        ifl_write_repairs(report, cli_writer(request->sarif ? stderr : stream));
    fflush(stream);

    ifl_write_failures(report, cli_writer(stderr));
    ifl_summary summary = report->summary;
    /* Scripts read a run's values from the stream, and drop only its last line. */
    if (!request->json)
        ifl_write_caveats(report, cli_writer(stderr));
    if (!request->json && summary.files)
        ifl_write_summary(report, cli_writer(stream));
    if (!request->json && summary.dropped)
        fprintf(stream, "%" G_GUINT64_FORMAT " more in the baseline or turned off\n",
                summary.dropped);

    if (summary.failed)
        return EXIT_FAILED;
    return summary.errors || summary.warnings || (request->strict && summary.unchecked)
               ? EXIT_FINDINGS
               : EXIT_CLEAN;
}

/* A hook may name only excluded files, and that is no failure. */
static int conclude_revised(ifl_report *report, const cli_request *request, FILE *stream)
{
    if (request->is_all_excluded)
        cli_complain("nothing is checked: the project file excludes every path given");
    int status =
        print_report(request->is_all_excluded ? &(ifl_report){0} : report, request, stream);
    ifl_report_free(report);
    return status;
}

int cli_conclude(ifl_report *report, const cli_request *request, FILE *stream)
{
    project_revise(request->project, report);
    return conclude_revised(report, request, stream);
}

static bool use_baseline(const cli_request *request, ifl_report *report)
{
    if (request->new_baseline)
        return guard_files_read(request, request->new_baseline) &&
               baseline_write(request->new_baseline, report);
    return !request->baseline || request->no_baseline || baseline_apply(request->baseline, report);
}

static int check(cli_request *request)
{
    progress_line line = {.next_time = g_get_monotonic_time() + G_USEC_PER_SEC / 2};
    if (request->new_baseline && !guard_output(request, request->new_baseline, OUTPUT_BASELINE))
        return EXIT_FAILED;
    if (isatty(STDERR_FILENO)) {
        request->options.progress = show_progress;
        request->options.progress_context = &line;
    }
    ifl_report *report = ifl_check(request->inputs, request->input_count, &request->options);
    if (line.shown)
        fprintf(stderr, "\r%40s\r", "");
    project_revise(request->project, report);
    bool is_done = use_baseline(request, report);
    int status = conclude_revised(report, request, stdout);
    return is_done ? status : EXIT_FAILED;
}

int cli_check(char ***arguments)
{
    cli_request request = {.offers_fixes = true};
    const GOptionEntry options[] = {
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &request.baseline,
         "Report only the errors and warnings that this file lacks", "FILE"},
        {"write-baseline", 0, 0, G_OPTION_ARG_FILENAME, &request.new_baseline,
         "Accept the present errors and warnings, and list them here", "FILE"},
        {"no-baseline", 0, 0, G_OPTION_ARG_NONE, &request.no_baseline, "Use no baseline", NULL},
        G_OPTION_ENTRY_NULL,
    };
    cli_syntax syntax = {
        .operands = "PATH...",
        .summary =
            "Finds faults in the inline asm of CUDA and HIP, and in AMD assembly, PTX, SASS, code "
            "objects and libraries.\n"
            "A PATH is a file, a folder, or - for standard input.",
        .options = options,
        .many_paths = true,
        .has_formats = true,
        .checks = true};
    int status = cli_parse(&request, &syntax, arguments) ? check(&request) : EXIT_FAILED;
    cli_request_free(&request);
    return status;
}
