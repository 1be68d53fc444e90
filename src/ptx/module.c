#include "ptx/module.h"

#include "base/limits.h"

#include <string.h>

static ptx_error error_at(const ptx_statement *statement, const char *message)
{
    return (ptx_error){message, statement->span.start};
}

static bool is_directive(const ptx_statement *statement, const char *name)
{
    return statement->kind == PTX_DIRECTIVE && strcmp(statement->name, name) == 0;
}

static void read_sizes(const ptx_statement *directive, const char *name, uint32_t sizes[3])
{
    for (size_t axis = 0; is_directive(directive, name) && axis < 3; axis++)
        sizes[axis] = axis < directive->operands.count
                          ? (uint32_t)CLAMP(directive->operands.items[axis].value, 1, UINT16_MAX)
                          : 1;
}

static ptx_error find_body(const ptx_module *self, ptx_function *function)
{
    const ptx_statement *end = self->statements + self->statement_count, *at = function->head + 1;
    for (; at < end && at->kind == PTX_DIRECTIVE; at++) {
        read_sizes(at, "reqntid", function->required_block);
        read_sizes(at, "maxntid", function->largest_block);
        read_sizes(at, "reqnctapercluster", function->cluster);
    }
    if (at == end || at->kind != PTX_OPEN)
        return (ptx_error){0};
    function->body = at;
    for (int depth = 0; at < end && at->kind != PTX_FUNCTION; at++) {
        depth += (at->kind == PTX_OPEN) - (at->kind == PTX_CLOSE);
        function->end = at;
        if (!depth)
            return (ptx_error){0};
        if (depth > LIMIT_NESTING)
            return error_at(at, "blocks are nested too deeply");
    }
    return error_at(function->body, "this brace is never closed");
}

static ptx_error add_function(ptx_module *self, const ptx_statement **at)
{
    ptx_function *function = ARENA_ZEROED(&self->memory, ptx_function, 1);
    const ptx_function *known = g_hash_table_lookup(self->functions_by_name, (*at)->name);
    function->name = (*at)->name;
    function->head = *at;
    ptx_error error = find_body(self, function);
    if (error.message)
        return error;
    if (function->body && known && known->body)
        return error_at(*at, arena_printf(&self->memory, "%s is defined twice", function->name));
    if (function->body || !known)
        g_hash_table_insert(self->functions_by_name, (void *)function->name, function);
    if (function->body) {
        *LIST_ADD(&self->memory, self->functions) = function;
        *at = function->end;
    }
    return error;
}

static ptx_error add_directive(ptx_module *self, const ptx_statement *directive)
{
    const ptx_operand *operands = directive->operands.items;
    size_t count = directive->operands.count;
    if (is_directive(directive, "target") && count)
        self->target = operands->name;
    if (is_directive(directive, "address_size") && (!count || operands->value != 64))
        return error_at(directive, "only 64-bit addresses are supported");
    if (is_directive(directive, "file") && count > 1 && operands[1].name)
        g_hash_table_insert(self->files, GSIZE_TO_POINTER(operands->value),
                            (void *)operands[1].name);
    if (is_directive(directive, "alias") && count == 2 && operands->name && operands[1].name)
        g_hash_table_insert(self->functions_by_name, (void *)operands->name,
                            g_hash_table_lookup(self->functions_by_name, operands[1].name));
    return (ptx_error){0};
}

ptx_error ptx_module_read(ptx_module *self, const char *text)
{
    *self = (ptx_module){text, .functions_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .variables_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .files = g_hash_table_new(NULL, NULL)};
    ptx_text parsed = ptx_parse(text, &self->memory);
    ptx_error error = {parsed.error, parsed.error_offset};
    self->statements = parsed.statements.items;
    self->statement_count = parsed.statements.count;
    for (size_t i = 0; i < self->statement_count && !error.message; i++) {
        const ptx_statement *at = &self->statements[i];
        if (at->kind == PTX_FUNCTION)
            error = add_function(self, &at);
        else if (at->kind == PTX_DIRECTIVE)
            error = add_directive(self, at);
        else if (at->kind != PTX_DECLARATION)
            error = error_at(at, "this stands outside any .entry or .func");
        for (size_t v = 0; at->kind == PTX_DECLARATION && v < at->variables.count; v++)
            g_hash_table_insert(self->variables_by_name, (void *)at->variables.items[v].name,
                                &at->variables.items[v]);
        i = (size_t)(at - self->statements);
    }
    if (!error.message && !self->target)
        error = (ptx_error){"PTX starts with .version and .target, and this has no .target", 0};
    return error;
}

void ptx_module_free(ptx_module *self)
{
    g_hash_table_unref(self->functions_by_name);
    g_hash_table_unref(self->variables_by_name);
    g_hash_table_unref(self->files);
    arena_free(&self->memory);
}

static ptx_source_line line_in(const ptx_module *self, const ptx_operand *numbers)
{
    const char *file = g_hash_table_lookup(self->files, GSIZE_TO_POINTER(numbers[0].value));
    return (ptx_source_line){numbers[1].value ? file : NULL, (uint32_t)numbers[1].value,
                             (uint32_t)numbers[2].value};
}

/* A .loc that is inlined names the place of its call, for which an earlier .loc says the same. */
ptx_provenance ptx_provenance_of(const ptx_module *self, const ptx_statement *statement)
{
    enum { NUMBERS = 3, WHEN_INLINED = 9 };
    ptx_provenance found = {0};
    bool is_first = true;
    if (!g_hash_table_size(self->files))
        return found;
    for (; statement > self->statements && statement->kind != PTX_FUNCTION; statement--) {
        size_t count = statement->operands.count;
        if (!is_directive(statement, "loc") || count < NUMBERS)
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
    for (size_t i = self->functions.count; i-- > 0;)
        if (self->functions.items[i]->head <= statement)
            return self->functions.items[i];
    return NULL;
}

static uint32_t element_size(const ptx_variable *variable)
{
    return MAX(variable->type->bits / 8U, 1) * variable->vector;
}

static uint64_t count_values(const ptx_operand *initial)
{
    uint64_t count = initial->kind != PTX_VECTOR;
    for (uint32_t i = 0; initial->kind == PTX_VECTOR && i < initial->count; i++)
        count += count_values(&initial->parts[i]);
    return count;
}

uint32_t ptx_size_of(const ptx_variable *variable)
{
    uint64_t elements =
        variable->elements || !variable->initial
            ? variable->elements
            : (count_values(variable->initial) + variable->vector - 1) / variable->vector;
    return (uint32_t)MIN(MIN(elements, UINT32_MAX) * element_size(variable), UINT32_MAX);
}

uint32_t ptx_alignment_of(const ptx_variable *variable)
{
    enum { LARGEST = 1 << 16 };
    return CLAMP(variable->alignment, element_size(variable), LARGEST);
}
