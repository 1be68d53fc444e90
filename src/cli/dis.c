#include "cli/cli.h"

int cli_dis(char ***arguments)
{
    cli_syntax syntax = {.operands = "FILE",
                         .summary = "Prints AMD machine code in LLVM's syntax, with labels."};
    cli_request request = {0};
    int status = EXIT_FAILED;
    if (cli_parse(&request, &syntax, arguments))
        status = cli_finish(ifl_disassemble(request.inputs, &request.options, cli_writer(stdout)));
    cli_request_free(&request);
    return status;
}
