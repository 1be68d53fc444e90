/*
 * nvcc pastes its arguments into shell commands, after it has resolved links and split at commas.
 * So it is given no name and no definition: the source is an #include on its standard input, and
 * -I and -D reach its preprocessor in a file of options, which no shell reads.
 */
#include "isa/nvidia/ptx/jobs/nvcc.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/ptx/jobs/input.h"

#define DEFAULT_TARGET "sm_90a"
#define NVCC_TARGET_FLAGS "^(-arch|--gpu-architecture|-gencode|--generate-code)\\b"

/* Quotes the words as gcc and clang expect them in the file that follows an @. */
static char *options_file_of(const GPtrArray *words)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        for (const char *at = words->pdata[i]; *at; at++)
            g_string_append_c(g_string_append(text, g_ascii_isalnum(*at) ? "" : "\\"), *at);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* Some arguments reach nvcc's shell with no quotes round them. */
static bool means_nothing_to_shell(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("_+-=,./:@%[] ", *at) && (uint8_t)*at < 0x80)
            return false;
    return true;
}

static bool check_nvcc_flag(const char *flag, GError **error)
{
    const char *equals = strchr(flag, '=');
    g_autofree char *linked = realpath(equals ? equals + 1 : flag, NULL);
    if (g_regex_match_simple("^(-optf|--options-file)", flag, G_REGEX_RAW, 0))
        return fail(error,
                    "nvcc is not given %s, since its shell would run what that file holds; "
                    "pass each flag with --compiler-flag",
                    flag);
    return (means_nothing_to_shell(flag) && (!linked || means_nothing_to_shell(linked))) ||
           fail(error,
                "nvcc is not given %s, since its shell would act on the punctuation in that "
                "flag or in the path that it leads to",
                flag);
}

static char **nvcc_environment(void)
{
    const char *folder = g_getenv("TMPDIR");
    g_autofree char *linked = folder ? realpath(folder, NULL) : NULL;
    bool is_usable = linked && means_nothing_to_shell(linked) && !strpbrk(linked, " ,");
    return is_usable ? g_environ_setenv(g_get_environ(), "TMPDIR", linked, TRUE)
                     : g_environ_unsetenv(g_get_environ(), "TMPDIR");
}

/* stage is the option that says how far to go. */
static GBytes *run_nvcc(const job *owner, const kernel_source *source, const char *stage,
                        GError **error)
{
    const ifl_options *options = &owner->options;
    g_autofree char *nvcc = tool_find_cuda("nvcc", error);
    if (!nvcc)
        return NULL;
    g_autofree char *home = realpath(nvcc, NULL);
    if (strpbrk(nvcc, "$`\"\\") || (home && strpbrk(home, "$`\"\\"))) {
        (void)fail(error, "%s would hand its own path to a shell; install it under a plain name",
                   nvcc);
        return NULL;
    }

    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    compiler_add_words(command,
                       (const char *[]){nvcc, stage, "-lineinfo", "-x=cu",
                                        "--expt-relaxed-constexpr", "--extended-lambda", "-w", "-o",
                                        TOOL_OUTPUT, "-Xcompiler", ("@" TOOL_OPTIONS), NULL});
    const char *target = source->target ? source->target : nvidia_asked_target(options);
    if (!compiler_has_flag(options, NVCC_TARGET_FLAGS))
        g_ptr_array_add(command, g_strconcat("-arch=", target ? target : DEFAULT_TARGET, NULL));
    if (owner->needs.links_inputs)
        g_ptr_array_add(command, g_strdup("-rdc=true"));

    guint first_flag = command->len;
    g_autoptr(GPtrArray) words = compiler_preprocessor_words(options, source, command);
    for (guint i = first_flag; i < command->len; i++)
        if (!check_nvcc_flag(command->pdata[i], error))
            return NULL;

    g_autofree char *options_file = options_file_of(words);
    g_auto(GStrv) environment = nvcc_environment();
    return compiler_run_in_any_standard(&(compilation){.job = owner,
                                                       .source = source,
                                                       .name = "nvcc",
                                                       .command = command,
                                                       .options = options_file,
                                                       .environment = environment},
                                        error);
}

GBytes *nvcc_make_ptx(const job *owner, const kernel_source *source, GError **error)
{
    return run_nvcc(owner, source, "-ptx", error);
}

static GBytes *preprocess(const job *owner, const kernel_source *source)
{
    return run_nvcc(owner, source, "-E", NULL);
}

static bool guesses_target(const job *owner, const kernel_source *source)
{
    (void)source;
    return !nvidia_asked_target(&owner->options) &&
           !compiler_has_flag(&owner->options, NVCC_TARGET_FLAGS);
}

static bool load(job *owner, const kernel_source *source, findings_order order, GError **error)
{
    g_autoptr(GBytes) ptx = nvcc_make_ptx(owner, source, error);
    if (!ptx)
        return false;
    g_autofree char *shown = g_strconcat(source->path, "(ptx)", NULL);
    ptx_load_module(owner,
                    &(ptx_request){.path = source->path,
                                   .order = order,
                                   .origin = PTX_COMPILED,
                                   .is_relocatable = true,
                                   .compiled_from = source},
                    shown, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    return true;
}

const source_compiler nvcc_compiler = {
    .compiles = {[LANGUAGE_CUDA] = true},
    /* The older ones need an older nvcc. */
    .other_targets = (const char *const[]){"sm_80", "sm_75", "sm_89", "sm_100a", "sm_120a", "sm_70",
                                           "sm_60", NULL},
    .guesses_target = guesses_target,
    .preprocess = preprocess,
    .load = load,
};
