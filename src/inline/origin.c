#include "inline/origin.h"

enum { DEEPEST = 12 }; /* casts, variables and calls to follow */

cxx_place asm_place_in(asm_file *file, const asm_function *function, size_t position)
{
    const cxx_token *first = file->tokens.items;
    return (cxx_place){first, function->parameters ? first + function->parameters : NULL,
                       first + function->body, first + position, &file->effort};
}

const asm_function *asm_function_named(asm_file *file, const cxx_token *name)
{
    const asm_function *found = NULL;
    if ((file->effort -= (int64_t)file->functions.count) < 0)
        return NULL;
    for (size_t i = 0; i < file->functions.count; i++) {
        const asm_function *function = file->functions.items[i];
        if (!function->name || !cxx_same(&file->tokens.items[function->name], name))
            continue;
        if (found)
            return NULL;
        found = function;
    }
    return found && found->end ? found : NULL;
}

typedef struct {
    asm_file *file;
    const asm_function *function;
    size_t position;
    unsigned depth;
} search;

static asm_origin trace(search from, cxx_range value);

/* Moves on to the next call of callee, from a search whose function is NULL at first. */
static bool next_call(search *call, size_t *caller, const asm_function *callee)
{
    asm_file *file = call->file;
    const cxx_token *tokens = file->tokens.items;
    for (; *caller < file->functions.count && file->effort > 0; ++*caller) {
        const asm_function *function = file->functions.items[*caller];
        g_assert(function);
        call->position = call->function == function ? call->position : function->body;
        call->function = function;
        for (; ++call->position + 1 < function->end; file->effort--)
            if (cxx_same(&tokens[call->position], &tokens[callee->name]) &&
                cxx_is_mark(&tokens[call->position + 1], '('))
                return true;
    }
    return false;
}

static cxx_range argument_of(search call, int number)
{
    const cxx_token *name = call.file->tokens.items + call.position;
    const cxx_token *end = call.file->tokens.items + call.function->end;
    cxx_range argument = {name + 2, cxx_find_mark((cxx_range){name + 2, end}, ",")};
    for (; number && argument.end < end && cxx_is_mark(argument.end, ','); number--)
        argument =
            (cxx_range){argument.end + 1, cxx_find_mark((cxx_range){argument.end + 1, end}, ",")};
    call.file->effort -= argument.end - name;
    return number ? (cxx_range){end, end} : argument;
}

static asm_origin trace_arguments(search from, int parameter)
{
    search call = {from.file, .depth = from.depth + 2};
    for (size_t caller = 0; next_call(&call, &caller, from.function);) {
        asm_origin given = trace(call, argument_of(call, parameter));
        if (given.value > ASM_SOME_POINTER)
            return given;
    }
    return (asm_origin){0};
}

/* Overloads share their name, so calls cannot be told apart. */
static bool is_only_one_of_its_name(search from)
{
    const asm_file *file = from.file;
    from.file->effort -= (int64_t)file->functions.count;
    for (size_t i = 0; i < file->functions.count && file->effort > 0; i++)
        if (file->functions.items[i] != from.function &&
            cxx_same(&file->tokens.items[file->functions.items[i]->name],
                     &file->tokens.items[from.function->name]))
            return false;
    return true;
}

static asm_origin trace_variable(search from, const cxx_token *name, bool is_address,
                                 bool is_indexed)
{
    cxx_declaration declared =
        cxx_find_declaration(asm_place_in(from.file, from.function, from.position), name, true);
    if (!declared.name || declared.is_assigned)
        return (asm_origin){0};
    if (declared.is_shared)
        return is_address || (declared.is_array && !is_indexed)
                   ? (asm_origin){ASM_SHARED_POINTER, false, declared.name}
                   : (asm_origin){0};
    if (is_address != is_indexed || declared.is_array)
        return (asm_origin){0};
    asm_origin origin = {0};
    from.position = (size_t)(declared.name - from.file->tokens.items);
    if (declared.initializer.start)
        origin = trace(from, declared.initializer);
    else if (declared.parameter >= 0 && is_only_one_of_its_name(from))
        origin = trace_arguments(from, declared.parameter);
    bool is_pointer = declared.stars && cxx_type_is_plain(declared.type);
    if (is_pointer && !origin.value)
        return (asm_origin){ASM_SOME_POINTER, false, declared.name};
    if (is_pointer || !cxx_is(declared.type.end - 1 - declared.stars, "auto"))
        origin.is_cast = !is_pointer;
    return origin;
}

