#include "isa/nvidia/ptx/reader.h"

#include "base/limits.h"
#include "isa/nvidia/ptx/skim.h"

#include <glib.h>
#include <string.h>

/* These limit how many names the ranges of variables in memory may stand for. */
enum { MOST_SPELT_OUT = 1 << 16, LEAST_SHARE_SPELT_OUT = 64 };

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

/* A size or a number in a directive is a literal, where a template may have an operand. */
static ptx_operand read_literal(ptx_reader *self)
{
    if (self->is_module && !g_ascii_isdigit(*self->at) && !g_str_has_prefix(self->at, "WARP_SZ"))
        ptx_fail(self, "expected an integer");
    ptx_operand literal = ptx_read_term(self);
    if (self->is_module && literal.kind != PTX_INTEGER)
        ptx_fail(self, "expected an integer");
    return literal;
}

static uint64_t read_count(ptx_reader *self, bool is_array_size)
{
    ptx_operand count =
        is_array_size && !self->is_module ? ptx_read_operand(self) : read_literal(self);
    return count.kind == PTX_INTEGER ? count.value : 0;
}

static void skip_past_brace(ptx_reader *self)
{
    const char *found = ptx_skim_to_brace(self->at);
    while (*found == '{')
        found = ptx_skim_to_brace(found + 1);
    ptx_advance(self, (size_t)(found - self->at));
    ptx_expect(self, '}');
}

static void skip_attribute(ptx_reader *self)
{
    int depth = 0;
    const char *word = self->at + strspn(self->at, "( \t");
    if (!g_str_has_prefix(word, ".managed") && !g_str_has_prefix(word, ".unified"))
        ptx_fail(self, "an attribute is .managed or .unified");
    do {
        depth += (*self->at == '(') - (*self->at == ')');
        ptx_advance(self, *self->at != '\0');
    } while (depth > 0 && *self->at && *self->at != '}');
}

static void read_attributes(ptx_reader *self, ptx_variable *variable)
{
    bool is_pointer = false; /* what follows .ptr describes the memory that is pointed to */
    for (const char *word; (word = read_directive(self));) {
        is_pointer |= strcmp(word, "ptr") == 0;
        if (self->is_module && variable->type && !is_pointer && variable->space != PTX_PARAM) {
            ptx_fail(self, "the type comes last in a declaration");
        } else if (ptx_type_named(word)) {
            variable->type = ptx_type_named(word);
        } else if (ptx_space_named(word)) {
            if (variable->space && !is_pointer)
                ptx_fail(self, "a variable has one state space");
            variable->space = is_pointer ? variable->space : ptx_space_named(word);
        } else if (strcmp(word, "align") == 0) {
            uint32_t alignment = (uint32_t)read_count(self, false);
            if (self->is_module && (!alignment || alignment & (alignment - 1)))
                ptx_fail(self, "an alignment is a power of two");
            variable->alignment =
                is_pointer ? variable->alignment : MAX(variable->alignment, alignment);
        } else if (is_one_of(word, WORDS("v2", "v4", "v8"))) {
            variable->vector = (uint8_t)(word[1] - '0');
        } else if (strcmp(word, "attribute") == 0) {
            skip_attribute(self);
        } else if (strcmp(word, "ptr") == 0) {
            variable->is_pointer = true;
        } else {
            ptx_fail(self, arena_printf(self->memory, "unknown word .%s in a declaration", word));
        }
    }

    if (!variable->type)
        ptx_fail(self, "a declaration needs a type");
}

/* Compilers write every table as a list of bytes. As operands, those would take far more memory. */
static ptx_operand read_initial_value(ptx_reader *self, const ptx_variable *variable)
{
    bool is_of_bytes = self->is_module && variable->type && variable->type->bits == 8 &&
                       variable->type->class != PTX_FLOAT && variable->vector == 1 &&
                       variable->dimensions.count == 1;
    ptx_byte_list list = is_of_bytes ? ptx_skim_bytes(self->at, self->memory) : (ptx_byte_list){0};
    if (!list.count)
        return ptx_read_operand(self);
    uint32_t start = ptx_offset(self);
    ptx_advance(self, list.length);
    return (ptx_operand){.kind = PTX_BYTES,
                         .name = (const char *)list.bytes,
                         .value = list.count,
                         .span = {start, self->passed}};
}

