#include "guard.h"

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

static int patch(cli_request *request, char **settings, const char *output)
{
    cli_output out = {.request = request, .path = output};
    if (!settings || !output) {
        cli_complain("--set and -o go together");
        return EXIT_FAILED;
    }
    if (!g_str_equal(output, "-") && !guard_output(request, output, OUTPUT_BINARY))
        return EXIT_FAILED;
    int status = cli_finish(ifl_patch(request->inputs, &request->options,
                                      (const char *const *)settings, cli_file_writer(&out)));
    return out.is_written ? status : EXIT_FAILED;
}

/* One --set may be followed by several settings. */
static void repeat_set(char ***arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool follows_setting = false;
    for (char **word = *arguments; *word; word++) {
        bool is_another = follows_setting && g_regex_match_simple("^\\w+=", *word, G_REGEX_RAW, 0);
        if (is_another)
            g_strv_builder_add(words, "--set");
        g_strv_builder_add(words, *word);
        follows_setting = is_another || g_str_has_prefix(*word, "--set=") ||
                          (word > *arguments && g_str_equal(word[-1], "--set"));
    }
    g_strfreev(*arguments);
    *arguments = g_strv_builder_end(words);
}

int cli_info(char ***arguments)
{
    g_auto(GStrv) settings = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings,
         "Change lds, vgprs, sgprs, workgroup or a field of RSRC2 in an AMD binary", "KEY=VALUE"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the changed binary here", "OUT"},
        G_OPTION_ENTRY_NULL};
    cli_syntax syntax = {.operands = "FILE",
                         .summary = "Lists kernels with their target, arguments, registers, LDS "
                                    "and scratch, or changes those.",
                         .options = options,
                         .has_formats = true};
    cli_request request = {0};
    repeat_set(arguments);
    int status = EXIT_FAILED;
    if (cli_parse(&request, &syntax, arguments))
        status = settings || output ? patch(&request, settings, output) : list_kernels(&request);
    cli_request_free(&request);
    return status;
}
