#include "isa/nvidia/ptx/module.h"

#include "base/limits.h"
#include "isa/nvidia/ptx/declarations.h"

#include <string.h>

static ptx_error error_at(const ptx_statement *statement, const char *message)
{
    return (ptx_error){message, statement->span.start};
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

static ptx_error find_body(const ptx_module *self, ptx_function *function)
{
    const ptx_statement *end = self->statements + self->statement_count, *at = function->head + 1;
    for (; at < end && ptx_is_function_attribute(at); at++) {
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
    function->declared_at = known ? known->declared_at : (*at)->span.start;
    ptx_error error = find_body(self, function);
    error = error.message ? error : ptx_check_function(self, function);
    if (error.message)
        return error;
    function->unknown_directive = self->unknown_directive;
    for (const ptx_statement *own = *at; function->body && own < function->end; own++)
        function->unknown_directive = own->is_unknown ? own : function->unknown_directive;
    if (function->body || !known)
        g_hash_table_insert(self->functions_by_name, (void *)function->name, function);
    if (function->body) {
        *LIST_ADD(&self->memory, self->functions) = function;
        *at = function->end;
    }
    while (!function->body && *at + 1 < self->statements + self->statement_count &&
           ptx_is_function_attribute(*at + 1))
        ++*at;
    return error;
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
    if (alias->body || meant->head->is_kernel ||
        !ptx_have_same_parameters(alias->head, meant->head))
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
        if (!known || !variable->is_extern)
            g_hash_table_insert(self->variables_by_name, (void *)variable->name, variable);
    }
    return error;
}

/* An alias may come before the body of the function that it stands for. */
static void follow_aliases(ptx_module *self)
{
    for (size_t i = 0; i < self->statement_count; i++) {
        const ptx_operand *names = self->statements[i].operands.items;
        if (ptx_is_directive(&self->statements[i], "alias"))
            g_hash_table_insert(self->functions_by_name, (void *)names[0].name,
                                g_hash_table_lookup(self->functions_by_name, names[1].name));
    }
}

ptx_error ptx_module_read(ptx_module *self, const char *text)
{
    *self = (ptx_module){text, .functions_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .variables_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                         .files = g_hash_table_new(NULL, NULL)};
    ptx_text parsed = ptx_parse_module(text, &self->memory);
    ptx_error error = {parsed.error, parsed.error_offset};
    self->statements = parsed.statements.items;
    self->statement_count = parsed.statements.count;
    size_t header = 0;
    error = error.message ? error : ptx_read_header(self, &header);
    for (size_t i = header; i < self->statement_count && !error.message; i++) {
        const ptx_statement *at = &self->statements[i];
        if (at->kind == PTX_FUNCTION)
            error = add_function(self, &at);
        else if (at->kind == PTX_DIRECTIVE)
            error = add_directive(self, at);
        else if (at->kind == PTX_DECLARATION)
            error = add_variables(self, at);
        else
            error = error_at(at, "this stands outside any .entry or .func");
        i = (size_t)(at - self->statements);
    }
    if (!error.message)
        follow_aliases(self);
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
    for (size_t i = self->functions.count; i-- > 0;)
        if (self->functions.items[i]->head <= statement)
            return self->functions.items[i];
    return NULL;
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
        elements = variable->initial->count;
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
