/*
 * Says what each instruction does, and what its result is in terms of the launch. Meanings flow
 * forward; where paths join, only those that all paths agree on remain.
 */
#include "isa/nvidia/tesla/text.h"

enum { LONGEST_MEANING = 90, LAUNCH_Y_BITS = 0x3ff };

/* The first slot of each kind of thing that is followed. */
enum {
    REGISTERS = 0,
    HALVES = REGISTERS + TESLA_REGISTERS,
    ADDRESSES = HALVES + 2 * TESLA_REGISTERS,
    TESTS = ADDRESSES + TESLA_ADDRESS_REGISTERS, /* the comparison that flags come from */
    LOADED_AS = TESTS + TESLA_FLAG_REGISTERS,    /* the type that a register was loaded as */
    SLOTS = LOADED_AS + TESLA_REGISTERS,
};

typedef struct {
    const char *slots[SLOTS]; /* NULL where nothing is known */
} meanings;

typedef struct {
    const tesla_kernel *kernel;
    arena *memory;
    uint32_t arguments_end;
    bool has_calls, has_changed;
    meanings now, **at_targets;
    GString *out;
} annotator;

#define TEXT(...) arena_printf(self->memory, __VA_ARGS__)
#define SAY(...) g_string_append_printf(self->out, __VA_ARGS__)

/* Gives -1 for an operand that is not followed. */
static int slot_of(tesla_operand operand)
{
    switch (operand.kind) {
    case TESLA_REGISTER:
        return REGISTERS + (int)operand.value;
    case TESLA_HALF:
        return HALVES + (int)operand.value;
    case TESLA_ADDRESS:
        return ADDRESSES + (int)operand.value;
    default:
        return -1;
    }
}

static const char *launch_value(annotator *self, tesla_operand operand)
{
    if (operand.kind != TESLA_SHARED || operand.index || operand.value >= self->arguments_end)
        return NULL;
    if (operand.value >= TESLA_HEADER_BYTES)
        return TEXT("the argument at byte %u", operand.value - TESLA_HEADER_BYTES);
    return tesla_types[operand.type].bytes == 2 ? tesla_header[operand.value / 2].meaning : NULL;
}

static const char *literal(annotator *self, uint32_t bits, tesla_type type)
{
    float as_float;
    memcpy(&as_float, &bits, sizeof as_float);
    if (type == TESLA_F32)
        return TEXT("%.9g", as_float);
    return ABS((int64_t)(int32_t)bits) <= UINT16_MAX ? TEXT("%d", (int32_t)bits)
                                                     : TEXT("0x%x", bits);
}

/* Bank 1 holds the compiler's literals, which the host cannot change. */
static const char *pooled(annotator *self, tesla_operand operand)
{
    const cubin *module = self->kernel->module;
    unsigned size = tesla_types[operand.type].bytes;
    for (size_t i = 0;
         operand.bank == 1 && !operand.index && size <= 4 && i < module->segments.count; i++) {
        const cubin_segment *segment = &module->segments.items[i];
        uint8_t word[4] = {0};
        if (segment->bank != 1 || !segment->bytes ||
            !cubin_segment_serves(segment, &self->kernel->facts) ||
            !range_fits(operand.value - segment->offset, size, segment->size))
            continue;
        memcpy(word, segment->bytes + (operand.value - segment->offset), size);
        return literal(self, read_u32(word), operand.type);
    }
    return NULL;
}

static const char *grouped(annotator *self, const char *text)
{
    return strpbrk(text + 1, "+-*/<>&|^?") ? TEXT("(%s)", text) : text;
}

/* What an operand holds for the whole launch, or NULL if that is not known. */
static const char *fixed_value(annotator *self, tesla_operand operand)
{
    return operand.kind == TESLA_CONSTANT ? pooled(self, operand) : launch_value(self, operand);
}

/* Leaves out the operand's modifiers. */
static const char *bare_meaning_of(annotator *self, tesla_operand operand)
{
    uint32_t allocated = self->kernel->facts.registers;
    if (operand.kind == TESLA_REGISTER && tesla_words_in(operand) > 1)
        return NULL;
    if (operand.kind == TESLA_REGISTER && allocated && operand.value >= allocated)
        return "0";
    if (slot_of(operand) >= 0)
        return self->now.slots[slot_of(operand)];
    if (operand.kind == TESLA_IMMEDIATE)
        return literal(self, operand.value, operand.type);
    return fixed_value(self, operand);
}

static const char *meaning_of(annotator *self, tesla_operand operand)
{
    const char *meaning = bare_meaning_of(self, operand);
    if (!meaning)
        return NULL;
    if (operand.absolute)
        meaning = TEXT("abs(%s)", meaning);
    if (operand.negated || operand.inverted)
        meaning = TEXT("%c%s", operand.negated ? '-' : '~', grouped(self, meaning));
    return meaning;
}

