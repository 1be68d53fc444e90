/* The instructions whose meaning is a formula of tables/ptx/meanings.txt. */
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/ptx/run/translate.h"

enum { MOST_WORDS = 12 };

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const ptx_meaning *ptx_find_meaning(const char *base, const char **modifiers,
                                    const ptx_type *const *types, size_t type_count)
{
    g_autoptr(GString) key = g_string_new(base);
    qsort(modifiers, g_strv_length((char **)modifiers), sizeof *modifiers, compare_words);
    for (; *modifiers; modifiers++)
        g_string_append(g_string_append_c(key, '.'), *modifiers);
    for (size_t i = 0; i < type_count; i++)
        g_string_append(g_string_append_c(key, '.'), types[i]->name);
    return bsearch(&key->str, ptx_meanings, ptx_meaning_count, sizeof *ptx_meanings, compare_words);
}

static bool has_type(const ptx_opcode *opcode, const char *name)
{
    for (size_t i = 0; i < opcode->type_count; i++)
        if (strcmp(opcode->types[i]->name, name) == 0)
            return true;
    return false;
}

/* PTX for sm_1x flushes f32 subnormals without saying so, on whichever GPU it runs. */
static bool is_flushed_by_target(const ptx_translation *self)
{
    const ptx_module *module = ptx_module_of(self->insn);
    const ptx_opcode *opcode = self->opcode;
    if (nvidia_has(module->architecture, NVIDIA_F32_SUBNORMALS) || ptx_is(self->insn, "selp"))
        return false;
    if (ptx_is(self->insn, "cvt"))
        return has_type(opcode, "f32");
    return opcode->types[opcode->type_count - 1] == PTX_TYPE(f32);
}

/* Old PTX could leave out how these round. */
static const char *implied_rounding(const ptx_insn *insn)
{
    static const char *const bases[] = {"mad", "div", "rcp", "sqrt", "rsqrt",
                                        "sin", "cos", "lg2", "ex2",  NULL};
    const ptx_opcode *opcode = &insn->statement->opcode;
    if (!opcode->type_count || opcode->types[0]->class != PTX_FLOAT ||
        !g_strv_contains(bases, opcode->base) || ptx_has(opcode, "rn|rz|rm|rp|approx|full"))
        return NULL;
    bool is_exact = ptx_is(insn, "mad") || (opcode->types[0]->bits == 64 && !ptx_is(insn, "rsqrt"));
    return is_exact ? "rn" : "approx";
}

bool ptx_is_approximate(const ptx_insn *insn)
{
    return insn->kind == PTX_PLAIN && (ptx_has(&insn->statement->opcode, "approx|full") ||
                                       g_strcmp0(implied_rounding(insn), "approx") == 0);
}

/* Whether the opcode has a modifier that its form does not mark as one with no effect. */
static bool heeds(ptx_translation *self, const char *word)
{
    for (size_t i = 0; i < self->opcode->modifiers.count; i++)
        if (self->inert_modifiers >> i & 1 && strcmp(self->opcode->modifiers.items[i], word) == 0)
            return false;
    return HAS(self, word);
}

/* Leaves out the types, and the words that are dealt with elsewhere. */
static void list_modifiers(ptx_translation *self, const char *const *left_out,
                           const char *words[MOST_WORDS])
{
    size_t count = 0;
    for (size_t i = 0; i < self->opcode->modifiers.count; i++) {
        const char *word = self->opcode->modifiers.items[i];
        if (!g_strv_contains(left_out, word) && heeds(self, word) && !ptx_type_named(word))
            words[count++] = word;
    }
    if (is_flushed_by_target(self) && !HAS(self, "ftz"))
        words[count++] = "ftz";
    if (implied_rounding(self->insn))
        words[count++] = implied_rounding(self->insn);
    words[count] = NULL;
}

static bool is_packed(const ptx_type *type)
{
    return g_str_has_suffix(type->name, "x2");
}

static unsigned rounding_of(ptx_translation *self)
{
    if (HAS(self, "rp"))
        return RUN_ROUND_UP;
    if (HAS(self, "rm"))
        return RUN_ROUND_DOWN;
    return HAS(self, "rz") ? RUN_ROUND_TO_ZERO : 0;
}