static void read_declarator(ptx_reader *self, ptx_statement *statement, ptx_variable variable)
{
    bool is_empty = false; /* as %r<0> is */
    variable.span.start = ptx_offset(self);
    variable.name = ptx_read_name(self);
    variable.span.end = self->passed;

    if (ptx_accept(self, '<')) {
        uint64_t count = read_count(self, false);
        if (count > LIMIT_REGISTER_RANGE)
            ptx_fail(self, "a range is limited to a billion registers");
        variable.range = (uint32_t)count;
        is_empty = self->is_module && !count;
        ptx_expect(self, '>');
        if (self->is_module && *self->at == '[')
            ptx_fail(self, "a range cannot be of arrays");
    }

    for (variable.elements = 1; ptx_accept(self, '['); ptx_expect(self, ']')) {
        variable.is_array = true;
        uint64_t size = *self->at == ']' && !variable.dimensions.count ? 0 : read_count(self, true);
        *LIST_ADD(self->memory, variable.dimensions) = size;
        if (variable.dimensions.count > LIMIT_NESTING ||
            __builtin_mul_overflow(variable.elements, size, &variable.elements))
            ptx_fail(self, "the array is too large");
    }

    if (!variable.range && ptx_accept(self, '=')) {
        if (variable.type && variable.type->class == PTX_OPAQUE) {
            skip_past_brace(self);
        } else {
            ptx_operand initial = read_initial_value(self, &variable);
            variable.initial = arena_copy(self->memory, &initial, sizeof initial);
        }
    }
    if (!is_empty)
        *LIST_ADD(self->memory, statement->variables) = variable;
}

/* Each variable in memory needs a place of its own, so x<2> becomes x0 and x1. */
static void spell_out_range(ptx_reader *self, ptx_statement *statement)
{
    ptx_variable each = statement->variables.items[--statement->variables.count];
    const char *stem = each.name;
    uint32_t count = each.range;
    each.range = 0;
    if (count > self->names_left)
        ptx_fail(self, "ranges of variables in memory are limited to 65,536 names in all, of which "
                       "each function has an equal share");
    self->names_left -= MIN(count, self->names_left);
    for (uint32_t i = 0; i < count && !self->result->error; i++) {
        each.name = arena_printf(self->memory, "%s%u", stem, i);
        *LIST_ADD(self->memory, statement->variables) = each;
    }
}

static void read_declaration(ptx_reader *self, ptx_statement *statement)
{
    ptx_variable common = {.vector = 1, .linkage = statement->linkage};
    statement->kind = PTX_DECLARATION;
    read_attributes(self, &common);
    if (!common.space)
        ptx_fail(self, "a declaration needs a state space");
    do {
        size_t at = statement->variables.count;
        read_declarator(self, statement, common);
        if (self->is_module && common.space != PTX_REG && at < statement->variables.count &&
            statement->variables.items[at].range)
            spell_out_range(self, statement);
    } while (ptx_accept(self, ','));
    ptx_expect(self, ';');
}

static void read_parameters(ptx_reader *self, ptx_statement *function)
{
    size_t skipped = self->is_outline ? ptx_skim_parameters(self->at) : 0;
    if (skipped) {
        ptx_advance(self, skipped);
        return;
    }
    if (!ptx_accept(self, '(') || ptx_accept(self, ')'))
        return;
    do {
        ptx_variable parameter = {.vector = 1};
        read_attributes(self, &parameter);
        read_declarator(self, function, parameter);
    } while (ptx_accept(self, ','));
    ptx_expect(self, ')');
}

