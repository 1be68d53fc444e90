#include "isa/nvidia/ptx/module.h"

#include "base/budgets.h"
#include "base/guest.h"
#include "base/limits.h"
#include "base/text.h"
#include "isa/nvidia/ptx/declarations.h"

#include <string.h>

static const char never_closed[] = "this brace is never closed";

static ptx_error error_at(const ptx_statement *statement, const char *message)
{
    return (ptx_error){.message = message, .offset = statement->span.start};
}

bool ptx_is_function_attribute(const ptx_statement *statement)
{
    static const char *const others[] = {
        "version", "target",        "address_size", "file",          "loc", "section",
        "alias",   "branchtargets", "calltargets",  "callprototype", NULL};
    return statement->kind == PTX_DIRECTIVE && !g_strv_contains(others, statement->name);
}

const char *ptx_shortfall(const ptx_module *self, ptx_requirement needed, const char *feature,
                          arena *memory)
{
    if (self->architecture < needed.architecture || (needed.is_specific && !self->is_specific))
        return arena_printf(memory, "%s needs .target sm_%u%s, and this is %s", feature,
                            needed.architecture, needed.is_specific ? "a" : " or later",
                            self->target);
    if (self->version < needed.version)
        return arena_printf(memory, "%s needs .version %u.%u or later, and this is %u.%u", feature,
                            needed.version / 10, needed.version % 10, self->version / 10,
                            self->version % 10);
    return NULL;
}

static void read_sizes(const ptx_statement *directive, const char *name, uint32_t sizes[3])
{
    for (size_t axis = 0; ptx_is_directive(directive, name) && axis < 3; axis++)
        sizes[axis] = axis < directive->operands.count
                          ? (uint32_t)CLAMP(directive->operands.items[axis].value, 1, UINT16_MAX)
                          : 1;
}

/* Gives the statement after a function's head and its attributes. */
static const ptx_statement *past_attributes(const ptx_statement *head, const ptx_statement *end)
{
    const ptx_statement *at = head + 1;
    while (at < end && ptx_is_function_attribute(at))
        at++;
    return at;
}

static ptx_error find_body(ptx_function *function)
{
    const ptx_statement *end = function->head + function->statement_count,
                        *body = past_attributes(function->head, end);
    for (const ptx_statement *at = function->head + 1; at < body; at++) {
        read_sizes(at, "reqntid", function->required_block);
        read_sizes(at, "maxntid", function->largest_block);
        read_sizes(at, "reqnctapercluster", function->cluster);
        if (ptx_is_directive(at, "maxnreg") && at->operands.count)
            function->most_registers =
                (uint32_t)MIN((uint64_t)at->operands.items[0].value, UINT32_MAX);
        if (ptx_is_directive(at, "minnctapersm") && at->operands.count)
            function->least_blocks =
                (uint32_t)MIN((uint64_t)at->operands.items[0].value, UINT32_MAX);
    }
    if (!function->has_body)
        return (ptx_error){0};

    int depth = 0;
    function->body = body;
    for (const ptx_statement *at = function->head; at < end; at++)
        function->unknown_directive = at->is_unknown ? at : function->unknown_directive;
    for (const ptx_statement *at = body; at < end && at->kind != PTX_FUNCTION; at++) {
        depth += (at->kind == PTX_OPEN) - (at->kind == PTX_CLOSE);
        function->end = at;
        if (!depth)
            return (ptx_error){0};
        if (depth > LIMIT_NESTING)
            return error_at(at, "blocks are nested too deeply");
    }
    return error_at(MIN(body, end - 1), never_closed);
}

static bool can_parse(const char *text, ptx_span span)
{
    uint64_t size = span.end - span.start, statements = text_count(text + span.start, size, ';');
    return guest_can_take(statements * BUDGET_PARSED_STATEMENT + size * BUDGET_TEXT_BYTE, NULL);
}

