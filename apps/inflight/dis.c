#include "cli.h"

int cli_dis(char ***arguments)
{
    gboolean annotates = FALSE;
    const GOptionEntry options[] = {{"annotate", 0, 0, G_OPTION_ARG_NONE, &annotates,
                                     "Add plain words to each instruction", NULL},
                                    G_OPTION_ENTRY_NULL};
    cli_syntax syntax = {.operands = "FILE",
                         .summary = "Prints machine code as text, with labels.",
                         .options = options};
    cli_request request = {0};
    int status = EXIT_FAILED;
    if (cli_parse(&request, &syntax, arguments)) {
        request.options.annotates = annotates;
        status = cli_finish(ifl_disassemble(request.inputs, &request.options, cli_writer(stdout)));
    }
    cli_request_free(&request);
    return status;
}
