/* The forms that ptxas accepts, as compiled from tables/ptx/forms.txt and requirements.txt. */
#pragma once

#include "isa/nvidia/ptx/opcode.h"

enum { PTX_ANYWHERE, PTX_AMONG_TYPES, PTX_AMONG_SPACES, PTX_AMONG_LAYOUTS, PTX_ORDERS };

/* The place of one modifier. */
typedef struct {
    const uint16_t *choices; /* indices of ptx_form_words */
    uint8_t count, order;
    bool is_optional;
    bool is_inert; /* a translation need not look at it */
} ptx_slot;

/* docs/tables.md says what each trait means. */
enum {
    PTX_IS_RESULT = 1 << 0,
    PTX_TRAIT_WIDE = 1 << 1,
    PTX_TRAIT_VECTOR = 1 << 2,
    PTX_TRAIT_PACKED = 1 << 3,
    PTX_TRAIT_MANY = 1 << 4,
    PTX_TRAIT_OR_MANY = 1 << 5,
    PTX_TRAIT_OR_PRED = 1 << 6,
    PTX_TRAIT_PAIR = 1 << 7,
    PTX_TRAIT_PAIR_NEEDED = 1 << 8,
    PTX_TRAIT_SINK = 1 << 9,
    PTX_TRAIT_SPECIAL = 1 << 10,
    PTX_TRAIT_SYMBOL = 1 << 11,
    PTX_TRAIT_SELECT = 1 << 12,
    PTX_TRAIT_NEGATE = 1 << 13,
    PTX_TRAIT_CONST = 1 << 14,
    PTX_TRAIT_THREADS = 1 << 15,
    PTX_TRAIT_REGISTERS = 1 << 16,
    PTX_TRAIT_ADDRESS = 1 << 17,
    PTX_TRAIT_UNIFIED = 1 << 18,
    PTX_TRAIT_TENSOR = 1 << 19,
    PTX_TRAIT_LABEL = 1 << 20,
    PTX_TRAIT_OPTIONAL = 1 << 21,
    PTX_TRAIT_HINT = 1 << 22,
    PTX_TRAIT_SINK_NEEDED = 1 << 23,
    PTX_TRAIT_BYTES = 1 << 24, /* of a bulk copy */
};

enum { PTX_OF_FIRST_TYPE = 1, PTX_OF_SECOND_TYPE, PTX_OF_DOUBLE_TYPE };

typedef struct {
    const char *type;      /* NULL if it is derived from the opcode, or if any will do */
    const char *condition; /* it is there only with one of these modifiers, as "this|that" */
    const char *choices;   /* for a number, as "4|8|16" */
    uint32_t traits;
    uint32_t most; /* for a number; 0 if there is no limit */
    uint8_t derived;
} ptx_operand_form;

/* .version 8.7 and sm_90a are 87, 90 and true. */
typedef struct {
    uint16_t version, architecture;
    bool is_specific;
} ptx_requirement;

typedef struct {
    const char *base;
    const ptx_slot *slots;
    const ptx_operand_form *operands;
    uint8_t slot_count, operand_count;
    bool is_open;           /* it takes any further modifier */
    bool is_lacking;        /* the emulator does not run it, and its operands are not described */
    ptx_requirement before; /* if not zero, the version or the target has to be older */
} ptx_form;

/* An instruction with certain modifiers, a directive, a special register or a target. */
typedef struct {
    const char *name;
    const char *modifiers[4];
    ptx_requirement needed;
} ptx_feature;

/* All are sorted by name. */
extern const char *const ptx_form_words[];
extern const ptx_form ptx_forms[];
extern const ptx_feature ptx_features[];
extern const size_t ptx_form_word_count, ptx_form_count, ptx_feature_count;

enum { PTX_MOST_MODIFIERS = 32 };

/* Gives NULL if there is none. inert gets a bit for each of the modifiers that is. */
const ptx_form *ptx_form_of(const ptx_opcode *opcode, uint32_t *inert);

/* Says why an opcode has no form. */
const char *ptx_describe_mismatch(const ptx_opcode *opcode, arena *memory);

/* opcode is NULL for all but an instruction. Gives zeros if nothing is required. */
ptx_requirement ptx_requirement_of(const char *name, const ptx_opcode *opcode);

/* Tells whether that requirement exceeds the given one. This is far quicker than to work it out. */
bool ptx_needs_more(const char *name, const ptx_opcode *opcode, ptx_requirement given);