static void read_signature(ptx_reader *self, ptx_statement *function)
{
    read_parameters(self, function);
    function->result_count = function->variables.count;
    function->name = ptx_read_name(self);
    read_parameters(self, function);
}

static void read_function(ptx_reader *self, ptx_statement *function)
{
    function->kind = PTX_FUNCTION;
    function->is_kernel = strcmp(read_directive(self), "entry") == 0;
    if (is_one_of(peek_directive(self), WORDS("attribute"))) {
        read_directive(self);
        skip_attribute(self);
    }
    read_signature(self, function);
}

static ptx_operand read_string(ptx_reader *self)
{
    const char *end = *self->at == '"' ? strpbrk(self->at + 1, "\"\n") : NULL;
    if (!end || *end != '"') {
        ptx_fail(self, *self->at == '"' ? "a string does not end" : "expected a string");
        return (ptx_operand){0};
    }
    ptx_operand string = {
        .kind = PTX_NAME,
        .name = arena_slice(self->memory, self->at + 1, (size_t)(end - self->at - 1))};
    ptx_advance(self, (size_t)(end + 1 - self->at));
    return string;
}

/* Of a range of labels, such as L<3>, value is the count. */
static ptx_operand read_word(ptx_reader *self)
{
    ptx_operand word = {.kind = PTX_NAME, .span.start = ptx_offset(self)};
    word.name = ptx_read_name(self);
    if (ptx_accept(self, '<')) {
        word.value = read_count(self, false);
        ptx_expect(self, '>');
    }
    word.span.end = self->passed;
    return word;
}

/* 8.7 gives 87. */
static ptx_operand read_version(ptx_reader *self)
{
    const char *dot = self->at + strspn(self->at, "0123456789");
    ptx_operand version = {.kind = PTX_INTEGER};
    if (dot == self->at || dot - self->at > 2 || *dot != '.' || !g_ascii_isdigit(dot[1])) {
        ptx_fail(self, "expected a version such as 8.7");
        return version;
    }
    version.value = 10 * g_ascii_strtoull(self->at, NULL, 10) + (uint64_t)(dot[1] - '0');
    ptx_advance(self, (size_t)(dot + 2 - self->at));
    return version;
}

typedef ptx_operand operand_reader(ptx_reader *self);

static void add_operand(ptx_reader *self, ptx_statement *statement, operand_reader *read)
{
    ptx_operand operand = read(self);
    *LIST_ADD(self->memory, statement->operands) = operand;
}

/* .file 1 "name", time, size */
static void read_file(ptx_reader *self, ptx_statement *statement)
{
    add_operand(self, statement, read_literal);
    add_operand(self, statement, read_string);
    for (int i = 0; i < 2 && ptx_accept(self, ','); i++)
        add_operand(self, statement, read_literal);
}

/* .loc 1 2 3, function_name label+4, inlined_at 1 5 6 */
static void read_location(ptx_reader *self, ptx_statement *statement)
{
    for (int i = 0; i < 3; i++)
        add_operand(self, statement, read_literal);
    if (!ptx_accept(self, ','))
        return;
    add_operand(self, statement, read_word);
    ptx_accept(self, '.'); /* the label may be a section's name */
    add_operand(self, statement, ptx_read_operand);
    ptx_expect(self, ',');
    add_operand(self, statement, read_word);
    for (int i = 0; i < 3; i++)
        add_operand(self, statement, read_literal);
}

/* Strings, numbers and names, with or without commas, to the end of the line. */
static void skip_settings(ptx_reader *self)
{
    while (*self->at && !strchr(".;{}", *self->at) &&
           !memchr(self->text + self->passed, '\n', ptx_offset(self) - self->passed)) {
        if (*self->at == '"')
            read_string(self);
        else
            ptx_read_term(self);
        ptx_accept(self, ',');
    }
}

