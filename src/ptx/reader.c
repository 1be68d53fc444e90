#include "ptx/reader.h"

#include "base/limits.h"
#include "base/text.h"

#include <glib.h>
#include <string.h>

void ptx_fail(ptx_reader *self, const char *message)
{
    self->result->error_offset = ptx_offset(self);
    self->result->error = self->result->error ? self->result->error : message;
    self->at = "";
}

void ptx_advance(ptx_reader *self, size_t length)
{
    if (self->result->error)
        return;
    const char *at = self->at + length;
    self->passed = (uint32_t)(at - self->text);
    for (;;) {
        while (g_ascii_isspace(*at))
            at++;
        if (text_clutter_at(at)) {
            at += text_clutter_at(at);
            continue;
        }
        if (at[0] != '/')
            break;
        const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (at[1] != '/' && !end)
            break;
        at = end ? end + 2 : at + strcspn(at, "\r\n");
    }
    self->at = at;
}

bool ptx_accept(ptx_reader *self, char mark)
{
    if (*self->at != mark)
        return false;
    ptx_advance(self, 1);
    return true;
}

void ptx_expect(ptx_reader *self, char mark)
{
    if (!ptx_accept(self, mark))
        ptx_fail(self, arena_printf(self->memory, "expected '%c'", mark));
}

/* In a template, an operand may complete a name, as in LOOP%0. */
size_t ptx_name_length(const char *text)
{
    const char *at = text;
    if (g_ascii_isdigit(*at) || (*at == '%' && !g_ascii_isalnum(at[1]) && !strchr("_$", at[1])))
        return 0;
    while (g_ascii_isalnum(*at) || *at == '_' || *at == '$' ||
           (*at == '%' && (at == text || g_ascii_isdigit(at[1]))))
        at++;
    return (size_t)(at - text);
}

const char *ptx_read_name(ptx_reader *self)
{
    size_t length = ptx_name_length(self->at);
    const char *name = arena_slice(self->memory, self->at, length);
    if (!length)
        ptx_fail(self, "expected a name");
    ptx_advance(self, length);
    return name;
}

static void read_number(ptx_reader *self, ptx_operand *number)
{
    const char *at = self->at;
    char *end = NULL;
    char prefix = (char)(at[0] == '0' ? g_ascii_tolower(at[1]) : '\0');
    char after_digits = g_ascii_tolower(at[strspn(at, "0123456789")]);
    if (prefix == 'f' || prefix == 'd') {
        number->kind = prefix == 'f' ? PTX_SINGLE : PTX_REAL;
        number->value = g_ascii_strtoull(at + 2, &end, 16);
    } else if (after_digits == '.' || after_digits == 'e') {
        double real = g_ascii_strtod(at, &end);
        number->kind = PTX_REAL;
        memcpy(&number->value, &real, sizeof real);
    } else {
        number->value =
            prefix == 'b' ? g_ascii_strtoull(at + 2, &end, 2) : g_ascii_strtoull(at, &end, 0);
        end += g_ascii_toupper(*end) == 'U';
    }
    ptx_advance(self, (size_t)(end - at));
}

static void read_parts(ptx_reader *self, ptx_operand *whole, ptx_operand_kind kind, char close)
{
    LIST(ptx_operand) parts = {0};
    if (*self->at != close) {
        do {
            ptx_operand part = ptx_read_operand(self);
            *LIST_ADD(self->memory, parts) = part;
        } while (ptx_accept(self, ','));
    }
    ptx_expect(self, close);
    whole->kind = kind;
    whole->parts = parts.items;
    whole->count = (uint32_t)parts.count;
}

static void read_named(ptx_reader *self, ptx_operand *operand)
{
    const char *start = self->at;
    operand->name = ptx_read_name(self);
    operand->kind = operand->name[0] == '_' && !operand->name[1] ? PTX_SINK : PTX_NAME;
    if (*self->at == '.' && self->at == start + strlen(operand->name) && ptx_accept(self, '.'))
        operand->selector = ptx_read_name(self);
    if (*start == 'W' && strcmp(operand->name, "WARP_SZ") == 0)
        *operand = (ptx_operand){.kind = PTX_INTEGER, .value = 32};
    else if (*self->at == '(' && strcmp(operand->name, "generic") == 0 && ptx_accept(self, '('))
        read_parts(self, operand, PTX_FORMULA, ')');
    else if (ptx_accept(self, '['))
        read_parts(self, operand, PTX_FORMULA, ']');
}

static void apply_prefix(ptx_operand *operand, char sign)
{
    if (operand->kind == PTX_INTEGER)
        operand->value = sign == '-'   ? -operand->value
                         : sign == '~' ? ~operand->value
                         : sign == '!' ? !operand->value
                                       : operand->value;
    else if (sign == '-' && (operand->kind == PTX_REAL || operand->kind == PTX_SINGLE))
        operand->value ^= UINT64_C(1) << (operand->kind == PTX_REAL ? 63 : 31);
    else if (sign == '-')
        operand->negated = !operand->negated;
    else if (sign != '+')
        operand->inverted = !operand->inverted;
}