static const char *name_of(annotator *self, tesla_operand operand)
{
    if (operand.kind == TESLA_IMMEDIATE)
        return meaning_of(self, operand);
    return operand.kind == TESLA_GLOBAL
               ? TEXT("global memory at the address in $r%u", operand.value)
               : tesla_spell_operand(operand, self->memory);
}

/* Gives NULL if a source that it needs has no description. */
static const char *formula(annotator *self, const tesla_insn *insn,
                           const char *(*describe)(annotator *self, tesla_operand operand))
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *pattern = tesla_operations[insn->op].formula;
    for (const char *at = pattern; *at; at++) {
        const char *part =
            *at >= 'A' && *at <= 'C' ? describe(self, insn->sources[*at - 'A']) : TEXT("%c", *at);
        if (!part)
            return NULL;
        bool is_bare = !pattern[1] || (insn->op == TESLA_ADD && !strpbrk(part, "<>&|^?"));
        g_string_append(text, is_bare ? part : grouped(self, part));
    }
    g_string_replace(text, "+ -", "- ", 0);
    g_string_append(text, insn->carries ? " + the carry" : "");
    return arena_string(self->memory, text->str);
}

static const char *comparison(annotator *self, const tesla_insn *insn, bool by_meaning)
{
    const char *sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] =
            by_meaning ? meaning_of(self, insn->sources[i]) : name_of(self, insn->sources[i]);
        if (!sides[i])
            return NULL;
    }
    /* A bound reads better on the right. The bits are less, equal and greater. */
    unsigned test = insn->variant, mirrored = (test & 10) | (test & 1) << 2 | (test >> 2 & 1);
    bool swaps = by_meaning && insn->sources[0].kind == TESLA_SHARED;
    return TEXT("%s is %s %s", sides[swaps], tesla_conditions[swaps ? mirrored : test].words,
                sides[!swaps]);
}

static void say_guard(annotator *self, const tesla_insn *insn)
{
    const tesla_condition *condition = &tesla_conditions[insn->condition];
    const char *test = self->now.slots[TESTS + insn->guard];
    bool if_true = condition->holds >> TESLA_SIGN & 1,
         if_false = condition->holds >> TESLA_ZERO & 1;
    if (insn->condition == TESLA_ALWAYS)
        return;
    if (!condition->holds)
        SAY("but in no thread\n");
    else if (insn->condition > TESLA_ALWAYS)
        SAY("only where the value that set $p%u had %s\n", insn->guard, condition->words);
    else
        SAY("only where the value that set $p%u was %s 0\n", insn->guard, condition->words);
    if (test && if_true != if_false)
        SAY("that is, %s %s\n", if_true ? "where" : "except where", test);
}

static void say_sources(annotator *self, const tesla_insn *insn)
{
    bool has_said_type = false;
    for (const tesla_operand *source = insn->sources; source < insn->sources + 3; source++) {
        tesla_operand bare = *source;
        bare.post_increments = bare.negated = bare.inverted = bare.absolute = false;
        const char *value = fixed_value(self, bare);
        bool is_in_header = value && bare.kind == TESLA_SHARED && bare.value < TESLA_HEADER_BYTES;
        const char *misnomer = is_in_header ? tesla_header[bare.value / 2].misnomer : NULL;
        if (misnomer && bare.value)
            SAY("%s, which decuda misnames %s, is really %s\n", name_of(self, bare), misnomer,
                value);
        else if (value)
            SAY("%s is %s\n", name_of(self, bare), value);

        const char *loaded =
            bare.kind == TESLA_REGISTER ? self->now.slots[LOADED_AS + bare.value] : NULL;
        if (loaded && tesla_types[bare.type].is_float && !has_said_type)
            SAY("registers have no type: the bits loaded into $r%u as %s are used here as %s\n",
                bare.value, loaded, tesla_types[bare.type].name);
        has_said_type |= loaded != NULL;
    }
}

static void say_address(annotator *self, tesla_operand place)
{
    const char *address =
        place.kind == TESLA_GLOBAL ? self->now.slots[REGISTERS + place.value] : NULL;
    if (address)
        SAY("that address is %s\n", address);
}

