#include "isa/amdgpu/jobs/clang.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/amdgpu/elf.h"
#include "isa/amdgpu/jobs/input.h"

#define DEFAULT_TARGET "gfx942"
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

/* Without ROCm, source compiles if it asks for nothing from there. */
static GBytes *compile_hip(compilation *self, GPtrArray *command, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GBytes *made = compiler_run_in_any_standard(self, &cause);
    if (!made && g_regex_match_simple("cannot find (ROCm|HIP)", cause->message, G_REGEX_RAW, 0)) {
        g_clear_error(&cause);
        compiler_add_words(
            command, (const char *[]){"-nogpuinc", "-nogpulib", "-include", TOOL_OPTIONS, NULL});
        self->options = hip_prelude;
        made = compiler_run_in_any_standard(self, &cause);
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
    g_autofree char *target = is_asked ? amd_target_name(asked) : g_strdup(DEFAULT_TARGET);
    bool is_hip = compiler_language_of(owner, source->path, source->text) == LANGUAGE_HIP;

    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    compiler_add_words(command,
                       (const char *[]){clang, "-O2", "-gline-tables-only", "-w", "-o", "-", NULL});
    compiler_add_words(command, stage);
    if (is_hip)
        compiler_add_words(command, (const char *[]){"-xhip", "--cuda-device-only",
                                                     "--no-gpu-bundle-output", NULL});
    else
        compiler_add_words(command,
                           (const char *[]){"-xcl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa",
                                            "-nogpulib", "-include", TOOL_OPTIONS, NULL});
    if (!compiler_has_flag(&options, CLANG_TARGET_FLAGS))
        g_ptr_array_add(command, g_strconcat(is_hip ? "--offload-arch=" : "-mcpu=", target, NULL));
    if (options.wave_size == 64)
        g_ptr_array_add(command, g_strdup("-mwavefrontsize64"));
    GPtrArray *words = compiler_preprocessor_words(&options, source, command);
    g_ptr_array_extend_and_steal(command, words);

    compilation self = {.job = owner, .source = source, .name = "clang", .command = command};
    if (is_hip)
        return compile_hip(&self, command, error);
    self.options = opencl_prelude;
    return compiler_run(&self, (const char *[]){NULL}, error);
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

static GBytes *make_object(const job *owner, const kernel_source *source, GError **error)
{
    if (!check_asm_reads_no_file(owner, source, error))
        return NULL;
    /* -S keeps the driver from running a linker, and the compiler is told to assemble after all. */
    return run_clang(owner, source, (const char *[]){"-S", "-Xclang", "-emit-obj", NULL}, error);
}

static GBytes *preprocess(const job *owner, const kernel_source *source)
{
    return run_clang(owner, source, (const char *[]){"-E", NULL}, NULL);
}

static bool guesses_target(const job *owner, const kernel_source *source)
{
    ifl_options options = files_options(&owner->options, source->path);
    amd_target asked;
    return !(options.target && amd_target_parse(options.target, &asked, NULL)) &&
           !compiler_has_flag(&options, CLANG_TARGET_FLAGS);
}

static void announce_kernels(const kernel_listener *listener, image *object)
{
    line_table lines = lines_read(object, &object->memory);
    g_autoptr(GHashTable) kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < object->symbols.count; i++) {
        const char *name = object->symbols.items[i].name;
        if (g_str_has_suffix(name, ".kd"))
            g_hash_table_add(kernels, g_strndup(name, strlen(name) - strlen(".kd")));
    }

    for (size_t i = 0; i < object->symbols.count; i++) {
        const image_symbol *symbol = &object->symbols.items[i];
        if (!g_hash_table_contains(kernels, symbol->name))
            continue;
        /* Of the rows at a kernel's address, the first is for its head. */
        ptrdiff_t row = lines_find(&lines, symbol->address);
        while (row > 0 && lines.items[row - 1].address == symbol->address &&
               lines.items[row - 1].line)
            row--;
        line_row head = row < 0 ? (line_row){0} : lines.items[row];
        listener->hear(listener->context, symbol->name, head.file, head.line);
    }
}

static bool load(job *owner, const kernel_source *source, findings_order order, GError **error)
{
    g_autoptr(GBytes) object = make_object(owner, source, error);
    if (!object)
        return false;
    code_part code = {.path = source->path, .order = order};
    code.bytes = g_bytes_get_data(object, &code.size);

    image opened;
    bool is_open =
        image_open(&opened, &amd_image_abi, code.bytes, code.size, IMAGE_RELOCATE_ALL, error);
    if (is_open && source->listener)
        announce_kernels(source->listener, &opened);
    image_close(&opened);
    return is_open && amd_load_compiled(owner, &code, source, error);
}

const source_compiler clang_compiler = {
    .compiles = {[LANGUAGE_HIP] = true, [LANGUAGE_OPENCL] = true},
    .builtin_prefix = "__builtin_amdgcn_",
    .other_targets = (const char *const[]){"gfx90a", "gfx950", "gfx908", "gfx906", "gfx1030",
                                           "gfx1100", "gfx1200", NULL},
    .guesses_target = guesses_target,
    .preprocess = preprocess,
    .load = load,
};
