#include "guard.h"

static int assemble(cli_request *request, const char *into, const char *output)
{
    cli_output out = {.request = request, .path = output};
    if (!output) {
        cli_complain("name the file to write with -o");
        return EXIT_FAILED;
    }
    if (!g_str_equal(output, "-") &&
        (!guard_input(output, into) || !guard_output(request, output, OUTPUT_BINARY)))
        return EXIT_FAILED;
    ifl_report *report = ifl_assemble(request->inputs, into ? &(ifl_input){.path = into} : NULL,
                                      &request->options, cli_file_writer(&out));
    int status = cli_conclude(report, request, g_str_equal(output, "-") ? stderr : stdout);
    return out.is_written ? status : EXIT_FAILED;
}

int cli_as(char ***arguments)
{
    g_autofree char *output = NULL, *into = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write", "OUT"},
        {"into", 0, 0, G_OPTION_ARG_FILENAME, &into,
         "Write this Catalyst binary, with the code in place of one kernel's", "BINARY"},
        G_OPTION_ENTRY_NULL};
    cli_syntax syntax = {.operands = "FILE -o OUT",
                         .summary = "Checks AMD source, and assembles it into a code object.",
                         .options = options,
                         .has_formats = true,
                         .checks = true};
    cli_request request = {0};
    int status =
        cli_parse(&request, &syntax, arguments) ? assemble(&request, into, output) : EXIT_FAILED;
    cli_request_free(&request);
    return status;
}
