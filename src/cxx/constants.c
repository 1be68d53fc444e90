#include "cxx/constants.h"

#include <glib.h>

enum { MOST_DEPTH = 64, FUEL = 50000000 };

#define UNKNOWN ((cxx_number){0})
#define INTEGER_TYPES                                                                              \
    " int unsigned signed long short const size_t uint uint32_t int32_t uint64_t int64_t auto "

static void pair_brackets(cxx_unit *self)
{
    g_autofree uint32_t *open = g_new(uint32_t, self->tokens.count);
    size_t depth = 0;
    self->partners = ARENA_ARRAY(&self->memory, uint32_t, self->tokens.count);
    for (uint32_t at = 0; at < self->tokens.count; at++) {
        int nesting = cxx_nesting(&self->tokens.items[at]);
        self->partners[at] = at;
        if (nesting > 0) {
            open[depth++] = at;
        } else if (nesting < 0 && depth) {
            self->partners[at] = open[--depth];
            self->partners[open[depth]] = at;
        }
    }
}

void cxx_unit_init(cxx_unit *self, const char *text)
{
    *self = (cxx_unit){.fuel = FUEL};
    /* With an end on either side, a token's neighbours can always be read. */
    const cxx_token end_token = {.text = "", .kind = CXX_END};
    *LIST_ADD(&self->memory, self->tokens) = end_token;
    for (const char *at = text; *at;) {
        const char *end = cxx_find_directive(text, at);
        cxx_token token;
        for (at = cxx_lex(at, end, &token); token.kind != CXX_END; at = cxx_lex(at, end, &token))
            *LIST_ADD(&self->memory, self->tokens) = token;
        at = *end ? cxx_directive_end(text, end) : end;
    }
    for (int i = 0; i < 4; i++)
        *LIST_ADD(&self->memory, self->tokens) = end_token;
    pair_brackets(self);
}

void cxx_unit_free(cxx_unit *self)
{
    arena_free(&self->memory);
}

static const cxx_token *token_at(const cxx_unit *self, uint32_t index)
{
    return &self->tokens.items[index];
}

static bool has_mark(const cxx_unit *self, uint32_t index, const char *marks)
{
    return token_at(self, index)->kind == CXX_MARK && token_at(self, index)->length == 1 &&
           strchr(marks, *token_at(self, index)->text);
}

/* Two marks that are written as one, such as << or ++. */
static bool has_double(const cxx_unit *self, uint32_t index, const char *marks)
{
    return has_mark(self, index, marks) && !token_at(self, index + 1)->after_space &&
           cxx_same(token_at(self, index), token_at(self, index + 1));
}

bool cxx_take_item(const cxx_unit *self, cxx_range *rest, bool has_angle_brackets, cxx_range *item)
{
    uint32_t at = rest->first;
    for (int angles = 0; at < rest->end && (angles > 0 || !has_mark(self, at, ",")); at++) {
        angles += has_angle_brackets ? has_mark(self, at, "<") - has_mark(self, at, ">") : 0;
        at = MAX(at, self->partners[at]);
    }
    *item = (cxx_range){.first = rest->first, .end = MIN(at, rest->end)};
    rest->first = at + 1;
    return item->first < rest->end;
}

static cxx_range inside(const cxx_unit *self, uint32_t bracket)
{
    return (cxx_range){.first = bracket + 1, .end = MAX(self->partners[bracket], bracket + 1)};
}

/* Declarations */

static bool follows_type(const cxx_unit *self, uint32_t at)
{
    const cxx_token *before = token_at(self, at - 1);
    return before->kind == CXX_WORD && !cxx_is_among(before, " return else case do sizeof ");
}

/* Gives the first token of the statement or the parameter list that a token is in. */
static uint32_t start_of_statement(cxx_unit *self, uint32_t at)
{
    while (at > 1 && !has_mark(self, at - 1, ";{}([") && --self->fuel > 0)
        at = MIN(at - 1, self->partners[at - 1]);
    return MAX(at, 1);
}

static bool is_declared_at(cxx_unit *self, uint32_t at)
{
    if (follows_type(self, at) || (has_mark(self, at - 1, "&") && follows_type(self, at - 1) &&
                                   cxx_is_among(token_at(self, at - 2), INTEGER_TYPES "dim3 ")))
        return true;
    if (!has_mark(self, at - 1, ","))
        return false;
    uint32_t start = start_of_statement(self, at);
    return !has_mark(self, start - 1, "([") && token_at(self, start)->kind == CXX_WORD &&
           token_at(self, start + 1)->kind == CXX_WORD;
}

