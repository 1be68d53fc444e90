/*
 * Decodes an instruction by the fields of fields.def. Each field that is taken is crossed off, so
 * the bits that remain set are those whose meaning is not known.
 */
#include "isa/nvidia/tesla/insn.h"

#include <inttypes.h>

typedef enum { SHORT_FORMAT, IMMEDIATE_FORMAT, LONG_FORMAT, FORMATS } format_id;

typedef enum {
#define FIELD(name, ...) F_##name,
#include "isa/nvidia/tesla/fields.def"
    FIELDS
} field_id;

typedef struct {
    uint8_t low, width;
} bit_range;

/* clang-format off */
#define SPAN(first, last) {.low = (first), .width = (last) - (first) + 1}
#define AT(bit) SPAN(bit, bit)
#define NONE {.width = 0}
/* clang-format on */

static const bit_range fields[FIELDS][FORMATS] = {
#define FIELD(name, ...) {__VA_ARGS__},
#include "isa/nvidia/tesla/fields.def"
};

/* The values of some fields. */
enum { MARKER_EXIT = 1, MARKER_JOIN, MARKER_IMMEDIATE };
enum { MODE_ADD, MODE_SUBTRACT, MODE_REVERSE_SUBTRACT, MODE_ADD_WITH_CARRY };
enum { VOTE_ANY = 1, VOTE_ALL };
enum { ALL_LANES_OF_QUAD = 0xf, ALL_WARPS = 0xfff, ARRIVE_AND_WAIT = 3 };
enum { SIZE_16, SIZE_32, SIZE_64 };

static const uint8_t operand_types[] = {TESLA_U8, TESLA_U16, TESLA_S16, TESLA_U32};
static const uint8_t memory_types[] = {TESLA_U8,  TESLA_S8,   TESLA_U16, TESLA_S16,
                                       TESLA_U64, TESLA_B128, TESLA_U32, TESLA_S32};

typedef struct {
    tesla_insn insn;
    format_id format;
    unsigned sub;    /* the sub-opcode, which is 0 outside the long format */
    bool is_indexed; /* an operand has taken the address register */
} decoder;

static unsigned width_of(const decoder *self, field_id field)
{
    return fields[field][self->format].width;
}

static uint32_t take(decoder *self, field_id field)
{
    bit_range range = fields[field][self->format];
    uint64_t mask = (BIT(range.width) - 1) << range.low;
    self->insn.unknown &= ~mask;
    return (uint32_t)((self->insn.bits & mask) >> range.low);
}

/* Takes a number whose bits are in two places. */
static uint32_t take_split(decoder *self, field_id high, field_id low)
{
    return take(self, high) << width_of(self, low) | take(self, low);
}

static tesla_type integer_type(unsigned size, bool is_signed)
{
    return TESLA_U16 + 2 * size + is_signed;
}

static tesla_type byte_type(tesla_type like)
{
    return tesla_types[like].is_signed ? TESLA_S8 : TESLA_U8;
}

static tesla_operand in_register(uint32_t number, tesla_type type)
{
    tesla_kind kind = tesla_types[type].bytes < 4 ? TESLA_HALF : TESLA_REGISTER;
    return (tesla_operand){.kind = kind, .type = type, .value = number};
}

static tesla_operand immediate(uint32_t value)
{
    return tesla_word_operand(TESLA_IMMEDIATE, value);
}

static uint8_t address_register(decoder *self)
{
    return take_split(self, F_ADDRESS_HIGH, F_ADDRESS_LOW);
}

/* Only the first operand in memory is indexed. Offsets count elements, except in local memory. */
static tesla_operand in_memory(decoder *self, tesla_kind kind, tesla_type type, field_id offset)
{
    tesla_operand made = {.kind = kind, .type = type, .value = take(self, offset)};
    if (!self->is_indexed) {
        made.index = address_register(self);
        made.post_increments = made.index && take(self, F_POST_INCREMENT);
    }
    self->is_indexed = true;

    if (made.post_increments)
        made.value = (uint32_t)sign_extend(made.value, width_of(self, offset));
    if (kind != TESLA_LOCAL)
        made.value *= tesla_types[type].bytes;
    return made;
}

