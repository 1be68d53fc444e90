/* The little that we read of assembly text ourselves: comments, labels, first words and operands.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Copies a line without its comments, keeping the columns. in_comment carries a block comment on.
 */
char *statement_strip(arena *memory, const char *line, bool *in_comment);

/* Skips blanks and labels. */
const char *statement_start(const char *code);

size_t statement_word_length(const char *text);

/* Tells whether the first word is one of those in a list with spaces between, in any letter case.
 */
bool statement_is(const char *code, const char *words);

/* Tells whether what follows a # is a directive of the C preprocessor. */
bool statement_is_for_cpp(const char *after_hash);

/* What follows the first word, without leading blanks. */
const char *statement_rest(const char *code);

typedef struct {
    uint32_t start, length;
} statement_span;

statement_span statement_whole(const char *code);

/* Operand number position, from 0, without any modifiers after it; its length is 0 if absent. */
statement_span statement_operand(const char *code, unsigned position);

/* The text between the first pair of double quotes, or NULL. */
char *statement_quoted(arena *memory, const char *code);

/* Tells whether the first word starts so, in any letter case. */
bool statement_starts_with(const char *code, const char *prefix);

/* Gives what follows the first place at which the code has this whole word, or NULL. */
const char *statement_past_word(const char *code, const char *word);

/* Tells whether it waits for a counter of operations in flight, and not for the ALU. */
bool statement_is_counted_wait(const char *code);

/* Tells whether a wait or an s_nop has only plain numbers, and no symbol or argument of a macro. */
bool statement_is_plain(const char *code);
