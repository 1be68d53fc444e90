#include "isa/nvidia/ptx/jobs/input.h"

#include "base/limits.h"
#include "isa/nvidia/common/fatbin_load.h"
#include "isa/nvidia/common/formats.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/ptx/jobs/nvcc.h"
#include "isa/nvidia/ptx/jobs/programs.h"
#include "isa/nvidia/ptx/skim.h"
#include "job/coverage.h"

static bool has_line(const char *pattern, const char *bytes, size_t size)
{
    g_autofree char *line = g_strconcat("^(\\xef\\xbb\\xbf)?[ \\t]*", pattern, NULL);
    g_autoptr(GRegex) sign =
        g_regex_new(line, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return size && g_regex_match_full(sign, bytes, (gssize)size, 0, 0, NULL, NULL);
}

static text_claim claim(const job *owner, const text_sample *sample)
{
    (void)owner;
    if (sample->has_own_ending)
        return CLAIM_LIKELY;
    /* A listing of SASS has a .target too. */
    bool has_heading =
        has_line("\\.(version\\s+\\d+\\.\\d|target\\s+sm_)", sample->start, strlen(sample->start));
    return has_heading ? CLAIM_POSSIBLE : CLAIM_NONE;
}

static bool is_in_dump(const char *bytes, size_t size)
{
    return has_line("\\.version\\s+\\d+\\.\\d", bytes, size);
}

uint64_t ptx_dry_run_cost(const ptx_input *input, const ptx_function *kernel)
{
    /* PTX takes some four times the bytes of machine code. */
    enum { BYTES_FOR_ONE = 4 };
    if (!kernel->is_kernel)
        return 0;
    const char *body = ptx_skim_to_brace(input->module.text + kernel->span.start);
    size_t size = (size_t)(input->module.text + kernel->span.end - 1 - body);
    bool may_share = memmem(body, size, "shared", strlen("shared"));
    return may_share ? size / BYTES_FOR_ONE : 0;
}

static uint64_t dry_run_cost(const code_unit *base)
{
    const ptx_input *self = (const ptx_input *)base;
    uint64_t cost = 0;
    for (size_t i = 0; i < self->module.functions.count; i++)
        cost += ptx_dry_run_cost(self, self->module.functions.items[i]);
    return cost;
}

static void clear(code_unit *base)
{
    ptx_input *self = (ptx_input *)base;
    if (self->alone)
        ptx_program_free(self->alone);
    g_free(self->alone);
    g_clear_pointer(&self->siblings, ptx_siblings_unref);
    ptx_module_free(&self->module);
    ptx_file_unref(self->file);
}

const ptx_program *ptx_program_alone(const ptx_input *self)
{
    ptx_program **alone = (ptx_program **)&self->alone;
    if (g_once_init_enter(alone)) {
        ptx_program *made = g_new(ptx_program, 1);
        ptx_unit unit = ptx_unit_for(self);
        ptx_program_link(made, &unit, 1, NULL);
        g_once_init_leave(alone, made);
    }
    return *alone;
}

ptx_site ptx_site_at(const ptx_program *program, uint32_t address)
{
    const ptx_unit *unit = ptx_unit_at(program, address);
    return (ptx_site){.input = unit->source,
                      .statement = ptx_statement_at(unit->module, address - unit->base)};
}

/* The first .loc of a kernel is the line of its name. */
static ptx_source_line declared_at(const ptx_module *module, const ptx_function *kernel)
{
    for (const ptx_statement *at = kernel->body; at < kernel->end; at++)
        if (at->kind == PTX_DIRECTIVE && g_str_equal(at->name, "loc"))
            return ptx_provenance_of(module, at).outermost;
    return (ptx_source_line){0};
}

static void note_functions(job *owner, const ptx_input *self, const kernel_listener *listener)
{
    for (size_t i = 0; i < self->module.functions.count; i++) {
        const ptx_function *function = self->module.functions.items[i];
        if (self->origin != PTX_COMPILED && owner->needs.accounts_for_kernels)
            coverage_note_portable(owner, self->unit.order, self->module.target, function->name);
        if (listener && function->is_kernel && !ptx_function_try_parse(function).message) {
            ptx_source_line line = declared_at(&self->module, function);
            listener->hear(listener->context, function->name, line.file, line.line);
        }
    }
    if (self->module.functions.count)
        coverage_note_analysed(owner, self->unit.order);
}

/* Tells whether the module is well formed, as far as the job has to know. */
static bool parse_functions(job *owner, ptx_input *self)
{
    /* A run parses only what it needs, and the survey of the dry runs' cost needs nothing. */
    if (owner->needs.form == FORM_RUNNABLE || owner->needs.reads_only_binaries)
        return true;
    ptx_error error = ptx_module_parse_all(&self->module, &owner->threads);
    if (error.message)
        ptx_report_malformed(owner, self, error);
    return !error.message;
}

static void visit(job *owner, ptx_input *self)
{
    /* The same text as an earlier module's may yet be linked with other callees. */
    bool is_new = !self->siblings || ptx_siblings_add(self->siblings, self->module.text);
    if (is_new || (self->linked && ptx_has_imports(&self->module)))
        owner->visit(owner, &self->unit);
}

static void link_group(job *owner, const GPtrArray *group, ptx_program *program)
{
    g_autoptr(GError) error = NULL;
    if (ptx_link_inputs(program, group, &error)) {
        for (guint i = 0; i < group->len; i++)
            ((ptx_input *)group->pdata[i])->linked = program;
        return;
    }

    const code_unit *first = group->pdata[0];
    g_autofree char *message = g_strdup_printf(
        "calls between the modules are not followed, since they cannot be linked: %s",
        error->message);
    job_note_unchecked(owner, first->path, first->order, message);
}

/* A module that is left out, or whose link fails, is checked alone, and its calls are unchecked. */
static void visit_linked(job *owner, ptx_input *const *inputs, size_t count)
{
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (parse_functions(owner, inputs[i]))
            g_ptr_array_add(sound, inputs[i]);

    g_autoptr(GPtrArray) groups = ptx_group_inputs((ptx_input **)sound->pdata, sound->len);
    g_autofree ptx_program *programs = g_new(ptx_program, groups->len);
    for (guint i = 0; i < groups->len; i++)
        link_group(owner, groups->pdata[i], &programs[i]);

    for (guint i = 0; i < sound->len; i++) {
        ptx_input *next = sound->pdata[i];
        visit(owner, next);
        next->linked = NULL;
    }
    for (guint i = 0; i < groups->len; i++)
        ptx_program_free(&programs[i]);
}

/* Linked modules stay parsed until the last is checked, which takes some 30 times their size. */
static void visit_together(job *owner, code_unit **units, size_t count)
{
    ptx_input **inputs = (ptx_input **)units;
    uint64_t size = 0;
    bool has_imports = false;
    for (size_t i = 0; i < count; i++) {
        size += inputs[i]->module.size;
        has_imports |= ptx_has_imports(&inputs[i]->module);
    }

    bool links = has_imports && size <= MIB(LIMIT_CHECKED_LINK_MIB);
    if (links)
        visit_linked(owner, inputs, count);
    for (size_t i = 0; i < count; i++) {
        if (!links && parse_functions(owner, inputs[i]))
            visit(owner, inputs[i]);
        code_unit_unref(units[i]);
    }
}

static ptx_input *input_new(const job *owner, const ptx_request *request, ptx_file *file,
                            const ptx_found_module *found)
{
    static const code_unit_type type = {.frontend = &ptx_frontend,
                                        .size = sizeof(ptx_input),
                                        .clear = clear,
                                        .dry_run_cost = dry_run_cost,
                                        .visit_together = visit_together};
    ptx_input *self = code_unit_new(&type, request->path, request->order, request->compiled_from);
    self->origin = request->origin;
    self->file = ptx_file_ref(file);
    self->extent = found->extent;
    self->is_relocatable = request->is_relocatable && !found->is_whole_program;
    if (request->siblings && owner->needs.accounts_for_kernels)
        self->siblings = ptx_siblings_ref(request->siblings);
    return self;
}

static void load_module(job *owner, ptx_input *self, const ptx_request *request, const char *text,
                        code_standing standing)
{
    ptx_error error = ptx_module_open(&self->module, text);
    if (error.message)
        ptx_report_malformed(owner, self, error);
    /* A check waits for the modules that this one may call. A repair looks at one module alone. */
    bool waits = self->is_relocatable && self->siblings && self->origin != PTX_COMPILED &&
                 !owner->visit_reported;
    if (error.message || (!waits && !parse_functions(owner, self))) {
        owner->has_code = true;
        return;
    }

    /* The compiler was given the target, and the entries of a fat binary were chosen by it. */
    bool is_chosen =
        self->origin == PTX_COMPILED || (self->origin == PTX_EMBEDDED && request->siblings);
    if (!is_chosen && !coverage_admits(owner, request->order, self->module.target, standing))
        return;
    owner->has_code = true;
    note_functions(owner, self, request->compiled_from ? request->compiled_from->listener : NULL);
    if (waits)
        code_unit_defer(&self->unit, owner);
    else
        visit(owner, self);
}

static bool load(job *owner, ptx_request request, const char *shown, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ptx_file) file = ptx_file_new(shown, bytes, size, &error);
    if (!file) {
        findings_add_failure(owner->found, request.order, request.path, error->message);
        return false;
    }

    arena memory = {0};
    ptx_found_modules found = ptx_find_modules(file, &memory);
    bool is_alone = found.count == 1 && request.origin == PTX_AS_WRITTEN;
    g_autoptr(ptx_siblings) siblings =
        found.count > 1 && !request.siblings ? ptx_siblings_new() : NULL;
    if (siblings)
        request.siblings = siblings;
    for (size_t i = 0; i < found.count; i++) {
        ptx_input *self = input_new(owner, &request, file, &found.items[i]);
        load_module(owner, self, &request,
                    ptx_module_text(file, &found.items[i], &self->unit.memory),
                    is_alone ? CODE_PORTABLE_ALONE : CODE_ONE_OF_SEVERAL);
        code_unit_unref(&self->unit);
    }
    arena_free(&memory);
    return true;
}

