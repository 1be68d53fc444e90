#include "ptx/reader.h"

#include "base/limits.h"

#include <glib.h>
#include <string.h>

/* The word after a dot, which may be joined to the next, as in .reg.b32. */
static const char *peek_directive(const ptx_reader *self)
{
    const char *at = self->at + 1;
    if (*self->at != '.')
        return NULL;
    while (g_ascii_isalnum(*at) || *at == '_' || (*at == ':' && (at[1] == ':' || at[-1] == ':')))
        at++;
    return arena_slice(self->memory, self->at + 1, (size_t)(at - self->at - 1));
}

static const char *read_directive(ptx_reader *self)
{
    const char *word = peek_directive(self);
    if (word)
        ptx_advance(self, 1 + strlen(word));
    return word;
}

static bool is_one_of(const char *word, const char *const *words)
{
    return word && g_strv_contains(words, word);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static uint64_t read_count(ptx_reader *self, bool whole_formula)
{
    ptx_operand count = whole_formula ? ptx_read_operand(self) : ptx_read_term(self);
    return count.kind == PTX_INTEGER ? count.value : 0;
}

static void skip_past(ptx_reader *self, char mark)
{
    while (*self->at && *self->at != mark)
        ptx_advance(self, 1);
    ptx_expect(self, mark);
}

static void skip_attribute(ptx_reader *self)
{
    int depth = 0;
    do {
        depth += (*self->at == '(') - (*self->at == ')');
        ptx_advance(self, *self->at != '\0');
    } while (depth > 0 && *self->at);
}

static void read_attributes(ptx_reader *self, ptx_variable *variable)
{
    bool is_pointer = false; /* what follows .ptr describes the memory that is pointed to */
    for (const char *word; (word = read_directive(self));) {
        if (ptx_type_named(word)) {
            variable->type = ptx_type_named(word);
        } else if (ptx_space_named(word)) {
            variable->space = is_pointer ? variable->space : ptx_space_named(word);
        } else if (strcmp(word, "align") == 0) {
            uint32_t alignment = (uint32_t)read_count(self, false);
            variable->alignment = is_pointer ? variable->alignment : alignment;
        } else if (is_one_of(word, WORDS("v2", "v4", "v8"))) {
            variable->vector = (uint8_t)(word[1] - '0');
        } else if (strcmp(word, "attribute") == 0) {
            skip_attribute(self);
        } else if (strcmp(word, "ptr") == 0) {
            variable->is_pointer = is_pointer = true;
        } else {
            ptx_fail(self, arena_printf(self->memory, "unknown word .%s in a declaration", word));
        }
    }
    if (!variable->type)
        ptx_fail(self, "a declaration needs a type");
}

static void read_declarator(ptx_reader *self, ptx_statement *statement, ptx_variable variable)
{
    variable.span.start = ptx_offset(self);
    variable.name = ptx_read_name(self);
    variable.span.end = self->passed;
    if (ptx_accept(self, '<')) {
        uint64_t count = read_count(self, false);
        if (count > LIMIT_REGISTER_RANGE)
            ptx_fail(self, "a range is limited to a billion registers");
        variable.range = (uint32_t)count;
        ptx_expect(self, '>');
    }
    for (variable.elements = 1; ptx_accept(self, '['); ptx_expect(self, ']')) {
        variable.is_array = true;
        if (__builtin_mul_overflow(variable.elements, *self->at == ']' ? 0 : read_count(self, true),
                                   &variable.elements))
            ptx_fail(self, "the array is too large");
    }
    if (ptx_accept(self, '=')) {
        if (variable.type && variable.type->class == PTX_OPAQUE) {
            skip_past(self, '}');
        } else {
            ptx_operand initial = ptx_read_operand(self);
            variable.initial = arena_copy(self->memory, &initial, sizeof initial);
        }
    }
    *LIST_ADD(self->memory, statement->variables) = variable;
}

static void read_declaration(ptx_reader *self, ptx_statement *statement, bool is_extern)
{
    ptx_variable common = {.vector = 1, .is_extern = is_extern};
    statement->kind = PTX_DECLARATION;
    read_attributes(self, &common);
    do
        read_declarator(self, statement, common);
    while (ptx_accept(self, ','));
    ptx_expect(self, ';');
}

static void read_parameters(ptx_reader *self, ptx_statement *function)
{
    if (!ptx_accept(self, '(') || ptx_accept(self, ')'))
        return;
    do {
        ptx_variable parameter = {.vector = 1};
        read_attributes(self, &parameter);
        read_declarator(self, function, parameter);
    } while (ptx_accept(self, ','));
    ptx_expect(self, ')');
}

static void read_function(ptx_reader *self, ptx_statement *function)
{
    function->kind = PTX_FUNCTION;
    function->is_kernel = strcmp(read_directive(self), "entry") == 0;
    if (is_one_of(read_directive(self), WORDS("attribute")))
        skip_attribute(self);
    read_parameters(self, function);
    function->result_count = function->variables.count;
    function->name = ptx_read_name(self);
    read_parameters(self, function);
}

static void read_string(ptx_reader *self, ptx_statement *statement)
{
    const char *end = strpbrk(self->at + 1, "\"\n");
    if (!end || *end != '"') {
        ptx_fail(self, "a string does not end");
        return;
    }
    *LIST_ADD(self->memory, statement->operands) = (ptx_operand){
        .kind = PTX_NAME,
        .name = arena_slice(self->memory, self->at + 1, (size_t)(end - self->at - 1))};
    ptx_advance(self, (size_t)(end + 1 - self->at));
}

/* Most of these end with their line, and have no semicolon. */
static void read_other_directive(ptx_reader *self, ptx_statement *statement)
{
    statement->kind = PTX_DIRECTIVE;
    statement->name = read_directive(self);
    if (is_one_of(statement->name, WORDS("section", "callprototype"))) {
        skip_past(self, *statement->name == 's' ? '}' : ';');
        return;
    }
    if (!is_one_of(statement->name,
                   WORDS("version", "target", "address_size", "file", "loc", "pragma", "alias",
                         "branchtargets", "calltargets", "maxnreg", "maxntid", "reqntid",
                         "minnctapersm", "maxnctapersm", "noreturn", "explicitcluster",
                         "reqnctapercluster", "maxclusterrank", "blocksareclusters", "abi_preserve",
                         "abi_preserve_control")))
        ptx_fail(self, arena_printf(self->memory, "unknown directive .%s", statement->name));
    for (bool continued = false; *self->at && !strchr(";{}.@", *self->at);) {
        if (!continued && memchr(self->text + self->passed, '\n', ptx_offset(self) - self->passed))
            break;
        if (*self->at == '"') {
            read_string(self, statement);
        } else {
            ptx_operand operand = ptx_read_operand(self);
            *LIST_ADD(self->memory, statement->operands) = operand;
        }
        continued = ptx_accept(self, ',');
    }
}

static void read_dotted(ptx_reader *self, ptx_statement *statement)
{
    const char *word = peek_directive(self);
    bool is_extern = strcmp(word, "extern") == 0;
    if (is_extern || is_one_of(word, WORDS("visible", "weak", "common"))) {
        read_directive(self);
        word = peek_directive(self);
    }
    if (!word)
        ptx_fail(self, "expected a declaration");
    else if (is_one_of(word, WORDS("entry", "func")))
        read_function(self, statement);
    else if (ptx_space_named(word))
        read_declaration(self, statement, is_extern);
    else
        read_other_directive(self, statement);
}

/* ptxas lets space stand between an opcode's words. */
static const char *read_opcode(ptx_reader *self)
{
    const char *opcode = NULL;
    do {
        const char *at = self->at;
        while (g_ascii_isalnum(*at) || *at == '_' || *at == '.' ||
               (*at == '%' && g_ascii_isdigit(at[1])) ||
               (*at == ':' && (at[1] == ':' || at[-1] == ':')))
            at++;
        int length = (int)(at - self->at);
        opcode = opcode ? arena_printf(self->memory, "%s%.*s", opcode, length, self->at)
                        : arena_slice(self->memory, self->at, (size_t)length);
        ptx_advance(self, (size_t)length);
    } while (*self->at == '.' && g_ascii_isalpha(self->at[1]) && strlen(opcode) < 256);
    return opcode;
}

static void read_instruction(ptx_reader *self, ptx_statement *statement)
{
    if (ptx_accept(self, '@')) {
        ptx_operand guard = {.kind = PTX_NAME, .inverted = ptx_accept(self, '!')};
        guard.span.start = ptx_offset(self);
        guard.name = ptx_read_name(self);
        guard.span.end = self->passed;
        statement->guard = arena_copy(self->memory, &guard, sizeof guard);
    }
    if (!g_ascii_isalpha(*self->at)) {
        ptx_fail(self, "expected an instruction");
        return;
    }
    statement->opcode = ptx_opcode_read(read_opcode(self), self->memory);
    if (*self->at != ';') {
        do {
            ptx_operand operand = ptx_read_operand(self);
            *LIST_ADD(self->memory, statement->operands) = operand;
        } while (ptx_accept(self, ','));
    }
    ptx_expect(self, ';');
}

static bool is_at_label(const ptx_reader *self)
{
    const char *end = self->at + ptx_name_length(self->at);
    return end > self->at && *(end += strspn(end, " \t")) == ':' && end[1] != ':';
}

ptx_text ptx_parse(const char *text, arena *memory)
{
    ptx_text result = {0};
    ptx_reader self = {.text = text, .at = text, .memory = memory, .result = &result};
    for (ptx_advance(&self, 0); *self.at;) {
        ptx_statement statement = {.span.start = ptx_offset(&self)};
        if (ptx_accept(&self, ';'))
            continue;
        if (ptx_accept(&self, '{')) {
            statement.kind = PTX_OPEN;
        } else if (ptx_accept(&self, '}')) {
            statement.kind = PTX_CLOSE;
        } else if (*self.at == '.') {
            read_dotted(&self, &statement);
        } else if (is_at_label(&self)) {
            statement.kind = PTX_LABEL;
            statement.name = ptx_read_name(&self);
            ptx_expect(&self, ':');
        } else {
            read_instruction(&self, &statement);
        }
        statement.span.end = self.passed;
        if (!result.error)
            *LIST_ADD(memory, result.statements) = statement;
    }
    return result;
}
