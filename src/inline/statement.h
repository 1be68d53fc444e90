/* An asm statement as the compiler sees it: what it declares, and the text of its template. */
#pragma once

#include "cxx/expand.h"

typedef enum { ASM_OUTPUTS, ASM_INPUTS, ASM_CLOBBERS, ASM_LABELS, ASM_TOO_MANY } asm_section;

typedef enum { ASM_REGISTER, ASM_IMMEDIATE, ASM_MEMORY, ASM_TEXT } asm_class;

/* An operand, or a clobber, which has no expression. */
typedef struct {
    const char *constraint;
    const char *name;       /* the x of [x], or NULL */
    cxx_token literal;      /* the constraint's first string */
    const cxx_token *comma; /* before it in its section, or NULL */
    const cxx_token *expression;
    uint32_t expression_length;
    uint8_t section, class;
    char letter; /* the first of the constraint that is not a modifier */
    bool is_output, is_read, is_early;
    bool is_mentioned;
    bool lacks_comma; /* between it and the operand before it */
    int16_t tie;      /* the output whose register this input shares, or -1 */
} asm_operand;

typedef LIST(asm_operand) asm_operands;

typedef struct {
    cxx_token literal;
    uint32_t start; /* in the joined text */
} asm_piece;

/* A place where the distance between offsets in text and offsets in joined changes. */
typedef struct {
    uint32_t in_text, in_joined;
} asm_shift;

/* A % in the template that names no operand. */
typedef struct {
    uint32_t start, length; /* in text */
    bool is_operand;        /* it has the form of one; otherwise it is a single % before a name */
} asm_stray;

typedef struct {
    uint32_t name, parameters, body, end; /* token indices; the first two are 0 if unknown */
} asm_function;

#define ASM_UNIQUE "__unique"

typedef struct {
    const cxx_source *file;
    cxx_token keyword, open, close;
    cxx_token last; /* the token before close */
    cxx_token last_colon, clobber_colon;
    cxx_token anchor; /* the keyword, or the call of a macro that only wraps it */
    bool is_volatile, is_goto, has_memory;
    bool has_gaps;   /* its template has a macro that was not found */
    bool is_partial; /* #if leaves out part of it */
    bool is_repeat;  /* a later variant of the statement before it */
    uint8_t colons;
    LIST(asm_piece) pieces;
    asm_operands operands, clobbers; /* operands by number */
    uint32_t output_count, label_count;

    /* In text, each operand is %NUMBER, %% is %, and %= is ASM_UNIQUE. */
    const char *joined, *text;
    LIST(asm_shift) shifts;
    LIST(asm_stray) strays;
    asm_stray gnu_only; /* the first %[name], %n0 or the like; its length is 0 if there is none */

    const char *trouble; /* why it could not be read, or NULL */

    uint32_t position;            /* how many of the file's tokens come before it */
    const asm_function *function; /* NULL outside any */
    const cxx_branch *branch;
} asm_statement;

/* Reads what follows the keyword. Returns false if that is no statement, as with MSVC's __asm. */
bool asm_statement_read(asm_statement *self, const cxx_token *keyword, cxx_expander *expander,
                        asm_operands *scratch);

/* Fills in text from the pieces and the operands. */
void asm_template_resolve(asm_statement *self, arena *memory);

/* The literal that holds a character of text, and the character's offset in that token. */
const cxx_token *asm_template_origin(const asm_statement *self, uint32_t offset, uint32_t *within);
cxx_source_range asm_template_range(const asm_statement *self, uint32_t start, uint32_t end);

/* Tells whether the template has no instruction, as one that only holds back the compiler. */
static inline bool asm_is_empty(const asm_statement *self)
{
    return !self->text[strspn(self->text, " \t\r\n")];
}

/* A statement outside every function has no operands, and is copied to the output once. */
static inline bool asm_is_top_level(const asm_statement *self)
{
    return !self->function && !self->colons && !self->is_volatile;
}

/* With no outputs, or with goto, a statement is volatile without saying so. */
static inline bool asm_is_volatile(const asm_statement *self)
{
    return self->is_volatile || self->is_goto || !self->output_count;
}

/* The offset of its closing parenthesis, or of the anchor's end if that is written elsewhere. */
uint32_t asm_statement_end(const asm_statement *self);

/* Gives N for "%N" at the start of text, and otherwise -1. */
int asm_operand_number(const char *text);

/* The first place from at on where a name stands in a template's text, or NULL. */
const char *asm_find_word(const char *text, const char *at, const char *word);
