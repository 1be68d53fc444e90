#include "job/compiler.h"

#include "base/error.h"
#include "base/tool.h"
#include "job/compiler_messages.h"

static bool has_ending(const char *path, const char *ending)
{
    const char *own = strrchr(path, '.');
    return own && g_ascii_strcasecmp(own, ending) == 0;
}

bool compiler_is_unit(const char *path)
{
    return has_ending(path, ".cu") || has_ending(path, ".hip") || has_ending(path, ".cl");
}

static const source_compiler *compiler_of(const job *owner, kernel_language language)
{
    for (const code_reader *const *reader = owner->readers; *reader; reader++)
        if ((*reader)->compiler && (*reader)->compiler->compiles[language])
            return (*reader)->compiler;
    return NULL;
}

kernel_language compiler_language_of(const job *owner, const char *path, const char *text)
{
    if (has_ending(path, ".cu"))
        return LANGUAGE_CUDA;
    if (has_ending(path, ".hip"))
        return LANGUAGE_HIP;
    if (has_ending(path, ".cl") ||
        (!strstr(text, "__global__") &&
         g_regex_match_simple("\\b(__)?kernel\\s+(void|__attribute__)\\b", text, G_REGEX_RAW, 0)))
        return LANGUAGE_OPENCL;

    const source_compiler *for_hip = compiler_of(owner, LANGUAGE_HIP);
    const char *builtins = for_hip ? for_hip->builtin_prefix : NULL;
    bool names_hip = strstr(text, "hip_runtime") || (builtins && strstr(text, builtins));
    bool names_cuda = strstr(text, "cuda_runtime") || strstr(text, "__CUDA");
    return names_hip && !names_cuda ? LANGUAGE_HIP : LANGUAGE_CUDA;
}

const source_compiler *compiler_for(const job *owner, const kernel_source *source)
{
    return compiler_of(owner, compiler_language_of(owner, source->path, source->text));
}

bool compiler_load(job *owner, const kernel_source *source, findings_order order, GError **error)
{
    const source_compiler *compiler = compiler_for(owner, source);
    if (!compiler)
        return fail(error, "no front end compiles this language");
    return compiler->load(owner, source, order, error);
}

char *compiler_preprocess_with(const source_compiler *compiler, const job *owner,
                               const kernel_source *source)
{
    g_autoptr(GBytes) text = compiler->preprocess(owner, source);
    return text ? g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text)) : NULL;
}

char *compiler_preprocess(const job *owner, const kernel_source *source)
{
    const source_compiler *compiler = compiler_for(owner, source);
    return compiler ? compiler_preprocess_with(compiler, owner, source) : NULL;
}

/* Links stay as the user wrote them, unless a ".." follows one. */
static char *absolute(const char *path)
{
    char *tidy = g_canonicalize_filename(path, NULL);
    g_autofree char *resolved = realpath(path, NULL), *resolved_tidy = realpath(tidy, NULL);
    if (!resolved || g_strcmp0(resolved, resolved_tidy) == 0)
        return tidy;
    g_free(tidy);
    return g_steal_pointer(&resolved);
}

void compiler_add_words(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
}

/* A name that an #include cannot spell is compiled as standard input is, from its text. */
static bool can_include(const kernel_source *source, const char *full_path)
{
    return source->is_on_disk && !strpbrk(full_path, "\"\\\r\n");
}

static char *input_for(const kernel_source *source)
{
    g_autofree char *full_path = absolute(source->path);
    return can_include(source, full_path) ? g_strdup_printf("#include \"%s\"\n", full_path)
                                          : g_strdup(source->text);
}

/* Returns how many words from flag on are an option of the preprocessor, which it then adds. */
static size_t take_preprocessor_flag(GPtrArray *words, const char *const *flag)
{
    static const char *const options[] = {"-D", "-U", "-I", "-isystem"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!g_str_has_prefix(*flag, options[i]))
            continue;
        const char *value = *flag + strlen(options[i]);
        bool is_apart = !*value;
        value = is_apart ? flag[1] : value + (*value == '=');
        if (!value || !*value)
            return 0;
        g_ptr_array_add(words, g_strconcat(options[i], value, NULL));
        return 1 + is_apart;
    }
    return 0;
}

GPtrArray *compiler_preprocessor_words(const ifl_options *options, const kernel_source *source,
                                       GPtrArray *others)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *full_path = absolute(source->path), *folder = g_path_get_dirname(full_path);
    /* It then lists its own folders, and each file that it reads. */
    compiler_add_words(words, (const char *[]){"-v", "-H", NULL});
    if (!can_include(source, full_path))
        g_ptr_array_add(words, g_strconcat("-iquote", folder, NULL));
    for (const char *const *next = options->include_dirs; next && *next; next++) {
        g_autofree char *included = absolute(*next);
        g_ptr_array_add(words, g_strconcat("-I", included, NULL));
    }
    for (const char *const *next = options->defines; next && *next; next++)
        g_ptr_array_add(words, g_strconcat("-D", *next, NULL));
    for (const char *const *flag = options->compiler_flags; flag && *flag;) {
        size_t taken = take_preprocessor_flag(words, flag);
        if (!taken)
            g_ptr_array_add(others, g_strdup(*flag));
        flag += MAX(taken, 1);
    }
    return words;
}

bool compiler_has_flag(const ifl_options *options, const char *pattern)
{
    for (const char *const *flag = options->compiler_flags; flag && *flag; flag++)
        if (g_regex_match_simple(pattern, *flag, G_REGEX_RAW, 0))
            return true;
    return false;
}

GBytes *compiler_run(const compilation *self, const char *const *more, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *input = input_for(self->source);
    g_auto(tool_result) result = {0};
    g_ptr_array_add(command, g_strdup(self->command->pdata[0]));
    compiler_add_words(command, more);
    for (guint i = 1; i < self->command->len; i++)
        g_ptr_array_add(command, g_strdup(self->command->pdata[i]));
    g_ptr_array_add(command, g_strdup(TOOL_INPUT));
    tool_call call = {.arguments = command,
                      .seconds = LIMIT_CUDA_SECONDS,
                      .input = input,
                      .size = strlen(input),
                      .options = self->options,
                      .environment = self->environment,
                      .is_verbose = true};
    if (!tool_make_call(&call, &result, error) ||
        !compiler_kept_in_scope(self->job, self->source, result.messages, error))
        return NULL;
    if (result.succeeded)
        return g_bytes_new_take(g_steal_pointer(&result.output), result.size);
    g_autofree char *first = compiler_first_error(self->job, self->source->path, result.messages);
    (void)fail(error, "%s cannot compile it (%s); pass its build's -I, -D and --compiler-flag",
               self->name, first);
    return NULL;
}

/* The compiler's own standard comes first, since a build that names none gets that. */
GBytes *compiler_run_in_any_standard(const compilation *self, GError **error)
{
    g_autoptr(GError) first = NULL, second = NULL;
    GBytes *made = compiler_run(self, (const char *[]){NULL}, &first);
    if (made)
        return made;
    bool may_be_newer = strstr(first->message, "cannot compile") &&
                        !strstr(first->message, "fatal") &&
                        !strstr(first->message, "cannot find") &&
                        !compiler_has_flag(&self->job->options, "^--?std\\b");
    made = may_be_newer ? compiler_run(self, (const char *[]){"-std=c++20", NULL}, &second) : NULL;
    /* An older nvcc fails on the flag itself. */
    if (!made)
        (void)fail(error, "%s",
                   (second && !strstr(second->message, "fatal") ? second : first)->message);
    return made;
}
