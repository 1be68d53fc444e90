/* Each field that is read is crossed off, so the bits that remain are those we do not know. */
#include "isa/nvidia/tesla/insn.h"

#include <inttypes.h>

typedef struct {
    tesla_insn insn;
    bool is_long, is_immediate; /* neither for the short form */
    unsigned sub;
    bool is_indexed; /* an operand has taken the address register */
} decoder;

enum { NO_BIT = 64 };

static const uint8_t operand_types[] = {TESLA_U8, TESLA_U16, TESLA_S16, TESLA_U32};
static const uint8_t memory_types[] = {TESLA_U8,  TESLA_S8,   TESLA_U16, TESLA_S16,
                                       TESLA_U64, TESLA_B128, TESLA_U32, TESLA_S32};

static uint32_t take(decoder *self, unsigned low, unsigned width)
{
    if (low == NO_BIT)
        return 0;
    self->insn.unknown &= ~((BIT(width) - 1) << low);
    return (uint32_t)(self->insn.bits >> low & (BIT(width) - 1));
}

static bool modifier(decoder *self, unsigned in_long, unsigned in_others)
{
    return take(self, self->is_long ? in_long : in_others, 1);
}

/* The sizes 0 to 2 are of 16, 32 and 64 bits. */
static tesla_type integer(unsigned size, bool is_signed)
{
    return TESLA_U16 + 2 * size + is_signed;
}

static tesla_operand in_register(uint32_t field, tesla_type type)
{
    return (tesla_operand){tesla_types[type].bytes < 4 ? TESLA_HALF : TESLA_REGISTER, type, field};
}

static tesla_operand number(uint32_t value)
{
    return (tesla_operand){TESLA_NUMBER, TESLA_U32, value};
}

static uint8_t address_register(decoder *self)
{
    return take(self, 26, 2) | modifier(self, 34, NO_BIT) << 2;
}

static tesla_operand in_memory(decoder *self, tesla_kind kind, tesla_type type, unsigned low,
                               unsigned width)
{
    tesla_operand made = {kind, type, take(self, low, width)};
    if (!self->is_indexed) {
        made.index = address_register(self);
        made.steps = made.index && take(self, 25, 1);
    }
    self->is_indexed = true;
    made.value = made.steps ? (uint32_t)sign_extend(made.value, width) : made.value;
    made.value *= kind == TESLA_LOCAL ? 1 : tesla_types[type].bytes;
    return made;
}

/* An offset that can reach all of 64 KiB. */
static tesla_operand far_in_memory(decoder *self, tesla_kind kind, tesla_type type)
{
    return in_memory(self, kind, type, 9, 16 - tesla_types[type].bytes / 2);
}

static tesla_operand in_bank(decoder *self, tesla_type type, unsigned low)
{
    tesla_operand made = in_memory(self, TESLA_CONSTANT, type, low, self->is_long ? 7 : 5);
    made.bank = self->is_long ? take(self, 54, 4) : take(self, 21, 1);
    return made;
}

static tesla_operand destination(decoder *self, tesla_type type)
{
    bool is_wide = self->is_long || (self->is_immediate && self->insn.op == TESLA_MOVE);
    tesla_operand made = in_register(take(self, 2, is_wide ? 7 : 6), type);
    if (made.value == TESLA_REGISTERS - 1 && modifier(self, 35, NO_BIT))
        made.kind = TESLA_DISCARD;
    return made;
}

static tesla_operand source_a(decoder *self, tesla_type type)
{
    unsigned width = self->is_long ? 7 : 6;
    if (!modifier(self, 53, 24))
        return in_register(take(self, 9, width), type);
    tesla_type stored = operand_types[take(self, 7 + width, 2)];
    /* Bits of the operation's own size are read as it likes. */
    return in_memory(self, TESLA_SHARED,
                     tesla_types[stored].bytes == tesla_types[type].bytes ? type : stored, 9,
                     width - 2);
}

