#include "isa/amdgpu/inline/paths.h"

cxx_declaration asm_declaration_at(asm_file *file, const asm_function *function,
                                   const cxx_token *at, const cxx_token *name)
{
    const cxx_token *first = file->tokens.items;
    cxx_place place = {.first = first,
                       .parameters = function->parameters ? first + function->parameters : NULL,
                       .body = first + function->body,
                       .at = at,
                       .effort = &file->effort};
    return cxx_find_declaration(place, name, false);
}

cxx_range asm_expression_of(const asm_operand *operand)
{
    return (cxx_range){operand->expression, operand->expression + operand->expression_length};
}

bool asm_word_has(const cxx_token *word, const char *part)
{
    enum { CASE_BIT = 'a' ^ 'A' };
    size_t length = strlen(part);
    for (size_t i = 0; word->kind == CXX_WORD && i + length <= word->length; i++)
        if ((word->text[i] | CASE_BIT) == (*part | CASE_BIT) &&
            g_ascii_strncasecmp(word->text + i, part, length) == 0)
            return true;
    return false;
}

cxx_range asm_path_in(cxx_range expression)
{
    const cxx_token *at = expression.start, *end = expression.end;
    while (at < end) {
        const cxx_token *close = cxx_is_mark(at, '(') ? cxx_closing(at, end) : NULL;
        bool is_cast = close && close + 1 < end &&
                       (close[1].kind == CXX_WORD || cxx_is_among(close + 1, " ( & * "));
        if (is_cast)
            at = close + 1;
        else if (asm_word_has(at, "_cast"))
            at = cxx_find_mark((cxx_range){at, end}, "(");
        else if (at->kind != CXX_WORD)
            at++;
        else
            break;
    }
    return (cxx_range){at, end};
}

/* Gives the next member's name, and NULL at the end of a path. Subscripts are passed over. */
static const cxx_token *next_member(const cxx_token *name, const cxx_token *end)
{
    const cxx_token *at = name + 1;
    while (at < end && cxx_is_mark(at, '['))
        at = cxx_closing(at, end) + 1;
    return at + 1 < end && cxx_is_mark(at, '.') ? at + 1 : NULL;
}

bool asm_paths_overlap(cxx_range left, cxx_range right)
{
    if (left.start >= left.end || right.start >= right.end)
        return false;
    for (const cxx_token *a = left.start, *b = right.start; a && b;
         a = next_member(a, left.end), b = next_member(b, right.end))
        if (!cxx_same(a, b))
            return false;
    return true;
}

/* How many tokens come before the first that differs within a subscript, or 0 if none does. */
static ptrdiff_t place_of_other_subscript(cxx_range left, cxx_range right)
{
    int depth = 0;
    for (const cxx_token *a = left.start, *b = right.start; a < left.end && b < right.end;
         a++, b++) {
        if (!cxx_same(a, b))
            return depth > 0 ? a - left.start : 0;
        depth += cxx_is_mark(a, '[') - cxx_is_mark(a, ']');
        if (!depth && a->kind != CXX_WORD && !cxx_is_among(a, " . ] "))
            break;
    }
    return 0;
}

bool asm_subscripts_differ(cxx_range left, cxx_range right)
{
    return place_of_other_subscript(left, right) != 0;
}

static bool is_constant_subscript(const cxx_token *token, const cxx_token *end)
{
    return token->kind == CXX_NUMBER && token + 1 < end && cxx_is_mark(token - 1, '[') &&
           cxx_is_mark(token + 1, ']');
}

bool asm_are_other_elements(cxx_range left, cxx_range right)
{
    ptrdiff_t place = place_of_other_subscript(left, right);
    return place && is_constant_subscript(left.start + place, left.end) &&
           is_constant_subscript(right.start + place, right.end);
}