/*
 * Goes back from a use, past blocks that have closed. A parameter of an earlier function is found
 * too, which only makes a value unknown. Gives 0 if there is none.
 */
static uint32_t find_declaration(cxx_unit *self, uint32_t use)
{
    for (uint32_t at = use - 1; at > 0 && --self->fuel > 0; at--) {
        if (has_mark(self, at, "}"))
            at = self->partners[at];
        else if (cxx_same(token_at(self, at), token_at(self, use)) && is_declared_at(self, at))
            return at;
    }
    return 0;
}

static bool takes_a_reference(cxx_unit *self, uint32_t function)
{
    uint32_t declared = find_declaration(self, function);
    cxx_range rest = declared ? inside(self, declared + 1) : (cxx_range){0}, parameter;
    while (cxx_take_item(self, &rest, true, &parameter))
        for (uint32_t at = parameter.first;
             at < parameter.end && !cxx_is(token_at(self, at), "const"); at++)
            if (has_mark(self, at, "&"))
                return true;
    return false;
}

static bool may_be_changed_at(cxx_unit *self, uint32_t at)
{
    uint32_t after = at + (has_mark(self, at + 1, ".") ? 3 : 1);
    bool is_assigned = has_mark(self, after, "=") && !has_double(self, after, "=");
    bool is_updated = (has_mark(self, after, "+-*/%&|^") && has_mark(self, after + 1, "=")) ||
                      (has_double(self, after, "<>") && has_mark(self, after + 2, "="));
    bool is_stepped = has_double(self, after, "+-") || has_double(self, at - 2, "+-");
    bool is_lent = (has_mark(self, at - 1, "&") && has_mark(self, at - 2, "(,=){")) ||
                   (has_double(self, at - 2, ">") && has_mark(self, after, ";>"));
    if (is_assigned || is_updated || is_stepped || is_lent)
        return true;
    if (!has_mark(self, at - 1, "(,") || !has_mark(self, after, ",)"))
        return false;
    uint32_t start = start_of_statement(self, at);
    return start > 2 && has_mark(self, start - 1, "(") &&
           token_at(self, start - 2)->kind == CXX_WORD && takes_a_reference(self, start - 2);
}

static cxx_extent extent_of_number(cxx_number number)
{
    return (cxx_extent){.axes = {number, {true, 1}, {true, 1}}};
}

static cxx_extent extent_of_list(cxx_unit *self, cxx_range list)
{
    cxx_extent extent = extent_of_number(UNKNOWN);
    cxx_range item;
    for (size_t axis = 0; cxx_take_item(self, &list, false, &item); axis++) {
        if (axis == 3)
            return (cxx_extent){0};
        if (axis)
            extent.axes[axis] = cxx_evaluate(self, item);
        else
            extent = cxx_evaluate_extent(self, item);
    }
    return extent;
}

static uint32_t end_of_value(const cxx_unit *self, uint32_t at)
{
    while (token_at(self, at)->kind != CXX_END && !has_mark(self, at, ",;"))
        at = MAX(at, self->partners[at]) + 1;
    return at;
}

static cxx_extent first_value(cxx_unit *self, uint32_t declared)
{
    if (has_mark(self, declared + 1, "({"))
        return extent_of_list(self, inside(self, declared + 1));
    if (!has_mark(self, declared + 1, "="))
        return extent_of_number(UNKNOWN);
    return cxx_evaluate_extent(
        self, (cxx_range){.first = declared + 2, .end = end_of_value(self, declared + 2)});
}

/* Gives the value in a statement `name = value;` or `name.x = value;`, or an empty range. */
static cxx_range assigned_at(const cxx_unit *self, uint32_t name)
{
    bool is_axis =
        has_mark(self, name + 1, ".") && cxx_is_among(token_at(self, name + 2), " x y z ");
    uint32_t sign = name + (is_axis ? 3 : 1);
    if (!has_mark(self, name - 1, ";}") || !has_mark(self, sign, "="))
        return (cxx_range){0};
    return (cxx_range){.first = sign + 1, .end = end_of_value(self, sign + 1)};
}

