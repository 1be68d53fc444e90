#include "isa/nvidia/sass/jobs/input.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/tool.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "job/coverage.h"

/* So many instructions at a time keep nvdisasm within the limits of its time and output. */
enum { BATCH_BYTES = 400000 * SASS_INSN_BYTES, BATCH_FUNCTIONS = 4000, TIMED_TARGET = 90 };

static bool needs_dry_run(const sass_function *function, const cubin_function *symbol)
{
    static const char *const shared_or_barrier[] = {"LDS",  "STS",    "ATOMS",  "LDGSTS",
                                                    "STAS", "REDAS",  "BAR.",   "SYNCS",
                                                    "UBLK", "UTMALD", "UTMAST", "UCGABAR"};
    for (size_t i = 0; i < function->insns.count; i++) {
        const sass_insn *insn = &function->insns.items[i];
        /* The compiler pads with loads that never run. */
        if (g_str_has_prefix(insn->text, "@!PT "))
            continue;
        for (size_t n = 0; n < G_N_ELEMENTS(shared_or_barrier); n++)
            if (*insn->opcode == *shared_or_barrier[n] &&
                g_str_has_prefix(insn->opcode, shared_or_barrier[n]))
                return true;
    }
    return symbol->shared_bytes;
}

static void clear(code_unit *base)
{
    sass_input *self = (sass_input *)base;
    g_clear_pointer(&self->function.labels, g_hash_table_unref);
    arena_free(&self->function_memory);
    shared_text_unref(self->listing);
    shared_text_unref(self->ptx);
}

/* symbol is NULL for a function that no cubin describes, which is then taken for a kernel. */
static sass_input *input_new(const sass_request *request, const char *name,
                             const cubin_function *symbol)
{
    static const code_unit_type type = {
        .frontend = &sass_frontend, .size = sizeof(sass_input), .clear = clear};
    sass_input *self = code_unit_new(&type, request->path, request->order, NULL);
    self->listing = shared_text_ref(request->listing);
    self->ptx = shared_text_ref(request->ptx);
    self->is_from_cubin = symbol;
    self->symbol = symbol ? *symbol : (cubin_function){.is_kernel = true};
    self->symbol.name = arena_string(&self->unit.memory, name);
    self->symbol.code = NULL;
    return self;
}

/* The unit takes over the function that the reader has just read, and its memory. */
static void take_function(sass_input *self, sass_reader *reader)
{
    self->function = reader->function;
    g_hash_table_ref(self->function.labels);
    self->function_memory = reader->memory;
    reader->memory = (arena){0};
    sass_lower(&self->machine, &self->function, &self->unit.memory);
}

/* Code for sm_86 may come from PTX for sm_80, but code for sm_90a only from PTX for sm_90a. */
static void note_function(job *owner, const sass_input *input, const char *target,
                          unsigned virtual_target)
{
    coverage_note_analysed(owner, input->unit.order);
    if (!owner->needs.accounts_for_kernels || owner->options.no_dry_run ||
        !needs_dry_run(&input->function, &input->symbol))
        return;
    bool is_from_older = virtual_target && virtual_target != text_first_number(target);
    g_autofree char *older = is_from_older ? g_strdup_printf("sm_%u", virtual_target) : NULL;
    coverage_note_sass(owner, input->unit.order, target, older ? older : target,
                       input->function.name);
}

static bool visit_functions(job *owner, sass_request *request, const text_file *file,
                            const cubin *symbols, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    sass_reader reader = {.file = file,
                          .target = symbols ? symbols->target : 0,
                          .text_suffices = owner->needs.text_suffices};
    bool has_any = symbols;
    for (size_t i = 0; symbols && i < symbols->functions.count; i++)
        g_hash_table_insert(by_name, (void *)symbols->functions.items[i].name,
                            &symbols->functions.items[i]);

    for (const sass_function *function; (function = sass_read_function(&reader, &fault));) {
        const char *target = request->target;
        if (!symbols)
            target = arena_printf(&reader.memory, "sm_%u%s", function->target,
                                  function->is_specific ? "a" : "");
        bool is_other = !symbols && function->target &&
                        !coverage_admits(owner, request->order, target, CODE_ONE_OF_SEVERAL);
        has_any = true;
        owner->has_code |= !is_other;
        if (is_other || !job_selects_name(owner, function->name))
            continue;

        sass_input *input =
            input_new(request, function->name, g_hash_table_lookup(by_name, function->name));
        take_function(input, &reader);
        owner->visit(owner, &input->unit);
        note_function(owner, input, target,
                      symbols ? symbols->virtual_target : function->virtual_target);
        code_unit_unref(&input->unit);
    }
    sass_reader_free(&reader);

    if (fault)
        return fail(error, "%s", fault->message);
    return has_any || reader.target ||
           fail(error, "it holds no SASS instruction, as `nvdisasm -hex` prints them");
}