/* The offset of a load or a store is wide enough to reach all of 64 KiB. */
static tesla_operand far_in_memory(decoder *self, tesla_kind kind, tesla_type type)
{
    static const field_id by_bytes[] = {
        [1] = F_BYTE_OFFSET, [2] = F_HALFWORD_OFFSET, [4] = F_WORD_OFFSET};
    return in_memory(self, kind, type, by_bytes[tesla_types[type].bytes]);
}

static tesla_operand in_bank(decoder *self, tesla_type type, field_id offset)
{
    tesla_operand made = in_memory(self, TESLA_CONSTANT, type, offset);
    made.bank = take(self, F_BANK);
    return made;
}

static tesla_operand in_global(decoder *self, tesla_type type, field_id segment)
{
    return (tesla_operand){.kind = TESLA_GLOBAL,
                           .type = type,
                           .value = take(self, F_SRC_A),
                           .bank = take(self, segment)};
}

static tesla_operand destination(decoder *self, tesla_type type)
{
    field_id field = self->insn.op == TESLA_MOVE ? F_MOV_DST : F_DST;
    tesla_operand made = in_register(take(self, field), type);
    if (made.value == TESLA_REGISTERS - 1 && take(self, F_DST_IS_OUTPUT))
        made.kind = TESLA_DISCARD;
    return made;
}

static tesla_operand source_a(decoder *self, tesla_type type)
{
    if (!take(self, F_A_IS_SHARED))
        return in_register(take(self, F_SRC_A), type);

    /* A value that has the size of the operation's type is read as that type. */
    tesla_type stored = operand_types[take(self, F_A_TYPE)];
    bool has_same_size = tesla_types[stored].bytes == tesla_types[type].bytes;
    return in_memory(self, TESLA_SHARED, has_same_size ? type : stored, F_A_OFFSET);
}

static tesla_operand source_b(decoder *self, tesla_type type)
{
    if (self->format == IMMEDIATE_FORMAT)
        return (tesla_operand){.kind = TESLA_IMMEDIATE,
                               .type = type,
                               .value = take_split(self, F_IMMEDIATE_HIGH, F_IMMEDIATE_LOW)};
    if (take(self, F_B_IS_CONSTANT))
        return in_bank(self, type, F_B_OFFSET);
    return in_register(take(self, F_SRC_B), type);
}

static tesla_operand source_c(decoder *self, tesla_type type)
{
    if (self->format != LONG_FORMAT)
        return self->insn.result;
    if (take(self, F_C_IS_CONSTANT))
        return in_bank(self, type, F_C_OFFSET);
    return in_register(take(self, F_SRC_C), type);
}

/* Takes the destination, and as many sources as the operation has. */
static void take_operands(decoder *self, tesla_op op, tesla_type result, tesla_type source)
{
    tesla_insn *insn = &self->insn;
    unsigned count = tesla_operations[op].sources;
    insn->op = op;
    insn->result = destination(self, result);
    insn->sources[0] = source_a(self, source);

    /* A long addition is A + C. */
    if (op == TESLA_ADD && self->format == LONG_FORMAT)
        insn->sources[1] = source_c(self, source);
    else if (count > 1)
        insn->sources[1] = source_b(self, source);
    if (count > 2)
        insn->sources[2] = source_c(self, result);
}

static void decode_mov_from_flags(decoder *self)
{
    self->insn.op = TESLA_MOVE;
    self->insn.result = destination(self, TESLA_U32);
    self->insn.sources[0] = tesla_word_operand(TESLA_FLAGS, self->insn.guard);
}

static void decode_mov_from_address(decoder *self)
{
    self->insn.op = TESLA_MOVE;
    self->insn.result = destination(self, TESLA_U32);
    self->insn.sources[0] = tesla_word_operand(TESLA_ADDRESS, address_register(self));
}