static bool load_text(job *owner, code_part *text)
{
    ptx_request request = {.path = text->path, .order = text->order, .is_relocatable = true};
    return load(owner, request, text->path, (const char *)text->bytes, text->size);
}

void ptx_load_module(job *owner, const ptx_request *request, const char *shown, const char *bytes,
                     size_t size)
{
    const char *text = size ? bytes : "";
    load(owner, *request, shown, text, strnlen(text, size));
}

static void free_siblings(void *siblings)
{
    ptx_siblings_unref(siblings);
}

/* The lines of the PTX are shown as those of a file such as lib.so(2.sm_90.ptx). */
static bool load_embedded(job *owner, code_part *code, GError **error)
{
    (void)error;
    const nvidia_details *entry = code->details;
    ptx_request request = {.path = code->path, .order = code->order, .origin = PTX_EMBEDDED};
    g_autofree char *shown = NULL;
    if (entry) {
        if (!entry->siblings->state)
            *entry->siblings =
                (fatbin_siblings){.state = ptx_siblings_new(), .free = free_siblings};
        request.siblings = entry->siblings->state;
        request.is_relocatable = entry->is_relocatable;
        shown = g_strdup_printf("%s(%zu.%s.ptx)", code->path, code->number + 1, entry->target);
    } else {
        shown = g_strdup_printf("%s(%zu.ptx)", code->path, code->number + 1);
    }
    ptx_load_module(owner, &request, shown, (const char *)code->bytes, code->size);
    return true;
}

static const code_signs signs = {
    .ending = ".ptx",
    .keyword = ".entry",
    .kernel = "\\.entry\\s++[^\\s;(]{1,300}+\\s*+(?:\\([^;()]*+\\)[^;{]{0,200}+)?\\{[^;]{0,200};",
    .triple = "nvptx",
    .convention = "ptx_kernel",
};

const code_reader ptx_code_reader = {
    .frontend = &ptx_frontend,
    .targets = &nvidia_targets,
    .endings = (const name_ending[]){{".ptx", NAMED_LANGUAGE}, {".fatbin", NAMED_GPU_BINARY}, {0}},
    .is_portable = true,
    .claim = claim,
    .load_text = load_text,
    .is_in_dump = is_in_dump,
    .parts = (const part_loader[]){{&embedded_ptx_format, load_embedded},
                                   {&fatbin_format, fatbin_load},
                                   {&lto_ir_format, NULL},
                                   {0}},
    .compiler = &nvcc_compiler,
    .signs = &signs,
};
