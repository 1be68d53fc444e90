#include "isa/amdgpu/source/statement.h"

#include "base/text.h"

#include <glib.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\f\v");
}

static char *skip_quoted(char *at)
{
    if (*at == '\'') {
        char *letter = at + 1 + (at[1] == '\\');
        return letter[0] && letter[1] == '\'' ? letter + 1 : at;
    }
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at : at - 1;
}

char *statement_strip(arena *memory, const char *line, bool *in_comment)
{
    char *code = arena_string(memory, line);
    /* A # first on a line makes all the rest a comment, in which no other starts. */
    const char *first = skip_blanks(code);
    if (!*in_comment && *first == '#' && !statement_is_for_cpp(first + 1))
        return g_strchomp(code);

    for (char *at = code; *at; at++) {
        const char *delimiter = *in_comment ? "*/" : "/*";
        if (at[0] == delimiter[0] && at[1] == delimiter[1]) {
            *in_comment = !*in_comment;
            *at++ = ' ';
            *at = ' ';
        } else if (*in_comment) {
            *at = ' ';
        } else if (*at == ';' || (at[0] == '/' && at[1] == '/')) {
            *at = '\0';
            break;
        } else if (*at == '"' || *at == '\'') {
            at = skip_quoted(at);
        } else if (text_clutter_at(at)) {
            memset(at, ' ', text_clutter_at(at));
        }
    }
    return g_strchomp(code);
}

size_t statement_word_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || (text[length] && strchr("_.$\\@", text[length])))
        length++;
    return length;
}

const char *statement_start(const char *code)
{
    for (;;) {
        code = skip_blanks(code);
        size_t length = statement_word_length(code);
        if (!length || code[length] != ':')
            return code;
        code += length + 1;
    }
}

bool statement_is(const char *code, const char *words)
{
    const char *start = statement_start(code);
    size_t length = statement_word_length(start);
    while (length && *words) {
        size_t candidate = strcspn(words, " ");
        if (candidate == length && g_ascii_strncasecmp(start, words, length) == 0)
            return true;
        words += candidate + (words[candidate] == ' ');
    }
    return false;
}

bool statement_is_for_cpp(const char *after_hash)
{
    return statement_is(after_hash, "include include_next import define undef if ifdef ifndef elif "
                                    "elifdef elifndef else endif error pragma");
}

const char *statement_rest(const char *code)
{
    const char *start = statement_start(code);
    return skip_blanks(start + statement_word_length(start));
}

statement_span statement_whole(const char *code)
{
    const char *start = statement_start(code);
    return (statement_span){.start = (uint32_t)(start - code), .length = (uint32_t)strlen(start)};
}

/* An operand ends at a comma, or at a blank before a word, outside any brackets. */
static const char *operand_end(const char *at, bool *more)
{
    const char *start = at, *end = NULL;
    for (int depth = 0; *at && (depth > 0 || (*at != ',' && strncmp(at, "::", 2) != 0)); at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        bool after_value = at > start && (g_ascii_isalnum(at[-1]) || strchr("])|", at[-1]));
        char next = after_value ? *skip_blanks(at) : *at;
        if (!end && depth <= 0 && next != *at &&
            (g_ascii_isalpha(next) || next == ',' || next == ':'))
            end = at;
    }
    *more = *at != '\0';
    return end && !*more ? end : at;
}

statement_span statement_operand(const char *code, unsigned position)
{
    const char *at = statement_rest(code);
    for (bool more = *at != '\0'; more; position--) {
        const char *end = operand_end(at, &more);
        if (position == 0) {
            while (end > at && g_ascii_isspace(end[-1]))
                end--;
            return (statement_span){.start = (uint32_t)(at - code), .length = (uint32_t)(end - at)};
        }
        if (more)
            at = *end == ',' ? skip_blanks(end + 1) : statement_rest(end + 2);
    }
    return (statement_span){0};
}

char *statement_quoted(arena *memory, const char *code)
{
    const char *open = strchr(code, '"'), *close = open ? strchr(open + 1, '"') : NULL;
    return close ? arena_slice(memory, open + 1, (size_t)(close - open - 1)) : NULL;
}

bool statement_starts_with(const char *code, const char *prefix)
{
    return g_ascii_strncasecmp(statement_start(code), prefix, strlen(prefix)) == 0;
}

const char *statement_past_word(const char *code, const char *word)
{
    while (*code) {
        size_t length = statement_word_length(code);
        if (length == strlen(word) && strncmp(code, word, length) == 0)
            return code + length;
        code += MAX(length, 1);
    }
    return NULL;
}

bool statement_is_counted_wait(const char *code)
{
    return statement_starts_with(code, "s_wait") &&
           !statement_is(code, "s_waitcnt_depctr s_wait_alu");
}

/* Gives NULL if the text does not start with a word that is a decimal or hexadecimal number. */
static const char *past_number(const char *text)
{
    size_t prefix = g_ascii_strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t digits = strspn(text + prefix, prefix ? "0123456789abcdefABCDEF" : "0123456789");
    bool is_number = digits && prefix + digits == statement_word_length(text);
    return is_number ? text + prefix + digits : NULL;
}

/* Likewise for a number, null, or a counter with a number such as vmcnt(2). */
static const char *past_plain_operand(const char *text)
{
    const char *end = text + statement_word_length(text);
    if (statement_is(text, "null"))
        return end;
    if (!statement_is(text, "vmcnt lgkmcnt expcnt") || *end != '(')
        return past_number(text);
    end = past_number(skip_blanks(end + 1));
    return end && *skip_blanks(end) == ')' ? skip_blanks(end) + 1 : NULL;
}

bool statement_is_plain(const char *code)
{
    const char *start = statement_start(code), *at = statement_rest(code);
    if ((!statement_starts_with(code, "s_wait") && !statement_starts_with(code, "s_nop")) ||
        memchr(start, '\\', (size_t)(at - start)))
        return false;
    while (at && *(at += strspn(at, " \t\f\v,&")))
        at = past_plain_operand(at);
    return at;
}
