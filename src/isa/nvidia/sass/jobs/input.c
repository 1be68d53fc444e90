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
    return symbol && symbol->shared_bytes;
}

/* Code for sm_86 may come from PTX for sm_80, but code for sm_90a only from PTX for sm_90a. */
static void note_function(job *owner, const sass_input *input, const sass_function *function,
                          const char *target, unsigned virtual_target)
{
    coverage_note_analysed(owner, input->order);
    if (!owner->accounts_for_kernels || owner->options.no_dry_run ||
        !needs_dry_run(function, input->symbol))
        return;
    bool is_from_older = virtual_target && virtual_target != text_first_number(target);
    coverage_note_sass(owner, input->order, target,
                       is_from_older ? arena_printf(input->memory, "sm_%u", virtual_target)
                                     : target,
                       function->name);
}

static bool visit_functions(job *owner, sass_input *input, const text_file *file,
                            const cubin *symbols, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    sass_reader reader = {.file = file,
                          .target = symbols ? symbols->target : 0,
                          .text_suffices = owner->text_suffices};
    bool has_any = symbols;
    for (size_t i = 0; symbols && i < symbols->functions.count; i++)
        g_hash_table_insert(by_name, (void *)symbols->functions.items[i].name,
                            &symbols->functions.items[i]);
    for (const sass_function *function; (function = sass_read_function(&reader, &fault));) {
        const char *target = symbols ? input->target
                                     : arena_printf(&reader.memory, "sm_%u%s", function->target,
                                                    function->is_specific ? "a" : "");
        bool is_other = !symbols && function->target &&
                        !coverage_admits(owner, input->order, target, CODE_ONE_OF_SEVERAL);
        has_any = true;
        owner->has_code |= !is_other;
        if (is_other || !job_selects_name(owner, function->name))
            continue;
        input->symbol = g_hash_table_lookup(by_name, function->name);
        input->memory = &reader.memory;
        sass_lower(&input->machine, function, input->memory);
        owner->visit_sass(owner, input);
        note_function(owner, input, function, target,
                      symbols ? symbols->virtual_target : function->virtual_target);
    }
    sass_reader_free(&reader);
    return fault ? fail(error, "%s", fault->message)
                 : has_any || reader.target ||
                       fail(error, "it holds no SASS instruction, as `nvdisasm -hex` prints them");
}

static bool can_use_sass(const job *owner, GError **error)
{
    return owner->visit_sass ||
           fail(
               error,
               "this is NVIDIA's machine code, which check, explain and dis read; a run needs PTX");
}