static asm_origin trace_cast(search from, cxx_range type, cxx_range value)
{
    asm_origin origin = trace(from, value);
    origin.is_cast = !cxx_is_mark(type.end - 1, '*') || !cxx_type_is_plain(type);
    for (const cxx_token *word = type.start; word < type.end; word++)
        if (cxx_is(word, "address_space"))
            return (asm_origin){0};
    return origin;
}

/* Follows a function's result, since many files have a helper that only converts a pointer. */
static asm_origin trace_result(search from, const cxx_token *name)
{
    const cxx_token *tokens = from.file->tokens.items;
    from.function = asm_function_named(from.file, name);
    if (!from.function || !cxx_is(&tokens[from.function->body + 1], "return"))
        return (asm_origin){0};
    from.position = from.function->body + 1;
    cxx_range result = {tokens + from.position + 1, tokens + from.function->end};
    result.end = cxx_find_mark(result, ";");
    asm_origin origin = trace(from, result);
    bool converts = origin.value == ASM_SHARED_OFFSET && origin.evidence >= result.start &&
                    origin.evidence < result.end;
    return converts ? origin : (asm_origin){0};
}

static asm_origin trace_call(search from, const cxx_token *name, const cxx_token *end)
{
    if (cxx_is_among(name,
                     " __cvta_generic_to_shared __nvvm_get_smem_pointer cast_smem_ptr_to_uint "
                     "cutlass_get_smem_pointer "))
        return (asm_origin){ASM_SHARED_OFFSET, true, name};
    cxx_range type = {name, name + 1};
    if (cxx_type_bits(type) || cxx_is_among(name, " size_t uintptr_t "))
        return trace_cast(from, type, (cxx_range){name + 1, end});
    return trace_result(from, name);
}

/* A sum has the origin of its first term. A difference has none, since it may be of two pointers.
 */
static asm_origin trace(search from, cxx_range value)
{
    const cxx_token *at = value.start;
    if (++from.depth > DEEPEST || at >= value.end || (from.file->effort -= value.end - at) < 0)
        return (asm_origin){0};

    const cxx_token *other = cxx_find_mark((cxx_range){at + 1, value.end}, "?-^|");
    const cxx_token *end = cxx_find_mark((cxx_range){at + 1 - cxx_nesting(at), value.end}, "+");
    if (other < value.end && !cxx_nesting(other))
        return (asm_origin){0};

    if (cxx_is_mark(at, '(')) {
        const cxx_token *close = cxx_closing(at, end);
        cxx_range inside = {at + 1, close};
        if (close + 1 >= end)
            return trace(from, inside);
        if (cxx_find_mark((cxx_range){close + 1, value.end}, "?-^|") < value.end)
            return (asm_origin){0};
        return trace_cast(from, inside, (cxx_range){close + 1, end});
    }
    if (cxx_is_among(at, " reinterpret_cast static_cast const_cast ")) {
        const cxx_token *open = cxx_find_mark((cxx_range){at, end}, "(");
        return open - at > 3 && cxx_closing(open, end) + 1 == end
                   ? trace_cast(from, (cxx_range){at + 2, open - 1}, (cxx_range){open, end})
                   : (asm_origin){0};
    }

    bool is_address = cxx_is_mark(at, '&');
    for (at += is_address; at + 1 < end && (cxx_is_mark(at, ':') || cxx_is_mark(at + 1, ':'));)
        at++;
    if (at >= end || at->kind != CXX_WORD)
        return (asm_origin){0};
    if (at + 1 < end && cxx_is_mark(at + 1, '('))
        return cxx_closing(at + 1, end) + 1 == end ? trace_call(from, at, end) : (asm_origin){0};
    bool is_indexed = at + 1 < end;
    return !is_indexed || cxx_is_among(at + 1, " [ . ")
               ? trace_variable(from, at, is_address, is_indexed)
               : (asm_origin){0};
}