static ptx_error parse_function(ptx_function *self)
{
    const ptx_module *module = self->module;
    ptx_text parsed = ptx_parse_function(module->text, self->span, module->version,
                                         module->functions.count, &self->memory);
    self->is_syntax_error = parsed.error;
    if (parsed.error)
        return (ptx_error){.message = parsed.error, .offset = parsed.error_offset};
    self->head = parsed.statements.items;
    self->statement_count = parsed.statements.count;

    ptx_error error = self->earlier ? ptx_function_parse(self->earlier) : (ptx_error){0};
    error = error.message ? error : find_body(self);
    return error.message ? error : ptx_check_function(self, &self->memory);
}

ptx_error ptx_function_parse(const ptx_function *function)
{
    ptx_function *self = (ptx_function *)function;
    if (g_once_init_enter(&self->is_parsed)) {
        self->error = parse_function(self);
        self->error.module = self->module;
        g_once_init_leave(&self->is_parsed, true);
    }
    return self->error;
}

ptx_error ptx_function_try_parse(const ptx_function *function)
{
    bool is_parsed = g_atomic_pointer_get(&function->is_parsed);
    if (!is_parsed && !can_parse(function->module->text, function->span))
        return (ptx_error){.message = "the parser was stopped", .module = function->module};
    return ptx_function_parse(function);
}

static void parse_head(void *module, size_t index)
{
    ptx_function_try_parse(((const ptx_module *)module)->heads.items[index]);
}

/* As in ptxas, an error of syntax anywhere comes before any other. */
ptx_error ptx_module_parse_all(const ptx_module *self, thread_budget *threads)
{
    if (threads)
        parallel_for(threads, self->heads.count, parse_head, (void *)self);
    ptx_error first = {0};
    for (size_t i = 0; i < self->heads.count; i++) {
        ptx_error error = ptx_function_try_parse(self->heads.items[i]);
        if (self->heads.items[i]->is_syntax_error)
            return error;
        first = first.message ? first : error;
    }
    return first;
}

/* Moves at from the head to the function's last statement in the outline. */
static ptx_error add_function(ptx_module *self, const ptx_statement **at)
{
    const ptx_statement *head = *at, *end = self->outline + self->outline_count,
                        *body = past_attributes(head, end);
    bool has_body = body < end && body->kind == PTX_OPEN;
    if (has_body && body + 1 == end)
        return error_at(body, never_closed);
    *at = has_body ? body + 1 : body - 1;

    const ptx_function *earlier = g_hash_table_lookup(self->functions_by_name, head->name);
    ptx_function *function = ARENA_ARRAY(&self->memory, ptx_function, 1);
    *function = (ptx_function){.name = head->name,
                               .module = self,
                               .span = {head->span.start, (*at)->span.end},
                               .declared_at = earlier ? earlier->declared_at : head->span.start,
                               .earlier = earlier,
                               .linkage = head->linkage,
                               .is_kernel = head->is_kernel,
                               .has_body = has_body,
                               .unknown_directive = self->unknown_directive};
    ptx_error error = ptx_check_function_name(self, function);
    if (error.message)
        return error;

    *LIST_ADD(&self->memory, self->heads) = function;
    if (has_body)
        *LIST_ADD(&self->memory, self->functions) = function;
    if (has_body || !earlier)
        g_hash_table_insert(self->functions_by_name, (void *)function->name, function);
    return error;
}

const ptx_statement *ptx_parse_head(const ptx_function *function, arena *memory)
{
    const ptx_module *module = function->module;
    ptx_span first_statement = {function->span.start, function->span.start + 1};
    return ptx_parse_function(module->text, first_statement, module->version, SIZE_MAX, memory)
        .statements.items;
}

/* Functions cannot be parsed before their module is complete, so the heads are read apart. */
static bool have_same_head(const ptx_function *one, const ptx_function *other)
{
    arena scratch = {0};
    const ptx_statement *left = ptx_parse_head(one, &scratch),
                        *right = ptx_parse_head(other, &scratch);
    bool is_same = left && right && ptx_have_same_parameters(left, right);
    arena_free(&scratch);
    return is_same;
}