static void set_mode(ptx_translation *self, const ptx_type *const *types, size_t count)
{
    unsigned rounding = rounding_of(self);
    bool is_single = false;
    for (size_t i = 0; i < count; i++)
        is_single |= types[i] == PTX_TYPE(f32) || g_str_has_prefix(types[i]->name, "bf16");
    self->builder->mode = (uint8_t)(rounding | rounding << RUN_NOT_SINGLE);

    /* An H100 does not flush an f32 on its way to f16. */
    if ((heeds(self, "ftz") || is_flushed_by_target(self)) &&
        !(is_single && types[0] == PTX_TYPE(f16)))
        self->builder->mode |= (RUN_FLUSH_SOURCES | RUN_FLUSH_RESULT)
                               << (is_single ? 0 : RUN_NOT_SINGLE);
}

/* letter is one of a meaning's, and types are those of the opcode. */
static const ptx_type *type_for(char letter, const ptx_type *const *types)
{
    switch (letter) {
    case 'W':
        return types[0]->bits == 16 ? PTX_TYPE(b32) : PTX_TYPE(b64);
    case 'p':
        return PTX_TYPE(pred);
    case 'u':
        return PTX_TYPE(b32);
    case 'U':
    case 'q':
        return types[1];
    default:
        return types[0];
    }
}

/* half is 1 for the high halves of packed sources. */
static run_value apply_to_half(run_builder *builder, const ptx_meaning *meaning,
                               const run_value *sources, unsigned half)
{
    run_value halves[PTX_CARRY_SOURCE + 1];
    memcpy(halves, sources, sizeof halves);
    for (size_t i = 0; half && meaning->letters[i + 1]; i++)
        halves[i] = APPLY(builder, high_u16, sources[i]);
    return run_formula(builder, meaning->value, halves);
}

static run_value negated(ptx_translation *self, run_value value, const ptx_type *type)
{
    uint64_t sign = is_packed(type) ? 0x80008000 : BIT(type->bits - 1);
    return run_apply(self->builder, type->bits == 64 ? LANE_xor_64 : LANE_xor_32, value,
                     run_constant(sign), RUN_NONE);
}

/* Gives the meaning of the fused operation, and its sources. */
static const ptx_meaning *fuse(ptx_translation *self, const char **modifiers, run_value *sources)
{
    const ptx_insn *insn = self->insn;
    const ptx_type *type = self->opcode->types[0];
    bool subtracts = ptx_is(insn, "sub");
    size_t count = g_strv_length((char **)modifiers);
    modifiers[count] = "rn";
    modifiers[count + 1] = NULL;
    run_value other = sources[2 - insn->absorbed];
    sources[0] = ptx_rows_of(&insn->factors[0]);
    sources[1] = ptx_rows_of(&insn->factors[1]);
    sources[2] = subtracts && insn->absorbed == 1 ? negated(self, other, type) : other;
    if (subtracts && insn->absorbed == 2)
        sources[0] = negated(self, sources[0], type);
    return ptx_find_meaning("fma", modifiers, &type, 1);
}

static const ptx_meaning *meaning_of(ptx_translation *self, const char *base,
                                     const char **modifiers, const ptx_type *const *types,
                                     size_t count)
{
    const ptx_meaning *meaning = ptx_find_meaning(base, modifiers, types, count);
    if (!meaning)
        ptx_lacking(self);
    return meaning;
}

void ptx_run_arithmetic(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    const ptx_type *const *types = self->opcode->types;
    run_builder *builder = self->builder;
    const char *modifiers[MOST_WORDS];
    bool converts = ptx_is(insn, "cvt");
    list_modifiers(self, (const char *[]){NULL}, modifiers);
    const ptx_meaning *meaning =
        meaning_of(self, self->opcode->base, modifiers, types, self->opcode->type_count);
    uint32_t count = meaning ? (uint32_t)strlen(meaning->letters) : 0;
    if (!meaning)
        return;

    run_value sources[PTX_CARRY_SOURCE + 1] = {[PTX_CARRY_SOURCE] = run_register(PTX_CARRY, 1)};
    for (uint32_t i = 1; i < count; i++)
        sources[i - 1] = (converts ? ptx_read_loosely : ptx_read)(
            self, &insn->operands[i], type_for(meaning->letters[i], types));

    if (insn->factors && !insn->absorbed) {
        for (size_t i = 0; i < 2; i++)
            ptx_write(self, &insn->factors[i], sources[i], types[0]);
    } else if (insn->factors) {
        const ptx_meaning *fused = fuse(self, modifiers, sources);
        g_assert(fused);
        meaning = fused;
    }

    set_mode(self, types, self->opcode->type_count);
    run_value carry = meaning->carry ? run_formula(builder, meaning->carry, sources) : RUN_NONE;
    run_value value = apply_to_half(builder, meaning, sources, 0);
    if (is_packed(types[0]) && !converts)
        value = APPLY(builder, pack, value, apply_to_half(builder, meaning, sources, 1));
    (converts ? ptx_write_loosely : ptx_write)(self, insn->operands, value,
                                               type_for(*meaning->letters, types));
    if (meaning->carry)
        run_assign(builder, run_register(PTX_CARRY, 1), carry, self->mask);
}