static void read_prototype(ptx_reader *self, ptx_statement *statement)
{
    const char *name = statement->name;
    read_signature(self, statement);
    if (self->is_module && strcmp(statement->name, "_") != 0)
        ptx_fail(self, "a prototype has _ for its name");
    statement->name = name;
    while (read_directive(self))
        skip_settings(self);
    ptx_expect(self, ';');
}

static void read_other_directive(ptx_reader *self, ptx_statement *statement)
{
    static const struct {
        const char *name;
        operand_reader *read;
        uint32_t most; /* operands, with commas between them */
        bool has_semicolon;
    } lists[] = {
        {"version", read_version, 1},
        {"target", read_word, UINT32_MAX},
        {"address_size", read_literal, 1},
        {"pragma", read_string, UINT32_MAX, true},
        {"alias", read_word, 2, true},
        {"branchtargets", read_word, UINT32_MAX, true},
        {"calltargets", read_word, UINT32_MAX, true},
        {"maxntid", read_literal, 3},
        {"reqntid", read_literal, 3},
        {"reqnctapercluster", read_literal, 3},
        {"maxnreg", read_literal, 1},
        {"local_maxnreg", read_literal, 1},
        {"minnctapersm", read_literal, 1},
        {"maxnctapersm", read_literal, 1},
        {"maxclusterrank", read_literal, 1},
        {"abi_preserve", read_literal, 1},
        {"abi_preserve_control", read_literal, 1},
    };

    const char *name = statement->name = read_directive(self);
    size_t i = 0;
    statement->kind = PTX_DIRECTIVE;
    while (i < G_N_ELEMENTS(lists) && g_strcmp0(lists[i].name, name) != 0)
        i++;

    if (i < G_N_ELEMENTS(lists)) {
        do
            add_operand(self, statement, lists[i].read);
        while (statement->operands.count < lists[i].most && ptx_accept(self, ','));
        if (lists[i].has_semicolon)
            ptx_expect(self, ';');
        if (self->is_module && lists[i].read == read_version && !self->statements->len)
            self->version = (uint32_t)statement->operands.items->value;
    } else if (strcmp(name, "loc") == 0) {
        read_location(self, statement);
    } else if (strcmp(name, "file") == 0) {
        read_file(self, statement);
    } else if (strcmp(name, "section") == 0) {
        skip_past_brace(self);
    } else if (strcmp(name, "callprototype") == 0) {
        read_prototype(self, statement);
    } else if (!is_one_of(name, WORDS("noreturn", "explicitcluster", "blocksareclusters"))) {
        if (self->version <= PTX_NEWEST_VERSION)
            ptx_fail(self, arena_printf(self->memory, "unknown directive .%s", name));
        /* .language only names what a function was written in. */
        statement->is_unknown = strcmp(name, "language") != 0;
        skip_settings(self);
    }
}

static ptx_linkage linkage_named(const char *word)
{
    static const char *const words[] = {[PTX_EXTERN] = "extern",
                                        [PTX_VISIBLE] = "visible",
                                        [PTX_WEAK] = "weak",
                                        [PTX_COMMON] = "common"};
    for (ptx_linkage linkage = PTX_EXTERN; linkage < G_N_ELEMENTS(words); linkage++)
        if (strcmp(word, words[linkage]) == 0)
            return linkage;
    return PTX_INTERNAL;
}

static void read_dotted(ptx_reader *self, ptx_statement *statement)
{
    const char *word = peek_directive(self);
    statement->linkage = linkage_named(word);
    bool has_linkage = statement->linkage != PTX_INTERNAL;
    if (has_linkage) {
        read_directive(self);
        word = peek_directive(self);
    }
    if (is_one_of(word, WORDS("entry", "func")))
        read_function(self, statement);
    else if (word && (ptx_space_named(word) || strcmp(word, "align") == 0))
        read_declaration(self, statement);
    else if (!word || has_linkage)
        ptx_fail(self, "expected a declaration");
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
               (*at == '%' && g_ascii_isdigit(at[1]) && !self->is_module) ||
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
    return end > self->at && *(end += strspn(end, " \t\r\n")) == ':' && end[1] != ':';
}

