#include "isa/amdgpu/source/assembler.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/amdgpu/source/preprocess.h"
#include "isa/amdgpu/source/statement.h"

static bool any_line_matches(const listing *source, const char *clue, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (size_t i = 0; i < source->lines.count; i++)
        if (strstr(source->lines.items[i].code, clue) &&
            g_regex_match(regex, source->lines.items[i].code, 0, NULL))
            return true;
    return false;
}

bool assembly_looks_like_amd(const listing *source)
{
    return any_line_matches(source, "_",
                            "^\\s*(\\.amdhsa_|[sv]_\\w+\\s+[sv][\\[\\d]|s_endpgm|s_waitcnt|ds_("
                            "read|write|load|store))");
}

/*
 * A macro substitutes nothing in a file that it includes, but that file now stands in its body.
 * Each expansion deletes one \(), so \\()name comes out of it as \name.
 */
static void append_code(GString *text, const listing_line *line)
{
    if (!line->shielded) {
        g_string_append(text, line->code);
        return;
    }
    for (const char *at = line->code; *at; at++) {
        g_string_append_c(text, *at);
        for (uint32_t i = 0; *at == '\\' && i < 2 * line->shielded; i++)
            g_string_append(text, i < line->shielded ? "\\" : "()");
    }
}

static GString *marked_text(const listing *source, const listing_line *left_out)
{
    GString *text = g_string_new(".file 1 \"listing\"\n");
    for (size_t i = 0; i < source->lines.count; i++) {
        const listing_line *line = &source->lines.items[i];
        if (line->role == LINE_STATEMENT || line->role == LINE_DATA || line->role == LINE_END_MACRO)
            g_string_append_printf(text, ".loc 1 %zu %d\n", i + 1,
                                   line->role == LINE_END_MACRO ? MARK_LEAVE_MACRO
                                                                : MARK_STATEMENT);
        if (line->role == LINE_VERBATIM) {
            append_code(text, line);
            g_string_append_c(text, '\n');
        } else if (*line->code && line != left_out) {
            append_code(text, line);
            g_string_append_printf(text, ASSEMBLER_TAG "%zu\n", i);
        }
        if (line->role == LINE_MACRO)
            g_string_append_printf(text, ".loc 1 %zu %d\n", i + 1, MARK_ENTER_MACRO);
    }
    return text;
}

static const char *triple_for(const listing *source)
{
    const char *named = source->targets.count ? source->targets.items[0].name : "";
    if (strstr(named, "amdpal") || listing_find(source, ".amdgpu_pal_metadata"))
        return "amdgcn-amd-amdpal";
    /* Only for Mesa does LLVM still take the old kernel header. */
    bool has_old_header =
        listing_find(source, ".amd_kernel_code_t") && !listing_find(source, ".amdhsa_kernel");
    return strstr(named, "mesa3d") || has_old_header ? "amdgcn-mesa-mesa3d" : "amdgcn-amd-amdhsa";
}

static char *features_for(const assembly *self, const listing *source)
{
    static const char *const xnack[] = {"", ",-xnack", ",+xnack"};
    static const char *const sramecc[] = {"", ",-sramecc", ",+sramecc"};
    unsigned isa = self->target.processor->isa;
    bool names_halves = amd_isa_has(isa, FEATURE_TRUE16) &&
                        any_line_matches(source, ".", "(\\bv\\d+|\\])\\.[lh]\\b");
    return g_strdup_printf("-mattr=+wavefrontsize%u%s%s%s", self->wave_size,
                           xnack[self->target.xnack], sramecc[self->target.sramecc],
                           names_halves ? ",+real-true16" : "");
}

static GPtrArray *command_for(const assembly *self, const listing *source, const char *program)
{
    const amd_processor *processor = self->target.processor;
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    bool has_symbols = !preprocess_is_implied(source->files.items[0]->path);
    g_ptr_array_add(command, g_strdup(program));
    g_ptr_array_add(command, g_strconcat("-triple=", triple_for(source), NULL));
    g_ptr_array_add(command, g_strconcat("-mcpu=",
                                         processor->assembled_as && !self->keeps_name
                                             ? processor->assembled_as
                                             : processor->name,
                                         NULL));
    if (self->object_version)
        g_ptr_array_add(command,
                        g_strdup_printf("--amdhsa-code-object-version=%u", self->object_version));
    g_ptr_array_add(command, features_for(self, source));
    g_ptr_array_add(command, g_strdup("-filetype=obj"));
    g_ptr_array_add(command, g_strdup("-no-warn"));
    /* Once it holds the object open, a sealed assembler can open nothing else. */
    g_ptr_array_add(command, g_strdup("-o=" TOOL_OUTPUT));

    for (const char *const *define = source->options->defines; define && *define; define++)
        if (has_symbols && preprocess_define_is_number(*define))
            g_ptr_array_add(
                command, g_strconcat("--defsym=", *define, strchr(*define, '=') ? "" : "=1", NULL));
    g_ptr_array_add(command, g_strdup(TOOL_INPUT));
    return command;
}

