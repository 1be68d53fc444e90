/* The words and operands of PTX text. After a failure the reader stands at an empty end. */
#pragma once

#include "isa/nvidia/ptx/syntax.h"

#include <glib.h>

enum { PTX_USUAL_LIST = 8 }; /* few lists of operands or of variables are longer */

typedef struct {
    const char *text;
    const char *at;  /* the next word; never at space or a comment */
    uint32_t passed; /* where the last word ended */
    unsigned depth;
    uint32_t version;    /* of a module, once it is known */
    uint32_t names_left; /* that ranges of variables in memory may still stand for */
    arena *memory;
    ptx_text *result;
    GArray *statements; /* so far; they go to the result when their number is known */
    bool is_module;     /* and not a template */
    bool is_outline;
} ptx_reader;

static inline uint32_t ptx_offset(const ptx_reader *self)
{
    return self->result->error ? self->result->error_offset : (uint32_t)(self->at - self->text);
}

void ptx_fail(ptx_reader *self, const char *message);
void ptx_advance(ptx_reader *self, size_t length);
bool ptx_accept(ptx_reader *self, char mark);
void ptx_expect(ptx_reader *self, char mark);

/* The length of the name at text, or 0. */
size_t ptx_name_length(const char *text);
const char *ptx_read_name(ptx_reader *self);

ptx_operand ptx_read_operand(ptx_reader *self);

/* Reads a number, a name or something in parentheses, with no operator after it. */
ptx_operand ptx_read_term(ptx_reader *self);