/* A semicolon of its own ends the declaration of a function, and nothing else. */
static bool may_take_semicolon(const ptx_statement *last)
{
    return last && (last->kind == PTX_FUNCTION ||
                    (last->kind == PTX_DIRECTIVE && !is_one_of(last->name, WORDS("file", "loc"))));
}

static void read_semicolon(ptx_reader *self)
{
    guint count = self->statements->len;
    const ptx_statement *last =
        count ? &g_array_index(self->statements, ptx_statement, count - 1) : NULL;
    if (self->is_module && !may_take_semicolon(last))
        ptx_fail(self, "this semicolon ends no statement");
    ptx_advance(self, 1);
    if (self->is_module && *self->at == '{' && last && !last->is_unknown)
        ptx_fail(self, "a semicolon has ended the declaration before this body");
}

static void read_statement(ptx_reader *self)
{
    ptx_operand operands[PTX_USUAL_LIST];
    ptx_variable variables[PTX_USUAL_LIST];
    ptx_statement statement = {.span.start = ptx_offset(self),
                               .operands = LIST_IN(operands),
                               .variables = LIST_IN(variables)};
    if (ptx_accept(self, '{')) {
        statement.kind = PTX_OPEN;
    } else if (ptx_accept(self, '}')) {
        statement.kind = PTX_CLOSE;
    } else if (*self->at == '.') {
        read_dotted(self, &statement);
    } else if (is_at_label(self)) {
        statement.kind = PTX_LABEL;
        statement.name = ptx_read_name(self);
        ptx_expect(self, ':');
    } else {
        read_instruction(self, &statement);
    }
    statement.span.end = self->passed;

    LIST_KEEP(self->memory, statement.operands, operands);
    LIST_KEEP(self->memory, statement.variables, variables);
    if (!self->result->error)
        g_array_append_val(self->statements, statement);
    if (self->is_outline && statement.kind == PTX_OPEN)
        ptx_advance(self, (size_t)(ptx_skim_block(self->at) - self->at));
}

/* Reads the statements that start within the span. */
static ptx_text parse(ptx_reader self, ptx_span span)
{
    g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(ptx_statement));
    ptx_text result = {0};
    self.at = self.text + span.start;
    self.result = &result;
    self.statements = statements;
    for (ptx_advance(&self, 0); *self.at && ptx_offset(&self) < span.end;)
        (*self.at == ';' ? read_semicolon : read_statement)(&self);

    result.statements.count = result.statements.room = statements->len;
    if (statements->len)
        result.statements.items =
            arena_copy(self.memory, statements->data, statements->len * sizeof(ptx_statement));
    return result;
}

static const ptx_span whole_text = {0, UINT32_MAX};

static ptx_reader module_reader(const char *text, arena *memory)
{
    return (ptx_reader){
        .text = text, .names_left = MOST_SPELT_OUT, .memory = memory, .is_module = true};
}

ptx_text ptx_parse(const char *text, arena *memory)
{
    return parse((ptx_reader){.text = text, .memory = memory}, whole_text);
}

ptx_text ptx_parse_module(const char *text, arena *memory)
{
    return parse(module_reader(text, memory), whole_text);
}

ptx_text ptx_parse_outline(const char *text, arena *memory)
{
    ptx_reader reader = module_reader(text, memory);
    reader.is_outline = true;
    return parse(reader, whole_text);
}

ptx_text ptx_parse_function(const char *text, ptx_span span, uint32_t version,
                            size_t function_count, arena *memory)
{
    ptx_reader reader = module_reader(text, memory);
    reader.version = version;
    reader.names_left = MAX(MOST_SPELT_OUT / MAX(function_count, 1), LEAST_SHARE_SPELT_OUT);
    return parse(reader, span);
}
