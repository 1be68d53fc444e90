/* C and C++ tokens. Text ends with a NUL. Punctuators are single characters, but for ## and ->. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { CXX_END, CXX_WORD, CXX_NUMBER, CXX_STRING, CXX_MARK, CXX_OTHER } cxx_kind;

typedef struct cxx_expansion cxx_expansion;

typedef struct {
    const char *text;
    const cxx_expansion *expansion; /* whose body it was written in; NULL for the file itself */
    uint32_t length;
    uint8_t kind;
    bool after_space;
    bool is_made;  /* by # or ##, so its text is in no file */
    bool is_spent; /* names a macro that it may no longer call */
} cxx_token;

typedef LIST(cxx_token) cxx_tokens;

/* Reads the token at or after at, and returns where it ends. Gives CXX_END from end on. */
const char *cxx_lex(const char *at, const char *end, cxx_token *token);

/* Returns the next '#' that starts a directive, or the end of the text. */
const char *cxx_find_directive(const char *text, const char *at);
const char *cxx_directive_end(const char *text, const char *at);

extern const bool cxx_word_characters[256];

static inline bool cxx_in_word(char character)
{
    return cxx_word_characters[(uint8_t)character];
}

static inline bool cxx_is(const cxx_token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, strlen(text)) == 0;
}

static inline bool cxx_is_mark(const cxx_token *token, char mark)
{
    return token->kind == CXX_MARK && *token->text == mark;
}

static inline bool cxx_same(const cxx_token *left, const cxx_token *right)
{
    /* Names of one length mostly differ at the end, which is quicker to see than to call memcmp. */
    uint32_t length = left->length;
    if (length != right->length || (length && left->text[length - 1] != right->text[length - 1]))
        return false;
    return memcmp(left->text, right->text, length) == 0;
}

static inline bool cxx_is_asm(const cxx_token *token)
{
    return cxx_is(token, "asm") || cxx_is(token, "__asm__") || cxx_is(token, "__asm");
}

/* words has a space before and after each. */
bool cxx_is_among(const cxx_token *token, const char *words);

/* +1 for an opening bracket of any shape, and -1 for a closing one. */
static inline int cxx_nesting(const cxx_token *token)
{
    char mark = (char)(token->kind == CXX_MARK ? *token->text : '\0');
    return (mark == '(' || mark == '[' || mark == '{') -
           (mark == ')' || mark == ']' || mark == '}');
}

/*
 * Writes a string literal's characters, which are no more than its length, and returns their count.
 * offsets, unless NULL, gets the place of each in the token, and then that of the closing quote.
 */
size_t cxx_string_value(const cxx_token *token, char *value, uint32_t *offsets);

char *cxx_spell(const cxx_token *tokens, size_t count, arena *memory);
