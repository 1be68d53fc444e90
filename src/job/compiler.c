/*
 * nvcc pastes its arguments into shell commands, after it has resolved links and split at commas.
 * So it is given no name and no definition: the source is an #include on its standard input, and
 * -I and -D reach its preprocessor in a file of options, which no shell reads.
 */
#include "job/compiler.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/amdgpu/target.h"
#include "job/compiler_messages.h"

#define DEFAULT_NVIDIA_TARGET "sm_90a"
#define DEFAULT_AMD_TARGET "gfx942"
#define NVCC_TARGET_FLAGS "^(-arch|--gpu-architecture|-gencode|--generate-code)\\b"
#define CLANG_TARGET_FLAGS "^(--offload-arch|-mcpu)="

/* What HIP's own headers define before any #include, for a machine without them. */
static const char hip_prelude[] = "#define __global__ __attribute__((global))\n"
                                  "#define __device__ __attribute__((device))\n"
                                  "#define __host__ __attribute__((host))\n"
                                  "#define __shared__ __attribute__((shared))\n"
                                  "#define __constant__ __attribute__((constant))\n";

/* The functions of OpenCL's library that decide which work-item touches what, and when. */
static const char opencl_prelude[] =
    "#define __LIBRARY __attribute__((overloadable, always_inline, nodebug))\n"
    "#define __AXIS(name, d, beyond) (d == 0 ? __builtin_amdgcn_##name##_x() : \\\n"
    "    d == 1 ? __builtin_amdgcn_##name##_y() : d == 2 ? __builtin_amdgcn_##name##_z() : "
    "beyond)\n"
    "#define __QUERY(name, value) inline __LIBRARY size_t name(uint d) { return value; }\n"
    "__QUERY(get_local_id, __AXIS(workitem_id, d, 0))\n"
    "__QUERY(get_group_id, __AXIS(workgroup_id, d, 0))\n"
    "__QUERY(get_local_size, __AXIS(workgroup_size, d, 1))\n"
    "__QUERY(get_global_size, __AXIS(grid_size, d, 1))\n"
    "__QUERY(get_global_id, get_group_id(d) * get_local_size(d) + get_local_id(d))\n"
    "__QUERY(get_num_groups, (uint)get_global_size(d) / (uint)get_local_size(d))\n"
    "#define __BARRIER(name) inline __LIBRARY void name(cl_mem_fence_flags flags) { \\\n"
    "    if (flags) __builtin_amdgcn_fence(__ATOMIC_RELEASE, \"workgroup\"); \\\n"
    "    __builtin_amdgcn_s_barrier(); \\\n"
    "    if (flags) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"workgroup\"); }\n"
    "__BARRIER(barrier)\n"
    "__BARRIER(work_group_barrier)\n";

static bool has_ending(const char *path, const char *ending)
{
    const char *own = strrchr(path, '.');
    return own && g_ascii_strcasecmp(own, ending) == 0;
}

bool compiler_is_unit(const char *path)
{
    return has_ending(path, ".cu") || has_ending(path, ".hip") || has_ending(path, ".cl");
}

kernel_language compiler_language_of(const char *path, const char *text)
{
    if (has_ending(path, ".cu"))
        return LANGUAGE_CUDA;
    if (has_ending(path, ".hip"))
        return LANGUAGE_HIP;
    if (has_ending(path, ".cl") ||
        (!strstr(text, "__global__") &&
         g_regex_match_simple("\\b(__)?kernel\\s+(void|__attribute__)\\b", text, G_REGEX_RAW, 0)))
        return LANGUAGE_OPENCL;
    bool is_for_amd = strstr(text, "hip_runtime") || strstr(text, "__builtin_amdgcn_");
    bool is_for_nvidia = strstr(text, "cuda_runtime") || strstr(text, "__CUDA");
    return is_for_amd && !is_for_nvidia ? LANGUAGE_HIP : LANGUAGE_CUDA;
}

/* Links stay as the user wrote them, unless a ".." follows one. */
static char *absolute(const char *path)
{
    char *tidy = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(path, NULL), *real_of_tidy = realpath(tidy, NULL);
    if (!real || g_strcmp0(real, real_of_tidy) == 0)
        return tidy;
    g_free(tidy);
    return g_steal_pointer(&real);
}

static void add_words(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
}

