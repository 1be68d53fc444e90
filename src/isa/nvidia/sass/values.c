#include "isa/nvidia/sass/values.h"

#include "base/bits.h"
#include "base/lanes.h"
#include "base/table.h"
#include "isa/nvidia/common/architectures.h"

enum { ROUND_NUMBER = 4096, MOST_SOURCES = 6 };

typedef enum {
    UNKNOWN,
    MOVE,
    HALF_FMA,
    MULTIPLY,
    ADD,
    LEA,
    FUNNEL_SHIFT,
    LOGIC,
    COMPARE,
    SELECT,
    MIN_MAX,
    ABSOLUTE,
    EXTEND
} meaning;

static const char *const patterns[] = {[MOVE] = "MOV|UMOV|S2R|S2UR|CS2R|R2UR|LDC|ULDC|LDCU",
                                       [HALF_FMA] = "HFMA2",
                                       [MULTIPLY] = "IMAD|UIMAD",
                                       [ADD] = "IADD3|UIADD3|VIADD|IADD",
                                       [LEA] = "LEA|ULEA",
                                       [FUNNEL_SHIFT] = "SHF|USHF",
                                       [LOGIC] = "LOP3|ULOP3|PLOP3|UPLOP3",
                                       [COMPARE] = "ISETP|UISETP",
                                       [SELECT] = "SEL|USEL",
                                       [MIN_MAX] = "IMNMX|VIMNMX",
                                       [ABSOLUTE] = "IABS",
                                       [EXTEND] = "SGXT|USGXT"};

/* The modifiers that matter, as bits. */
static const char *const modifiers[] = {"LT", "EQ", "GT", "LE", "GE", "NE", "U32", "U64", "S32",
                                        "HI", "X",  "EX", "R",  "W",  "OR", "XOR", "SX32"};
enum { LT, EQ, GT, LE, GE, NE, U32, U64, S32, HI, X, EX, RIGHT, WRAP, OR, XOR, SX32 };

sass_values *sass_values_new(const sass_machine *machine, arena *memory)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    sass_values *self = ARENA_ZEROED(memory, sass_values, 1);
    self->machine = machine;
    self->forms = ARENA_ARRAY(memory, sass_form, machine->function->insns.count);
    for (size_t i = 0; i < machine->function->insns.count; i++) {
        const sass_insn *insn = &machine->function->insns.items[i];
        const sass_form *like = g_hash_table_lookup(known, insn->opcode);
        sass_form *form = &self->forms[i];
        *form = like ? *like : (sass_form){0};
        for (size_t m = 1; !like && m < G_N_ELEMENTS(patterns); m++)
            form->meaning = table_matches(patterns[m], insn->opcode) ? m : form->meaning;
        for (size_t m = 0; !like && m < G_N_ELEMENTS(modifiers); m++)
            form->modifiers |= (uint32_t)sass_has(insn, modifiers[m]) << m;
        if (!like)
            g_hash_table_insert(known, (void *)insn->opcode, form);
    }
    return self;
}

void sass_values_start(sass_values *self, unsigned warp, const uint32_t block[3])
{
    self->warp = warp;
    memcpy(self->block, block, sizeof self->block);
    for (size_t reg = 0; reg < SASS_REGISTER_COUNT; reg++)
        self->registers[reg] = (sass_value){.is_guessed = reg != SASS_NONE};
}

#define FOR_LANES for (unsigned lane = 0; lane < SASS_LANES; lane++)

/* Gives 0 for anything but the axes X, Y and Z. */
static uint32_t thread_index(const uint32_t block[3], uint32_t thread, char axis)
{
    switch (axis) {
    case 'X':
        return thread % block[0];
    case 'Y':
        return thread / block[0] % block[1];
    case 'Z':
        return thread / block[0] / block[1];
    default:
        return 0;
    }
}

static sass_value special_register(const sass_values *self, const char *name)
{

    bool is_thread = g_str_has_prefix(name, "SR_TID."),
         is_lane = g_str_has_prefix(name, "SR_LANEID");
    sass_value value = {.is_guessed = !is_thread && !is_lane && !g_str_has_prefix(name, "SRZ")};
    char axis = is_thread ? name[strlen("SR_TID.")] : 0;
    FOR_LANES
    {
        uint32_t thread = self->warp * SASS_LANES + lane;
        value.lanes[lane] = is_lane ? lane : thread_index(self->block, thread, axis);
    }
    return value;
}

sass_value sass_value_of(const sass_values *self, const sass_operand *operand)
{
    sass_value value = self->registers[operand->reg];
    if (operand->kind == SASS_IS_OTHER)
        return special_register(self, operand->text ? operand->text : "");
    uint32_t added = operand->value + self->registers[operand->uniform].lanes[0],
             scale = MAX(operand->scale, 1);
    if (operand->kind == SASS_IS_CONSTANT) {
        /* The block's sizes come first among the launch's constants. */
        const nvidia_architecture *architecture =
            nvidia_architecture_of(self->machine->function->target);
        uint32_t axis = (operand->value - architecture->block_size_offset) / 4;
        value.is_guessed = operand->bank || axis > 2 || operand->reg;
        added = value.is_guessed ? ROUND_NUMBER : self->block[axis];
        scale = 0;
    }
    bool is_predicate = operand->kind == SASS_IS_PREDICATE;
    uint32_t flipped = is_predicate ? operand->is_inverted != !operand->reg
                                    : -(uint32_t)(operand->is_inverted | operand->is_negated);
    FOR_LANES
    value.lanes[lane] = ((value.lanes[lane] * scale + added) ^ flipped) + operand->is_negated;
    return value;
}