static void forget_operand(annotator *self, tesla_operand operand)
{
    const char **slots = self->now.slots;
    if (operand.post_increments || operand.kind == TESLA_ADDRESS)
        slots[ADDRESSES + (operand.post_increments ? operand.index : operand.value)] = NULL;
    if (operand.kind == TESLA_FLAGS)
        slots[TESTS + operand.value] = NULL;
    if (operand.kind == TESLA_HALF)
        slots[slot_of(operand)] = slots[REGISTERS + operand.value / 2] =
            slots[LOADED_AS + operand.value / 2] = NULL;
    for (uint32_t reg = operand.value;
         operand.kind == TESLA_REGISTER &&
         reg < MIN(operand.value + tesla_words_in(operand), TESLA_REGISTERS);
         reg++)
        slots[REGISTERS + reg] = slots[HALVES + 2 * reg] = slots[HALVES + 2 * reg + 1] =
            slots[LOADED_AS + reg] = NULL;
}

static void say_details(annotator *self, const tesla_insn *insn)
{
    static const char *const roundings[] = {"to nearest", "down", "up", "toward zero"};
    const tesla_type_facts *from = &tesla_types[insn->sources[0].type],
                           *to = &tesla_types[insn->result.type];

    if (insn->op == TESLA_CONVERT && from != to)
        SAY(", converted from %s to %s", from->name, to->name);
    else if (insn->op == TESLA_RANGE_REDUCE)
        SAY(", in the form that %s takes", insn->variant ? "ex2" : "sin or cos");
    else if (tesla_multiplies(insn) && !from->is_float)
        SAY(", with factors of %d bits%s", from->bytes == 4 ? 24 : 16,
            insn->is_high ? " and bits 16 to 47 of the product" : "");
    else if (to->is_float || (insn->op == TESLA_MOVE &&
                              MAX(insn->result.kind, insn->sources[0].kind) >= TESLA_LOCAL))
        SAY(", as %s", to->name);
    if (insn->rounding || insn->rounds_to_integer)
        SAY(", rounded %s%s", roundings[insn->rounding],
            insn->rounds_to_integer ? " to an integer" : "");
    if (insn->saturates)
        SAY("%s", to->is_float ? ", kept within 0 and 1" : ", saturating");
    SAY("\n");
}

/* Gives the meaning of the result, where the formula is all there is to it. */
static const char *say_value(annotator *self, const tesla_insn *insn)
{
    const tesla_type_facts *from = &tesla_types[insn->sources[0].type],
                           *to = &tesla_types[insn->result.type];
    const char *meaning = formula(self, insn, meaning_of);
    SAY("%s = %s", name_of(self, insn->result), formula(self, insn, name_of));
    say_details(self, insn);
    if (!meaning || strlen(meaning) > LONGEST_MEANING || insn->is_high || insn->saturates ||
        insn->carries || insn->rounds_to_integer || from->is_float != to->is_float ||
        from->bytes > to->bytes || from->bytes == 1)
        return NULL;

    if (g_str_equal(meaning, TEXT("(threadIdx.y + 1024 * threadIdx.z) & %d", LAUNCH_Y_BITS)))
        return "threadIdx.y";
    if (g_str_equal(meaning, "(threadIdx.y + 1024 * threadIdx.z) >> 10"))
        return "threadIdx.z";
    return meaning;
}

/* Notes what the result means and what the flags test. Either may be NULL. */
static void remember(annotator *self, const tesla_insn *insn, const char *meaning, const char *test)
{
    tesla_operand result = insn->result;
    forget_operand(self, result);
    for (size_t i = 0; i < 3; i++)
        if (insn->sources[i].post_increments)
            forget_operand(self, insn->sources[i]);

    /* Where some threads keep their old value, nothing is known of the register. */
    bool is_sure = insn->condition == TESLA_ALWAYS && !insn->locks;
    if (insn->sets_flags)
        self->now.slots[TESTS + insn->flags] = is_sure ? test : NULL;
    if (is_sure && slot_of(result) >= 0)
        self->now.slots[slot_of(result)] = meaning;
    if (is_sure && insn->op == TESLA_MOVE && result.kind == TESLA_REGISTER &&
        insn->sources[0].kind >= TESLA_SHARED)
        self->now.slots[LOADED_AS + result.value] = tesla_types[result.type].name;
}

static void say_computation(annotator *self, const tesla_insn *insn)
{
    tesla_operand result = insn->result;
    const char *meaning = NULL, *test = insn->op == TESLA_SET ? comparison(self, insn, true) : NULL;

    if (insn->op == TESLA_SET)
        SAY("gives all ones if %s (as %s), and otherwise 0\n", comparison(self, insn, false),
            tesla_types[insn->sources[0].type].name);
    else if (insn->op == TESLA_ATOMIC)
        SAY("does an atomic %s of %s on %s, and gives the old value\n",
            tesla_atomics[insn->variant], name_of(self, insn->sources[1]),
            name_of(self, insn->sources[0]));
    else
        meaning = say_value(self, insn);

    if (insn->locks)
        SAY("in one thread at most, which also locks that word against other warps\n"
            "$p%u has the sign flag in that thread, and the zero flag in the others\n",
            insn->flags);
    if (insn->unlocks)
        SAY("and unlocks that word\n");

    say_sources(self, insn);
    say_address(self, result.kind == TESLA_GLOBAL ? result : insn->sources[0]);
    if (result.kind == TESLA_DISCARD)
        SAY("$o127 discards the value\n");
    if (insn->sets_flags && !insn->locks)
        SAY("$p%u keeps flags about that value (zero, sign, carry, overflow)%s\n", insn->flags,
            insn->op == TESLA_SET ? ", not about the operands" : "");
    if (meaning && slot_of(result) >= 0 && !g_str_equal(meaning, formula(self, insn, name_of)))
        SAY("so %s becomes %s\n", name_of(self, result), meaning);
    say_guard(self, insn);
    remember(self, insn, meaning, test);
}