static ptx_error add_alias(ptx_module *self, const ptx_statement *directive)
{
    const ptx_operand *names = directive->operands.items;
    ptx_function *meant = directive->operands.count == 2
                              ? g_hash_table_lookup(self->functions_by_name, names[1].name)
                              : NULL;
    const ptx_function *alias = g_hash_table_lookup(self->functions_by_name, names[0].name);
    if (!meant || !alias)
        return error_at(directive, ".alias takes two functions that are declared above");
    if (alias->has_body || meant->is_kernel || !have_same_head(alias, meant))
        return error_at(directive,
                        "an alias has no body, and stands for a .func with the same parameters");
    return error_at(directive, ptx_shortfall(self, ptx_requirement_of(".alias", NULL), ".alias",
                                             &self->memory));
}

static ptx_error add_directive(ptx_module *self, const ptx_statement *directive)
{
    const ptx_operand *operands = directive->operands.items;
    if (ptx_is_directive(directive, "alias"))
        return add_alias(self, directive);
    if (ptx_is_directive(directive, "file"))
        return g_hash_table_insert(self->files, GSIZE_TO_POINTER(operands->value),
                                   (void *)operands[1].name)
                   ? (ptx_error){0}
                   : error_at(directive, "an earlier .file has the same number");
    if (directive->is_unknown)
        self->unknown_directive = directive;
    if (directive->is_unknown || ptx_is_directive(directive, "section") ||
        ptx_is_directive(directive, "pragma"))
        return (ptx_error){0};
    return error_at(directive,
                    arena_printf(&self->memory, ".%s cannot stand here", directive->name));
}

static ptx_error add_variables(ptx_module *self, const ptx_statement *declaration)
{
    ptx_error error = {0};
    for (size_t i = 0; i < declaration->variables.count && !error.message; i++) {
        ptx_variable *variable = &declaration->variables.items[i];
        error = ptx_check_module_variable(self, variable);
        /* A definition takes the place of an .extern declaration, whichever comes first. */
        const ptx_variable *known = g_hash_table_lookup(self->variables_by_name, variable->name);
        variable->declared_at = known ? known->declared_at : variable->span.start;
        if (!known || variable->linkage != PTX_EXTERN)
            g_hash_table_insert(self->variables_by_name, (void *)variable->name, variable);
    }
    return error;
}

/* An alias may come before the body of the function that it stands for. */
static void follow_aliases(ptx_module *self)
{
    for (size_t i = 0; i < self->outline_count; i++) {
        const ptx_operand *names = self->outline[i].operands.items;
        if (ptx_is_directive(&self->outline[i], "alias"))
            g_hash_table_insert(self->functions_by_name, (void *)names[0].name,
                                g_hash_table_lookup(self->functions_by_name, names[1].name));
    }
}

/*
 * The outline fails at or after the first fault. That may be in a function, whose braces the
 * outline then matches wrongly.
 */
static ptx_error find_first_error(ptx_module *self, ptx_error in_outline)
{
    if (!can_parse(self->text, (ptx_span){0, self->size}))
        return in_outline;
    arena scratch = {0};
    ptx_text all = ptx_parse_module(self->text, &scratch);
    ptx_error error = {.message = arena_string(&self->memory, all.error),
                       .offset = all.error_offset};
    arena_free(&scratch);
    error = error.message ? error : ptx_module_parse_all(self, NULL);
    return error.message ? error : in_outline;
}

ptx_error ptx_module_open(ptx_module *self, const char *text)
{
    *self = (ptx_module){.text = text,
                         .size = (uint32_t)strlen(text),
                         .functions_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .variables_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .files = g_hash_table_new(NULL, NULL)};
    ptx_text parsed = ptx_parse_outline(text, &self->memory);
    ptx_error error = {.message = parsed.error, .offset = parsed.error_offset};
    self->outline = parsed.statements.items;
    self->outline_count = parsed.statements.count;

    size_t header = 0;
    error = error.message ? error : ptx_read_header(self, &header);
    for (size_t i = header; i < self->outline_count && !error.message; i++) {
        const ptx_statement *at = &self->outline[i];
        if (at->kind == PTX_FUNCTION)
            error = add_function(self, &at);
        else if (at->kind == PTX_DIRECTIVE)
            error = add_directive(self, at);
        else if (at->kind == PTX_DECLARATION)
            error = add_variables(self, at);
        else
            error = error_at(at, "this stands outside any .entry or .func");
        i = (size_t)(at - self->outline);
    }
    if (error.message)
        return find_first_error(self, error);
    follow_aliases(self);
    return error;
}

