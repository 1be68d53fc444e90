#include "inline/survey.h"

#include "base/budgets.h"
#include "base/guest.h"
#include "inline/helpers.h"

typedef struct {
    arena memory, scratch;
} workspace;

typedef LIST(asm_helper_header) helper_headers;

typedef struct {
    asm_survey *survey;
    void (*scan)(asm_file *file, const cxx_tree *tree);
    GAsyncQueue *workspaces; /* kept, since fresh memory costs more than the scan */
    helper_headers headers;
} pass;

/* Tells whether a source is CUDA or HIP, where ambiguous assembly is taken to be for the GPU. */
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

static const asm_dialect *read_template(asm_code *code, const asm_dialects *dialects,
                                        const asm_reading *reading)
{
    for (int is_last = 0; is_last <= 1; is_last++) {
        for (size_t i = 0; i < dialects->count; i++) {
            const asm_dialect *dialect = dialects->items[i];
            if (dialect->is_tried_last == is_last && dialect->read(code, reading))
                return dialect;
        }
    }
    return NULL;
}

/* Returns false for a statement that is seen to be the host's. */
static bool read_code(asm_code *code, const asm_survey *survey, bool file_is_cuda, workspace *space)
{
    const asm_statement *statement = code->statement;
    asm_reading reading = {.options = survey->options,
                           .is_in_gpu_source = file_is_cuda,
                           .memory = &space->memory,
                           .scratch = &space->scratch};
    code->dialect = read_template(code, &survey->dialects, &reading);
    arena_reset(&space->scratch);
    code->trouble = statement->trouble ? statement->trouble : code->trouble;
    if (code->dialect || !statement->trouble)
        return code->dialect != NULL;
    const char *text = statement->text + strspn(statement->text, " \t\r\n{");
    bool is_hosts = statement->has_gaps
                        ? !file_is_cuda && g_ascii_isalpha(*text) && !strpbrk(text, ";_")
                        : *text && statement->colons;
    return !is_hosts && !declares_host_registers(statement);
}

static void check_code(asm_checker *checker, const asm_code *code)
{
    size_t first = checker->diagnostics->count;
    if (!code->statement->trouble) {
        asm_check_operands(checker, code);
        if (code->dialect->check_text)
            code->dialect->check_text(checker, code, first);
    }
    if (code->trouble && code->is_malformed)
        return;
    if (code->trouble) {
        asm_report(checker, code->statement, RULE_UNREAD_TEMPLATE, ASM_NOTE,
                   "this asm statement is not checked: %s", code->trouble);
        return;
    }

    asm_check_effects(checker, code);
    asm_graph graph = asm_build_graph(code, checker->scratch);
    asm_check_unwritten(checker, &graph);
    asm_check_flow(checker, &graph);
    asm_check_addresses(checker, code);
    if (code->dialect->check_statement)
        code->dialect->check_statement(checker, &graph);
    arena_reset(checker->scratch);
}

static bool has_work_for(const asm_checker *checker, const asm_dialect *dialect)
{
    for (size_t i = 0; i < checker->code_count; i++)
        if (checker->codes[i].dialect == dialect)
            return true;
    return dialect->helpers && checker->file->may_call_helpers;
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
    for (size_t i = 0; i < file->statements.count && !guest_must_stop(); i++) {
        asm_code *code = &checker.codes[checker.code_count];
        *code = (asm_code){file->statements.items[i]};
        checker.code_count += read_code(code, survey, file_is_cuda, space);
    }
    return checker;
}