/* Other sources are left unsealed, so that they work too where llvm-mc is a shell script. */
static bool may_ask_for_file(const char *text)
{
    return strchr(text, '\\') || strcasestr(text, ".inc") || strcasestr(text, ".altmacro");
}

static bool run_once(assembly *self, const listing *source, const char *program,
                     const GString *input, GError **error)
{
    g_autoptr(GPtrArray) command = command_for(self, source, program);
    g_auto(tool_result) result = {0};
    tool_call call = {.arguments = command,
                      .seconds = LIMIT_LLVM_SECONDS,
                      .input = input->str,
                      .size = input->len,
                      .is_sealed = may_ask_for_file(input->str)};
    bool ran = tool_make_call(&call, &result, error);
    self->messages = g_steal_pointer(&result.messages);

    if (self->messages && strstr(self->messages, "is not a recognized processor")) {
        g_clear_error(error);
        if (self->target.processor->assembled_as && !self->keeps_name) {
            assembly_free(self);
            self->keeps_name = true;
            return run_once(self, source, program, input, error);
        }
        return fail(error,
                    "%s does not know %s; install a newer one, such as with: apt install llvm-22",
                    program, self->target.processor->name);
    }

    if (ran && result.succeeded && result.size >= sizeof(Elf64_Ehdr)) {
        /* It may have been assembled under another processor's name. */
        result.output[offsetof(Elf64_Ehdr, e_flags)] = (char)self->target.processor->elf_machine;
        self->object = g_bytes_new_take(g_steal_pointer(&result.output), result.size);
    }
    return ran;
}

static unsigned likely_wave_size(const assembly *self, const listing *source)
{
    if (!amd_processor_has(self->target.processor, FEATURE_WAVE32))
        return 64;
    /* A descriptor that leaves the size out takes the assembler's, whatever else the file says. */
    bool has_descriptor = listing_find(source, ".amdhsa_kernel");
    bool says_64 =
        any_line_matches(source, "wavefront_size", "_size32\\s*=?\\s+0\\b") ||
        (!has_descriptor && any_line_matches(source, "wavefront_size", "_size:\\s*64\\b"));
    bool says_32 =
        any_line_matches(source, "wavefront_size", "_size32\\s*=?\\s+1\\b") ||
        (!has_descriptor && any_line_matches(source, "wavefront_size", "_size:\\s*32\\b"));
    if (source->options->wave_size && says_64 == says_32)
        return source->options->wave_size;
    if (says_64 || says_32 || has_descriptor)
        return says_64 ? 64 : 32;
    return any_line_matches(source, "exec", "saveexec_b64|_b64\\s+exec\\b") ? 64 : 32;
}

/* Distributions put it in the name of the program or of its folder. */
static unsigned version_of(const char *program)
{
    g_autofree char *real = realpath(program, NULL);
    const char *named = real ? strstr(real, "/llvm-") : NULL;
    return named ? text_first_number(named) : 0;
}

/* Keeps the other way of assembling if it does better. */
static void try_instead(assembly *self, assembly other, const listing *source, const char *program,
                        const GString *input)
{
    other.messages = NULL;
    if (run_once(&other, source, program, input, NULL) &&
        (other.object || strlen(other.messages) < strlen(self->messages))) {
        assembly_free(self);
        *self = other;
    } else {
        assembly_free(&other);
    }
}

/* Nothing need say which wave size or XNACK setting the file is for, so a refusal tries the other.
 */
bool assembly_run(assembly *self, const listing *source, GError **error)
{
    g_autofree char *program = tool_find_llvm("llvm-mc");
    if (!program)
        return fail(error, "assembly source needs llvm-mc, on the PATH or in ROCm's folder; "
                           "install it with: apt install llvm-22");

    self->llvm_version = version_of(program);
    /* Before LLVM 18 the version of the code object is an option, and no directive. */
    const listing_line *version = self->llvm_version && self->llvm_version < 18
                                      ? listing_find(source, ".amdhsa_code_object_version")
                                      : NULL;
    self->object_version = version ? text_first_number(version->code) : 0;
    g_autoptr(GString) input = marked_text(source, version);
    self->wave_size = likely_wave_size(self, source);
    if (!run_once(self, source, program, input, error))
        return false;

    if (!self->object && !self->target.xnack &&
        strstr(self->messages, "xnack_mask does not match")) {
        assembly other = *self;
        other.target.xnack = AMD_SETTING_OFF;
        try_instead(self, other, source, program, input);
    }
    if (!self->object && amd_processor_has(self->target.processor, FEATURE_WAVE32) &&
        !source->options->wave_size) {
        assembly other = *self;
        other.wave_size = self->wave_size == 32 ? 64 : 32;
        other.refused_wave_size = self->wave_size;
        try_instead(self, other, source, program, input);
    }
    return true;
}

void assembly_free(assembly *self)
{
    g_clear_pointer(&self->object, g_bytes_unref);
    g_clear_pointer(&self->messages, g_free);
}