asm_origin asm_origin_of(asm_file *file, const asm_statement *statement, const asm_operand *operand)
{
    if (!statement->function || !operand->expression_length || !file->tokens.count)
        return (asm_origin){0};
    return trace(
        (search){file, statement->function, statement->position},
        (cxx_range){operand->expression, operand->expression + operand->expression_length});
}

unsigned asm_operand_bits(asm_file *file, const asm_statement *statement,
                          const asm_operand *operand)
{
    if (!statement->function || operand->expression_length != 1 || !file->tokens.count)
        return 0;
    cxx_declaration declared = cxx_find_declaration(
        asm_place_in(file, statement->function, statement->position), operand->expression, false);
    return declared.name && !declared.stars && !declared.is_array ? cxx_type_bits(declared.type)
                                                                  : 0;
}

/* Follows a variable back to its first value. parameter gets its position, or -1 for a local. */
static cxx_range first_value(search from, cxx_range value, int *parameter)
{
    for (*parameter = -1; value.end - value.start == 1 && from.depth++ < DEEPEST;) {
        cxx_declaration declared = cxx_find_declaration(
            asm_place_in(from.file, from.function, from.position), value.start, false);
        *parameter = declared.name && !declared.is_assigned ? declared.parameter : -1;
        if (!declared.name || declared.is_assigned || !declared.initializer.start)
            break;
        value = declared.initializer;
        from.position = (size_t)(declared.name - from.file->tokens.items);
    }
    return value;
}

static bool are_equal(search from, cxx_range left, cxx_range right)
{
    int left_parameter, right_parameter;
    left = first_value(from, left, &left_parameter);
    right = first_value(from, right, &right_parameter);
    bool is_same = left.start < left.end && left.end - left.start == right.end - right.start;
    for (ptrdiff_t i = 0; is_same && i < left.end - left.start; i++)
        is_same = cxx_same(left.start + i, right.start + i) && !cxx_is_mark(left.start + i, '(');
    if (is_same || left_parameter < 0 || right_parameter < 0 || from.depth > DEEPEST)
        return is_same;
    if (!is_only_one_of_its_name(from))
        return false;
    search call = {from.file, .depth = from.depth + 4};
    for (size_t caller = 0; next_call(&call, &caller, from.function);)
        if (are_equal(call, argument_of(call, left_parameter), argument_of(call, right_parameter)))
            return true;
    return false;
}

bool asm_operands_are_equal(asm_file *file, const asm_statement *statement, const asm_operand *left,
                            const asm_operand *right)
{
    return statement->function && file->tokens.count &&
           are_equal((search){file, statement->function, statement->position},
                     (cxx_range){left->expression, left->expression + left->expression_length},
                     (cxx_range){right->expression, right->expression + right->expression_length});
}

bool asm_operand_is_constant(asm_file *file, const asm_statement *statement,
                             const asm_operand *operand)
{
    if (!statement->function || !operand->expression_length || !file->tokens.count)
        return false;
    const cxx_token *word = operand->expression;
    if (operand->expression_length > 1 || word->kind != CXX_WORD)
        return operand->expression_length == 1;
    bool is_capitals = word->length > 1;
    for (uint32_t i = 0; is_capitals && i < word->length; i++)
        is_capitals = !g_ascii_islower(word->text[i]);
    return is_capitals &&
           !cxx_find_declaration(asm_place_in(file, statement->function, statement->position), word,
                                 false)
                .name;
}