timing_outcome sass_test_guard(const sass_values *self, uint32_t index, uint32_t lanes)
{
    const sass_insn *insn = &self->machine->function->insns.items[index];
    bool has_operand = self->machine->insns[index].flow != IR_NEXT && insn->operand_count &&
                       insn->operands->kind == SASS_IS_PREDICATE;
    const sass_operand *conditions[] = {&insn->guard, has_operand ? insn->operands : &insn->guard};
    timing_outcome outcome = {lanes};
    for (size_t i = 0; i < 2; i++) {
        if (conditions[i]->kind != SASS_IS_PREDICATE)
            continue;
        sass_value value = sass_value_of(self, conditions[i]);
        uint32_t passing = 0;
        FOR_LANES
        passing |= (value.lanes[lane] & 1) << lane;
        outcome.lanes &= value.is_guessed ? UINT32_MAX : passing;
        outcome.is_guessed |= value.is_guessed;
    }
    outcome.is_guessed &= outcome.lanes != 0;
    return outcome;
}

typedef struct {
    uint32_t word;
    uint32_t high; /* the second word of a 64-bit result */
    uint32_t flag; /* a carry or a condition */
} result;

/* Tells whether the modifiers in the caller's `with` include this one. */
#define HAS(name) (with >> (name)&1)

static int64_t widened(uint32_t with, uint32_t word)
{
    return HAS(U32) ? (int64_t)word : (int32_t)word;
}

static uint32_t compare(uint32_t with, const uint32_t *in)
{
    int64_t a = widened(with, in[0]), b = widened(with, in[1]);
    bool holds;
    if (a < b)
        holds = HAS(LT) | HAS(LE) | HAS(NE);
    else if (a > b)
        holds = HAS(GT) | HAS(GE) | HAS(NE);
    else if (HAS(EX))
        holds = in[3]; /* the high words are equal, so the comparison of the low ones decides */
    else
        holds = HAS(EQ) | HAS(LE) | HAS(GE);

    if (HAS(OR))
        return holds | in[2];
    return HAS(XOR) ? holds ^ in[2] : holds & in[2];
}

static uint32_t funnel_shift(uint32_t with, const uint32_t *in)
{
    uint32_t limit = HAS(U32) | HAS(S32) ? 32 : 63;
    uint32_t count = HAS(WRAP) ? in[1] % 32 : MIN(in[1], limit);
    uint64_t both = (uint64_t)in[2] << 32 | in[0];
    if (!HAS(RIGHT))
        both <<= count;
    else if (HAS(U32) | HAS(U64))
        both >>= count;
    else
        both = (uint64_t)((int64_t)both >> count);
    return (uint32_t)(HAS(HI) ? both >> 32 : both);
}

/* The word that LEA adds: the low or the high one of its shifted source. */
static uint32_t lea_shifted(uint32_t with, const uint32_t *in)
{
    if (!HAS(HI))
        return in[0] << in[2] % 32;
    if (HAS(SX32))
        return (uint32_t)((uint64_t)(int64_t)(int32_t)in[0] << in[2] % 32 >> 32);
    return (uint32_t)(((uint64_t)in[2] << 32 | in[0]) << in[3] % 32 >> 32);
}

static uint32_t extended(uint32_t with, uint32_t word, uint32_t bits)
{
    if (!bits || bits >= 32)
        return word;
    return HAS(U32) ? bit_field(word, 0, bits) : (uint32_t)sign_extend(word, bits);
}

/* borrows counts the negated sources that were 0, whose carry the negation has lost. */
static result compute(sass_form form, const uint32_t *in, unsigned count, unsigned borrows)
{
    uint32_t with = form.modifiers;
    uint64_t wide = 0;

    switch ((meaning)form.meaning) {
    case MULTIPLY:
        wide = (uint64_t)widened(with, in[0]) * (uint64_t)widened(with, in[1]) + in[2] +
               (HAS(X) ? in[3] : 0);
        return (result){.word = (uint32_t)(HAS(HI) ? wide >> 32 : wide),
                        .high = (uint32_t)(wide >> 32)};
    case ADD:
        for (unsigned i = 0; i < count; i++)
            wide += in[i];
        return (result){.word = (uint32_t)wide, .flag = (wide >> 32) + borrows != 0};
    case LEA:
        wide = lea_shifted(with, in);
        wide += (uint64_t)in[1] + (HAS(X) && count ? in[count - 1] : 0);
        return (result){.word = (uint32_t)wide, .flag = (uint32_t)(wide >> 32)};
    case FUNNEL_SHIFT:
        return (result){.word = funnel_shift(with, in)};
    case LOGIC:
        wide = by_truth_table(in[3], in[0], in[1], in[2]);
        return (result){.word = (uint32_t)wide, .flag = wide != 0};
    case COMPARE:
        return (result){.flag = compare(with, in)};
    case SELECT:
        return (result){.word = in[2] ? in[0] : in[1]};
    case MIN_MAX:
        return (result){.word =
                            (widened(with, in[0]) < widened(with, in[1])) == in[2] ? in[0] : in[1]};
    case ABSOLUTE:
        return (result){.word = (int32_t)in[0] < 0 ? -in[0] : in[0]};
    case EXTEND:
        return (result){.word = extended(with, in[0], in[1])};
    default:
        return (result){.word = in[0]};
    }
}

