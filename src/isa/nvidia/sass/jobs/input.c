#include "isa/nvidia/sass/jobs/input.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/tool.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/common/formats.h"
#include "isa/nvidia/common/targets.h"
#include "job/coverage.h"
#include "job/parts.h"

/* nvdisasm is given this much at a time, so that it stays within its limits of time and output. */
enum { BATCH_BYTES = 400000 * SASS_INSN_BYTES, BATCH_FUNCTIONS = 4000 };

/* Where some SASS comes from. */
typedef struct {
    const char *path; /* of the file that the user knows */
    findings_order order;
    const char *target; /* as a fat binary names it, or NULL */
    shared_text *listing, *ptx;
} sass_request;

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
    coverage_note_portable_need(
        owner, input->unit.order,
        (portable_need){
            .name = input->function.name,
            .target = target,
            .portable_target = older ? older : target,
            .message =
                "with shared memory or barriers got no dry run, which needs the PTX that the SASS "
                "was made from; check the source or that PTX, or pass --no-dry-run"});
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

static bool load_listing(job *owner, code_part *text)
{
    const char *path = text->path;
    findings_order order = text->order;
    g_autoptr(GError) error = NULL;
    g_autoptr(shared_text) listing =
        can_use_sass(owner, &error) &&
                text_can_parse_lines((const char *)text->bytes, text->size, &error)
            ? shared_text_new(path, (const char *)text->bytes, text->size, &error)
            : NULL;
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
    if (nvidia_has(symbols->target, NVIDIA_TESLA_ENCODING)) {
        code_part code = {
            .path = request->path, .order = request->order, .bytes = bytes, .size = size};
        parts_load_code(owner, &tesla_cubin_format, &code, error);
    } else if (owner->needs.form == FORM_SYMBOLS) {
        visit_symbols(owner, request, symbols);
        coverage_note_analysed(owner, request->order);
    } else if (!nvidia_has(symbols->target, NVIDIA_128_BIT_ENCODING)) {
        g_autofree char *cause =
            g_strdup_printf("this is sm_%u code, and SASS is read from sm_%u on", symbols->target,
                            nvidia_oldest_with(NVIDIA_128_BIT_ENCODING));
        if (owner->needs.accounts_for_kernels)
            coverage_note_unread(owner, request->order, cause);
        else
            (void)fail(error, "%s", cause);
    } else if (symbols->functions.count && can_use_sass(owner, error)) {
        disassemble(owner, request, symbols, bytes, size, error);
    }
}

static bool load_cubin(job *owner, code_part *code, GError **error)
{
    const nvidia_details *details = code->details;
    sass_request request = {.path = code->path,
                            .order = code->order,
                            .target = details ? details->target : NULL,
                            .ptx = details ? details->ptx : NULL};
    g_autoptr(GError) fault = NULL;
    arena memory = {0};
    cubin symbols;
    bool is_read = cubin_read(&symbols, code->bytes, code->size, &memory, error);

    bool is_wanted = is_read && request.target;
    if (is_read && !request.target) {
        request.target =
            arena_printf(&memory, "sm_%u%s", symbols.target, symbols.is_specific ? "a" : "");
        is_wanted = coverage_admits(owner, code->order, request.target,
                                    code->is_embedded ? CODE_ONE_OF_SEVERAL : CODE_ALONE);
    }
    if (is_wanted) {
        owner->has_code |= symbols.functions.count != 0;
        read_cubin(owner, &request, &symbols, code->bytes, code->size, &fault);
    }
    arena_free(&memory);

    /* One part that cannot be read leaves the rest of its file to be checked. */
    if (fault && (!code->is_embedded || owner->needs.form == FORM_MACHINE_CODE))
        return fail(error, "%s", fault->message);
    if (fault)
        coverage_note_unread(owner, code->order, fault->message);
    return is_read;
}

static text_claim claim(const job *owner, const text_sample *sample)
{
    if (sass_looks_like(sample->start, strlen(sample->start)))
        return CLAIM_LIKELY;
    if (sample->kind != NAMED_LISTING)
        return CLAIM_NONE;
    /* Stylesheets are named .sass too, so the name alone is not enough in a folder. */
    bool is_meant = sample->file->named && !owner->options.allow_unchecked;
    bool is_no_stylesheet = (sample->is_binary && sample->size) || strstr(sample->start, "/* 0x");
    return is_meant || is_no_stylesheet ? CLAIM_LIKELY : CLAIM_NONE;
}

const code_reader sass_code_reader = {
    .frontend = &sass_frontend,
    .targets = &nvidia_targets,
    .endings = (const name_ending[]){{".sass", NAMED_LISTING}, {".cubin", NAMED_GPU_BINARY}, {0}},
    .claim = claim,
    .load_text = load_listing,
    .is_in_dump = sass_is_in_dump,
    .parts = (const part_loader[]){{&cubin_format, load_cubin}, {0}},
};
