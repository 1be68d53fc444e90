#include "cxx/token.h"

#include "base/text.h"

#include <glib.h>

const bool cxx_word_characters[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                       ['a' ... 'z'] = true, ['_'] = true,
                                       ['$'] = true,         [0x80 ... 0xff] = true};

static bool is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

/* Returns what follows a backslash that joins two lines, or NULL for any other backslash. */
static const char *past_splice(const char *backslash)
{
    const char *at = backslash + 1;
    while (*at == ' ' || *at == '\t')
        at++;
    return is_line_end(*at) ? at + 1 + (at[0] == '\r' && at[1] == '\n') : NULL;
}

static const char *past_backslash(const char *backslash)
{
    const char *next = past_splice(backslash);
    return next ? next : backslash + 1;
}

/* Returns at itself if no comment starts there. */
static const char *past_comment(const char *at)
{
    if (at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (at[1] == '/')
        while (*(at += strcspn(at, "\\\r\n")) == '\\')
            at = past_backslash(at);
    return at;
}

/* An unclosed quote, as in the prose of an #error, ends with its line. */
static const char *past_quoted(const char *at)
{
    const char *stops = *at == '"' ? "\"\\\r\n" : "'\\\r\n";
    for (at++; *(at += strcspn(at, stops)) == '\\';)
        at = past_splice(at) ? past_splice(at) : at + 1 + (at[1] != '\0');
    return at + (*at == *stops);
}

static const char *past_raw_string(const char *quote)
{
    enum { LONGEST_DELIMITER = 16 };
    char closing[LONGEST_DELIMITER + sizeof ")\""];
    size_t length = strcspn(quote + 1, "( \"\r\n");
    if (length > LONGEST_DELIMITER || quote[1 + length] != '(')
        return past_quoted(quote);
    g_snprintf(closing, sizeof closing, ")%.*s\"", (int)length, quote + 1);
    const char *end = strstr(quote + 2 + length, closing);
    return end ? end + strlen(closing) : quote + strlen(quote);
}

static bool is_string_prefix(const char *start, const char *end)
{
    return cxx_is_among(&(cxx_token){.text = start, .length = (uint32_t)(end - start)},
                        " R u8R uR UR LR u8 u U L ");
}

static const char *past_number(const char *at)
{
    while (cxx_in_word(*at) || *at == '.' || (*at == '\'' && cxx_in_word(at[1])))
        at++;
    return at;
}

static const char *past_space(const char *at, const char *end)
{
    for (const char *next; at < end; at = next) {
        while ((uint8_t)*at <= ' ' && at < end)
            at++;
        if (*at == '/')
            next = past_comment(at);
        else if (*at == '\\')
            next = past_splice(at);
        else
            next = at + text_clutter_at(at);
        if (!next || next == at || at >= end)
            break;
    }
    return at;
}

const char *cxx_lex(const char *at, const char *end, cxx_token *token)
{
    const char *start = past_space(at, end), *next = start + 1;
    cxx_kind kind = CXX_MARK;
    if (start >= end) {
        kind = CXX_END;
        next = start = end;
    } else if (*start >= '0' && *start <= '9') {
        kind = CXX_NUMBER;
        next = past_number(start);
    } else if (cxx_in_word(*start)) {
        while (cxx_in_word(*next) && !text_clutter_at(next))
            next++;
        kind = *next == '"' && is_string_prefix(start, next) ? CXX_STRING : CXX_WORD;
        if (kind == CXX_STRING)
            next = next[-1] == 'R' ? past_raw_string(next) : past_quoted(next);
    } else if (*start == '"' || *start == '\'') {
        kind = *start == '"' ? CXX_STRING : CXX_OTHER;
        next = past_quoted(start);
    } else if ((*start == '#' && *next == '#') || (*start == '-' && *next == '>')) {
        kind = CXX_OTHER;
        next++;
    }

    *token = (cxx_token){.text = start,
                         .length = (uint32_t)(next - start),
                         .kind = kind,
                         .after_space = start != at};
    return next;
}

/* Passes the comment or literal that starts with the '/' or the quote at at. */
static const char *past_opaque(const char *text, const char *at)
{
    if (*at == '/')
        return MAX(past_comment(at), at + 1);
    const char *word = at;
    while (word > text && cxx_in_word(word[-1]))
        word--;
    if (*at == '\'' && g_ascii_isdigit(*word))
        return MAX(past_number(at), at + 1);
    return *at == '"' && word < at && at[-1] == 'R' && is_string_prefix(word, at)
               ? past_raw_string(at)
               : past_quoted(at);
}

const char *cxx_find_directive(const char *text, const char *at)
{
    const char *comment_end = NULL;
    while (*(at += strcspn(at, "#/\"'"))) {
        if (*at != '#') {
            bool is_comment = at[0] == '/' && at[1] == '*';
            at = past_opaque(text, at);
            comment_end = is_comment ? at : NULL;
            continue;
        }
        const char *before = at;
        while (before > text && (before[-1] == ' ' || before[-1] == '\t' || before[-1] == '\f'))
            before--;
        if (before == text || before == comment_end || is_line_end(before[-1]))
            break;
        at++;
    }
    return at;
}

const char *cxx_directive_end(const char *text, const char *at)
{
    while (*(at += strcspn(at, "\\/\"'\r\n")) && !is_line_end(*at))
        at = *at == '\\' ? past_backslash(at) : past_opaque(text, at);
    return at;
}

bool cxx_is_among(const cxx_token *token, const char *words)
{
    for (const char *at = words; token->length && (at = strchr(at + 1, *token->text));)
        if (at[-1] == ' ' && strncmp(at, token->text, token->length) == 0 &&
            at[token->length] == ' ')
            return true;
    return false;
}

static const char *read_escape(const char *at, char *value)
{
    static const char letters[] = "ntrvfab", meanings[] = "\n\t\r\v\f\a\b";
    const char *letter = strchr(letters, *at), *start = at;
    unsigned code = 0;
    if (*at == 'x')
        for (at++; g_ascii_isxdigit(*at); at++)
            code = code * 16 + (unsigned)g_ascii_xdigit_value(*at);
    else
        for (; *at >= '0' && *at <= '7' && at < start + 3; at++)
            code = code * 8 + (unsigned)(*at - '0');

    if (at > start)
        *value = (char)code;
    else
        *value = (char)(letter ? meanings[letter - letters] : *at);
    /* A NUL would end the text. */
    if (!*value)
        *value = ' ';
    return at + (at == start);
}

size_t cxx_string_value(const cxx_token *token, char *value, uint32_t *offsets)
{
    const char *at = (const char *)memchr(token->text, '"', token->length) + 1;
    const char *end = token->text + token->length - 1;
    const char *open = at - token->text > 1 && at[-2] == 'R' && at < end
                           ? memchr(at, '(', (size_t)(end - at))
                           : NULL;
    if (open) {
        end -= open + 1 - at;
        at = open + 1;
    }
    size_t count = 0;
    while (at < end) {
        if (offsets)
            offsets[count] = (uint32_t)(at - token->text);
        if (*at != '\\' || open)
            value[count++] = *at++;
        else
            at = past_splice(at) ? past_splice(at) : read_escape(at + 1, &value[count++]);
    }
    if (offsets)
        offsets[count] = (uint32_t)(MAX(end, token->text) - token->text);
    return count;
}

char *cxx_spell(const cxx_token *tokens, size_t count, arena *memory)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += tokens[i].length + 1;
    char *text = arena_take(memory, size), *at = text;
    for (size_t i = 0; i < count; i++) {
        if (i && tokens[i].after_space)
            *at++ = ' ';
        at = mempcpy(at, tokens[i].text, tokens[i].length);
    }
    *at = '\0';
    return text;
}
