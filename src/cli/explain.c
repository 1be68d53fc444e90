#include "cli/cli.h"

/* Cuts :LINE or :LINE:COLUMN off the path, unless a file has the whole name. */
static bool take_line(char *path, uint32_t *line)
{
    g_autoptr(GRegex) ending = g_regex_new(":(\\d+)(:\\d+)?:?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (g_file_test(path, G_FILE_TEST_EXISTS) || !g_regex_match(ending, path, 0, &match))
        return true;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    *line = (uint32_t)MIN(g_ascii_strtoull(path + start + 1, NULL, 10), UINT32_MAX);
    path[start] = '\0';
    if (!*line)
        cli_complain("lines count from 1");
    return *line != 0;
}

int cli_explain(char ***arguments)
{
    cli_syntax syntax = {
        "FILE[:LINE]",
        "Says what an asm statement reads, writes and orders, and what the compiler "
        "may do with it.",
        .has_formats = true};
    cli_request request = {0};
    uint32_t line = 0;
    int status =
        cli_parse(&request, &syntax, arguments) && take_line(*request.paths, &line)
            ? cli_finish(ifl_explain(request.inputs, line, &request.options,
                                     request.json ? IFL_JSON : IFL_TEXT, cli_writer(stdout)))
            : EXIT_FAILED;
    cli_request_free(&request);
    return status;
}
