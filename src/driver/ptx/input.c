#include "driver/ptx/input.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/tool.h"

enum { SEARCHED_BYTES = 1 << 16 };

bool ptx_looks_like(const char *bytes, size_t size)
{
    g_autoptr(GRegex) sign =
        g_regex_new("^(\\xef\\xbb\\xbf)?\\s*\\.(version\\s+\\d+\\.\\d|target\\s+sm_)",
                    G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return size &&
           g_regex_match_full(sign, bytes, (gssize)MIN(size, SEARCHED_BYTES), 0, 0, NULL, NULL);
}

static bool starts_with(const char *line, const char *word)
{
    return g_str_has_prefix(line + strspn(line, " \t"), word);
}

/* Leaves out what a tool or a person has put before .version, and after a closing code fence. */
static const char *join_lines(ptx_input *self)
{
    const text_file *file = self->lines;
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t first = 0;
    bool has_ended = false;
    while (first < file->line_count && !starts_with(file->lines[first], ".version"))
        first++;
    first = first < file->line_count ? first : 0;
    self->line_starts = ARENA_ARRAY(&self->memory, uint32_t, file->line_count + 1);
    for (uint32_t i = 0; i < file->line_count; i++) {
        has_ended |= i > first && starts_with(file->lines[i], "```");
        self->line_starts[i] = (uint32_t)text->len;
        g_string_append_c(
            g_string_append(text, i < first || has_ended || text_is_prompt(file->lines[i])
                                      ? ""
                                      : file->lines[i]),
            '\n');
    }
    return arena_string(&self->memory, text->str);
}

static void load(job *owner, ptx_input *self, const char *shown, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    self->lines = text_split(&self->memory, shown, bytes, size, &error);
    if (self->lines) {
        ptx_error read = ptx_module_read(&self->module, join_lines(self));
        owner->has_code = true;
        findings_count(owner->found, &(ifl_summary){.files = self->origin == PTX_AS_WRITTEN ||
                                                             (self->origin == PTX_COMPILED &&
                                                              !owner->visit_cxx)});
        if (read.message)
            ptx_report_malformed(owner, self, read);
        else
            owner->visit_ptx(owner, self);
        ptx_module_free(&self->module);
    } else {
        findings_add_failure(owner->found, self->order, self->path, error->message);
    }
    arena_free(&self->memory);
}

void ptx_load_text(job *owner, const char *path, findings_order order, const char *bytes,
                   size_t size)
{
    load(owner, &(ptx_input){path, order}, path, bytes, size);
}

void ptx_load_embedded(job *owner, const char *path, findings_order order, const char *shown,
                       const char *bytes, size_t size)
{
    load(owner, &(ptx_input){path, order, PTX_EMBEDDED}, shown, size ? bytes : "",
         size ? strnlen(bytes, size) : 0);
}

/* nvcc hands its arguments to a shell, between double quotes. */
static bool add_argument(GPtrArray *arguments, const char *option, const char *value,
                         GError **error)
{
    g_ptr_array_add(arguments, g_strconcat(option, value, NULL));
    return !strpbrk(value, "$`\"\\\n") ||
           fail(error, "nvcc cannot safely be given %s, which has one of $ ` \" \\", value);
}

/* text is what a path of TOOL_INPUT holds. */
static char *compile(const ifl_options *options, const char *nvcc, const char *path,
                     const char *text, size_t *size, GError **error)
{
    static const char *const fixed[] = {
        "-ptx", "-lineinfo", "-x=cu",    "-std=c++17", "--expt-relaxed-constexpr",
        "-w",   "-o",        TOOL_OUTPUT};
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_auto(tool_result) result = {0};
    g_ptr_array_add(arguments, g_strdup(nvcc));
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(arguments, g_strdup(fixed[i]));
    bool is_well =
        add_argument(arguments, "", whole, error) &&
        add_argument(arguments, "-arch=", job_nvidia_target(options) ? options->target : "sm_90a",
                     error);
    for (const char *const *next = options->include_dirs; is_well && next && *next; next++)
        is_well = add_argument(arguments, "-I", *next, error);
    for (const char *const *next = options->defines; is_well && next && *next; next++)
        is_well = add_argument(arguments, "-D", *next, error);
    if (!is_well || !tool_run(arguments, LIMIT_CUDA_SECONDS, text, strlen(text), &result, error))
        return NULL;
    *size = result.size;
    if (result.succeeded)
        return g_steal_pointer(&result.output);
    const char *messages = result.messages, *first = strstr(messages, "error");
    while (first && first > messages && first[-1] != '\n')
        first--;
    first = first ? first : messages;
    (void)fail(error, "nvcc cannot compile it: %.*s", (int)strcspn(first, "\n"), first);
    return NULL;
}

void ptx_load_cuda(job *owner, const char *path, findings_order order, const char *text,
                   bool is_on_disk)
{
    bool is_extra = owner->visit_cxx && !owner->wants_sass,
         is_asked_for = !is_extra || owner->options.deep || owner->options.kernel;
    if (!is_asked_for &&
        !g_regex_match_simple("__shared__|__syncthreads|\\.shared\\b|\\bbar(rier)?\\.", text,
                              G_REGEX_RAW, 0))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *nvcc = tool_find_cuda("nvcc", is_asked_for ? &error : NULL), *ptx = NULL;
    size_t size = 0;
    if (nvcc)
        ptx = compile(&owner->options, nvcc, is_on_disk ? path : TOOL_INPUT, text, &size, &error);
    g_autofree char *shown = g_strconcat(path, "(ptx)", NULL);
    if (ptx)
        load(owner, &(ptx_input){path, order, PTX_COMPILED, text}, shown, ptx, size);
    else if (error && is_extra)
        job_note_unchecked(owner, path, order, error->message);
    else if (error)
        findings_add_failure(owner->found, order, path, error->message);
}