static void decode_mov_from_special(decoder *self)
{
    uint32_t special = take(self, F_SPECIAL);
    self->insn.op = tesla_specials[special] ? TESLA_MOVE : TESLA_UNKNOWN;
    self->insn.result = destination(self, TESLA_U32);
    self->insn.sources[0] = tesla_word_operand(TESLA_SPECIAL, special);
}

static void decode_mov_to_flags(decoder *self)
{
    self->insn.op = TESLA_MOVE;
    self->insn.result = tesla_word_operand(TESLA_FLAGS, take(self, F_FLAGS_DST));
    self->insn.sources[0] = source_a(self, TESLA_U32);
    self->insn.sets_flags = false;
}

static void decode_mov_to_address(decoder *self)
{
    self->insn.op = TESLA_SHIFT_ADDRESS;
    self->insn.result = tesla_word_operand(TESLA_ADDRESS, take(self, F_ADDRESS_DST));
    self->insn.sources[0] = source_a(self, TESLA_U32);
    self->insn.sources[1] = immediate(take(self, F_ADDRESS_SHIFT));
}

static void decode_store_shared(decoder *self)
{
    tesla_insn *insn = &self->insn;
    tesla_type stored =
        take(self, F_STORES_BYTE) ? TESLA_U8 : integer_type(take(self, F_IS_32_BIT), false);
    tesla_type held = integer_type(take(self, F_C_IS_32_BIT), false);
    insn->op = TESLA_MOVE;
    insn->result = far_in_memory(self, TESLA_SHARED, stored);
    insn->sources[0] = in_register(take(self, F_SRC_C), held);
    insn->unlocks = stored == TESLA_U32 && take(self, F_USES_LOCK);
}

static void decode_mov(decoder *self)
{
    tesla_insn *insn = &self->insn;
    tesla_type type = integer_type(take(self, F_IS_32_BIT), false);
    insn->op = TESLA_MOVE;
    insn->result = destination(self, type);
    insn->sources[0] =
        self->format == IMMEDIATE_FORMAT ? source_b(self, type) : source_a(self, type);

    /* Only graphics code moves to some lanes of a quad. */
    if (self->format == LONG_FORMAT && take(self, F_LANE_MASK) != ALL_LANES_OF_QUAD)
        insn->op = TESLA_UNKNOWN;
}

static void take_load(decoder *self, tesla_kind space)
{
    tesla_insn *insn = &self->insn;
    insn->op = TESLA_MOVE;
    insn->result = destination(self, integer_type(take(self, F_IS_32_BIT), false));
    insn->sources[0] = far_in_memory(self, space, operand_types[take(self, F_LOAD_TYPE)]);
}

static void decode_load_constant(decoder *self)
{
    take_load(self, TESLA_CONSTANT);
    self->insn.sources[0].bank = take(self, F_BANK);
}

static void decode_load_shared(decoder *self)
{
    tesla_insn *insn = &self->insn;
    take_load(self, TESLA_SHARED);
    insn->locks = insn->sources[0].type == TESLA_U32 && take(self, F_USES_LOCK);
    if (insn->locks) {
        insn->sets_flags = true;
        insn->flags = take(self, F_FLAGS_DST);
    }
}

/* The guard of a vote is the predicate that is voted on. It does not choose the threads. */
static void decode_vote(decoder *self)
{
    tesla_insn *insn = &self->insn;
    unsigned mode = take(self, F_VOTE_MODE);
    insn->op = mode == VOTE_ANY || mode == VOTE_ALL ? TESLA_VOTE : TESLA_UNKNOWN;
    insn->variant = mode == VOTE_ALL ? TESLA_ALL : TESLA_ANY;
    insn->result = tesla_word_operand(TESLA_FLAGS, take(self, F_FLAGS_DST));
    insn->sets_flags = false;
}

static void take_integer_operands(decoder *self, tesla_op op)
{
    tesla_type type = integer_type(take(self, F_IS_32_BIT), take(self, F_IS_SIGNED));
    take_operands(self, op, type, type);
}

