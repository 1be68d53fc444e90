/* One Tesla instruction, in the same shape for each encoding and for each dialect of text. */
#pragma once

#include "base/bits.h"
#include "isa/nvidia/common/cubin.h"

enum {
    TESLA_LANES = 32,
    TESLA_REGISTERS = 128,
    TESLA_ADDRESS_REGISTERS = 8,
    TESLA_FLAG_REGISTERS = 4,
    TESLA_BANKS = 16,
    TESLA_HEADER_BYTES = 16, /* of shared memory; the arguments follow */
    TESLA_ARGUMENTS_END = TESLA_HEADER_BYTES + 256,
    TESLA_SHARED_BYTES = 16384,
    TESLA_MOST_THREADS = 512,
    TESLA_GLOBAL_SEGMENT = 14,
    TESLA_ALWAYS = 15,
    TESLA_CONDITIONS = 32,
};

typedef enum {
#define OP(id, ...) TESLA_##id,
#include "isa/nvidia/tesla/operations.def"
    TESLA_OPS
} tesla_op;

typedef struct {
    const char *name;    /* as decuda writes it */
    const char *aliases; /* the other names that listings use */
    uint8_t sources;
    const char *formula; /* in plain words, with A, B and C for the sources */
} tesla_operation;

/* Integers alternate between unsigned and signed. */
typedef enum {
    TESLA_U8,
    TESLA_S8,
    TESLA_U16,
    TESLA_S16,
    TESLA_U32,
    TESLA_S32,
    TESLA_U64,
    TESLA_S64,
    TESLA_B128,
    TESLA_F16,
    TESLA_F32,
    TESLA_F64,
    TESLA_TYPES
} tesla_type;

typedef struct {
    const char *name;
    uint8_t bytes;
    bool is_signed, is_float;
} tesla_type_facts;

typedef struct {
    const char *name, *words;
    uint16_t holds; /* a truth table, with a bit for each value of the four flags */
} tesla_condition;

enum { TESLA_ZERO = 1, TESLA_SIGN = 2, TESLA_CARRY = 4, TESLA_OVERFLOW = 8 };
enum { TESLA_PHYSID_REGISTER, TESLA_CLOCK_REGISTER }; /* the other special ones count events */
enum { TESLA_ATOMIC_ADD, TESLA_ATOMIC_EXCHANGE, TESLA_ATOMIC_CAS, TESLA_ATOMIC_MAXIMUM = 6 };
enum { TESLA_ANY, TESLA_ALL };
enum { TESLA_NEAREST, TESLA_DOWN, TESLA_UP, TESLA_TO_ZERO };

extern const tesla_operation tesla_operations[TESLA_OPS];
extern const tesla_type_facts tesla_types[TESLA_TYPES];
extern const tesla_condition tesla_conditions[TESLA_CONDITIONS];
extern const char *const tesla_roundings[4], *const tesla_atomics[16], *const tesla_specials[8],
                                                                           *const tesla_votes[2];

/* The halfwords that shared memory starts with, and the wrong name that decuda has for some. */
typedef struct {
    const char *meaning, *misnomer;
} tesla_header_field;

extern const tesla_header_field tesla_header[TESLA_HEADER_BYTES / 2];

typedef enum {
    TESLA_ABSENT,
    TESLA_REGISTER,
    TESLA_HALF, /* twice the register's number, plus 1 for the high half */
    TESLA_DISCARD,
    TESLA_IMMEDIATE,
    TESLA_ADDRESS,
    TESLA_FLAGS,
    TESLA_SPECIAL,
    TESLA_SHARED,
    TESLA_CONSTANT,
    TESLA_LOCAL,
    TESLA_GLOBAL, /* its value is the register with the address */
} tesla_kind;

typedef struct {
    uint8_t kind, type;
    uint32_t value;       /* a register's number, a literal, or an offset in bytes */
    uint8_t bank, index;  /* index is the address register, or 0 */
    bool post_increments; /* adds the offset to that register after the access */
    bool negated, inverted, absolute;
} tesla_operand;

typedef struct {
    uint32_t address, line;
    uint8_t size, op;
    bool has_bits;
    uint64_t bits;
    uint64_t unknown; /* the bits that are set, and that no field accounts for */
    const char *text; /* of a line that could not be read */
    uint8_t condition, guard;
    bool sets_flags;
    uint8_t flags;
    uint8_t variant; /* a comparison, a vote, an atomic operation, or a texture's components */
    uint8_t rounding;
    bool exits, joins, saturates, carries, is_high, rounds_to_integer;
    bool locks, unlocks; /* of a load from shared memory, and of a store to it */
    uint32_t target;
    tesla_operand result, sources[3];
} tesla_insn;

typedef struct {
    cubin_function facts; /* zeros for what a listing does not say */
    const cubin *module;
    bool is_listed;
    bool hides_exits; /* cuobjdump's text does not show them */
    LIST(tesla_insn) insns;
} tesla_kernel;

#define TESLA_EACH_INSN(insn, kernel)                                                              \
    for (const tesla_insn *insn = (kernel)->insns.items;                                           \
         insn < (kernel)->insns.items + (kernel)->insns.count; insn++)

/* Bit 0 says whether the instruction has a second word. If not, the high bits are ignored. */
tesla_insn tesla_decode(uint64_t bits, uint32_t address);
bool tesla_decode_kernel(tesla_kernel *self, arena *memory, GError **error);

/* Gives NULL if no instruction starts there. */
const tesla_insn *tesla_insn_at(const tesla_kernel *self, uint32_t address);

/* The address in shared memory that no argument reaches past. */
uint32_t tesla_arguments_end(const tesla_kernel *self);

/* Gives NULL if all of the instruction is understood. */
const char *tesla_why_unknown(const tesla_insn *insn, arena *memory);

static inline bool tesla_has_target(const tesla_insn *insn)
{
    return insn->op >= TESLA_BRANCH && insn->op <= TESLA_PUSH_JOIN;
}

/* These obey their guard, which the other control instructions ignore. */
static inline bool tesla_is_guarded_jump(const tesla_insn *insn)
{
    return insn->op == TESLA_BRANCH || insn->op == TESLA_RETURN || insn->op == TESLA_BREAK;
}

static inline bool tesla_multiplies(const tesla_insn *insn)
{
    return insn->op == TESLA_MULTIPLY || insn->op == TESLA_MULTIPLY_ADD;
}

static inline bool tesla_falls_through(const tesla_insn *insn)
{
    bool always_jumps = tesla_is_guarded_jump(insn) && insn->condition == TESLA_ALWAYS;
    return !insn->exits && insn->op != TESLA_TRAP && !always_jumps;
}

static inline bool tesla_has_atomic(unsigned variant, tesla_type type)
{
    unsigned bytes = tesla_types[type].is_float ? 0 : tesla_types[type].bytes;
    return tesla_atomics[variant] && (bytes == 4 || (bytes == 8 && variant <= TESLA_ATOMIC_CAS));
}

static inline tesla_operand tesla_word_operand(tesla_kind kind, uint32_t value)
{
    return (tesla_operand){.kind = kind, .type = TESLA_U32, .value = value};
}

static inline unsigned tesla_words_in(tesla_operand operand)
{
    return (tesla_types[operand.type].bytes + 3U) / 4;
}
