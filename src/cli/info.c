#include "cli/cli.h"

typedef struct {
    bool json;
    size_t count;
} kernel_list;

static void print_kernel(void *context, const ifl_kernel *kernel)
{
    kernel_list *list = context;
    if (list->json) {
        fputs(list->count ? ",\n  " : "\n  ", stdout);
        ifl_write_kernel_json(kernel, cli_writer(stdout));
    } else {
        ifl_write_kernel(kernel, cli_writer(stdout));
    }
    list->count++;
}

static int list_kernels(const cli_request *request)
{
    kernel_list list = {.json = request->json};
    fputs(list.json ? "{\"kernels\": [" : "", stdout);
    ifl_report *report = ifl_list_kernels(request->inputs, &request->options, print_kernel, &list);
    if (list.json)
        puts("]}");
    else if (!report->summary.failed)
        printf("%zu kernel%s\n", list.count, list.count == 1 ? "" : "s");
    return cli_finish(report);
}

int cli_info(char ***arguments)
{
    cli_syntax syntax = {
        .operands = "FILE",
        .summary = "Lists kernels with their target, arguments, registers, LDS and scratch.",
        .has_formats = true};
    cli_request request = {0};
    int status = cli_parse(&request, &syntax, arguments) ? list_kernels(&request) : EXIT_FAILED;
    cli_request_free(&request);
    return status;
}