void ptx_module_free(ptx_module *self)
{
    for (size_t i = 0; i < self->heads.count; i++)
        arena_free(&self->heads.items[i]->memory);
    g_hash_table_unref(self->functions_by_name);
    g_hash_table_unref(self->variables_by_name);
    g_hash_table_unref(self->files);
    g_clear_pointer(&self->local_names, g_hash_table_unref);
    arena_free(&self->memory);
}

/* The last function that starts at or before a byte, or NULL. */
static const ptx_function *function_before(const ptx_module *self, uint32_t offset)
{
    size_t low = 0, high = self->functions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->functions.items[middle]->span.start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? self->functions.items[low - 1] : NULL;
}

/* The function whose text has a byte, or NULL if there is none or it is malformed. */
static const ptx_function *function_at(const ptx_module *self, uint32_t offset)
{
    const ptx_function *function = function_before(self, offset);
    bool is_inside = function && offset < function->span.end;
    return is_inside && !ptx_function_parse(function).message ? function : NULL;
}

const ptx_statement *ptx_statement_at(const ptx_module *self, uint32_t address)
{
    uint32_t offset = address / 2 - 1;
    const ptx_function *function = function_at(self, offset);
    const ptx_statement *statements = function ? function->head : self->outline;
    size_t low = 0, high = function ? function->statement_count : self->outline_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(statements[middle].span.start <= offset ? &low : &high) = middle;
    }
    return &statements[low];
}

static ptx_source_line line_in(const ptx_module *self, const ptx_operand *numbers)
{
    const char *file = g_hash_table_lookup(self->files, GSIZE_TO_POINTER(numbers[0].value));
    return (ptx_source_line){.file = numbers[1].value ? file : NULL,
                             .line = (uint32_t)numbers[1].value,
                             .column = (uint32_t)numbers[2].value};
}

/* A .loc that is inlined names the place of its call, for which an earlier .loc says the same. */
ptx_provenance ptx_provenance_of(const ptx_module *self, const ptx_statement *statement)
{
    enum { NUMBERS = 3, WHEN_INLINED = 9 };
    ptx_provenance found = {0};
    bool is_first = true;
    if (!g_hash_table_size(self->files) || !function_at(self, statement->span.start))
        return found;
    for (; statement->kind != PTX_FUNCTION; statement--) {
        size_t count = statement->operands.count;
        if (!ptx_is_directive(statement, "loc") || count < NUMBERS)
            continue;
        ptx_source_line line = line_in(self, statement->operands.items);
        if (is_first)
            found.own = found.outermost = line;
        is_first = false;
        if (line.file != found.outermost.file || line.line != found.outermost.line ||
            line.column != found.outermost.column)
            continue;
        if (count < WHEN_INLINED)
            break;
        found.outermost = line_in(self, statement->operands.items + count - NUMBERS);
    }
    return found;
}

const ptx_function *ptx_function_around(const ptx_module *self, const ptx_statement *statement)
{
    return function_before(self, statement->span.start);
}

static uint32_t element_size(const ptx_variable *variable)
{
    return MAX(variable->type->bits / 8U, 1) * variable->vector;
}

uint32_t ptx_size_of(const ptx_variable *variable)
{
    uint64_t elements = variable->elements;
    /* The initial value gives a first dimension that is left open. */
    if (!elements && variable->initial) {
        elements = ptx_length_of(variable->initial);
        for (size_t i = 1; i < variable->dimensions.count; i++)
            elements = MIN(elements, UINT32_MAX) * MIN(variable->dimensions.items[i], UINT32_MAX);
    }
    return (uint32_t)MIN(MIN(elements, UINT32_MAX) * element_size(variable), UINT32_MAX);
}

uint32_t ptx_alignment_of(const ptx_variable *variable)
{
    enum { LARGEST = 1 << 16 };
    return CLAMP(variable->alignment, element_size(variable), LARGEST);
}
