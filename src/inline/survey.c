#include "inline/survey.h"

#include "inline/link_helpers.h"
#include "isa/amdgpu/inline/code.h"

typedef struct {
    arena memory, scratch;
} workspace;

typedef LIST(asm_link_header) link_headers;

typedef struct {
    asm_survey *survey;
    void (*scan)(asm_file *file, const cxx_tree *tree);
    GAsyncQueue *workspaces; /* kept, since fresh memory costs more than the scan */
    link_headers headers;
} pass;

/* Or HIP. Assembly that could be either is then taken to be for the GPU. */
static bool is_cuda(const cxx_source *source)
{
    const char *ending = strrchr(source->path, '.');
    return (ending && g_ascii_strncasecmp(ending, ".cu", strlen(".cu")) == 0) ||
           (ending && g_ascii_strcasecmp(ending, ".hip") == 0) ||
           strstr(source->text, "__device__") || strstr(source->text, "__global__") ||
           strstr(source->text, "_DEVICE") || strstr(source->text, "__CUDA");
}

/* x86's register letters and flags, which no GPU has. */
static bool declares_host_registers(const asm_statement *statement)
{
    for (size_t i = 0; i < statement->operands.count; i++) {
        char letter = statement->operands.items[i].letter;
        if (letter && strchr("SDxwgtu@", letter))
            return true;
    }
    return false;
}

static bool read_code(asm_code *code, const asm_survey *survey, bool file_is_cuda, workspace *space)
{
    const asm_statement *statement = code->statement;
    bool is_for_gpu = asm_read_amdgpu(code, survey->isas, &space->memory, &space->scratch) ||
                      asm_read_ptx(code, file_is_cuda, &space->memory, &space->scratch);
    arena_reset(&space->scratch);
    code->trouble = statement->trouble ? statement->trouble : code->trouble;
    if (is_for_gpu || !statement->trouble)
        return is_for_gpu;
    const char *text = statement->text + strspn(statement->text, " \t\r\n{");
    bool is_hosts = statement->has_gaps
                        ? !file_is_cuda && g_ascii_isalpha(*text) && !strpbrk(text, ";_")
                        : *text && statement->colons;
    return !is_hosts && !declares_host_registers(statement);
}

static void check_code(asm_checker *checker, const asm_code *code)
{
    size_t first = checker->diagnostics->count;
    if (!code->statement->trouble)
        asm_check_operands(checker, code);
    if (!code->statement->trouble && code->dialect == ASM_PTX) {
        asm_check_spellings(checker, code);
        asm_check_types(checker, code);
        asm_check_assembly(checker, code, first);
    }
    if (code->trouble && code->refusal.is_syntax)
        return;
    if (code->trouble) {
        asm_report(checker, code->statement, RULE_UNREAD_TEMPLATE, ASM_NOTE,
                   "this asm statement is not checked: %s", code->trouble);
        return;
    }
    asm_check_effects(checker, code);
    asm_check_flow(checker, code);
    asm_check_addresses(checker, code);
    asm_check_registers(checker, code);
    asm_check_locals(checker, code);
    arena_reset(checker->scratch);
}

/* These follow values and flags through the C++ round the statements. */
static void check_ptx_functions(asm_checker *checker)
{
    const asm_code *first = checker->codes, *end = first + checker->code_count;
    while (first < end && first->dialect != ASM_PTX)
        first++;
    if (first < end || checker->file->may_call_helpers)
        asm_check_chains(checker);
    if (first == end)
        return;
    asm_check_deleted_loads(checker);
    asm_check_polls(checker);
}

static void report_spent_effort(asm_checker *checker)
{
    if (checker->code_count && checker->file->effort < 0)
        asm_report(checker, checker->codes[0].statement, RULE_UNMODELLED, ASM_NOTE,
                   "the file's asm statements are only partly checked: its functions are too "
                   "long or too many for types, carries and unused loads to be followed");
}

static asm_checker read_codes(const asm_survey *survey, asm_file *file, workspace *space)
{
    asm_checker checker = {.file = file,
                           .codes = ARENA_ARRAY(file->memory, asm_code, file->statements.count + 1),
                           .scratch = &space->scratch};
    bool file_is_cuda = is_cuda(file->source);
    for (size_t i = 0; i < file->statements.count; i++) {
        asm_code *code = &checker.codes[checker.code_count];
        *code = (asm_code){file->statements.items[i]};
        checker.code_count += read_code(code, survey, file_is_cuda, space);
    }
    return checker;
}

