/* What an opcode such as ld.global.v2.f32 means. */
#pragma once

#include "base/arena.h"
#include "isa/nvidia/ptx/table.h"

#include <stdbool.h>

typedef enum {
    PTX_GENERIC,
    PTX_REG,
    PTX_GLOBAL,
    PTX_SHARED,
    PTX_LOCAL,
    PTX_CONST,
    PTX_PARAM,
    PTX_TEX,
} ptx_space;

typedef enum { PTX_BITS, PTX_UNSIGNED, PTX_SIGNED, PTX_FLOAT, PTX_PREDICATE, PTX_OPAQUE } ptx_class;

typedef struct {
    const char *name;
    uint8_t class;
    uint8_t bits; /* of the register that holds it; 0 where that depends on the instruction */
} ptx_type;

enum { PTX_MAX_TYPES = 4, PTX_MAX_SPACES = 2 };

typedef struct {
    const char *text, *base;
    LIST(const char *) modifiers; /* without their dots */
    const ptx_row *row;           /* NULL if it is not in the table */
    uint32_t effects;
    const ptx_type *types[PTX_MAX_TYPES];
    uint8_t spaces[PTX_MAX_SPACES];
    uint8_t type_count, space_count;
    bool has_gaps; /* part of it is an operand of an asm statement */
} ptx_opcode;

ptx_opcode ptx_opcode_read(const char *text, arena *memory);

/* choices is a modifier, or several as "this|that". */
bool ptx_has(const ptx_opcode *opcode, const char *choices);

bool ptx_base_is_known(const char *base);

/* These take a word without its dot, and return NULL or PTX_GENERIC for any other. */
const ptx_type *ptx_type_named(const char *word);
ptx_space ptx_space_named(const char *word);

/* The role of an operand, with bits as a number. */
ptx_role ptx_role_of(const ptx_opcode *opcode, size_t index);

/* The effects of reading a name such as %clock. */
uint32_t ptx_special_effects(const char *name);

/* The set of IR_LESS, IR_EQUAL and IR_GREATER for which a comparison of numbers is true, or 0. */
uint8_t ptx_outcomes_of(const ptx_opcode *self);

/*
 * These go through a list such as "rn|rz". Its words are so short, and asked for so often, that the
 * calls of the C library would cost more than the comparisons.
 */
static inline const char *ptx_next_choice(const char *choices)
{
    while (*choices && *choices != '|')
        choices++;
    return choices + (*choices == '|');
}

static inline bool ptx_is_choice(const char *word, const char *choices)
{
    for (; *word; word++, choices++)
        if (*word != *choices)
            return false;
    return !*choices || *choices == '|';
}