static void set_add_mode(tesla_insn *insn, unsigned mode, tesla_operand *addend)
{
    addend->negated = mode == MODE_SUBTRACT;
    insn->sources[0].negated = mode == MODE_REVERSE_SUBTRACT;
    insn->carries = mode == MODE_ADD_WITH_CARRY;
}

static void decode_add(decoder *self)
{
    tesla_insn *insn = &self->insn;
    take_integer_operands(self, TESLA_ADD);
    /* The sign of an addition matters only if it saturates, so one bit says both. */
    insn->saturates = take(self, F_IS_SIGNED);
    set_add_mode(insn, take_split(self, F_ADD_MODE_HIGH, F_ADD_MODE_LOW), &insn->sources[1]);
}

static void decode_set(decoder *self)
{
    take_integer_operands(self, TESLA_SET);
    self->insn.variant = take(self, F_COMPARISON);
}

static void decode_max_min(decoder *self)
{
    take_integer_operands(self, self->sub & 1 ? TESLA_MINIMUM : TESLA_MAXIMUM);
}

static void decode_shift(decoder *self)
{
    take_integer_operands(self, self->sub & 1 ? TESLA_SHIFT_RIGHT : TESLA_SHIFT_LEFT);
    if (take(self, F_COUNT_IS_LITERAL))
        self->insn.sources[1] = immediate(take(self, F_SRC_B));
}

/* Factors of 24 bits have the 32-bit types. Those of 16 bits may differ in sign. */
static void decode_mul(decoder *self)
{
    bool is_24_bit = take(self, F_MUL_IS_24_BIT), is_signed = take(self, F_MUL_IS_SIGNED);
    take_operands(self, TESLA_MULTIPLY, integer_type(SIZE_32, is_signed),
                  integer_type(is_24_bit ? SIZE_32 : SIZE_16, is_signed));
    if (is_24_bit)
        self->insn.is_high = take(self, F_MUL24_IS_HIGH);
    else
        self->insn.sources[1].type = integer_type(SIZE_16, take(self, F_MUL16_B_IS_SIGNED));
}

static void decode_sad(decoder *self)
{
    take_integer_operands(self, TESLA_SAD);
}

static void decode_mad(decoder *self)
{
    static const struct {
        uint8_t factors;
        bool saturates, is_high;
    } forms[] = {
        {.factors = TESLA_U16},
        {.factors = TESLA_S16},
        {.factors = TESLA_S16, .saturates = true},
        {.factors = TESLA_U32},
        {.factors = TESLA_S32},
        {.factors = TESLA_S32, .saturates = true},
        {.factors = TESLA_U32, .is_high = true},
        {.factors = TESLA_S32, .is_high = true},
    };
    tesla_insn *insn = &self->insn;
    bool is_long = self->format == LONG_FORMAT;
    unsigned form = is_long ? self->sub : take_split(self, F_MAD_FORM_HIGH, F_MAD_FORM_LOW);
    unsigned mode =
        is_long ? take(self, F_MAD_ADD_MODE) : take_split(self, F_ADD_MODE_HIGH, F_ADD_MODE_LOW);

    tesla_type factors = forms[form].factors;
    take_operands(self, TESLA_MULTIPLY_ADD, integer_type(SIZE_32, tesla_types[factors].is_signed),
                  factors);
    insn->saturates = forms[form].saturates;
    insn->is_high = forms[form].is_high;
    set_add_mode(insn, mode, &insn->sources[2]);
}

static void decode_special_function(decoder *self)
{
    static const uint8_t ops[] = {[0] = TESLA_RCP, [2] = TESLA_RSQRT, [3] = TESLA_LG2,
                                  [4] = TESLA_SIN, [5] = TESLA_COS,   [6] = TESLA_EX2};
    tesla_insn *insn = &self->insn;
    take_operands(self, ops[self->sub], TESLA_F32, TESLA_F32);
    insn->sources[0].negated = take(self, F_SFU_NEGATES);
    insn->sources[0].absolute = take(self, F_SFU_ABS);
    insn->saturates = insn->op == TESLA_EX2 && take(self, F_EX2_SATURATES);
}