static void visit_symbols(job *owner, const sass_request *request, const cubin *symbols)
{
    for (size_t i = 0; i < symbols->functions.count; i++) {
        const cubin_function *symbol = &symbols->functions.items[i];
        if (!symbol->is_kernel || !job_selects_name(owner, symbol->name))
            continue;
        sass_input *input = input_new(request, symbol->name, symbol);
        input->function = (sass_function){.name = input->symbol.name, .target = symbols->target};
        owner->visit(owner, &input->unit);
        code_unit_unref(&input->unit);
    }
}

static bool can_use_sass(const job *owner, GError **error)
{
    return owner->needs.form != FORM_RUNNABLE ||
           fail(
               error,
               "this is NVIDIA's machine code, which check, explain and dis read; a run needs PTX");
}

bool sass_load_listing(job *owner, const char *path, findings_order order, const char *bytes,
                       size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(shared_text) listing =
        can_use_sass(owner, &error) ? shared_text_new(path, bytes, size, &error) : NULL;
    for (uint32_t i = 0; listing && i < listing->file->line_count; i++)
        text_drop_clutter(listing->file->lines[i]);

    sass_request request = {.path = path, .order = order, .listing = listing};
    bool is_read = listing && visit_functions(owner, &request, listing->file, NULL, &error);
    if (!is_read)
        findings_add_failure(owner->found, order, path, error->message);
    return is_read;
}

static GPtrArray *command_of(const char *const *words)
{
    GPtrArray *command = g_ptr_array_new();
    while (*words)
        g_ptr_array_add(command, (void *)*words++);
    return command;
}

/* Takes functions from next on, until the batch is full. Returns NULL if none is left. */
static char *next_batch(job *owner, const cubin *symbols, size_t *next)
{
    g_autoptr(GString) indices = g_string_new(NULL);
    for (uint64_t bytes = 0, count = 0;
         *next < symbols->functions.count && bytes < BATCH_BYTES && count < BATCH_FUNCTIONS;
         ++*next) {
        const cubin_function *function = &symbols->functions.items[*next];
        if (job_selects_name(owner, function->name)) {
            g_string_append_printf(indices, "%s%u", count++ ? "," : "", function->symbol);
            bytes += function->bytes;
        }
    }
    return indices->len ? g_strdup(indices->str) : NULL;
}

static bool disassemble(job *owner, sass_request *request, const cubin *symbols,
                        const uint8_t *bytes, size_t size, GError **error)
{
    size_t next = 0;
    g_autoptr(GError) lack = NULL;
    g_autofree char *batch = next_batch(owner, symbols, &next),
                    *tool = batch ? tool_find_cuda("nvdisasm", &lack) : NULL;
    if (lack && owner->needs.accounts_for_kernels)
        coverage_note_unread(owner, request->order, lack->message);
    else if (lack)
        return fail(error, "%s", lack->message);
    if (!tool)
        return true;
    bool is_well = true;
    for (; is_well && batch; g_free(batch), batch = next_batch(owner, symbols, &next)) {
        g_autoptr(GPtrArray) command = command_of((const char *[]){
            tool, "-c", "-hex", request->ptx ? "-gp" : "-gi", "-fun", batch, TOOL_INPUT, NULL});
        g_auto(tool_result) result = {0};
        arena memory = {0};
        const text_file *file =
            tool_convert(command, LIMIT_CUDA_SECONDS, bytes, size, &result, error)
                ? text_split(&memory, "listing", result.output, result.size, error)
                : NULL;
        is_well = file && visit_functions(owner, request, file, symbols, error);
        arena_free(&memory);
    }
    return is_well;
}

