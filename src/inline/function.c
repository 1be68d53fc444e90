#include "inline/function.h"

#include "inline/origin.h"

asm_codes asm_codes_of(const asm_checker *checker, const asm_function *function)
{
    const asm_code *low = checker->codes, *end = low + checker->code_count;
    for (const asm_code *high = end; low < high;) {
        const asm_code *middle = low + (high - low) / 2;
        if (middle->statement->position <= function->body)
            low = middle + 1;
        else
            high = middle;
    }
    asm_codes found = {.first = low, .end = low};
    while (found.end < end && found.end->statement->function == function)
        found.end++;
    return found;
}

/* The last token of a block, or of a statement that ends in a semicolon or a block. */
static const cxx_token *end_of_body(const cxx_token *body, const cxx_token *limit)
{
    const cxx_token *end = cxx_find_mark((cxx_range){body, limit}, ";{");
    return end < limit && cxx_is_mark(end, '{') ? cxx_closing(end, limit) : end;
}

bool asm_loop_at(asm_file *file, const asm_function *function, uint32_t index, asm_loop *loop)
{
    const cxx_token *tokens = file->tokens.items, *limit = tokens + function->end;
    const cxx_token *start = tokens + index, *body = start + 1, *end;
    if (start->kind != CXX_WORD || body >= limit || file->effort < 0)
        return false;
    if (cxx_is(start, "do")) {
        end = end_of_body(body, limit);
        end = end + 2 < limit ? cxx_closing(end + 2, limit) : limit;
    } else if (cxx_is(start, "for") || cxx_is(start, "while")) {
        body = cxx_closing(start + 1, limit) + 1;
        end = body < limit ? end_of_body(body, limit) : limit;
    } else {
        return false;
    }
    file->effort -= end - start;
    *loop = (asm_loop){
        .start = index, .body = (uint32_t)(body - tokens), .end = (uint32_t)(end - tokens)};
    return end < limit;
}

bool asm_is_call(const cxx_token *token)
{
    if (!cxx_is_mark(token + 1, '('))
        return false;
    /* A > ends the arguments of a template, and a ] ends the captures of a lambda. */
    if (cxx_is_mark(token, '>') || cxx_is_mark(token, ']'))
        return true;
    return token->kind == CXX_WORD && !cxx_type_bits((cxx_range){token, token + 1}) &&
           !cxx_is_among(token, " if for while switch return sizeof constexpr _Pragma ");
}

const asm_code *asm_helper_in(const asm_checker *checker, const asm_function *function,
                              const asm_dialect *dialect)
{
    asm_codes codes = asm_codes_of(checker, function);
    if (codes.end != codes.first + 1 || codes.first->trouble || codes.first->dialect != dialect)
        return NULL;
    /* A helper must run its statement once, and do nothing else that matters. */
    const cxx_token *tokens = checker->file->tokens.items;
    for (uint32_t i = function->body; i < function->end; i++)
        if (--checker->file->effort < 0 || asm_is_call(&tokens[i]) ||
            cxx_is_among(&tokens[i], " if for while switch "))
            return NULL;
    return codes.first;
}

const cxx_token *asm_start_of_statement(const asm_file *file, const asm_function *function,
                                        const cxx_token *token)
{
    enum { FARTHEST = 200 };
    const cxx_token *first = file->tokens.items + function->body, *at = token;
    while (at > first && token - at < FARTHEST && !cxx_is_among(at - 1, " ; { } "))
        at--;
    /* The head of a loop or an if may stand before it. */
    while (at < token && cxx_is_among(at, " if for while ") && cxx_closing(at + 1, token) < token)
        at = cxx_closing(at + 1, token) + 1;
    for (const cxx_token *stray; (stray = cxx_find_mark((cxx_range){at, token}, ")")) < token;)
        at = stray + 1;
    return at;
}

bool asm_operand_names(const asm_operand *operand, const cxx_token *name)
{
    for (uint32_t i = 0; i < operand->expression_length; i++)
        if (cxx_same(&operand->expression[i], name) &&
            !(i && cxx_is_among(&operand->expression[i - 1], " . -> ")))
            return true;
    return false;
}
