/* Reads what `nvdisasm -hex` and `cuobjdump -sass` print, one function at a time. */
#pragma once

#include "base/text.h"

/* Registers, as the IR numbers them. RZ, PT and their kin are SASS_NONE. */
enum {
    SASS_NONE,
    SASS_UR0,
    SASS_UP0 = SASS_UR0 + 255,
    SASS_P0 = SASS_UP0 + 8,
    SASS_B0 = SASS_P0 + 8,
    SASS_R0 = SASS_B0 + 16,
    SASS_REGISTER_COUNT = SASS_R0 + 256,
};

enum { SASS_INSN_BYTES = 16, SASS_NO_SCOREBOARD = 7 };

typedef enum {
    SASS_IS_OTHER, /* a special register, a label, or a word that only one opcode knows */
    SASS_IS_REGISTER,
    SASS_IS_PREDICATE,
    SASS_IS_NUMBER,
    SASS_IS_CONSTANT, /* c[bank][reg+value] */
    SASS_IS_ADDRESS,  /* desc[descriptor][reg*scale+uniform+value] */
} sass_operand_kind;

typedef struct {
    const char *text; /* within the instruction's */
    uint32_t value;
    uint16_t length;
    uint16_t reg, uniform, descriptor;
    uint8_t kind, bank, scale;
    bool is_negated, is_inverted, is_reused;
    bool is_wide, is_narrow; /* an address says .64, or .U32 */
} sass_operand;

typedef struct {
    uint8_t stall;
    bool yields;
    uint8_t result_scoreboard, source_scoreboard;
    uint8_t awaited; /* a set of scoreboards */
} sass_control;

typedef struct {
    const char *text, *opcode;
    sass_operand guard; /* SASS_IS_OTHER if there is none */
    const sass_operand *operands;
    uint32_t operand_count;
    uint32_t address;
    uint32_t line, column; /* in the listing, from 1 */
    sass_control control;
    bool has_control;
    const source_frame *source; /* or NULL */
} sass_insn;

typedef struct {
    const char *name;
    unsigned target;         /* the 90 of sm_90, or 0 if the listing does not say */
    bool is_specific;        /* the "a" of sm_90a */
    unsigned virtual_target; /* of the PTX that it was made from, or 0 */
    LIST(sass_insn) insns;
    GHashTable *labels; /* to 1 + the index of an instruction */
} sass_function;

typedef struct {
    const text_file *file;
    uint32_t next; /* line, from 0 */
    unsigned target, virtual_target;
    bool is_specific;
    bool text_suffices; /* an instruction may lack its encoding */
    GRegex *bare_insn;  /* if the listing has no addresses */
    arena memory;       /* holds the function, until the next is read */
    sass_function function;
} sass_reader;

bool sass_looks_like(const char *bytes, size_t size);

/* Stricter, for text that has PTX too, whose comments may quote SASS. */
bool sass_is_in_dump(const char *bytes, size_t size);

/* Returns NULL at the end, or with an error. The reader needs only its file to start. */
const sass_function *sass_read_function(sass_reader *self, GError **error);
void sass_reader_free(sass_reader *self);

/* The instruction that a label or an address names, or -1. */
ptrdiff_t sass_find_target(const sass_function *function, const char *text, size_t length);

/* From operands.c. */
void sass_read_operand(sass_operand *operand, const char *text, size_t length);
