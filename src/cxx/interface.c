/*
 * The text is cut into declarations at namespace scope, and all other braces are skipped. No types
 * are known, so a declared name is the last word that has a type's word before it.
 */
#include "cxx/interface.h"

#include "cxx/declaration.h"

#include <glib.h>

enum { LONGEST_DECLARATION = 1 << 14 }; /* in tokens */
enum { LONGEST_SCOPE = 1 << 10 };       /* in characters */

static const char attribute_words[] =
    " __attribute__ __attribute __declspec alignas __align__ __launch_bounds__ __location__ "
    "noexcept throw ";
static const char storage_words[] =
    " static extern inline constexpr register struct class enum union typename __grid_constant__ "
    "global constant local private __global __constant __local __private ";
static const char qualifier_words[] = " const volatile restrict __restrict __restrict__ ";
static const char builtin_words[] = " void bool char short int long float double signed unsigned ";

typedef struct {
    const char *at, *end;
    arena *memory, scratch;
    cxx_tokens tokens; /* of the declaration so far */
    GString *scope;    /* such as "a::b::" */
    LIST(size_t) outer_scope_lengths;
    cxx_interface found;
} reader;

static cxx_token next_token(reader *self)
{
    cxx_token token;
    self->at = cxx_lex(self->at, self->end, &token);
    while (cxx_is_mark(&token, '#')) {
        const char *line_end = self->at + strcspn(self->at, "\n");
        self->at = cxx_lex(line_end, self->end, &token);
    }
    return token;
}

static void skip_braces(reader *self)
{
    for (size_t depth = 1; depth;) {
        cxx_token token = next_token(self);
        depth += cxx_is_mark(&token, '{');
        depth -= token.kind ? cxx_is_mark(&token, '}') : depth;
    }
}

static const cxx_token *past_group(const cxx_token *open, const cxx_token *end)
{
    const cxx_token *closing = cxx_closing(open, end);
    return closing < end ? closing + 1 : end;
}

static bool starts_attribute(const cxx_token *at, const cxx_token *end)
{
    return at + 1 < end && cxx_is_mark(at + 1, '(') && cxx_is_among(at, attribute_words);
}

/* Returns the first of the marks that is outside brackets and template arguments, or the end. */
static const cxx_token *find_outside(cxx_range range, const char *marks)
{
    int angles = 0;
    for (const cxx_token *at = range.start; at < range.end;) {
        if (!angles && at->kind == CXX_MARK && strchr(marks, *at->text))
            return at;
        angles += cxx_is_mark(at, '<') - (angles && cxx_is_mark(at, '>'));
        at += starts_attribute(at, range.end);
        at = cxx_nesting(at) > 0 ? past_group(at, range.end) : at + 1;
    }
    return range.end;
}

static const cxx_token *find_name(cxx_range range, bool has_type)
{
    const cxx_token *name = NULL;
    for (const cxx_token *at = range.start; at < range.end;) {
        const cxx_token *next = at + 1;
        if (starts_attribute(at, range.end)) {
            next = past_group(at + 1, range.end);
        } else if (cxx_is_mark(at, '(') && next < range.end && cxx_is_among(next, " * & ")) {
            return find_name((cxx_range){next, cxx_closing(at, range.end)}, true);
        } else if (cxx_nesting(at) > 0) {
            next = past_group(at, range.end);
        } else if (cxx_is_mark(at, '<')) {
            next = find_outside((cxx_range){next, range.end}, ">");
            name = NULL;
        } else if (at->kind == CXX_WORD && !cxx_is_among(at, qualifier_words) &&
                   (has_type || !cxx_is_among(at, storage_words))) {
            bool is_nested = at > range.start && cxx_is_mark(at - 1, ':');
            name = has_type && !is_nested && !cxx_is_among(at, builtin_words) ? at : NULL;
            has_type = true;
        }
        at = next;
    }
    return name;
}

/* has_type tells that an earlier declarator has given the type, as for the b of "int a, b". */
static cxx_declarator read_declarator(reader *self, cxx_range range, bool has_type)
{
    range.end = find_outside(range, "=");
    const cxx_token *name = find_name(range, has_type);
    cxx_tokens type = {0};
    for (const cxx_token *at = range.start; at < range.end;) {
        if (starts_attribute(at, range.end) || cxx_is_mark(at, '[')) {
            at = past_group(at + !cxx_is_mark(at, '['), range.end);
            continue;
        }
        if (at != name && at->kind != CXX_STRING && !cxx_is_among(at, storage_words))
            *LIST_ADD(&self->scratch, type) = *at;
        at++;
    }
    return (cxx_declarator){.name = name ? cxx_spell(name, 1, self->memory) : NULL,
                            .type = cxx_spell(type.items, type.count, self->memory)};
}

/* Tells whether one of the words is an attribute, or one of the keywords stands before a word. */
static bool is_marked(cxx_range range, const char *attributes, const char *keywords)
{
    int depth = 0;
    for (const cxx_token *at = range.start; at + 1 < range.end; at++) {
        depth += cxx_nesting(at);
        if (at->kind != CXX_WORD)
            continue;
        if (depth ? cxx_is_mark(at - 1, '(') && cxx_is_mark(at + 1, ')') &&
                        cxx_is_among(at, attributes)
                  : at[1].kind == CXX_WORD && cxx_is_among(at, keywords))
            return true;
    }
    return false;
}

