/* The words for an opcode, from tables/annotate. docs/annotate.md describes the syntax. */
#pragma once

#include "base/table.h"

typedef enum {
    PHRASE_PLAIN,
    PHRASE_EXACT,         /* "$0 = FORMULA", perhaps with more after a semicolon */
    PHRASE_WIDENS,        /* exact, and the low word of $0 is $1 * $2 + the low word of $3 */
    PHRASE_SUMS,          /* exact, and the carry is that of its addends */
    PHRASE_CARRIES,       /* "$0 = ADDENDS + the carry": the high word of a wider sum */
    PHRASE_FETCHES,       /* $0 takes the words that $1 points to, unchanged */
    PHRASE_FETCHES_SHORT, /* likewise, of two bytes */
    PHRASE_FORGETS,       /* it may write registers that it does not name */
    PHRASE_ESCAPES,       /* nothing can be followed in code that has it */
} phrase_kind;

typedef struct {
    phrase_kind kind;
    const char *text;
} phrase;

typedef struct {
    const table_rows *rows;
    GHashTable *by_opcode;
    arena *memory;
} phrase_book;

/* table is the name of a built-in file, with the folder annotate/ before it. */
phrase_book phrase_book_open(const char *table, arena *memory);
void phrase_book_close(phrase_book *self);

/* An opcode that the table lacks gets a phrase that says so. */
const phrase *phrase_for(phrase_book *self, const char *opcode);

/* A row of terms.txt, or NULL. */
const char *phrase_term(const char *kind, const char *word);