/* The sign is a field only of an integer. */
static tesla_type converted_type(decoder *self, bool is_float, unsigned size, field_id sign)
{
    return is_float ? TESLA_F16 + size : integer_type(size, take(self, sign));
}

static void decode_cvt(decoder *self)
{
    enum { NEGATES = 1, TO_FLOAT = 2, FROM_FLOAT = 4 }; /* the bits of the sub-opcode */
    tesla_insn *insn = &self->insn;
    bool from_float = self->sub & FROM_FLOAT, to_float = self->sub & TO_FLOAT;
    bool doubles = (from_float || to_float) && take(self, F_CVT_DOUBLES);
    unsigned from_size = take(self, F_CVT_SRC_IS_WIDE) + doubles;
    unsigned to_size = take(self, F_CVT_DST_IS_WIDE) + doubles;
    tesla_type from = converted_type(self, from_float, from_size, F_CVT_SRC_IS_SIGNED);
    tesla_type to = converted_type(self, to_float, to_size, F_CVT_DST_IS_SIGNED);
    take_operands(self, TESLA_CONVERT, to, from);

    /* A byte is the low part of the half or full register that was decoded above. */
    if (!from_float && !doubles && take(self, F_CVT_SRC_IS_BYTE))
        insn->sources[0].type = byte_type(from);
    if (!from_float && !to_float && take(self, F_CVT_DST_IS_BYTE))
        insn->result.type = byte_type(to);

    insn->sources[0].negated = self->sub & NEGATES;
    insn->sources[0].absolute = take(self, F_ABS_A);
    insn->rounding = take(self, F_CVT_ROUNDING);
    insn->rounds_to_integer = from_float && (!to_float || take(self, F_CVT_TO_INTEGRAL));
    insn->saturates = to_float && take(self, F_CVT_SATURATES);
}

static void take_float_signs(decoder *self)
{
    tesla_insn *insn = &self->insn;
    bool has_abs = insn->op != TESLA_ADD && !tesla_multiplies(insn);
    unsigned last = tesla_operations[insn->op].sources - 1U;
    insn->sources[0].negated = take(self, F_NEGATES_A);
    insn->sources[0].absolute = has_abs && take(self, F_ABS_A);
    if (last) {
        insn->sources[last].negated = take(self, F_NEGATES_LAST);
        insn->sources[last].absolute = has_abs && take(self, F_ABS_LAST);
    }
}

static void take_float_operation(decoder *self, tesla_op op, tesla_type type)
{
    tesla_insn *insn = &self->insn;
    take_operands(self, op, op == TESLA_SET ? TESLA_U32 : type, type);
    take_float_signs(self);
    insn->saturates = self->sub == 1 || take(self, F_SATURATES);

    switch (op) {
    case TESLA_ADD:
        insn->rounding = take(self, F_ADD_ROUNDING);
        break;
    case TESLA_MULTIPLY:
        insn->rounding = take(self, type == TESLA_F64 ? F_DMUL_ROUNDING : F_FMUL_ROUNDING);
        break;
    case TESLA_MULTIPLY_ADD:
        /* The rounding shares its bits with the bank of a constant. */
        if (!take(self, F_B_IS_CONSTANT) && !take(self, F_C_IS_CONSTANT))
            insn->rounding = take(self, F_MAD_ROUNDING);
        break;
    case TESLA_SET:
        insn->variant = take(self, F_FLOAT_COMPARISON);
        break;
    case TESLA_RANGE_REDUCE:
        insn->variant = take(self, F_REDUCES_FOR_EX2);
        break;
    default:
        break;
    }
}