static void check_file(asm_survey *survey, asm_file *file, asm_link_helpers included,
                       workspace *space)
{
    asm_file_survey *result = &survey->files[file->source->index];
    asm_checker checker = read_codes(survey, file, space);
    checker.diagnostics = &result->diagnostics;
    checker.memory = &result->memory;
    checker.link_helpers = included;
    for (size_t i = 0; i < checker.code_count; i++) {
        const asm_code *code = &checker.codes[i];
        checker.met_unknown_type = false;
        check_code(&checker, code);
        if (code->statement->is_repeat)
            continue;
        result->statements++;
        result->untyped_statements += checker.met_unknown_type;
        result->numbered_statements += code->amd && code->amd->names_by_number;
    }
    asm_check_carries(&checker);
    asm_check_scopes(&checker);
    check_ptx_functions(&checker);
    report_spent_effort(&checker);
    result->unfollowed_carries += checker.unfollowed_carries;
    if (survey->visit && file->statements.count)
        survey->visit(survey->context, &checker);
}

static void free_workspace(void *data)
{
    workspace *space = data;
    arena_free(&space->memory);
    arena_free(&space->scratch);
    g_free(space);
}

/* Headers that hold links of carry chains are read first, and kept for the files that call them. */
static link_headers read_link_headers(const asm_survey *survey, workspace *space)
{
    link_headers headers = {0};
    for (size_t i = 0; i < survey->tree->sources.count; i++) {
        asm_file file = {.source = survey->tree->sources.items[i],
                         .memory = &space->memory,
                         .is_rehearsal = true};
        if (!file.source->includers.count || !asm_may_hold_links(file.source))
            continue;
        asm_scan_file(&file, survey->tree);
        asm_checker checker = read_codes(survey, &file, space);
        *LIST_ADD(&space->memory, headers) = asm_link_header_of(&checker, survey->tree);
    }
    return headers;
}

/* Also notes whether the file may call one that uses the flag, or one whose header is missing. */
static asm_link_helpers included_helpers(const link_headers *headers, asm_file *file)
{
    asm_link_helpers found = {0};
    const cxx_source *source = file->source;
    file->may_call_helpers = strstr(source->text, "_cc(") != NULL;
    for (size_t h = 0; h < headers->count; h++) {
        const asm_link_header *header = &headers->items[h];
        for (size_t i = 0; header->is_included_by[source->index] && i < header->helpers.count;
             i++) {
            asm_link_helper helper = *LIST_ADD(file->memory, found) = header->helpers.items[i];
            if (!file->may_call_helpers && helper.code && helper.code->effects)
                file->may_call_helpers =
                    memmem(source->text, source->size, helper.name->text, helper.name->length);
        }
    }
    return found;
}

static void survey_file(void *context, size_t index)
{
    const pass *self = context;
    workspace *space = g_async_queue_try_pop(self->workspaces);
    space = space ? space : g_new0(workspace, 1);
    asm_file file = {.source = self->survey->tree->sources.items[index], .memory = &space->memory};
    asm_link_helpers included = {0};
    if (self->scan == asm_scan_file)
        included = included_helpers(&self->headers, &file);
    self->scan(&file, self->survey->tree);
    if (file.statements.count || file.may_call_helpers)
        check_file(self->survey, &file, included, space);
    arena_reset(&space->memory);
    arena_reset(&space->scratch);
    g_async_queue_push(self->workspaces, space);
}

void asm_survey_run(asm_survey *self, cxx_source **sources, size_t count)
{
    g_autoptr(GAsyncQueue) workspaces = g_async_queue_new_full(free_workspace);
    self->tree = cxx_tree_new(sources, count, self->options);
    self->files = g_new0(asm_file_survey, self->tree->sources.count);
    workspace *for_headers = g_new0(workspace, 1);
    parallel_for(self->threads, count, survey_file,
                 &(pass){self, asm_scan_file, workspaces, read_link_headers(self, for_headers)});
    free_workspace(for_headers);
    parallel_for(self->threads, count, survey_file,
                 &(pass){self, asm_scan_uncalled_macros, workspaces});
    asm_survey_apply_ignores(self);
}

void asm_survey_free(asm_survey *self)
{
    for (size_t i = 0; i < self->tree->sources.count; i++)
        arena_free(&self->files[i].memory);
    g_free(self->files);
    cxx_tree_free(self->tree);
}