/* The word before the parameters, or before the template arguments of a specialization. */
static const cxx_token *function_name(const cxx_token *first, const cxx_token *open)
{
    const cxx_token *at = open;
    for (int angles = 0; at > first;) {
        at--;
        angles += cxx_is_mark(at, '>') - cxx_is_mark(at, '<');
        if (!angles && at->kind == CXX_WORD)
            return at;
    }
    return NULL;
}

static void read_kernel(reader *self, cxx_range head)
{
    const cxx_token *open = find_outside(head, "("), *name = function_name(head.start, open);
    if (open == head.end || !name)
        return;
    const cxx_token *qualified = name;
    while (qualified - head.start > 3 && cxx_is_mark(qualified - 1, ':'))
        qualified -= 3;
    const char *written = cxx_spell(qualified, (size_t)(name + 1 - qualified), &self->scratch);
    cxx_export kernel = {
        .declared = {.name = arena_printf(self->memory, "%s%s", self->scope->str, written)},
        .is_kernel = true};

    cxx_range rest = {open + 1, cxx_closing(open, head.end)};
    while (rest.start < rest.end && !kernel.has_pack) {
        cxx_range one = {rest.start, find_outside(rest, ",")};
        cxx_range declared = {one.start, find_outside(one, "=")};
        kernel.has_pack = find_outside(declared, ".") < declared.end;
        if (!kernel.has_pack && !(one.end == one.start + 1 && cxx_is(one.start, "void")))
            *LIST_ADD(self->memory, kernel.parameters) = read_declarator(self, one, false);
        rest.start = one.end + (one.end < rest.end);
    }
    *LIST_ADD(self->memory, self->found) = kernel;
}

static void read_variables(reader *self, cxx_range rest)
{
    const cxx_token *first_mark = find_outside(rest, "(=");
    if (first_mark < rest.end && cxx_is_mark(first_mark, '('))
        return;

    const char *first_type = NULL;
    while (rest.start < rest.end) {
        cxx_range one = {rest.start, find_outside(rest, ",")};
        cxx_declarator next = read_declarator(self, one, first_type);
        if (first_type)
            next.type = arena_printf(self->memory, "%.*s%s", (int)strcspn(first_type, "*"),
                                     first_type, next.type);
        else
            first_type = next.type;
        if (next.name) {
            next.name = arena_printf(self->memory, "%s%s", self->scope->str, next.name);
            *LIST_ADD(self->memory, self->found) = (cxx_export){.declared = next};
        }
        rest.start = one.end + (one.end < rest.end);
    }
}

/* Enters the braces that follow, if they are those of a namespace or of extern "C". */
static bool enter_scope(reader *self, cxx_range head)
{
    const cxx_token *at = head.start + cxx_is(head.start, "inline");
    bool is_linkage = head.end == head.start + 2 && head.start[1].kind == CXX_STRING;
    if (!is_linkage && (at == head.end || !cxx_is(at, "namespace")))
        return false;
    *LIST_ADD(&self->scratch, self->outer_scope_lengths) = self->scope->len;
    for (at++; at < head.end && !starts_attribute(at, head.end); at++)
        if (at->kind == CXX_WORD && self->scope->len < LONGEST_SCOPE)
            g_string_append_printf(self->scope, "%.*s::", (int)at->length, at->text);
    return true;
}

static void end_declaration(reader *self, char mark)
{
    cxx_range head = {self->tokens.items, self->tokens.items};
    if (self->tokens.count)
        head.end += self->tokens.count;
    self->tokens.count = 0;
    if (mark == '}') {
        if (self->outer_scope_lengths.count)
            g_string_truncate(self->scope,
                              self->outer_scope_lengths.items[--self->outer_scope_lengths.count]);
        return;
    }

    if (head.start != head.end) {
        if (mark == '{' && enter_scope(self, head))
            return;
        if (mark == '{' && is_marked(head, " global ", " kernel __kernel "))
            read_kernel(self, head);
        else if (is_marked(head, " device constant managed ",
                           " global constant __global __constant "))
            read_variables(self, head);
    }
    if (mark == '{')
        skip_braces(self);
}

cxx_interface cxx_read_interface(const char *text, arena *memory)
{
    g_autoptr(GString) scope = g_string_new(NULL);
    reader self = {.at = text, .end = text + strlen(text), .memory = memory, .scope = scope};
    int depth = 0;
    for (cxx_token token; (token = next_token(&self)).kind;) {
        if (!depth && token.kind == CXX_MARK && strchr(";{}", *token.text)) {
            end_declaration(&self, *token.text);
        } else {
            depth = MAX(depth + cxx_nesting(&token), 0);
            if (self.tokens.count < LONGEST_DECLARATION)
                *LIST_ADD(&self.scratch, self.tokens) = token;
        }
    }
    arena_free(&self.scratch);
    return self.found;
}
