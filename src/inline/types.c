#include "inline/types.h"

#include "inline/origin.h"

static const asm_type pointer = {.class = ASM_POINTER, .bits = 64};

/* The last word of a type that is no qualifier, or NULL. */
static const cxx_token *last_word(cxx_range type)
{
    for (const cxx_token *at = type.end; at > type.start; at--)
        if (!cxx_is_among(at - 1, " const volatile * & __restrict__ __restrict "))
            return at - 1;
    return NULL;
}

/* Leaves out any stars. */
static asm_type type_named(cxx_range type)
{
    const cxx_token *word = last_word(type);
    if (!word)
        return (asm_type){0};
    if (cxx_is_among(word, " bool char int8_t uint8_t "))
        return (asm_type){.class = ASM_INTEGER, .bits = 8};
    if (cxx_is_among(word, " size_t uintptr_t intptr_t ptrdiff_t "))
        return (asm_type){.class = ASM_INTEGER, .bits = 64};
    if (cxx_is_among(word, " __half __half2 half half2 __nv_bfloat16 __nv_bfloat162 float2 float4 "
                           "double2 int2 int4 uint2 uint4 "))
        return (asm_type){.class = ASM_STRUCT};
    unsigned bits = cxx_type_bits(type);
    if (!bits)
        return (asm_type){0};
    return (asm_type){.class = cxx_is_among(word, " float double ") ? ASM_FLOAT : ASM_INTEGER,
                      .bits = bits};
}

static asm_type type_of_member(cxx_range type)
{
    const cxx_token *word = last_word(type);
    if (word && cxx_is_among(word, " float2 float4 "))
        return (asm_type){.class = ASM_FLOAT, .bits = 32};
    if (word && cxx_is_among(word, " int2 int4 uint2 uint4 "))
        return (asm_type){.class = ASM_INTEGER, .bits = 32};
    return (asm_type){0};
}

/* The size of long depends on the host, so a number that may be one has no known type. */
static asm_type type_of_number(const cxx_token *number)
{
    g_autofree char *text = g_ascii_strdown(number->text, number->length);
    bool is_hexadecimal = g_str_has_prefix(text, "0x");
    bool is_float = strpbrk(text, is_hexadecimal ? ".p" : ".e") != NULL;
    if (is_float)
        return (asm_type){.class = ASM_FLOAT, .bits = g_str_has_suffix(text, "f") ? 32 : 64};
    if (strstr(text, "ll"))
        return (asm_type){.class = ASM_INTEGER, .bits = 64};
    char *suffix;
    uint64_t value = g_ascii_strtoull(text, &suffix, 0);
    bool may_be_unsigned = is_hexadecimal || *suffix;
    if (suffix[*suffix == 'u'] || value > (may_be_unsigned ? UINT32_MAX : INT32_MAX))
        return (asm_type){0};
    return (asm_type){.class = ASM_INTEGER, .bits = 32};
}

static asm_type type_of_cast(cxx_range type)
{
    if (type.end > type.start && cxx_is_mark(type.end - 1, '*'))
        return pointer;
    for (const cxx_token *at = type.start; at < type.end; at++)
        if (cxx_is_among(at, " * < ( "))
            return (asm_type){0};
    return type_named(type);
}

static bool has_operator(cxx_range value, const char *marks)
{
    return cxx_find_mark(value, marks) < value.end;
}

/* For a variable, its elements, its address, and a pointer plus something. */
static asm_type type_of_variable(cxx_place place, cxx_range value)
{
    const cxx_token *name = value.start;
    int levels = cxx_is_mark(name, '&') - cxx_is_mark(name, '*'); /* of pointers */
    name += levels != 0;
    if (name >= value.end || name->kind != CXX_WORD)
        return (asm_type){0};
    cxx_declaration declared = cxx_find_declaration(place, name, false);
    if (!declared.name)
        return (asm_type){0};
    levels += (int)declared.stars;
    for (const cxx_token *at = declared.name + 1; at < place.at && cxx_is_mark(at, '['); levels++)
        at = cxx_closing(at, place.at) + 1;
    const cxx_token *rest = name + 1;
    for (; rest < value.end && cxx_is_mark(rest, '['); levels--)
        rest = cxx_closing(rest, value.end) + 1;

    bool is_sum = rest < value.end && cxx_is_mark(rest, '+') &&
                  !has_operator((cxx_range){rest, value.end}, "-<>=?&|");
    if (levels > 0 && (rest >= value.end || is_sum))
        return pointer;
    if (levels == 0 && rest + 2 == value.end && cxx_is_mark(rest, '.'))
        return type_of_member(declared.type);
    return levels == 0 && rest == value.end ? type_named(declared.type) : (asm_type){0};
}

asm_type asm_type_of(asm_file *file, const asm_statement *statement, const asm_operand *operand)
{
    static const char binary[] = "+-*/%<>=?&|^";
    if (!statement->function || !operand->expression_length || !file->tokens.count)
        return (asm_type){0};

    const cxx_token *at = operand->expression, *end = at + operand->expression_length;
    while (end - at > 2 && cxx_is_mark(at, '(') && cxx_closing(at, end) + 1 == end) {
        at++;
        end--;
    }

    if (at + 1 == end && at->kind == CXX_NUMBER)
        return type_of_number(at);
    if (cxx_is_mark(at, '(')) {
        const cxx_token *close = cxx_closing(at, end);
        if (close + 1 >= end)
            return (asm_type){0};
        cxx_range value = {close + 1 + cxx_is_mark(close + 1, '&'), end};
        return has_operator(value, binary) ? (asm_type){0}
                                           : type_of_cast((cxx_range){at + 1, close});
    }

    const cxx_token *open = cxx_find_mark((cxx_range){at, end}, "(");
    bool is_call = open < end && cxx_closing(open, end) + 1 == end;
    if (is_call && open - at > 3 && cxx_is_among(at, " reinterpret_cast static_cast "))
        return type_of_cast((cxx_range){at + 2, open - 1});
    if (is_call && open == at + 1 && cxx_is(at, "__cvta_generic_to_shared"))
        return (asm_type){.class = ASM_INTEGER, .bits = 64};
    return type_of_variable(asm_place_in(file, statement->function, statement->position),
                            (cxx_range){at, end});
}

static bool is_under(const cxx_branch *branch, uint64_t condition)
{
    while (branch && branch->condition != condition)
        branch = branch->outer;
    return branch != NULL;
}

static bool depends_on(asm_file *file, const cxx_source *source, const cxx_branch *branch,
                       const char *const *words)
{
    for (size_t i = 0; branch && i < source->directives.count && --file->effort > 0; i++) {
        const cxx_directive *test = &source->directives.items[i];
        if ((test->kind != CXX_IF && test->kind != CXX_ELSE) || !test->branch ||
            !is_under(branch, test->branch->condition))
            continue;
        for (const char *const *word = words; *word; word++)
            if (memmem(source->text + test->start, test->end - test->start, *word, strlen(*word)))
                return true;
    }
    return false;
}

bool asm_is_conditional_on(asm_file *file, const asm_statement *statement, const char *const *words)
{
    if (depends_on(file, statement->file, statement->branch, words))
        return true;
    /* A macro may be defined under a condition, and called outside it. */
    cxx_source_range written = cxx_source_range_of(&statement->anchor, statement->file);
    const cxx_branch *branch = NULL;
    for (size_t i = 0; i < written.source->directives.count && --file->effort > 0; i++) {
        const cxx_directive *before = &written.source->directives.items[i];
        if (before->start > written.offset)
            break;
        branch = before->branch;
    }
    return depends_on(file, written.source, branch, words);
}