static tesla_operand source_b(decoder *self, tesla_type type)
{
    if (self->is_immediate)
        return (tesla_operand){TESLA_NUMBER, type, take(self, 16, 6) | take(self, 34, 26) << 6};
    return take(self, 23, 1) ? in_bank(self, type, 16)
                             : in_register(take(self, 16, self->is_long ? 7 : 6), type);
}

static tesla_operand source_c(decoder *self, tesla_type type)
{
    return !self->is_long      ? self->insn.result
           : take(self, 24, 1) ? in_bank(self, type, 46)
                               : in_register(take(self, 46, 7), type);
}

static void usual(decoder *self, tesla_op op, tesla_type result, tesla_type type)
{
    tesla_insn *insn = &self->insn;
    unsigned count = tesla_operations[op].sources;
    insn->op = op;
    insn->result = destination(self, result);
    insn->sources[0] = source_a(self, type);
    if (count > 1)
        insn->sources[1] = (op == TESLA_ADD && self->is_long ? source_c : source_b)(self, type);
    if (count > 2)
        insn->sources[2] = source_c(self, result);
}

static void sum_variant(decoder *self, unsigned variant, unsigned addend)
{
    self->insn.sources[addend].negated = variant == 1;
    self->insn.sources[0].negated = variant == 2;
    self->insn.carries = variant == 3;
}

static void float_signs(decoder *self, unsigned second, bool has_absolute)
{
    tesla_operand *sources = self->insn.sources;
    sources[0].negated = modifier(self, 58, 15);
    sources[0].absolute = has_absolute && take(self, 52, 1);
    if (second) {
        sources[second].negated = modifier(self, 59, 22);
        sources[second].absolute = has_absolute && take(self, 51, 1);
    }
}

static void moves(decoder *self, unsigned sub)
{
    tesla_insn *insn = &self->insn;
    insn->op = TESLA_MOVE;
    if (sub <= 3) {
        insn->result = destination(self, TESLA_U32);
        insn->sources[0] = sub == 1 ? (tesla_operand){TESLA_FLAGS, TESLA_U32, insn->guard}
                           : sub == 2
                               ? (tesla_operand){TESLA_ADDRESS, TESLA_U32, address_register(self)}
                               : (tesla_operand){TESLA_SPECIAL, TESLA_U32, take(self, 46, 3)};
        if (sub == 3 && !tesla_specials[insn->sources[0].value])
            insn->op = TESLA_UNKNOWN;
    } else if (sub == 5) {
        insn->result = (tesla_operand){TESLA_FLAGS, TESLA_U32, take(self, 36, 2)};
        insn->sources[0] = source_a(self, TESLA_U32);
        insn->sets_flags = false;
    } else if (sub == 6) {
        insn->op = TESLA_SHIFT_ADDRESS;
        insn->result = (tesla_operand){TESLA_ADDRESS, TESLA_U32, take(self, 2, 3)};
        insn->sources[0] = source_a(self, TESLA_U32);
        insn->sources[1] = number(take(self, 16, 4));
    } else {
        insn->result = far_in_memory(
            self, TESLA_SHARED, take(self, 54, 1) ? TESLA_U8 : integer(take(self, 58, 1), false));
        insn->sources[0] = in_register(take(self, 46, 7), integer(take(self, 53, 1), false));
        insn->unlocks = insn->result.type == TESLA_U32 && take(self, 55, 1);
    }
}