/*
 * Follows the assignments that stand directly in the block of the declaration. Any other change in
 * the rest of that block makes the value unknown, since a loop may bring it before the use.
 */
static cxx_extent value_at_use(cxx_unit *self, uint32_t declared, uint32_t use)
{
    cxx_extent value = first_value(self, declared);
    for (uint32_t at = start_of_statement(self, declared); at < declared; at++)
        if (cxx_is_among(token_at(self, at), " const constexpr "))
            return value;
    bool is_set = has_mark(self, declared + 1, "({=");
    int depth = 0, blocks = 0;
    for (uint32_t at = declared + 1; blocks >= 0 && token_at(self, at)->kind != CXX_END; at++) {
        depth += cxx_nesting(token_at(self, at));
        blocks += has_mark(self, at, "{") - has_mark(self, at, "}");
        if (--self->fuel <= 0)
            return (cxx_extent){0};
        if (!cxx_same(token_at(self, at), token_at(self, declared)) || !may_be_changed_at(self, at))
            continue;
        cxx_range assigned = assigned_at(self, at);
        if (depth || !assigned.end || assigned.end > use)
            return (cxx_extent){0};
        if (has_mark(self, at + 1, "."))
            value.axes[*token_at(self, at + 2)->text - 'x'] = cxx_evaluate(self, assigned);
        else
            value = cxx_evaluate_extent(self, assigned);
        is_set = true;
    }
    return is_set ? value : (cxx_extent){0};
}

static cxx_extent value_of_name(cxx_unit *self, uint32_t use)
{
    for (size_t i = 0; i < self->bindings.count; i++)
        if (cxx_same(self->bindings.items[i].name, token_at(self, use)))
            return extent_of_number(
                (cxx_number){.is_known = true, .value = self->bindings.items[i].value});
    uint32_t declared = find_declaration(self, use);
    if (!declared)
        return (cxx_extent){0};
    uint32_t start = start_of_statement(self, declared);
    bool is_integer = false;
    for (uint32_t at = start; at < declared; at++)
        is_integer |= cxx_is_among(token_at(self, at), INTEGER_TYPES "dim3 ");
    /* What looks like a first value is only a default in a list of parameters. */
    for (uint32_t at = start; at < declared; at++)
        is_integer &= !cxx_is_among(token_at(self, at), " template float double ");
    if (!is_integer || has_mark(self, start - 1, "([") || has_mark(self, declared - 1, "&"))
        return (cxx_extent){0};
    return value_at_use(self, declared, use);
}

/* Expressions */

static cxx_number number_of_literal(const cxx_token *token)
{
    g_autofree char *digits = g_strndup(token->text, token->length);
    char *end;
    uint64_t value = g_ascii_strtoull(digits, &end, 0);
    return (cxx_number){.is_known = !end[strspn(end, "uUlL")] && value <= INT64_MAX,
                        .value = (int64_t)value};
}

static cxx_number size_of_type(const cxx_unit *self, cxx_range type)
{
    static const struct {
        const char *names;
        int64_t size;
    } sizes[] = {
        {" char bool int8_t uint8_t ", 1},
        {" short half __half __nv_bfloat16 int16_t uint16_t ", 2},
        {" int unsigned float uint int32_t uint32_t half2 __half2 ", 4},
        {" double long size_t int64_t uint64_t float2 int2 uint2 ", 8},
        {" float4 int4 uint4 double2 ", 16},
    };
    bool is_unsigned = type.end == type.first + 2 && cxx_is(token_at(self, type.first), "unsigned");
    for (size_t i = 0; i < G_N_ELEMENTS(sizes) && (is_unsigned || type.end == type.first + 1); i++)
        if (cxx_is_among(token_at(self, type.end - 1), sizes[i].names))
            return (cxx_number){.is_known = true, .value = sizes[i].size};
    return UNKNOWN;
}

static bool is_integer_type(const cxx_unit *self, cxx_range type)
{
    for (uint32_t at = type.first; at < type.end; at++)
        if (!cxx_is_among(token_at(self, at), INTEGER_TYPES))
            return false;
    return type.first < type.end;
}

static cxx_number value_of_member(cxx_unit *self, uint32_t name)
{
    const cxx_token *member = token_at(self, name + 2);
    return cxx_is_among(member, " x y z ") ? value_of_name(self, name).axes[*member->text - 'x']
                                           : UNKNOWN;
}

