#include "cli.h"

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

typedef struct {
    char *gpu, *memory, *format, *block, **branches;
    int warps, trips;
} choices;

/* Gives the index of a word among names, or -1 after a complaint. */
static int choose(const char *option, const char *word, const char *const names[3])
{
    for (int i = 0; i < 3; i++)
        if (!word || g_ascii_strcasecmp(word, names[i]) == 0)
            return i;
    cli_complain("%s takes %s, %s or %s, not %s", option, names[0], names[1], names[2], word);
    return -1;
}

static int explain(cli_request *request, const choices *given)
{
    uint32_t line = 0;
    int format = choose("--format", given->format, (const char *[]){"text", "json", "html"}),
        memory = choose("--memory", given->memory, (const char *[]){"l2", "l1", "dram"});
    bool has_counts = (given->warps > 0 || given->warps == INT_MIN) &&
                      (given->trips > 0 || given->trips == INT_MIN);
    if (!has_counts)
        cli_complain("--warps and --trips take a positive number");
    if (!has_counts || format < 0 || memory < 0 || !take_line(*request->paths, &line) ||
        !cli_parse_sizes("--block", given->block, request->options.block))
        return EXIT_FAILED;
    request->options.timing =
        (ifl_timing){.gpu = given->gpu,
                     .warps = (unsigned)MAX(given->warps, 0),
                     .memory = (ifl_memory)memory,
                     .trips = (unsigned)MAX(given->trips, 0),
                     .branches = (const char *const *)given->branches,
                     .is_required = given->gpu || given->memory || given->block ||
                                    given->branches || given->warps > 0 || given->trips > 0};
    return cli_finish(ifl_explain(request->inputs, line, &request->options, (ifl_format)format,
                                  cli_writer(stdout)));
}

int cli_explain(char ***arguments)
{
    choices given = {.warps = INT_MIN, .trips = INT_MIN};
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &given.format, "The form of the output",
         "text|json|html"},
        {"gpu", 0, 0, G_OPTION_ARG_FILENAME, &given.gpu,
         "The timing table (default: h100, or that of the AMD target)", "NAME|FILE"},
        {"warps", 0, 0, G_OPTION_ARG_INT, &given.warps,
         "The warps of one block that run together (default: 1)", "N"},
        {"block", 0, 0, G_OPTION_ARG_FILENAME, &given.block,
         "The threads of that block, where its shape matters", "X[,Y,Z]"},
        {"memory", 0, 0, G_OPTION_ARG_FILENAME, &given.memory,
         "Where loads find their data (default: l2)", "l1|l2|dram"},
        {"trips", 0, 0, G_OPTION_ARG_INT, &given.trips,
         "The trips of loops whose count is not known (default: 4)", "N"},
        {"branch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.branches,
         "Whether the branch at an offset or line is taken, or how often in a row", "AT=yes|no|N"},
        G_OPTION_ENTRY_NULL};
    cli_syntax syntax = {
        .operands = "FILE[:LINE]",
        .summary = "Says when a kernel's instructions issue and what hides its loads, and "
                   "what the compiler may do with an asm statement.",
        .options = options};

    cli_request request = {0};
    int status = cli_parse(&request, &syntax, arguments) ? explain(&request, &given) : EXIT_FAILED;

    cli_request_free(&request);
    g_free(given.gpu);
    g_free(given.memory);
    g_free(given.format);
    g_free(given.block);
    g_strfreev(given.branches);
    return status;
}