static void read_cubin(job *owner, sass_request *request, const cubin *symbols,
                       const uint8_t *bytes, size_t size, GError **error)
{
    if (symbols->target >= TESLA_OLDEST_TARGET && symbols->target <= TESLA_NEWEST_TARGET) {
        if (tesla_load_cubin(owner, request->path, request->order, bytes, size, error))
            coverage_note_analysed(owner, request->order);
    } else if (owner->needs.form == FORM_SYMBOLS) {
        visit_symbols(owner, request, symbols);
        coverage_note_analysed(owner, request->order);
    } else if (symbols->target < SASS_OLDEST_TARGET) {
        g_autofree char *cause =
            g_strdup_printf("this is sm_%u code, and SASS is read from sm_%d on", symbols->target,
                            SASS_OLDEST_TARGET);
        if (owner->needs.accounts_for_kernels)
            coverage_note_unread(owner, request->order, cause);
        else
            (void)fail(error, "%s", cause);
    } else if (symbols->functions.count && can_use_sass(owner, error)) {
        disassemble(owner, request, symbols, bytes, size, error);
    }
}

bool sass_load_cubin(job *owner, sass_request *request, const uint8_t *bytes, size_t size,
                     GError **error)
{
    g_autoptr(GError) fault = NULL;
    arena memory = {0};
    cubin symbols;
    bool is_read = cubin_read(&symbols, bytes, size, &memory, error);
    /* A caller that names the target has chosen it too. */
    bool is_wanted = is_read && request->target;
    if (is_read && !request->target) {
        request->target =
            arena_printf(&memory, "sm_%u%s", symbols.target, symbols.is_specific ? "a" : "");
        is_wanted = coverage_admits(owner, request->order, request->target,
                                    request->is_embedded ? CODE_ONE_OF_SEVERAL : CODE_ALONE);
    }
    if (is_wanted) {
        owner->has_code |= symbols.functions.count != 0;
        read_cubin(owner, request, &symbols, bytes, size, &fault);
    }
    arena_free(&memory);
    if (fault && (!request->is_embedded || (owner->needs.form == FORM_MACHINE_CODE)))
        return fail(error, "%s", fault->message);
    if (fault)
        coverage_note_unread(owner, request->order, fault->message);
    return is_read;
}

/* An H100 runs older PTX as sm_90 code. */
static char *architecture_for(const job *owner, const ptx_input *input)
{
    const char *asked = job_nvidia_target(&owner->options), *own = input->module.target;
    bool is_older = !own || text_first_number(own) < TIMED_TARGET;
    return g_strconcat("-arch=",
                       asked && g_str_has_prefix(asked, "sm_") ? asked
                       : is_older                              ? "sm_90"
                                                               : own,
                       NULL);
}

void sass_load_ptx(job *owner, code_unit *base)
{
    const ptx_input *input = (const ptx_input *)base;
    g_autoptr(GError) error = NULL;
    bool is_wanted = false;
    for (size_t i = 0; i < input->module.functions.count; i++)
        is_wanted |= job_selects_name(owner, input->module.functions.items[i]->name);
    g_autofree char *tool = is_wanted ? tool_find_cuda("ptxas", &error) : NULL,
                    *architecture = architecture_for(owner, input);
    g_autoptr(GPtrArray) command = command_of((const char *[]){
        tool, architecture, "-lineinfo", "-w", "-o", TOOL_OUTPUT, TOOL_INPUT, NULL});
    g_auto(tool_result) result = {0};
    /* What ptxas says of a line has to fit the file, so it gets the earlier lines as empty ones. */
    g_autofree char *padding = g_strnfill(input->extent.first_line, '\n'),
                    *text = g_strconcat(padding, input->module.text, NULL);
    if (tool && tool_convert(command, LIMIT_CUDA_SECONDS, text, strlen(text), &result, &error))
        sass_load_cubin(owner,
                        &(sass_request){base->path, base->order,
                                        .target = architecture + strlen("-arch="),
                                        .ptx = strstr(input->module.text, ".loc\t") ||
                                                       strstr(input->module.text, ".loc ")
                                                   ? NULL
                                                   : ptx_file_lines(input->file)},
                        (const uint8_t *)result.output, result.size, &error);
    if (error)
        findings_add_failure(owner->found, base->order, base->path, error->message);
}