static void decode_float_alu(decoder *self)
{
    static const uint8_t ops[] = {
        [0] = TESLA_ADD,     [1] = TESLA_ADD,     [3] = TESLA_SET,
        [4] = TESLA_MAXIMUM, [5] = TESLA_MINIMUM, [6] = TESLA_RANGE_REDUCE};
    take_float_operation(self, ops[self->sub], TESLA_F32);
}

static void decode_fmul(decoder *self)
{
    take_float_operation(self, TESLA_MULTIPLY, TESLA_F32);
}

static void decode_slct(decoder *self)
{
    take_operands(self, TESLA_SELECT, TESLA_F32, TESLA_F32);
    self->insn.sources[2].negated = self->sub & 1;
}

static void decode_fmad(decoder *self)
{
    take_float_operation(self, TESLA_MULTIPLY_ADD, TESLA_F32);
}

static void decode_double(decoder *self)
{
    static const uint8_t ops[] = {
        [2] = TESLA_MULTIPLY_ADD, [3] = TESLA_ADD,     [4] = TESLA_MULTIPLY,
        [5] = TESLA_MINIMUM,      [6] = TESLA_MAXIMUM, [7] = TESLA_SET};
    take_float_operation(self, ops[self->sub], TESLA_F64);
}

static void decode_logic(decoder *self)
{
    static const uint8_t ops[] = {TESLA_AND, TESLA_OR, TESLA_XOR, TESLA_PASS};
    bool is_32_bit = self->format == IMMEDIATE_FORMAT || take(self, F_IS_32_BIT);
    tesla_type type = is_32_bit ? TESLA_U32 : TESLA_U16;
    take_operands(self, ops[take_split(self, F_LOGIC_OP_HIGH, F_LOGIC_OP_LOW)], type, type);
    self->insn.sources[0].inverted = take(self, F_INVERTS_A);
    self->insn.sources[1].inverted = take(self, F_INVERTS_B);
}

static void decode_add_to_address(decoder *self)
{
    self->insn.op = TESLA_ADD;
    self->insn.result = tesla_word_operand(TESLA_ADDRESS, take(self, F_ADDRESS_DST));
    self->insn.sources[0] = tesla_word_operand(TESLA_ADDRESS, address_register(self));
    self->insn.sources[1] = immediate(take(self, F_BYTE_OFFSET));
}

static void take_load_or_store(decoder *self, tesla_operand in_space)
{
    tesla_operand data = {
        .kind = TESLA_REGISTER, .type = in_space.type, .value = take(self, F_DST)};
    bool stores = self->sub & 1;
    self->insn.op = TESLA_MOVE;
    self->insn.result = stores ? in_space : data;
    self->insn.sources[0] = stores ? data : in_space;
}

static void decode_local(decoder *self)
{
    tesla_type type = memory_types[take(self, F_MEMORY_TYPE)];
    take_load_or_store(self, in_memory(self, TESLA_LOCAL, type, F_BYTE_OFFSET));
}

static void decode_global(decoder *self)
{
    tesla_type type = memory_types[take(self, F_MEMORY_TYPE)];
    take_load_or_store(self, in_global(self, type, F_SEGMENT));
}

/* A reduction is an atomic that returns nothing, and has its data in the destination's field. */
static void decode_atomic(decoder *self)
{
    tesla_insn *insn = &self->insn;
    tesla_type type = memory_types[take(self, F_MEMORY_TYPE)];
    insn->variant = take(self, F_ATOMIC_OP);
    insn->op = tesla_has_atomic(insn->variant, type) ? TESLA_ATOMIC : TESLA_UNKNOWN;

    bool returns = self->sub & 1;
    if (returns) {
        insn->result = in_register(take(self, F_DST), type);
        insn->sources[0] = in_global(self, type, F_ATOMIC_SEGMENT);
        insn->sources[1] = in_register(take(self, F_SRC_B), type);
    } else {
        insn->result = (tesla_operand){.kind = TESLA_DISCARD, .type = type};
        insn->sources[0] = in_global(self, type, F_SEGMENT);
        insn->sources[1] = in_register(take(self, F_DST), type);
    }
    if (insn->variant == TESLA_ATOMIC_CAS)
        insn->sources[2] = in_register(take(self, F_SRC_C), type);
}

