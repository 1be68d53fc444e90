#include "isa/nvidia/ptx/jobs/input.h"

#include "isa/nvidia/ptx/jobs/modules.h"
#include "job/compiler.h"
#include "job/coverage.h"

static bool has_line(const char *pattern, const char *bytes, size_t size)
{
    g_autofree char *line = g_strconcat("^(\\xef\\xbb\\xbf)?[ \\t]*", pattern, NULL);
    g_autoptr(GRegex) sign =
        g_regex_new(line, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return size && g_regex_match_full(sign, bytes, (gssize)size, 0, 0, NULL, NULL);
}

bool ptx_looks_like(const char *bytes, size_t size)
{
    return has_line("\\.(version\\s+\\d+\\.\\d|target\\s+sm_)", bytes, size);
}

bool ptx_is_in_dump(const char *bytes, size_t size)
{
    return has_line("\\.version\\s+\\d+\\.\\d", bytes, size);
}

/* Lines that are no code become empty. Those of earlier modules all start at 0. */
static char *join_lines(const job *owner, ptx_input *self, const bool *is_code)
{
    const text_file *file = self->lines;
    GString *text = g_string_new(NULL);
    /* What ptxas says of a line has to fit the file. */
    for (uint32_t i = owner->wants_sass ? 0 : self->first_line; i < file->line_count; i++) {
        self->line_starts[i] = (uint32_t)text->len;
        if (i >= self->first_line && is_code[i])
            g_string_append(text, file->lines[i]);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* The first .loc of a kernel is the line of its name. */
static ptx_source_line declared_at(const ptx_module *module, const ptx_function *kernel)
{
    for (const ptx_statement *at = kernel->body; at < kernel->end; at++)
        if (at->kind == PTX_DIRECTIVE && g_str_equal(at->name, "loc"))
            return ptx_provenance_of(module, at).outermost;
    return (ptx_source_line){0};
}

static void note_functions(job *owner, const ptx_input *self)
{
    for (size_t i = 0; i < self->module.functions.count; i++) {
        const ptx_function *function = self->module.functions.items[i];
        if (self->origin != PTX_COMPILED && owner->accounts_for_kernels)
            coverage_note_ptx(owner, self->order, self->module.target, function->name);
        if (self->listener && function->head->is_kernel) {
            ptx_source_line line = declared_at(&self->module, function);
            self->listener->hear(self->listener->context, function->name, line.file, line.line);
        }
    }
    if (self->module.functions.count)
        coverage_note_analysed(owner, self->order);
}

static void load_module(job *owner, ptx_input *self, const char *text, code_standing standing)
{
    ptx_error read = ptx_module_read(&self->module, text);
    /* The compiler was given the target, and the entries of a fat binary were chosen by it. */
    bool is_chosen =
        self->origin == PTX_COMPILED || (self->origin == PTX_EMBEDDED && self->siblings);
    if (read.message) {
        owner->has_code = true;
        ptx_report_malformed(owner, self, read);
    } else if (is_chosen || coverage_admits(owner, self->order, self->module.target, standing)) {
        owner->has_code = true;
        note_functions(owner, self);
        if (!self->siblings || !owner->accounts_for_kernels ||
            ptx_siblings_add(self->siblings, text))
            owner->visit_ptx(owner, self);
    }
    ptx_module_free(&self->module);
}

/* Each module sees the file's lines up to its own end, so that places keep their numbers. */
static bool load(job *owner, const ptx_input *whole, const char *shown, const char *bytes,
                 size_t size)
{
    arena memory = {0};
    g_autoptr(GError) error = NULL;
    const text_file *file = text_split(&memory, shown, bytes, size, &error);
    ptx_layout layout = file ? ptx_find_modules(file, &memory) : (ptx_layout){0};
    uint32_t *line_starts = file ? ARENA_ZEROED(&memory, uint32_t, file->line_count + 1) : NULL;
    bool is_alone = layout.modules.count == 1 && whole->origin == PTX_AS_WRITTEN;
    g_autoptr(ptx_siblings) siblings =
        layout.modules.count > 1 && !whole->siblings ? ptx_siblings_new() : NULL;
    if (!file)
        findings_add_failure(owner->found, whole->order, whole->path, error->message);
    for (size_t i = 0; file && i < layout.modules.count; i++) {
        ptx_line_range range = layout.modules.items[i];
        ptx_input self = *whole;
        text_file so_far = *file;
        so_far.line_count = range.end;
        self.lines = &so_far;
        self.first_line = range.first;
        self.line_starts = line_starts;
        self.siblings = siblings ? siblings : whole->siblings;
        g_autofree char *text = join_lines(owner, &self, layout.is_code);
        load_module(owner, &self, text, is_alone ? CODE_PTX_ALONE : CODE_ONE_OF_SEVERAL);
        memset(line_starts + range.first, 0, (range.end - range.first) * sizeof *line_starts);
        arena_free(&self.memory);
    }
    arena_free(&memory);
    return !error;
}

bool ptx_load_text(job *owner, const char *path, findings_order order, const char *bytes,
                   size_t size)
{
    return load(owner, &(ptx_input){.path = path, .order = order}, path, bytes, size);
}

void ptx_load_module(job *owner, const ptx_input *input, const char *shown, const char *bytes,
                     size_t size)
{
    load(owner, input, shown, size ? bytes : "", size ? strnlen(bytes, size) : 0);
}

bool ptx_load_cuda(job *owner, const kernel_source *source, findings_order order, GError **error)
{
    g_autoptr(GBytes) ptx = compiler_make_ptx(owner, source, error);
    if (!ptx)
        return false;
    g_autofree char *shown = g_strconcat(source->path, "(ptx)", NULL);
    ptx_load_module(owner,
                    &(ptx_input){.path = source->path,
                                 .order = order,
                                 .origin = PTX_COMPILED,
                                 .cuda_source = source,
                                 .listener = source->listener},
                    shown, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    return true;
}
