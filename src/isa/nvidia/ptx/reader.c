#include "isa/nvidia/ptx/reader.h"

#include "base/limits.h"
#include "base/text.h"
#include "isa/nvidia/ptx/constants.h"

#include <glib.h>
#include <math.h>
#include <string.h>

void ptx_fail(ptx_reader *self, const char *message)
{
    self->result->error_offset = ptx_offset(self);
    self->result->error = self->result->error ? self->result->error : message;
    self->at = "";
}

/* cpp leaves markers such as # 12 "file" 2, or #line 12 "file". */
static bool is_at_line_marker(const char *at)
{
    if (*at++ != '#')
        return false;
    at += strspn(at, " \t");
    at += g_str_has_prefix(at, "line") ? strlen("line") : 0;
    at += strspn(at, " \t");
    size_t digits = strspn(at, "0123456789");
    return digits && at[digits + strspn(at + digits, " \t")] == '"';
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
        /* Old compilers wrote debugging data in lines of @@DWARF. */
        if (is_at_line_marker(at) || (*at == '@' && g_str_has_prefix(at, "@@DWARF"))) {
            at += strcspn(at, "\r\n");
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

/* As in ptxas, digits past 64 bits wrap round. Gives the end. */
static const char *read_digits(const char *at, int base, uint64_t *value)
{
    for (int digit; (digit = g_ascii_xdigit_value(*at)) >= 0 && digit < base; at++)
        *value = *value * (unsigned)base + (unsigned)digit;
    return at;
}

static void read_number(ptx_reader *self, ptx_operand *number)
{
    const char *at = self->at, *end;
    char prefix = (char)(at[0] == '0' ? g_ascii_tolower(at[1]) : '\0');
    char after_digits = g_ascii_tolower(at[strspn(at, "0123456789")]);
    if (prefix == 'f' || prefix == 'd') {
        number->kind = prefix == 'f' ? PTX_SINGLE : PTX_DECIMAL_FLOAT;
        end = read_digits(at + 2, 16, &number->value);
        if (self->is_module && end - (at + 2) != (prefix == 'f' ? 8 : 16))
            ptx_fail(self, "0f is followed by 8 hexadecimal digits, and 0d by 16");
    } else if (after_digits == '.' || after_digits == 'e') {
        double value = g_ascii_strtod(at, (char **)&end);
        number->kind = PTX_DECIMAL_FLOAT;
        memcpy(&number->value, &value, sizeof value);
        if (isinf(value))
            ptx_fail(self, "this number is too large for a double");
    } else {
        if ((prefix == 'x' || prefix == 'b') && g_ascii_isxdigit(at[2]))
            end = read_digits(at + 2, prefix == 'x' ? 16 : 2, &number->value);
        else
            end = read_digits(at, *at == '0' ? 8 : 10, &number->value);
        bool has_suffix = *end == 'U' || (*end == 'u' && !self->is_module);
        number->is_unsigned = has_suffix || number->value > INT64_MAX;
        end += has_suffix;
    }
    ptx_advance(self, (size_t)(end - at));
}

static void read_parts(ptx_reader *self, ptx_operand *list, ptx_operand_kind kind, char close)
{
    ptx_operand usual[PTX_USUAL_LIST];
    LIST(ptx_operand) parts = LIST_IN(usual);
    if (*self->at != close) {
        do {
            ptx_operand part = ptx_read_operand(self);
            *LIST_ADD(self->memory, parts) = part;
        } while (ptx_accept(self, ','));
    }
    ptx_expect(self, close);
    LIST_KEEP(self->memory, parts, usual);
    list->kind = kind;
    list->parts = parts.items;
    list->count = (uint32_t)parts.count;
}

/* Space may come before the .x of a vector, but a directive may follow a name too. */
static bool is_at_selector(const ptx_reader *self, const char *name_end)
{
    return self->at == name_end || ptx_name_length(self->at + 1) == 1;
}

static void read_named(ptx_reader *self, ptx_operand *operand)
{
    const char *start = self->at;
    operand->name = ptx_read_name(self);
    operand->kind = operand->name[0] == '_' && !operand->name[1] ? PTX_SINK : PTX_NAME;
    if (*self->at == '.' && is_at_selector(self, start + strlen(operand->name)) &&
        ptx_accept(self, '.'))
        operand->selector = ptx_read_name(self);
    if (*start == 'W' && strcmp(operand->name, "WARP_SZ") == 0)
        *operand = (ptx_operand){.kind = PTX_INTEGER, .value = 32};
    else if (*self->at == '(' && strcmp(operand->name, "generic") == 0 && ptx_accept(self, '('))
        read_parts(self, operand, PTX_FORMULA, ')');
    else if (ptx_accept(self, '['))
        read_parts(self, operand, PTX_FORMULA, ']');
}

static void fail_if(ptx_reader *self, const char *fault)
{
    if (fault)
        ptx_fail(self, fault);
}

static void apply_prefix(ptx_reader *self, ptx_operand *operand, char sign)
{
    bool is_plain_name = operand->kind == PTX_NAME && !operand->negated && !operand->inverted;
    if (ptx_is_constant(operand))
        fail_if(self, ptx_fold_prefix(operand, sign));
    else if (self->is_module && (!is_plain_name || sign == '~' || sign == '+'))
        ptx_fail(self,
                 arena_printf(self->memory, "'%c' can stand only before a number here", sign));
    else if (sign == '-')
        operand->negated = !operand->negated;
    else if (sign != '+')
        operand->inverted = !operand->inverted;
}

/* Follows the opening parenthesis of (.s64) or (.u64). */
static ptx_operand read_cast(ptx_reader *self)
{
    bool is_unsigned = self->at[1] == 'u';
    ptx_advance(self, strlen(".s64"));
    ptx_expect(self, ')');
    ptx_operand term = ptx_read_term(self);
    if (self->is_module && term.kind != PTX_INTEGER)
        ptx_fail(self, "only an integer can be cast");
    term.is_unsigned = is_unsigned;
    return term;
}

static ptx_operand read_parentheses(ptx_reader *self)
{
    ptx_operand list = {0};
    if (g_str_has_prefix(self->at, ".s64") || g_str_has_prefix(self->at, ".u64"))
        return read_cast(self);
    read_parts(self, &list, PTX_LIST, ')');
    if (list.count != 1 || !ptx_is_constant(list.parts))
        return list;
    list.parts->is_in_parentheses = true;
    return *list.parts;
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
        apply_prefix(self, &term, first);
    } else if (ptx_accept(self, '{')) {
        read_parts(self, &term, PTX_VECTOR, '}');
    } else if (ptx_accept(self, '[')) {
        read_parts(self, &term, PTX_ADDRESS, ']');
        term.is_unified = g_str_has_prefix(self->at, ".unified");
        if (term.is_unified)
            ptx_advance(self, strlen(".unified"));
    } else if (ptx_accept(self, '(')) {
        term = read_parentheses(self);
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

static void combine(ptx_reader *self, ptx_operand *left, const char *sign, const ptx_operand *right)
{
    ptx_span span = {left->span.start, right->span.end};
    bool is_pair = strcmp(sign, "|") == 0;
    if (ptx_is_constant(left) && ptx_is_constant(right)) {
        fail_if(self, ptx_fold_infix(left, sign, right));
    } else if (self->is_module && !is_pair) {
        ptx_fail(self,
                 "an operand is a name, a number, or a name plus a number, as in a+4 or a+-4");
    } else if (!ptx_is_constant(left) && right->kind == PTX_INTEGER && strchr("+-", *sign)) {
        left->value += *sign == '+' ? right->value : -right->value;
        left->has_offset = true;
    } else {
        ptx_operand both[] = {*left, *right};
        *left = (ptx_operand){.kind = is_pair ? PTX_PAIR : PTX_FORMULA,
                              .count = 2,
                              .parts = arena_copy(self->memory, both, sizeof both)};
    }
    left->span = span;
}

static ptx_operand read_infixes(ptx_reader *self, ptx_operand left, unsigned lowest)
{
    unsigned depth = self->depth;
    for (const infix *sign; (sign = next_infix(self)) && sign->precedence >= lowest;) {
        ptx_advance(self, strlen(sign->text));
        /* Constants are folded as they come, and anything else nests. */
        self->depth += !ptx_is_constant(&left);
        ptx_operand right = read_infixes(self, ptx_read_term(self), sign->precedence + 1U);
        combine(self, &left, sign->text, &right);
    }
    self->depth = depth;
    return left;
}

/* All that follows the plus is the offset, so that a+1<<3 is a+8. */
static void read_offset(ptx_reader *self, ptx_operand *base)
{
    self->depth++;
    ptx_operand offset = ptx_read_operand(self);
    self->depth--;
    bool is_generic = base->kind == PTX_FORMULA && g_strcmp0(base->name, "generic") == 0;
    if (offset.kind != PTX_INTEGER || (base->kind != PTX_NAME && !is_generic) || base->selector ||
        base->inverted || base->negated)
        ptx_fail(self, "only an integer can be added, and only to a plain name");
    base->value = offset.value;
    base->has_offset = true;
    base->span.end = offset.span.end;
}

ptx_operand ptx_read_operand(ptx_reader *self)
{
    ptx_operand operand = ptx_read_term(self);
    if (self->is_module && !ptx_is_constant(&operand) && ptx_accept(self, '+')) {
        read_offset(self, &operand);
        return operand;
    }
    operand = read_infixes(self, operand, 0);
    if (operand.kind != PTX_INTEGER || !ptx_accept(self, '?'))
        return operand;
    self->depth++;
    ptx_operand when_true = ptx_read_operand(self);
    ptx_expect(self, ':');
    ptx_operand when_false = ptx_read_operand(self);
    self->depth--;
    if (self->is_module && (when_true.kind != PTX_INTEGER || when_false.kind != PTX_INTEGER))
        ptx_fail(self, "?: chooses between integers");
    return operand.value ? when_true : when_false;
}