/* The sources are the texture, the sampler, and the number of coordinates. */
static void decode_tex(decoder *self)
{
    tesla_insn *insn = &self->insn;
    tesla_type type = take(self, F_TEX_IS_INTEGER) ? TESLA_S32 : TESLA_F32;
    insn->op = TESLA_TEXTURE;
    insn->result = in_register(take(self, F_DST), type);
    insn->sources[0] = immediate(take(self, F_TEXTURE));
    insn->sources[1] = immediate(take(self, F_SAMPLER));
    insn->sources[2] = immediate(take(self, F_TEX_LAST_AXIS) + 1);
    insn->variant = take_split(self, F_TEX_MASK_HIGH, F_TEX_MASK_LOW);
    take(self, F_TEX_LIVE_ONLY); /* only live pixels fetch, which means nothing to a kernel */
}

/* Compilers put an exit or a join on a nop whose guard is "never", and it still takes effect. */
static void decode_nop(decoder *self)
{
    self->insn.op = TESLA_NOP;
    self->insn.condition = TESLA_ALWAYS;
}

#define SUB(number) (1 << (number))
#define SUBS(first, last) ((2 << (last)) - (1 << (first)))

enum { SHORT = 1 << SHORT_FORMAT, IMMEDIATE = 1 << IMMEDIATE_FORMAT };

/* The low bit of the opcodes 2 and 3, and of 6 and 7, is also F_ADD_MODE_HIGH. */
static const struct {
    uint8_t opcode;
    uint8_t subs;    /* the set of sub-opcodes in the long format */
    uint8_t formats; /* the set of its other formats */
    void (*decode)(decoder *self);
} encodings[] = {
    {0x0, SUB(1), 0, decode_mov_from_flags},
    {0x0, SUB(2), 0, decode_mov_from_address},
    {0x0, SUB(3), 0, decode_mov_from_special},
    {0x0, SUB(5), 0, decode_mov_to_flags},
    {0x0, SUB(6), 0, decode_mov_to_address},
    {0x0, SUB(7), 0, decode_store_shared},
    {0x1, SUB(0), SHORT | IMMEDIATE, decode_mov},
    {0x1, SUB(1), 0, decode_load_constant},
    {0x1, SUB(2), 0, decode_load_shared},
    {0x1, SUB(3), 0, decode_vote},
    {0x2, SUB(0), SHORT | IMMEDIATE, decode_add},
    {0x3, SUB(0), SHORT | IMMEDIATE, decode_add},
    {0x3, SUB(3), 0, decode_set},
    {0x3, SUBS(4, 5), 0, decode_max_min},
    {0x3, SUBS(6, 7), 0, decode_shift},
    {0x4, SUB(0), SHORT | IMMEDIATE, decode_mul},
    {0x5, SUB(0), SHORT, decode_sad},
    {0x6, SUBS(0, 7), SHORT | IMMEDIATE, decode_mad},
    {0x7, 0, SHORT | IMMEDIATE, decode_mad},
    {0x9, SUB(0) | SUBS(2, 6), SHORT, decode_special_function},
    {0xa, SUBS(0, 7), 0, decode_cvt},
    {0xb, SUBS(0, 1) | SUBS(3, 6), SHORT | IMMEDIATE, decode_float_alu},
    {0xc, SUB(0), SHORT | IMMEDIATE, decode_fmul},
    {0xc, SUBS(2, 3), 0, decode_slct},
    {0xd, SUB(0), IMMEDIATE, decode_logic},
    {0xd, SUB(1), 0, decode_add_to_address},
    {0xd, SUBS(2, 3), 0, decode_local},
    {0xd, SUBS(4, 5), 0, decode_global},
    {0xd, SUBS(6, 7), 0, decode_atomic},
    {0xe, SUBS(0, 1), SHORT | IMMEDIATE, decode_fmad},
    {0xe, SUBS(2, 7), 0, decode_double},
    {0xf, SUB(0), 0, decode_tex},
    {0xf, SUB(7), 0, decode_nop},
};