static cxx_number evaluate_operand(cxx_unit *self, cxx_range range)
{
    uint32_t first = range.first, length = range.end - first;
    const cxx_token *token = token_at(self, first);
    bool is_call = self->partners[first + 1] == range.end - 1 && has_mark(self, first + 1, "({");
    if (length == 1 && token->kind == CXX_NUMBER)
        return number_of_literal(token);
    if (length == 1 && token->kind == CXX_WORD)
        return value_of_name(self, first).axes[0];
    if (length == 3 && token->kind == CXX_WORD && has_mark(self, first + 1, "."))
        return value_of_member(self, first);
    if (is_call && cxx_is(token, "sizeof"))
        return size_of_type(self, inside(self, first + 1));
    if (is_call && cxx_is_among(token, INTEGER_TYPES))
        return cxx_evaluate(self, inside(self, first + 1));
    if (!has_mark(self, first, "("))
        return UNKNOWN;
    if (self->partners[first] == range.end - 1)
        return cxx_evaluate(self, inside(self, first));
    return is_integer_type(self, inside(self, first))
               ? cxx_evaluate(self,
                              (cxx_range){.first = self->partners[first] + 1, .end = range.end})
               : UNKNOWN;
}

/* Negative and huge values are left unknown, so that the types of the operands do not matter. */
static cxx_number apply(char mark, cxx_number left, cxx_number right)
{
    int64_t a = left.value, b = right.value, result = -1;
    if (!left.is_known || !right.is_known || MAX(a, b) > INT32_MAX)
        return UNKNOWN;
    if (mark == '+' || mark == '-')
        result = mark == '+' ? a + b : a - b;
    else if (mark == '*')
        result = a * b;
    else if ((mark == '/' || mark == '%') && b)
        result = mark == '/' ? a / b : a % b;
    else if ((mark == '<' || mark == '>') && b < 32)
        result = mark == '<' ? a << b : a >> b;
    return (cxx_number){.is_known = result >= 0 && result <= INT32_MAX, .value = result};
}

/* 0 for what is no operator that we evaluate. A higher one binds less tightly. */
static int looseness_at(const cxx_unit *self, uint32_t at)
{
    if (has_double(self, at, "<>"))
        return 3;
    return has_mark(self, at, "+-") ? 2 : has_mark(self, at, "*/%");
}

static cxx_number evaluate_operators(cxx_unit *self, cxx_range range)
{
    uint32_t loosest = 0;
    for (uint32_t at = range.first; at < range.end; at = MAX(at, self->partners[at]) + 1) {
        int looseness = looseness_at(self, at);
        self->fuel--;
        if (looseness && (!loosest || looseness >= looseness_at(self, loosest)))
            loosest = at;
        at += has_double(self, at, "<>");
    }
    if (!loosest)
        return evaluate_operand(self, range);
    uint32_t after = loosest + 1 + has_double(self, loosest, "<>");
    cxx_number left = cxx_evaluate(self, (cxx_range){.first = range.first, .end = loosest});
    return apply(*token_at(self, loosest)->text, left,
                 cxx_evaluate(self, (cxx_range){.first = after, .end = range.end}));
}

static bool may_go_deeper(const cxx_unit *self, cxx_range range)
{
    return range.first < range.end && self->depth < MOST_DEPTH && self->fuel > 0;
}

cxx_number cxx_evaluate(cxx_unit *self, cxx_range expression)
{
    if (!may_go_deeper(self, expression))
        return UNKNOWN;
    self->depth++;
    cxx_number number = evaluate_operators(self, expression);
    self->depth--;
    return number;
}

static cxx_extent evaluate_extent(cxx_unit *self, cxx_range range)
{
    uint32_t open = range.first + cxx_is(token_at(self, range.first), "dim3");
    if (range.end == range.first + 1 && token_at(self, range.first)->kind == CXX_WORD)
        return value_of_name(self, range.first);
    if (self->partners[open] == range.end - 1 &&
        has_mark(self, open, open > range.first ? "({" : "{"))
        return extent_of_list(self, inside(self, open));
    return extent_of_number(cxx_evaluate(self, range));
}

cxx_extent cxx_evaluate_extent(cxx_unit *self, cxx_range expression)
{
    if (!may_go_deeper(self, expression))
        return (cxx_extent){0};
    self->depth++;
    cxx_extent extent = evaluate_extent(self, expression);
    self->depth--;
    return extent;
}