/* Combines a condition with the predicate that is the last operand, if the opcode says how. */
static run_value combined(ptx_translation *self, run_value condition)
{
    static const lane_op operations[] = {LANE_and_32, LANE_or_32, LANE_xor_32};
    int choice = ptx_choice(self, "and|or|xor");
    return choice < 0 ? condition
                      : run_apply(self->builder, operations[choice], condition,
                                  READ(self, self->insn->operand_count - 1, pred), RUN_NONE);
}

/* With .and or .or, lop3 also tells whether its result has a bit set. */
void ptx_run_truth_table(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_meaning *meaning = ptx_find_meaning("lop3", (const char *[]){NULL}, &type, 1);
    const ptx_value *results[2];
    run_value sources[PTX_CARRY_SOURCE + 1] = {{0}};
    ptx_split_pair(self->insn->operands, results);
    for (uint32_t i = 1; meaning->letters[i]; i++)
        sources[i - 1] = READ(self, i, b32);
    run_value value = run_formula(self->builder, meaning->value, sources);
    if (HAS(self, "and|or"))
        ptx_write(self, results[1], combined(self, APPLY(self->builder, nonzero_32, value)),
                  PTX_TYPE(pred));
    ptx_write(self, results[0], value, type);
}

/* What set gives for true, in one element. */
static uint32_t truth_of(const ptx_type *result, const ptx_type *compared)
{
    if (result->class != PTX_FLOAT)
        return is_packed(compared) ? UINT16_MAX : UINT32_MAX;

    enum { ONE_IN_F32 = 0x3f800000, ONE_IN_BF16 = 0x3f80, ONE_IN_F16 = 0x3c00 };
    if (result == PTX_TYPE(f32))
        return ONE_IN_F32;
    return g_str_has_prefix(result->name, "bf16") ? ONE_IN_BF16 : ONE_IN_F16;
}

void ptx_run_comparison(ptx_translation *self)
{
    run_builder *builder = self->builder;
    bool gives_number = ptx_is(self->insn, "set");
    const ptx_type *type = ptx_type_at(self, gives_number),
                   *result = gives_number ? ptx_type_at(self, 0) : PTX_TYPE(pred);
    const char *modifiers[MOST_WORDS];
    list_modifiers(self, (const char *[]){"and", "or", "xor", NULL}, modifiers);
    const ptx_meaning *meaning = meaning_of(self, "setp", modifiers, &type, 1);
    if (!meaning)
        return;

    const ptx_value *operands = self->insn->operands, *results[2];
    run_value sources[PTX_CARRY_SOURCE + 1] = {ptx_read(self, &operands[1], type),
                                               ptx_read(self, &operands[2], type)};
    run_value outcomes[2] = {{0}};
    ptx_split_pair(operands, results);
    set_mode(self, &type, 1);

    bool has_second = is_packed(type) || results[1]->kind != PTX_IS_SINK;
    run_value first = apply_to_half(builder, meaning, sources, 0);
    if (has_second)
        outcomes[1] =
            combined(self, is_packed(type) ? apply_to_half(builder, meaning, sources, 1)
                                           : APPLY(builder, xor_32, first, run_constant(1)));
    outcomes[0] = combined(self, first);

    for (size_t i = 0; gives_number && i <= has_second; i++)
        outcomes[i] = APPLY(builder, select_32, outcomes[i], run_constant(truth_of(result, type)),
                            run_constant(0));
    if (gives_number) {
        ptx_write(self, operands,
                  has_second ? APPLY(builder, pack, outcomes[0], outcomes[1]) : outcomes[0],
                  result);
        return;
    }
    for (size_t i = 0; i <= has_second; i++)
        ptx_write(self, results[i], outcomes[i], result);
}