static void merge(annotator *self, uint32_t address, const meanings *from)
{
    const tesla_insn *target = tesla_insn_at(self->kernel, address);
    if (!target)
        return;
    meanings **known = &self->at_targets[target - self->kernel->insns.items];
    self->has_changed |= !*known;
    *known = *known ? *known : arena_copy(self->memory, from, sizeof *from);
    for (size_t i = 0; i < SLOTS; i++) {
        if ((*known)->slots[i] && g_strcmp0((*known)->slots[i], from->slots[i]) != 0) {
            (*known)->slots[i] = NULL;
            self->has_changed = true;
        }
    }
}

static void say_control(annotator *self, const tesla_insn *insn)
{
    bool retires = insn->op == TESLA_RETURN && !self->has_calls;
    SAY("%s", retires ? "retires the threads" : tesla_operations[insn->op].formula);
    if (tesla_has_target(insn)) {
        bool goes_there = insn->op == TESLA_BRANCH || insn->op == TESLA_PUSH_BREAK;
        SAY(" %s 0x%06x", goes_there ? "to" : "at", insn->target);
    }
    SAY("\n");
    say_guard(self, insn);
}

static void say_insn(annotator *self, const tesla_insn *insn)
{
    static const meanings none;
    bool is_unknown = !insn->op || insn->unknown;

    if (insn->joins)
        SAY("the threads that diverged reconverge here\n");
    if (is_unknown) {
        SAY("what this does is not known\n");
    } else if (insn->op == TESLA_VOTE) {
        SAY("$p%u says whether %s active thread of the warp has $p%u.%s: nonzero if so, and zero "
            "if not\n",
            insn->result.value, insn->variant == TESLA_ALL ? "every" : "any", insn->guard,
            tesla_conditions[insn->condition].name);
        forget_operand(self, insn->result);
    } else if (insn->op < TESLA_TEXTURE) {
        say_computation(self, insn);
    } else {
        say_control(self, insn);
    }
    if (insn->exits)
        SAY("then the threads retire\n");

    if (tesla_has_target(insn) && insn->op != TESLA_PUSH_JOIN)
        merge(self, insn->target, insn->op == TESLA_PUSH_BREAK ? &none : &self->now);
    if (is_unknown || insn->op == TESLA_CALL || insn->op == TESLA_TEXTURE)
        self->now = none;
}

/* Gives false if another pass is needed. */
static bool pass(annotator *self, const char **notes)
{
    const tesla_insn *insns = self->kernel->insns.items;
    self->now = (meanings){{NULL}};
    if (!insns->address) {
        self->now.slots[HALVES] = "threadIdx.x";
        self->now.slots[HALVES + 1] = "threadIdx.y + 1024 * threadIdx.z";
    }
    self->has_changed = false;
    for (size_t i = 0; i < self->kernel->insns.count; i++) {
        bool follows = !i || tesla_falls_through(&insns[i - 1]);
        if (self->at_targets[i] && follows)
            merge(self, insns[i].address, &self->now);
        if (self->at_targets[i] || !follows)
            self->now = self->at_targets[i] ? *self->at_targets[i] : (meanings){{NULL}};
        g_string_truncate(self->out, 0);
        say_insn(self, &insns[i]);
        notes[i] = arena_string(self->memory, self->out->str);
    }
    return !self->has_changed;
}

const char **tesla_annotate(const tesla_kernel *kernel, arena *memory)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char **notes = ARENA_ARRAY(memory, const char *, kernel->insns.count);
    annotator self = {.kernel = kernel,
                      .memory = memory,
                      .arguments_end = tesla_arguments_end(kernel),
                      .at_targets = ARENA_ZEROED(memory, meanings *, kernel->insns.count),
                      .out = out};
    TESLA_EACH_INSN (insn, kernel)
        self.has_calls |= insn->op == TESLA_CALL;
    while (!pass(&self, notes))
        continue;
    return notes;
}