static void loads(decoder *self, unsigned sub)
{
    tesla_insn *insn = &self->insn;
    tesla_type type = integer((unsigned)modifier(self, 58, 15), false);
    insn->op = TESLA_MOVE;
    insn->result = destination(self, type);
    if (sub) {
        insn->sources[0] = far_in_memory(self, sub == 1 ? TESLA_CONSTANT : TESLA_SHARED,
                                         operand_types[take(self, 46, 2)]);
        insn->sources[0].bank = sub == 1 ? take(self, 54, 4) : 0;
        insn->locks = sub == 2 && insn->sources[0].type == TESLA_U32 && take(self, 55, 1);
        if (insn->locks) {
            insn->sets_flags = true;
            insn->flags = take(self, 36, 2);
        }
        return;
    }
    insn->sources[0] = (self->is_immediate ? source_b : source_a)(self, type);
    /* Only graphics code moves to some lanes of a quad. */
    if (self->is_long && take(self, 46, 4) != 15)
        insn->op = TESLA_UNKNOWN;
}

/* Its guard is the question, and not a choice of threads. */
static void vote(decoder *self, unsigned sub)
{
    (void)sub;
    tesla_insn *insn = &self->insn;
    insn->variant = take(self, 10, 1) ? TESLA_ALL : TESLA_ANY;
    insn->op = take(self, 9, 1) == (insn->variant == TESLA_ANY) ? TESLA_VOTE : TESLA_UNKNOWN;
    insn->result = (tesla_operand){TESLA_FLAGS, TESLA_U32, take(self, 36, 2)};
    insn->sets_flags = false;
}

static void integers(decoder *self, unsigned sub)
{
    static const uint8_t ops[] = {TESLA_ADD,     [3] = TESLA_SET,  TESLA_MAXIMUM,
                                  TESLA_MINIMUM, TESLA_SHIFT_LEFT, TESLA_SHIFT_RIGHT};
    tesla_insn *insn = &self->insn;
    tesla_type type = integer(modifier(self, 58, 15), modifier(self, 59, 8));
    usual(self, ops[sub], type, type);
    if (!sub) {
        insn->saturates = tesla_types[type].is_signed;
        sum_variant(self, take(self, 28, 1) << 1 | take(self, 22, 1), 1);
    } else if (insn->op == TESLA_SET) {
        insn->variant = take(self, 46, 3);
    } else if (insn->op >= TESLA_SHIFT_LEFT && take(self, 52, 1)) {
        insn->sources[1] = number(take(self, 16, 7));
    }
}

static void product(decoder *self, unsigned sub)
{
    (void)sub;
    bool is_wide = modifier(self, 48, 22), is_signed = modifier(self, 47, 15),
         last = modifier(self, 46, 8);
    usual(self, TESLA_MULTIPLY, integer(true, is_signed), integer(is_wide, is_signed));
    self->insn.is_high = is_wide && last;
    if (!is_wide)
        self->insn.sources[1].type = integer(false, last);
}

static void difference(decoder *self, unsigned sub)
{
    (void)sub;
    tesla_type type = integer(modifier(self, 58, 15), modifier(self, 59, 8));
    usual(self, TESLA_DIFFERENCE, type, type);
}

static void product_and_sum(decoder *self, unsigned sub)
{
    static const struct {
        uint8_t type;
        bool saturates, is_high;
    } forms[] = {
        {TESLA_U16}, {TESLA_S16},       {TESLA_S16, true},        {TESLA_U32},
        {TESLA_S32}, {TESLA_S32, true}, {TESLA_U32, false, true}, {TESLA_S32, false, true}};
    unsigned form = self->is_long ? sub : take(self, 15, 1) << 1 | take(self, 8, 1);
    usual(self, TESLA_MULTIPLY_ADD, integer(true, tesla_types[forms[form].type].is_signed),
          forms[form].type);
    self->insn.saturates = forms[form].saturates;
    self->insn.is_high = forms[form].is_high;
    sum_variant(self,
                self->is_long ? take(self, 58, 2) : take(self, 28, 1) << 1 | take(self, 22, 1), 2);
}