/* ptxas loads small constants as 0 * 0 plus two halves, of which the low one is a denormal. */
static bool is_small_constant(const sass_insn *insn, uint32_t *value)
{
    bool fits = insn->operand_count == 5 && !insn->operands[1].reg && !insn->operands[2].reg &&
                g_str_has_prefix(insn->operands[3].text, "0,");
    double steps = fits ? g_ascii_strtod(insn->operands[4].text, NULL) * 0x1p24 : -1;
    *value = steps >= 0 && steps <= 2048 ? (uint32_t)(steps + 0.5) : 0;
    return steps >= 0 && steps <= 2048;
}

/* Lanes that are not running are taken to have no use for the register. */
static void assign(sass_value *to, const sass_value *from, uint32_t running, timing_outcome guard)
{
    to->is_guessed =
        from->is_guessed || guard.is_guessed || (to->is_guessed && running & ~guard.lanes);
    FOR_LANES
    to->lanes[lane] = guard.lanes >> lane & 1 ? from->lanes[lane] : to->lanes[lane];
}

static unsigned first_source(const sass_insn *insn, meaning kind)
{
    unsigned first = 1;
    if (kind == COMPARE || (kind == LOGIC && insn->operands->kind == SASS_IS_PREDICATE))
        return 2;
    while (first < insn->operand_count && insn->operands[first].kind == SASS_IS_PREDICATE)
        first++;
    return first;
}

/* Gives the result, the high word and the flag. */
static void find_results(const sass_values *self, uint32_t index, sass_value results[3])
{
    const sass_insn *insn = &self->machine->function->insns.items[index];
    sass_form form = self->forms[index];
    sass_value sources[MOST_SOURCES] = {0};
    unsigned first = first_source(insn, form.meaning),
             count = MIN(insn->operand_count - MIN(first, insn->operand_count), MOST_SOURCES);
    bool is_guessed = false;
    bool is_on_predicates =
        form.meaning == LOGIC && count && insn->operands[first].kind == SASS_IS_PREDICATE;
    for (unsigned i = 0; i < count; i++)
        is_guessed |= (sources[i] = sass_value_of(self, &insn->operands[first + i])).is_guessed;
    if (form.meaning == HALF_FMA) {
        is_guessed = !is_small_constant(insn, sources->lanes);
        FOR_LANES
        sources->lanes[lane] = sources->lanes[0];
    }

    FOR_LANES
    {
        uint32_t in[MOST_SOURCES];
        unsigned borrows = 0;
        for (unsigned i = 0; i < MOST_SOURCES; i++) {
            in[i] = sources[i].lanes[lane];
            borrows += i < count && insn->operands[first + i].is_negated && !in[i];
        }
        result made = compute(form, in, count, borrows);
        results[0].lanes[lane] = made.word;
        results[1].lanes[lane] = made.high;
        results[2].lanes[lane] = is_on_predicates ? made.word & 1 : made.flag;
    }

    results[0].is_guessed = results[2].is_guessed = is_guessed;
    results[1].is_guessed =
        is_guessed || form.meaning != MOVE || !count || insn->operands[first].kind != SASS_IS_OTHER;
}

void sass_evaluate(sass_values *self, uint32_t index, uint32_t running, timing_outcome guard)
{
    static const sass_value unknown = {.is_guessed = true};
    const ir_insn *effects = &self->machine->insns[index];
    sass_value results[3];
    bool is_followed =
        self->forms[index].meaning && self->machine->function->insns.items[index].operand_count > 1;
    unsigned flags = 0;
    if (!guard.lanes)
        return;
    if (is_followed)
        find_results(self, index, results);

    IR_EACH_OPERAND (operand, effects) {
        bool is_flag = operand->reg >= SASS_UP0 && operand->reg < SASS_B0;
        timing_outcome where = guard;
        where.lanes = operand->reg < SASS_P0 ? UINT32_MAX : guard.lanes;
        for (unsigned i = 0; operand->access == IR_WRITE && i < operand->count; i++) {
            bool is_known = is_followed && i <= 1;
            /* Of the predicates that are written, only the first is computed. */
            if (is_known && is_flag)
                is_known = !flags++ && operand->position <= (self->forms[index].meaning != COMPARE);
            const sass_value *computed = &results[is_flag ? 2 : MIN(i, 1)];
            assign(&self->registers[operand->reg + i], is_known ? computed : &unknown, running,
                   where);
        }
    }
}