bool sass_load_listing(job *owner, const char *path, findings_order order, const char *bytes,
                       size_t size)
{
    g_autoptr(GError) error = NULL;
    arena memory = {0};
    const text_file *file =
        can_use_sass(owner, &error) ? text_split(&memory, path, bytes, size, &error) : NULL;
    for (uint32_t i = 0; file && i < file->line_count; i++)
        text_drop_clutter(file->lines[i]);
    bool is_read = file && visit_functions(owner, &(sass_input){path, order, .listing = file}, file,
                                           NULL, &error);
    if (!is_read)
        findings_add_failure(owner->found, order, path, error->message);
    arena_free(&memory);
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

static bool disassemble(job *owner, sass_input *input, const cubin *symbols, const uint8_t *bytes,
                        size_t size, GError **error)
{
    size_t next = 0;
    g_autoptr(GError) lack = NULL;
    g_autofree char *batch = next_batch(owner, symbols, &next),
                    *tool = batch ? tool_find_cuda("nvdisasm", &lack) : NULL;
    if (lack && owner->accounts_for_kernels)
        coverage_note_unread(owner, input->order, lack->message);
    else if (lack)
        return fail(error, "%s", lack->message);
    if (!tool)
        return true;
    bool is_well = true;
    for (; is_well && batch; g_free(batch), batch = next_batch(owner, symbols, &next)) {
        g_autoptr(GPtrArray) command = command_of((const char *[]){
            tool, "-c", "-hex", input->ptx ? "-gp" : "-gi", "-fun", batch, TOOL_INPUT, NULL});
        g_auto(tool_result) result = {0};
        arena memory = {0};
        const text_file *file =
            tool_convert(command, LIMIT_CUDA_SECONDS, bytes, size, &result, error)
                ? text_split(&memory, "listing", result.output, result.size, error)
                : NULL;
        is_well = file && visit_functions(owner, input, file, symbols, error);
        arena_free(&memory);
    }
    return is_well;
}

static void read_cubin(job *owner, sass_input *input, const cubin *symbols, const uint8_t *bytes,
                       size_t size, GError **error)
{
    if (symbols->target >= TESLA_OLDEST_TARGET && symbols->target <= TESLA_NEWEST_TARGET) {
        if (tesla_load_cubin(owner, input->path, input->order, symbols, error))
            coverage_note_analysed(owner, input->order);
    } else if (owner->visit_cubin) {
        owner->visit_cubin(owner, input->path, symbols);
        coverage_note_analysed(owner, input->order);
    } else if (symbols->target < SASS_OLDEST_TARGET) {
        g_autofree char *cause =
            g_strdup_printf("this is sm_%u code, and SASS is read from sm_%d on", symbols->target,
                            SASS_OLDEST_TARGET);
        if (owner->accounts_for_kernels)
            coverage_note_unread(owner, input->order, cause);
        else
            (void)fail(error, "%s", cause);
    } else if (symbols->functions.count && can_use_sass(owner, error)) {
        disassemble(owner, input, symbols, bytes, size, error);
    }
}

bool sass_load_cubin(job *owner, sass_input *input, const uint8_t *bytes, size_t size,
                     GError **error)
{
    g_autoptr(GError) fault = NULL;
    arena memory = {0};
    cubin symbols;
    bool is_read = cubin_read(&symbols, bytes, size, &memory, error);
    /* A caller that names the target has chosen it too. */
    bool is_wanted = is_read && input->target;
    if (is_read && !input->target) {
        input->target =
            arena_printf(&memory, "sm_%u%s", symbols.target, symbols.is_specific ? "a" : "");
        is_wanted = coverage_admits(owner, input->order, input->target,
                                    input->is_embedded ? CODE_ONE_OF_SEVERAL : CODE_ALONE);
    }
    if (is_wanted) {
        owner->has_code |= symbols.functions.count != 0;
        read_cubin(owner, input, &symbols, bytes, size, &fault);
    }
    arena_free(&memory);
    if (fault && (!input->is_embedded || owner->wants_sass))
        return fail(error, "%s", fault->message);
    if (fault)
        coverage_note_unread(owner, input->order, fault->message);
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

void sass_load_ptx(job *owner, ptx_input *input)
{
    g_autoptr(GError) error = NULL;
    bool is_wanted = false;
    for (size_t i = 0; i < input->module.functions.count; i++)
        is_wanted |= job_selects_name(owner, input->module.functions.items[i]->name);
    g_autofree char *tool = is_wanted ? tool_find_cuda("ptxas", &error) : NULL,
                    *architecture = architecture_for(owner, input);
    g_autoptr(GPtrArray) command = command_of((const char *[]){
        tool, architecture, "-lineinfo", "-w", "-o", TOOL_OUTPUT, TOOL_INPUT, NULL});
    g_auto(tool_result) result = {0};
    if (tool && tool_convert(command, LIMIT_CUDA_SECONDS, input->module.text,
                             strlen(input->module.text), &result, &error))
        sass_load_cubin(owner,
                        &(sass_input){input->path, input->order,
                                      .target = architecture + strlen("-arch="),
                                      .ptx = strstr(input->module.text, ".loc\t") ||
                                                     strstr(input->module.text, ".loc ")
                                                 ? NULL
                                                 : input->lines},
                        (const uint8_t *)result.output, result.size, &error);
    if (error)
        findings_add_failure(owner->found, input->order, input->path, error->message);
}