static void function(decoder *self, unsigned sub)
{
    usual(self, TESLA_RECIPROCAL + (sub ? sub - 1 : 0), TESLA_F32, TESLA_F32);
    self->insn.sources[0].negated = modifier(self, 58, 22);
    self->insn.sources[0].absolute = modifier(self, 52, 15);
    self->insn.saturates = self->insn.op == TESLA_POWER && take(self, 59, 1);
}

static void conversion(decoder *self, unsigned sub)
{
    tesla_insn *insn = &self->insn;
    bool from_float = sub & 4, to_float = sub & 2, doubles = sub > 1 && take(self, 54, 1);
    unsigned from_size = take(self, 46, 1) + doubles, to_size = take(self, 58, 1) + doubles;
    bool is_byte = !from_float && !doubles && take(self, 47, 1);
    tesla_type from = from_float ? TESLA_F16 + from_size : integer(from_size, take(self, 48, 1));
    tesla_type byte = TESLA_U8 + tesla_types[from].is_signed;
    usual(self, TESLA_CONVERT, to_float ? TESLA_F16 + to_size : integer(to_size, take(self, 59, 1)),
          from);
    if (is_byte)
        insn->sources[0].type = byte;
    insn->sources[0].negated = sub & 1;
    insn->sources[0].absolute = take(self, 52, 1);
    insn->rounding = take(self, 49, 2);
    insn->is_whole = from_float && (!to_float || take(self, 59, 1));
    insn->saturates = to_float && take(self, 51, 1);
    if (!from_float && !to_float && take(self, 51, 1))
        insn->result.type = TESLA_U8 + tesla_types[insn->result.type].is_signed;
}

static void real(decoder *self, tesla_op op, tesla_type type)
{
    tesla_insn *insn = &self->insn;
    usual(self, op, op == TESLA_SET ? TESLA_U32 : type, type);
    float_signs(self, tesla_operations[op].sources - 1U, op >= TESLA_SET);
    if (!self->is_long)
        insn->saturates = take(self, 8, 1);
    else if (op == TESLA_ADD)
        insn->rounding = take(self, 16, 2);
    else if (op == TESLA_MULTIPLY)
        insn->rounding = take(self, type == TESLA_F64 ? 49 : 46, 2);
    else if (op == TESLA_MULTIPLY_ADD && !take(self, 23, 2))
        insn->rounding = take(self, 54, 2);
    else if (op == TESLA_SET || op == TESLA_REDUCE)
        insn->variant = take(self, 46, op == TESLA_SET ? 4 : 1);
}

static void real_sums(decoder *self, unsigned sub)
{
    static const uint8_t ops[] = {TESLA_ADD,     TESLA_ADD,     [3] = TESLA_SET,
                                  TESLA_MAXIMUM, TESLA_MINIMUM, TESLA_REDUCE};
    self->insn.saturates = sub == 1;
    real(self, ops[sub], TESLA_F32);
}

static void real_products(decoder *self, unsigned sub)
{
    if (!sub) {
        real(self, TESLA_MULTIPLY, TESLA_F32);
        return;
    }
    usual(self, TESLA_SELECT, TESLA_F32, TESLA_F32);
    self->insn.sources[2].negated = sub == 3;
}

static void real_others(decoder *self, unsigned sub)
{
    static const uint8_t ops[] = {TESLA_MULTIPLY_ADD, TESLA_MULTIPLY_ADD, TESLA_MULTIPLY_ADD,
                                  TESLA_ADD,          TESLA_MULTIPLY,     TESLA_MINIMUM,
                                  TESLA_MAXIMUM,      TESLA_SET};
    self->insn.saturates = sub == 1;
    real(self, ops[sub], sub < 2 ? TESLA_F32 : TESLA_F64);
}

static void logic(decoder *self, unsigned sub)
{
    (void)sub;
    tesla_type type = integer(!self->is_long || take(self, 58, 1), false);
    usual(self, TESLA_AND + (modifier(self, 47, 15) << 1 | modifier(self, 46, 8)), type, type);
    self->insn.sources[0].inverted = modifier(self, 48, 22);
    self->insn.sources[1].inverted = modifier(self, 49, NO_BIT);
}