ptx_operand ptx_read_term(ptx_reader *self)
{
    ptx_operand term = {0};
    uint32_t start = ptx_offset(self);
    char first = *self->at;
    if (++self->depth > LIMIT_NESTING) {
        ptx_fail(self, "an operand is nested too deeply");
    } else if (ptx_name_length(self->at)) {
        read_named(self, &term);
    } else if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(self->at[1]))) {
        read_number(self, &term);
        if (ptx_accept(self, '(')) /* a byte of an address, as in 0xFF00(name) */
            read_parts(self, &term, PTX_FORMULA, ')');
    } else if (first && strchr("-+!~", first)) {
        ptx_advance(self, 1);
        term = ptx_read_term(self);
        apply_prefix(&term, first);
    } else if (ptx_accept(self, '{')) {
        read_parts(self, &term, PTX_VECTOR, '}');
    } else if (ptx_accept(self, '[')) {
        read_parts(self, &term, PTX_ADDRESS, ']');
        if (g_str_has_prefix(self->at, ".unified"))
            ptx_advance(self, strlen(".unified"));
    } else if (g_str_has_prefix(self->at, "(.s64)") || g_str_has_prefix(self->at, "(.u64)")) {
        ptx_advance(self, strlen("(.s64)"));
        term = ptx_read_term(self);
    } else if (ptx_accept(self, '(')) {
        read_parts(self, &term, PTX_LIST, ')');
        if (term.count == 1 && term.parts->kind < PTX_NAME)
            term = *term.parts;
    } else {
        ptx_fail(self, "expected an operand");
    }
    self->depth--;
    term.span = (ptx_span){start, MAX(start, self->passed)};
    return term;
}

typedef struct {
    char text[3];
    uint8_t precedence;
} infix;

static const infix *next_infix(const ptx_reader *self)
{
    static const infix all[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<<", 8}, {">>", 8},
                                {"<=", 7}, {">=", 7}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
                                {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    const char *at = self->at;
    if (*at == ',' || *at == ';' || (*at == '%' && ptx_name_length(at)))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].text[0] == at[0] && (!all[i].text[1] || all[i].text[1] == at[1]))
            return &all[i];
    return NULL;
}

static uint64_t fold(const char *sign, uint64_t a, uint64_t b)
{
    int64_t left = (int64_t)a, right = (int64_t)b;
    bool doubled = sign[1] == sign[0], or_equal = sign[1] == '=' && a == b;
    switch (sign[0]) {
    case '|':
        return doubled ? a || b : a | b;
    case '&':
        return doubled ? a && b : a & b;
    case '^':
        return a ^ b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '<':
        return doubled ? a << (b & 63) : left < right || or_equal;
    case '>':
        return doubled ? (uint64_t)(left >> (b & 63)) : left > right || or_equal;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return right == -1 || !right ? -a : (uint64_t)(left / right);
    default:
        return b ? a % b : 0;
    }
}

static void combine(ptx_reader *self, ptx_operand *left, const char *sign, const ptx_operand *right)
{
    bool is_offset = left->kind >= PTX_NAME && !sign[1] && strchr("+-", *sign);
    if (right->kind == PTX_INTEGER && !right->value && strchr("/%", *sign)) {
        ptx_fail(self, "division by zero");
    } else if (right->kind == PTX_INTEGER && (left->kind == PTX_INTEGER || is_offset)) {
        left->value = fold(sign, left->value, right->value);
    } else {
        ptx_operand both[] = {*left, *right};
        *left = (ptx_operand){.kind = strcmp(sign, "|") == 0 ? PTX_PAIR : PTX_FORMULA,
                              .count = 2,
                              .parts = arena_copy(self->memory, both, sizeof both),
                              .span = left->span};
    }
    left->span.end = right->span.end;
}

static ptx_operand read_infixes(ptx_reader *self, unsigned lowest)
{
    ptx_operand left = ptx_read_term(self);
    unsigned depth = self->depth;
    for (const infix *sign; (sign = next_infix(self)) && sign->precedence >= lowest;) {
        ptx_advance(self, strlen(sign->text));
        self->depth++;
        ptx_operand right = read_infixes(self, sign->precedence + 1U);
        combine(self, &left, sign->text, &right);
    }
    self->depth = depth;
    return left;
}

ptx_operand ptx_read_operand(ptx_reader *self)
{
    ptx_operand operand = read_infixes(self, 0);
    if (operand.kind != PTX_INTEGER || !ptx_accept(self, '?'))
        return operand;
    self->depth++;
    ptx_operand when_true = ptx_read_operand(self);
    ptx_expect(self, ':');
    ptx_operand when_false = ptx_read_operand(self);
    self->depth--;
    return operand.value ? when_true : when_false;
}