/* A name that an #include cannot spell is compiled as standard input is, from its text. */
static bool can_include(const kernel_source *source, const char *whole)
{
    return source->is_on_disk && !strpbrk(whole, "\"\\\r\n");
}

static char *input_for(const kernel_source *source)
{
    g_autofree char *whole = absolute(source->path);
    return can_include(source, whole) ? g_strdup_printf("#include \"%s\"\n", whole)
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

/* The words for the preprocessor. The user's other flags go to others. */
static GPtrArray *preprocessor_words(const ifl_options *options, const kernel_source *source,
                                     GPtrArray *others)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *whole = absolute(source->path), *folder = g_path_get_dirname(whole);
    /* It then lists its own folders, and each file that it reads. */
    add_words(words, (const char *[]){"-v", "-H", NULL});
    if (!can_include(source, whole))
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

/* As gcc and clang read the file that follows an @. */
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

static bool has_flag(const ifl_options *options, const char *pattern)
{
    for (const char *const *flag = options->compiler_flags; flag && *flag; flag++)
        if (g_regex_match_simple(pattern, *flag, G_REGEX_RAW, 0))
            return true;
    return false;
}

bool compiler_guesses_target(const job *owner, const kernel_source *source)
{
    if (compiler_language_of(source->path, source->text) == LANGUAGE_CUDA)
        return !job_nvidia_target(&owner->options) && !has_flag(&owner->options, NVCC_TARGET_FLAGS);
    ifl_options options = files_options(&owner->options, source->path);
    amd_target asked;
    return !(options.target && amd_target_parse(options.target, &asked, NULL)) &&
           !has_flag(&options, CLANG_TARGET_FLAGS);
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

/* One way to compile a source. */
typedef struct {
    const job *job;
    const kernel_source *source;
    const char *name; /* of the compiler, for messages */
    const GPtrArray *command;
    const char *options;
    char **environment;
} compilation;

/* more ends with NULL, and goes before the flags that are there, which may thus override it. */
static GBytes *compile(const compilation *self, const char *const *more, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *input = input_for(self->source);
    g_auto(tool_result) result = {0};
    g_ptr_array_add(command, g_strdup(self->command->pdata[0]));
    add_words(command, more);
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
static GBytes *compile_in_any_standard(const compilation *self, GError **error)
{
    g_autoptr(GError) first = NULL, second = NULL;
    GBytes *made = compile(self, (const char *[]){NULL}, &first);
    if (made)
        return made;
    bool may_be_newer =
        strstr(first->message, "cannot compile") && !strstr(first->message, "fatal") &&
        !strstr(first->message, "cannot find") && !has_flag(&self->job->options, "^--?std\\b");
    made = may_be_newer ? compile(self, (const char *[]){"-std=c++20", NULL}, &second) : NULL;
    /* An older nvcc fails on the flag itself. */
    if (!made)
        (void)fail(error, "%s",
                   (second && !strstr(second->message, "fatal") ? second : first)->message);
    return made;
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
    add_words(command, (const char *[]){nvcc, stage, "-lineinfo", "-x=cu",
                                        "--expt-relaxed-constexpr", "--extended-lambda", "-w", "-o",
                                        TOOL_OUTPUT, "-Xcompiler", ("@" TOOL_OPTIONS), NULL});
    const char *target = source->target ? source->target : job_nvidia_target(options);
    if (!has_flag(options, NVCC_TARGET_FLAGS))
        g_ptr_array_add(command,
                        g_strconcat("-arch=", target ? target : DEFAULT_NVIDIA_TARGET, NULL));
    guint first_flag = command->len;
    g_autoptr(GPtrArray) words = preprocessor_words(options, source, command);
    for (guint i = first_flag; i < command->len; i++)
        if (!check_nvcc_flag(command->pdata[i], error))
            return NULL;
    g_autofree char *options_file = options_file_of(words);
    g_auto(GStrv) environment = nvcc_environment();
    return compile_in_any_standard(&(compilation){.job = owner,
                                                  .source = source,
                                                  .name = "nvcc",
                                                  .command = command,
                                                  .options = options_file,
                                                  .environment = environment},
                                   error);
}

GBytes *compiler_make_ptx(const job *owner, const kernel_source *source, GError **error)
{
    return run_nvcc(owner, source, "-ptx", error);
}

/* Without ROCm, source compiles if it asks for nothing from there. */
static GBytes *compile_hip(compilation *self, GPtrArray *command, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GBytes *made = compile_in_any_standard(self, &cause);
    if (!made && g_regex_match_simple("cannot find (ROCm|HIP)", cause->message, G_REGEX_RAW, 0)) {
        g_clear_error(&cause);
        add_words(command,
                  (const char *[]){"-nogpuinc", "-nogpulib", "-include", TOOL_OPTIONS, NULL});
        self->options = hip_prelude;
        made = compile_in_any_standard(self, &cause);
        if (!made && strstr(cause->message, "'hip/")) {
            (void)fail(error, "clang finds no HIP headers; install ROCm or set ROCM_PATH, or check "
                              "the compiled code");
            return NULL;
        }
    }
    if (!made)
        (void)fail(error, "%s", cause->message);
    return made;
}

static GBytes *run_clang(const job *owner, const kernel_source *source, const char *const *stage,
                         GError **error)
{
    ifl_options options = files_options(&owner->options, source->path);
    options.target = source->target ? source->target : options.target;
    g_autofree char *clang = tool_find_llvm("clang");
    if (!clang) {
        (void)fail(error, "this needs clang, on the PATH or in ROCm's folder; install it with: apt "
                          "install clang-22");
        return NULL;
    }
    amd_target asked;
    bool is_asked = options.target && amd_target_parse(options.target, &asked, NULL);
    g_autofree char *target = is_asked ? amd_target_name(asked) : g_strdup(DEFAULT_AMD_TARGET);
    bool is_hip = compiler_language_of(source->path, source->text) == LANGUAGE_HIP;
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    add_words(command, (const char *[]){clang, "-O2", "-gline-tables-only", "-w", "-o", "-", NULL});
    add_words(command, stage);
    if (is_hip)
        add_words(command,
                  (const char *[]){"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", NULL});
    else
        add_words(command, (const char *[]){"-xcl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa",
                                            "-nogpulib", "-include", TOOL_OPTIONS, NULL});
    if (!has_flag(&options, CLANG_TARGET_FLAGS))
        g_ptr_array_add(command, g_strconcat(is_hip ? "--offload-arch=" : "-mcpu=", target, NULL));
    if (options.wave_size == 64)
        g_ptr_array_add(command, g_strdup("-mwavefrontsize64"));
    GPtrArray *words = preprocessor_words(&options, source, command);
    g_ptr_array_extend_and_steal(command, words);
    compilation self = {.job = owner, .source = source, .name = "clang", .command = command};
    if (is_hip)
        return compile_hip(&self, command, error);
    self.options = opencl_prelude;
    return compile(&self, (const char *[]){NULL}, error);
}

/*
 * The assembler in clang reads whatever file inline asm names, and no list shows it. The IR has the
 * templates whole. A macro of the assembler can spell the directive, but needs a quote (\22) too.
 */
static bool check_asm_reads_no_file(const job *owner, const kernel_source *source, GError **error)
{
    g_autoptr(GBytes) ir = run_clang(
        owner, source,
        (const char *[]){"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", NULL}, error);
    if (!ir)
        return false;
    size_t size;
    const char *text = g_bytes_get_data(ir, &size);
    g_autoptr(GRegex) template = g_regex_new("\\basm [a-z ]*(\"[^\"]*\")", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) all = g_string_new(NULL);
    g_regex_match_full(template, size ? text : "", (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *one = g_match_info_fetch(match, 1);
        g_string_append(all, one);
    }
    const char *reading =
        strstr(all->str, "\\22") ? "\\.(include|incbin|macro|irp)" : "\\.(include|incbin)";
    return !g_regex_match_simple(reading, all->str, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           fail(error, "its inline asm may read a file outside the project, by .include or "
                       ".incbin; check the compiled code");
}

GBytes *compiler_make_amd_object(const job *owner, const kernel_source *source, GError **error)
{
    if (!check_asm_reads_no_file(owner, source, error))
        return NULL;
    /* -S keeps the driver from running a linker, and the compiler is told to assemble after all. */
    return run_clang(owner, source, (const char *[]){"-S", "-Xclang", "-emit-obj", NULL}, error);
}

char *compiler_preprocess(const job *owner, const kernel_source *source)
{
    g_autoptr(GBytes) text = compiler_language_of(source->path, source->text) == LANGUAGE_CUDA
                                 ? run_nvcc(owner, source, "-E", NULL)
                                 : run_clang(owner, source, (const char *[]){"-E", NULL}, NULL);
    return text ? g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text)) : NULL;
}