static void address_sum(decoder *self, unsigned sub)
{
    (void)sub;
    self->insn.op = TESLA_ADD;
    self->insn.result = (tesla_operand){TESLA_ADDRESS, TESLA_U32, take(self, 2, 3)};
    self->insn.sources[0] = (tesla_operand){TESLA_ADDRESS, TESLA_U32, address_register(self)};
    self->insn.sources[1] = number(take(self, 9, 16));
}

static void transfer(decoder *self, unsigned sub)
{
    tesla_type type = memory_types[take(self, 53, 3)];
    tesla_operand data = {TESLA_REGISTER, type, take(self, 2, 7)};
    tesla_operand place =
        sub < 4 ? in_memory(self, TESLA_LOCAL, type, 9, 16)
                : (tesla_operand){TESLA_GLOBAL, type, take(self, 9, 7), take(self, 16, 4)};
    self->insn.op = TESLA_MOVE;
    self->insn.result = sub & 1 ? place : data;
    self->insn.sources[0] = sub & 1 ? data : place;
}

static void atomic(decoder *self, unsigned sub)
{
    tesla_insn *insn = &self->insn;
    tesla_type type = memory_types[take(self, 53, 3)];
    insn->variant = take(self, 34, 4);
    insn->op = tesla_has_atomic(insn->variant, type) ? TESLA_ATOMIC : TESLA_UNKNOWN;
    insn->result =
        sub == 7 ? in_register(take(self, 2, 7), type) : (tesla_operand){TESLA_DISCARD, type};
    insn->sources[0] =
        (tesla_operand){TESLA_GLOBAL, type, take(self, 9, 7), take(self, sub == 7 ? 23 : 16, 4)};
    insn->sources[1] = in_register(take(self, sub == 7 ? 16 : 2, 7), type);
    if (insn->variant == TESLA_ATOMIC_SWAP)
        insn->sources[2] = in_register(take(self, 46, 7), type);
}

/* The sources are the texture, the sampler, and the number of coordinates. */
static void texture(decoder *self, unsigned sub)
{
    (void)sub;
    tesla_insn *insn = &self->insn;
    insn->op = TESLA_TEXTURE;
    insn->result = in_register(take(self, 2, 7), take(self, 24, 1) ? TESLA_S32 : TESLA_F32);
    insn->sources[0] = number(take(self, 9, 7));
    insn->sources[1] = number(take(self, 17, 5));
    insn->sources[2] = number(take(self, 22, 2) + 1);
    insn->variant = take(self, 25, 2) | take(self, 46, 2) << 2;
    take(self, 34, 1); /* only live pixels fetch, which means nothing to a kernel */
}

static void nothing(decoder *self, unsigned sub)
{
    (void)sub;
    self->insn.op = TESLA_NOTHING;
    self->insn.condition = TESLA_ALWAYS;
}

enum { SHORT = 1, IMMEDIATE = 2 };

static const struct {
    uint8_t opcode;
    uint8_t subs;  /* the set of the long form's sub-opcodes */
    uint8_t forms; /* that it has besides */
    void (*decode)(decoder *self, unsigned sub);
} formats[] = {
    {0x0, 0xee, 0, moves},
    {0x1, 0x07, SHORT | IMMEDIATE, loads},
    {0x1, 0x08, 0, vote},
    {0x2, 0x01, SHORT | IMMEDIATE, integers},
    {0x3, 0xf9, SHORT | IMMEDIATE, integers},
    {0x4, 0x01, SHORT | IMMEDIATE, product},
    {0x5, 0x01, SHORT, difference},
    {0x6, 0xff, SHORT | IMMEDIATE, product_and_sum},
    {0x7, 0x00, SHORT | IMMEDIATE, product_and_sum},
    {0x9, 0x7d, SHORT, function},
    {0xa, 0xff, 0, conversion},
    {0xb, 0x7b, SHORT | IMMEDIATE, real_sums},
    {0xc, 0x0d, SHORT | IMMEDIATE, real_products},
    {0xd, 0x01, IMMEDIATE, logic},
    {0xd, 0x02, 0, address_sum},
    {0xd, 0x3c, 0, transfer},
    {0xd, 0xc0, 0, atomic},
    {0xe, 0xff, SHORT | IMMEDIATE, real_others},
    {0xf, 0x01, 0, texture},
    {0xf, 0x80, 0, nothing},
};