static void check_file(asm_survey *survey, asm_file *file, asm_helpers included, workspace *space)
{
    asm_file_survey *result = &survey->files[file->source->index];
    asm_checker checker = read_codes(survey, file, space);
    checker.diagnostics = &result->diagnostics;
    checker.memory = &result->memory;
    checker.helpers = included;
    for (size_t i = 0; i < checker.code_count && !guest_must_stop(); i++) {
        const asm_code *code = &checker.codes[i];
        checker.met_unknown_type = false;
        check_code(&checker, code);
        if (code->statement->is_repeat)
            continue;
        result->statements++;
        result->untyped_statements += checker.met_unknown_type;
        result->numbered_statements += code->names_by_number;
    }
    if (guest_must_stop())
        return;

    asm_check_scopes(&checker);
    for (size_t i = 0; i < survey->dialects.count; i++) {
        const asm_dialect *dialect = survey->dialects.items[i];
        if (dialect->check_file && has_work_for(&checker, dialect))
            dialect->check_file(&checker);
    }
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

static void read_helper_headers(const asm_survey *survey, const asm_dialect *dialect,
                                helper_headers *headers, workspace *space)
{
    for (size_t i = 0; i < survey->tree->sources.count; i++) {
        asm_file file = {.source = survey->tree->sources.items[i],
                         .memory = &space->memory,
                         .is_speculative = true};
        if (!file.source->includers.count || !dialect->helpers->may_define(file.source))
            continue;
        asm_scan_file(&file, survey->tree);
        asm_checker checker = read_codes(survey, &file, space);
        *LIST_ADD(&space->memory, *headers) = asm_helper_header_of(&checker, dialect, survey->tree);
    }
}

/* Also notes whether the file may call a helper that has effects, or whose header is missing. */
static asm_helpers included_helpers(const pass *self, asm_file *file)
{
    const helper_headers *headers = &self->headers;
    const cxx_source *source = file->source;
    for (size_t i = 0; i < self->survey->dialects.count; i++) {
        const asm_helper_kind *kind = self->survey->dialects.items[i]->helpers;
        file->may_call_helpers |= kind && kind->may_call(source);
    }

    asm_helpers found = {0};
    for (size_t h = 0; h < headers->count; h++) {
        const asm_helper_header *header = &headers->items[h];
        for (size_t i = 0; header->is_included_by[source->index] && i < header->helpers.count;
             i++) {
            asm_helper helper = *LIST_ADD(file->memory, found) = header->helpers.items[i];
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
    const cxx_source *source = self->survey->tree->sources.items[index];
    if (!guest_can_take(source->mentions_asm ? (uint64_t)source->size * BUDGET_CXX_BYTE : 0, NULL))
        return;
    workspace *space = g_async_queue_try_pop(self->workspaces);
    space = space ? space : g_new0(workspace, 1);
    asm_file file = {.source = self->survey->tree->sources.items[index], .memory = &space->memory};
    asm_helpers included = {0};
    if (self->scan == asm_scan_file)
        included = included_helpers(self, &file);
    self->scan(&file, self->survey->tree);
    if ((file.statements.count || file.may_call_helpers) &&
        guest_can_take(file.statements.count * BUDGET_ASM_STATEMENT, NULL))
        check_file(self->survey, &file, included, space);
    arena_reset(&space->memory);
    arena_reset(&space->scratch);
    g_async_queue_push(self->workspaces, space);
}

void asm_survey_run(asm_survey *self, cxx_source **sources, size_t count)
{
    g_autoptr(GAsyncQueue) workspaces = g_async_queue_new_full(free_workspace);
    cxx_platforms platforms = {.count = self->dialects.count};
    for (size_t i = 0; i < platforms.count; i++)
        platforms.items[i] = &self->dialects.items[i]->platform;
    self->tree = cxx_tree_new(sources, count, platforms, self->options);
    self->files = g_new0(asm_file_survey, self->tree->sources.count);

    /* Headers that hold helpers are read first, and kept for the files that call them. */
    workspace *for_headers = g_new0(workspace, 1);
    pass first = {.survey = self, .scan = asm_scan_file, .workspaces = workspaces};
    for (size_t i = 0; i < self->dialects.count; i++)
        if (self->dialects.items[i]->helpers)
            read_helper_headers(self, self->dialects.items[i], &first.headers, for_headers);
    parallel_for(self->threads, count, survey_file, &first);
    free_workspace(for_headers);

    pass second = {.survey = self, .scan = asm_scan_uncalled_macros, .workspaces = workspaces};
    parallel_for(self->threads, count, survey_file, &second);
    asm_survey_apply_ignores(self);
}

void asm_survey_free(asm_survey *self)
{
    for (size_t i = 0; i < self->tree->sources.count; i++)
        arena_free(&self->files[i].memory);
    g_free(self->files);
    cxx_tree_free(self->tree);
}