static void take_guard(decoder *self)
{
    if (self->format != LONG_FORMAT)
        return;
    self->insn.condition = take(self, F_CONDITION);
    self->insn.guard = take(self, F_GUARD);
}

static void decode_operation(decoder *self)
{
    tesla_insn *insn = &self->insn;
    unsigned opcode = take(self, F_OPCODE), marker = take(self, F_MARKER);
    if (marker == MARKER_IMMEDIATE)
        self->format = IMMEDIATE_FORMAT;
    insn->exits = marker == MARKER_EXIT;
    insn->joins = marker == MARKER_JOIN;

    take_guard(self);
    insn->sets_flags = take(self, F_SETS_FLAGS);
    if (insn->sets_flags)
        insn->flags = take(self, F_FLAGS_DST);

    self->sub = take(self, F_SUB_OPCODE);
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        bool has_form = self->format == LONG_FORMAT ? encodings[i].subs & SUB(self->sub)
                                                    : encodings[i].formats & BIT(self->format);
        if (encodings[i].opcode == opcode && has_form) {
            encodings[i].decode(self);
            return;
        }
    }
}

static void decode_control(decoder *self)
{
    static const uint8_t ops[16] = {
        [0x1] = TESLA_BRANCH, [0x2] = TESLA_CALL,    [0x3] = TESLA_RETURN, [0x4] = TESLA_PUSH_BREAK,
        [0x5] = TESLA_BREAK,  [0x8] = TESLA_BARRIER, [0x9] = TESLA_TRAP,   [0xa] = TESLA_PUSH_JOIN};
    tesla_insn *insn = &self->insn;
    insn->op = ops[take(self, F_OPCODE)];
    take_guard(self);
    if (!tesla_is_guarded_jump(insn))
        insn->condition = TESLA_ALWAYS;
    if (tesla_has_target(insn))
        insn->target = 4 * take_split(self, F_TARGET_HIGH, F_TARGET_LOW);
    if (insn->op != TESLA_BARRIER)
        return;

    /* Only the form where all warps arrive and wait is known. */
    insn->sources[0] = immediate(take(self, F_BARRIER));
    bool is_of_all = take(self, F_BARRIER_IS_OF_ALL) || take(self, F_BARRIER_COUNT) == ALL_WARPS;
    if (!is_of_all || take(self, F_BARRIER_MODE) != ARRIVE_AND_WAIT)
        insn->op = TESLA_UNKNOWN;
}

tesla_insn tesla_decode(uint64_t bits, uint32_t address)
{
    bool has_two_words = bits & 1;
    if (!has_two_words)
        bits &= UINT32_MAX;
    const tesla_insn undecoded = {.address = address,
                                  .size = has_two_words ? 8 : 4,
                                  .has_bits = true,
                                  .bits = bits,
                                  .condition = TESLA_ALWAYS};
    decoder self = {.insn = undecoded};
    self.insn.unknown = undecoded.bits;
    self.format = take(&self, F_TWO_WORDS) ? LONG_FORMAT : SHORT_FORMAT;

    if (take(&self, F_IS_CONTROL))
        decode_control(&self);
    else
        decode_operation(&self);
    bool is_known = self.insn.op != TESLA_UNKNOWN && tesla_conditions[self.insn.condition].name;
    return is_known ? self.insn : undecoded;
}

const char *tesla_why_unknown(const tesla_insn *insn, arena *memory)
{
    if (insn->text)
        return arena_printf(memory, "`%s` is not a known instruction", insn->text);
    if (!insn->op)
        return arena_printf(memory, "0x%0*" PRIx64 " is not a known instruction", 2 * insn->size,
                            insn->bits);
    if (insn->unknown)
        return arena_printf(memory, "the bits 0x%016" PRIx64 " of this %s are not known",
                            insn->unknown, tesla_operations[insn->op].name);
    return NULL;
}