static void control(decoder *self, unsigned opcode)
{
    static const uint8_t ops[16] = {[1] = TESLA_BRANCH, TESLA_CALL,     TESLA_RETURN,
                                    TESLA_PUSH_BREAK,   TESLA_BREAK,    [8] = TESLA_BARRIER,
                                    TESLA_TRAP,         TESLA_PUSH_JOIN};
    tesla_insn *insn = &self->insn;
    insn->op = ops[opcode];
    if (insn->op != TESLA_BRANCH && insn->op != TESLA_RETURN && insn->op != TESLA_BREAK)
        insn->condition = TESLA_ALWAYS;
    if (tesla_has_target(insn))
        insn->target = (take(self, 11, 16) | take(self, 46, 6) << 16) * 4;
    if (insn->op == TESLA_BARRIER) {
        insn->sources[0] = number(take(self, 21, 4));
        /* Only the form where all warps arrive and wait is known. */
        if ((!take(self, 46, 1) && take(self, 9, 12) != 0xfff) || take(self, 25, 2) != 3)
            insn->op = TESLA_UNKNOWN;
    }
}

tesla_insn tesla_decode(uint64_t bits, uint32_t address)
{
    bits = bits & 1 ? bits : (uint32_t)bits;
    decoder self = {{address, .size = bits & 1 ? 8 : 4, .has_bits = true, bits, bits,
                     .condition = TESLA_ALWAYS}};
    tesla_insn *insn = &self.insn;
    bool is_control = take(&self, 0, 2) & 2;
    unsigned opcode = take(&self, 28, 4), marker = is_control ? 0 : take(&self, 32, 2);
    self.is_immediate = marker == 3;
    self.is_long = bits & 1 && !self.is_immediate;
    insn->exits = marker == 1;
    insn->joins = marker == 2;
    if (self.is_long) {
        insn->condition = take(&self, 39, 5);
        insn->guard = take(&self, 44, 2);
    }
    if (is_control) {
        control(&self, opcode);
    } else if (self.is_long) {
        self.sub = take(&self, 61, 3);
        insn->sets_flags = take(&self, 38, 1);
        insn->flags = insn->sets_flags ? take(&self, 36, 2) : 0;
    }
    for (size_t i = 0; !is_control && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].opcode == opcode &&
            (self.is_long ? formats[i].subs >> self.sub & 1
                          : formats[i].forms & (self.is_immediate ? IMMEDIATE : SHORT)))
            formats[i].decode(&self, self.sub);
    if (!insn->op || !tesla_conditions[insn->condition].name)
        *insn = (tesla_insn){address, .size = insn->size, .has_bits = true, bits,
                             .condition = TESLA_ALWAYS};
    return *insn;
}

const char *tesla_why_unknown(const tesla_insn *insn, arena *memory)
{
    if (insn->text)
        return arena_printf(memory, "`%s` is not a known instruction", insn->text);
    if (!insn->op)
        return arena_printf(memory, "0x%0*" PRIx64 " is not a known instruction", 2 * insn->size,
                            insn->bits);
    return insn->unknown
               ? arena_printf(memory, "the bits 0x%016" PRIx64 " of this %s are not known",
                              insn->unknown, tesla_operations[insn->op].name)
               : NULL;
}
